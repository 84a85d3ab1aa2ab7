"""The timeline: what it keeps, finds, hides and erases, and what happens when it cannot."""

import contextlib
import sqlite3
import stat

import pytest

from tests.service.helpers import answer, refusal, states
from tests.support import wait_for


@pytest.fixture
def file(project):
    return project / ".code-exec" / "local" / "history.sqlite"


def indexes(client, **query):
    return [
        entry["index"] for entry in client.call("history", **{"limit": 1000} | query)["entries"]
    ]


def wait_until_indexed(file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        wait_for(lambda: not database.execute("SELECT * FROM runs WHERE NOT indexed").fetchall())


def test_history_survives_a_restart_and_indexes_go_on(start_host):
    host = start_host()
    record = host.execute("'바위🌲'", purpose="Plant")
    host.close()
    host = start_host()
    assert host.agent.call("get", index=0) == record
    assert host.execute("2")["index"] == 1


def test_the_folder_is_private_and_ignored_and_the_shared_files_are_left_alone(host, file):
    host.execute("1")
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
    assert [(file.parent / name).read_text() for name in (".gitignore", ".p4ignore")] == ["*\n"] * 2
    assert sorted(path.name for path in file.parents[1].iterdir()) == ["local", "snippets"]
    assert list((file.parents[1] / "snippets").iterdir()) == []


def test_pages_and_filters(host):
    for number in range(6):
        host.client(f"agent {number % 2}").execute(f"{number} / {number % 3}")
    designer = host.designer()
    designer.call("pin", index=4)
    page = designer.call("history", limit=2, before=4)
    assert ([entry["index"] for entry in page["entries"]], page["total"]) == ([2, 3], 6)
    assert indexes(designer, author="agent 1") == [1, 3, 5]
    assert indexes(designer, outcomes=["Runtime"]) == [0, 3]
    assert indexes(designer, pinned=True) == [4]
    marks = designer.call("marks", after=2)
    assert [(mark[0], mark[3]) for mark in marks] == [
        (3, "Runtime"),
        (4, "success"),
        (5, "success"),
    ]
    assert indexes(designer, since=marks[0][1], until=marks[1][1]) == [3, 4]


def test_search_finds_the_same_before_and_after_indexing(host, file):
    host.execute("'StaticMeshActor'")
    host.execute("1", purpose="Große 岩石 streuen")
    host.execute("'100% \"a_b\"'")
    host.execute("'abc bcd'")
    host.execute("'cab' + 'bage'")
    host.execute("'a[0] * b?'")
    wanted = {"meshact": [0], "GROSSE": [1], "岩石": [1], "%": [2], '"a_b"': [2], "abcd": []}
    wanted |= {"cabbage": [4], "*": [5], "[0]": [5], "b?": [5], "' OR 1=1 --": [], "a\0b": []}
    assert {text: indexes(host.agent, search=text) for text in wanted} == wanted
    wait_until_indexed(file)
    assert {text: indexes(host.agent, search=text) for text in wanted} == wanted


def test_eviction_keeps_pinned_runs_and_shifts_no_index(start_host):
    host = start_host(settings="history_runs = 5")
    host.execute("'precious'")
    host.designer().call("pin", index=0)
    for number in range(1, 12):
        host.execute(f"{number}")
    wait_for(lambda: indexes(host.agent) == [0, 8, 9, 10, 11])
    assert host.agent.call("get", index=9)["result"] == 9
    assert "Invalid history index" in refusal(host.agent, "get", index=3).message


def test_the_file_stays_within_its_size(start_host):
    host = start_host(settings="history_megabytes = 1")
    for _ in range(60):
        host.execute("os.urandom(16_000).hex()", maxValueChars=0)
    wait_for(lambda: 5 < len(indexes(host.agent)) < 30)
    assert indexes(host.agent)[-1] == 59


def test_clearing_hides_finished_runs_from_agents_only(toy, gate):
    toy.execute("editor.actors['a'] = 1")
    run = toy.agent.request("execute", code=gate.code())
    gate.wait_entered()
    assert toy.agent.call("clear") == {"cleared": 1}
    assert indexes(toy.agent) == [1]
    for method in ("get", "replay", "undo"):
        assert "Valid range: 1-1" in refusal(toy.agent, method, index=0).message
    gate.open()
    answer(run)
    assert "Nothing to undo" in refusal(toy.agent, "undo").message
    assert indexes(toy.designer()) == [0, 1]
    assert toy.designer().call("undo")["index"] == 0


def test_an_erased_secret_is_gone_from_the_disk(host, file):
    secret = "ÿqzjxvkwÿ"
    host.execute("'kept'")
    host.execute(f"print({secret!r})")
    wait_until_indexed(file)
    with contextlib.closing(sqlite3.connect(file)) as database:
        (compressed,) = database.execute("SELECT record FROM records WHERE idx = 1").fetchone()
    assert host.designer().call("erase", index=1) == {"erased": 1}
    on_disk = b"".join(path.read_bytes() for path in file.parent.iterdir())
    assert b"kept" in on_disk
    assert compressed[-40:] not in on_disk
    assert not any(secret[start : start + 3].encode() in on_disk for start in range(7))
    assert host.execute("1")["index"] == 2


def test_erasing_everything_spares_pinned_runs(host):
    host.execute("0"), host.execute("1")
    host.designer().call("pin", index=0)
    host.designer().call("erase", all=True)
    assert indexes(host.agent) == [0]


def test_two_editors_leave_each_others_runs_alone(start_host, gate):
    first = start_host()
    first.execute("'first'")
    run = first.agent.request("execute", code=gate.code())
    gate.wait_entered()
    second = start_host(settings="history_runs = 1")
    assert second.execute("'second'")["index"] == 2
    assert states(second.agent) == ["done", "running", "done"]
    assert "not going in this editor" in refusal(second.agent, "stop", index=1).message
    assert second.agent.call("clear") == {"cleared": 1}
    assert "another editor" in refusal(second.designer(), "erase", index=0).message
    second.execute("'evicts its own'")
    wait_for(lambda: indexes(first.designer()) == [0, 1, 3])
    gate.open()
    assert answer(run)["success"]


def assert_runs_unrecorded(host, cause):
    record = host.execute("6 * 7")
    assert (record["result"], record["index"]) == (42, None)
    assert "not being recorded" in record["notes"][0]
    assert cause in record["notes"][0]
    assert cause in host.agent.status()["problems"][0]


def test_a_newer_format_is_left_untouched(start_host, file):
    file.parent.mkdir()
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript("CREATE TABLE future (x); PRAGMA user_version = 99")
    before = file.read_bytes()
    host = start_host()
    assert_runs_unrecorded(host, "newer Code Exec")
    assert "newer Code Exec" in refusal(host.agent, "history").message
    host.close()
    assert file.read_bytes() == before


def test_a_damaged_file_is_left_for_the_user_to_move(start_host, file):
    file.parent.mkdir()
    file.write_bytes(b"not a database" * 100)
    host = start_host()
    assert_runs_unrecorded(host, "Move the file away")
    assert file.read_bytes() == b"not a database" * 100
    file.rename(file.with_name("damaged"))
    assert host.execute("1")["index"] == 0


def test_an_ending_that_met_a_locked_file_is_written_later(start_host, gate, file):
    host = start_host()
    run = host.agent.request("execute", code=gate.code() + "'late'")
    gate.wait_entered()
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        gate.open()
        assert answer(run)["result"] == "late"
        assert_runs_unrecorded(host, "locked")
    wait_for(lambda: not host.agent.status()["problems"])
    host.kill()
    assert start_host().agent.call("get", index=0)["result"] == "late"


def test_replay_runs_the_whole_request_and_says_what_changed(toy):
    helper = toy.project / ".code-exec" / "snippets" / "helper.py"
    helper.write_text("factor = 2")
    toy.execute("n * factor", include=["helper.py"], parameters={"n": 21}, purpose="Double")
    designer = toy.designer()
    again = designer.call("replay", index=0)
    assert (again["result"], again["replayOf"], again["notes"]) == (42, 0, [])
    assert (again["index"], again["author"], again["purpose"]) == (1, "panel", "Double")
    assert designer.call("replayRisks", index=0) == []

    helper.write_text("factor = 3")
    toy.execute("load_level('Cave')")
    risks = designer.call("replayRisks", index=0)
    again = toy.agent.call("replay", index=0, parameters={"n": 5})
    assert (again["result"], again["notes"]) == (15, risks)
    assert "Cave" in risks[0]
    assert "helper.py" in risks[1]


def test_old_screenshots_go_before_old_runs(start_host):
    toy = start_host(toy=True, settings="history_megabytes = 2")
    toy.execute("'the oldest'")
    for _ in range(8):
        toy.execute("await screenshot(os.urandom(500_000))")
    wait_for(lambda: not toy.agent.call("get", index=4)["images"])
    assert "screenshots were dropped" in toy.agent.call("get", index=1)["notes"][0]
    assert toy.agent.call("get", index=8)["images"]
    assert indexes(toy.agent) == list(range(9))
