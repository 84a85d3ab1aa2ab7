"""Lost connections, callers that leave and editors that die."""

import contextlib
import socket

import pytest

from code_exec_service.client import Client, EditorExited
from code_exec_service.discovery import NoEditor, running_editors
from tests.service.helpers import Relay, answer, count_runs, states
from tests.support import wait_for


@pytest.fixture
def relayed():
    with contextlib.ExitStack() as stack:

        def connect(host):
            relay = stack.enter_context(contextlib.closing(Relay(host.editor)))
            return relay, stack.enter_context(Client(relay.editor, "tester"))

        yield connect


@pytest.mark.parametrize("recorded", [True, False])
def test_a_reply_lost_after_the_run(start_host, project, relayed, tmp_path, recorded):
    if not recorded:
        (project / ".code-exec" / "local").write_text("a file is in the way")
    host = start_host()
    relay, client = relayed(host)
    relay.swallow_replies = True
    marks = tmp_path / "marks"
    run = client.request("execute", code=count_runs(marks) + "42")
    wait_for(marks.exists)
    host.execute("'the first run has ended'")
    relay.cut()
    assert answer(run)["result"] == 42
    assert marks.read_text() == "x"


def test_an_undo_whose_reply_is_lost_undoes_one_run(toy, relayed):
    toy.execute("editor.actors['a'] = 1")
    toy.execute("editor.actors['b'] = 2")
    relay, client = relayed(toy)
    relay.swallow_replies = True
    undo = client.request("undo")
    wait_for(lambda: toy.agent.call("get", index=1)["undone"])
    relay.cut()
    assert answer(undo)["index"] == 1
    assert toy.execute("editor.actors")["result"] == {"a": 1}


def test_one_id_from_many_connections_runs_once(host, tmp_path):
    code = count_runs(tmp_path / "marks")
    runs = [host.client().request("execute", id="same", code=code) for _ in range(8)]
    assert {answer(run)["index"] for run in runs} == {0}
    assert (tmp_path / "marks").read_text() == "x"


def test_an_editor_killed_during_a_run(start_host, gate, tmp_path):
    host = start_host()
    code = count_runs(tmp_path / "marks") + gate.code()
    running = host.client("Ada").request("execute", id="first", code=code)
    gate.wait_entered()
    host.client("Bo").request("execute", code="2")
    wait_for(lambda: states(host.agent) == ["running", "queued"])
    host.kill()
    with pytest.raises(EditorExited, match="exited during this run"):
        answer(running)
    with pytest.raises(NoEditor):
        host.execute("1")
    assert running_editors() == []

    gate.open()
    host = start_host()
    first, second = (host.agent.call("get", index=index) for index in (0, 1))
    assert (first["state"], first["author"], first["code"]) == ("interrupted", "Ada", code)
    assert (second["state"], second["author"]) == ("expired", "Bo")
    assert host.execute(code, id="first")["state"] == "interrupted"
    assert (tmp_path / "marks").read_text() == "x"


def test_a_forked_child_does_not_hide_the_editors_death(host, gate):
    child = f"import os, pathlib, time\n{gate.code()}os.kill(os.getpid(), 9)"
    code = f"if os.fork() == 0: exec({child!r}, {{}})\ntime.sleep(99)"
    run = host.agent.request("execute", code=code, safetyChecks=False)
    gate.wait_entered()
    host.kill()
    with pytest.raises(EditorExited):
        run.result(20)


def test_a_connection_that_stays_open_does_not_hide_the_editors_death(host):
    with socket.create_server(("127.0.0.1", 0)) as never_accepts:
        editor = host.editor._replace(port=never_accepts.getsockname()[1])
        with Client(editor, "tester") as client:
            run = client.request("execute", code="1")
            host.kill()
            with pytest.raises(EditorExited):
                run.result(20)


def test_the_run_of_another_editor_that_died_shows_as_interrupted(start_host, gate):
    doomed, survivor = start_host(), start_host()
    doomed.agent.request("execute", code=gate.code())
    gate.wait_entered()
    assert states(survivor.agent) == ["running"]
    doomed.kill()
    assert survivor.agent.call("get", index=0)["state"] == "interrupted"
