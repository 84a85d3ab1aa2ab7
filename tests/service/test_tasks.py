"""Which runs share a task."""

import contextlib
import sqlite3

from tests.service.helpers import refusal


def task_of(client, **fields):
    return client.execute("1", **fields)["task"]


def test_an_authors_runs_with_one_title_share_a_task(host):
    forest, cave = (task_of(host.agent, task=title) for title in ("Forest", "Cave"))
    assert (forest["title"], cave["title"]) == ("Forest", "Cave")
    assert task_of(host.agent) == cave != forest
    assert task_of(host.agent, task=" Forest ") == forest == task_of(host.agent)
    assert host.agent.call("replay", index=1)["task"] == forest
    assert host.agent.call("replay", index=0, task="Cave")["task"] == cave
    page = host.agent.call("history", task=cave["id"])
    assert [(run["index"], run["task"]) for run in page["entries"]] == [
        (n, cave) for n in (1, 2, 6)
    ]


def test_authors_share_no_task(host):
    clients = host.agent, host.client("other"), host.client("tester", designer=True)
    assert len({task_of(client, task="Forest")["id"] for client in clients}) == 3


def test_a_task_survives_a_restart_until_it_has_been_quiet(start_host, project):
    def restart(host, minutes):
        host.close()
        file = project / ".code-exec" / "local" / "history.sqlite"
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE runs SET started = started - ?", (minutes * 60,))
        return start_host()

    host = start_host()
    forest = task_of(host.agent, task="Forest")
    host = restart(host, minutes=4)
    assert task_of(host.agent) == forest
    host = restart(host, minutes=6)
    unnamed = task_of(host.agent)
    assert (unnamed["title"], unnamed["id"] == forest["id"]) == ("", False)
    host = restart(host, minutes=50)
    assert task_of(host.agent, task="Forest") == forest
    host = restart(host, minutes=61)
    assert task_of(host.agent, task="Forest")["id"] != forest["id"]


def test_a_task_is_chosen_by_its_id(host):
    task_of(host.agent, task="Forest")
    assert "not the title" in refusal(host.agent, "undo", task="Forest").message
    assert "task takes text" in refusal(host.agent, "execute", code="1", task=3).message
