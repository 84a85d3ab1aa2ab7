"""The designer decides: modes, approval, and whose runs an agent may touch."""

import pytest

from tests.service.helpers import answer, count_runs, refusal, states
from tests.support import cli, wait_for


@pytest.fixture
def designer(toy):
    return toy.designer()


def waiting(designer):
    (request_id,) = wait_for(lambda: designer.status().get("waiting"))
    return designer.call("approval", id=request_id)


def test_what_is_approved_is_exactly_what_runs(toy, designer):
    root = toy.project / ".code-exec" / "snippets"
    (root / "lib").mkdir()
    files = [root / "helper.py", root / "lib" / "module.py"]
    for file in files:
        file.write_text("word = 'shown'")
    designer.call("setMode", mode="ask")
    code = "import module\nif False: os.remove('x')\n[word, module.word]"
    run = toy.agent.request("execute", code=code, include=["helper.py", "lib"], safetyChecks=False)
    approval = waiting(designer)
    assert (approval["code"], approval["author"]) == (code, "tester")
    assert approval["includes"] == {
        "helper.py": "word = 'shown'",
        "lib/module.py": "word = 'shown'",
    }
    assert [(found["call"], found["line"]) for found in approval["findings"]] == [("os.remove", 2)]
    for file in files:
        file.write_text("word = 'swapped'")
    designer.call("approve", id=approval["id"])
    assert answer(run)["result"] == ["shown", "shown"]


def test_a_rejection_carries_the_reason(toy, designer, tmp_path):
    designer.call("setMode", mode="ask")
    run = toy.agent.request("execute", code=count_runs(tmp_path / "marks"))
    request_id = waiting(designer)["id"]
    designer.call("reject", id=request_id, reason="Not the castle.")
    record = answer(run)
    assert (record["errorKind"], record["rejected"]) == ("Blocked", True)
    assert "Not the castle." in record["error"]
    assert "no longer waits" in refusal(designer, "approve", id=request_id).message
    assert designer.call("replayRisks", index=0) == ["You rejected this run."]
    assert not (tmp_path / "marks").exists()


@pytest.mark.parametrize(("method", "actors"), [("replay", {"a": 2}), ("undo", {})])
def test_the_mode_covers_replay_and_undo(toy, designer, method, actors):
    toy.execute("editor.actors['a'] = editor.actors.get('a', 0) + 1")
    designer.call("setMode", mode="paused")
    paused = toy.agent.request(method, index=0)
    assert "paused" in str(paused.exception() or paused.result()["error"])
    designer.call("setMode", mode="ask")
    request = toy.agent.request(method, index=0)
    approval = waiting(designer)
    assert designer.execute("editor.actors")["result"] == {"a": 1}
    designer.call("approve", id=approval["id"])
    answer(request)
    assert designer.execute("editor.actors")["result"] == actors


def test_a_new_mode_covers_what_is_already_queued(toy, designer, gate):
    running = toy.agent.request("execute", code=gate.code())
    queued = toy.agent.request("execute", code="1")
    wait_for(lambda: states(designer) == ["running", "queued"])
    designer.call("setMode", mode="ask")
    assert states(designer) == ["running", "waiting"]
    designer.call("setMode", mode="allowed")
    assert states(designer) == ["running", "queued"]
    designer.call("setMode", mode="paused")
    assert "paused" in answer(queued)["error"]
    gate.open()
    assert answer(running)["success"]


def test_approval_that_never_comes_expires(start_host):
    host = start_host(settings="approval_wait_ms = 200")
    host.designer().call("setMode", mode="ask")
    record = host.execute("1")
    assert (record["state"], record["errorKind"]) == ("expired", "NotAvailable")
    assert "not approved" in record["error"]


def test_the_mode_survives_a_crash_and_is_ask_where_it_cannot_be_read(start_host, project):
    host = start_host()
    assert host.agent.call("status")["mode"] == "allowed"
    host.designer().call("setMode", mode="paused")
    host.kill()
    assert start_host().agent.call("status")["mode"] == "paused"
    (file,) = (project / ".code-exec" / "local").glob("agent-mode*")
    file.write_bytes(b"\xff\x00")
    status = start_host().agent.call("status")
    assert status["mode"] == "ask"
    assert "cannot be read" in status["problems"][0]


def test_agents_cannot_use_the_designers_methods(toy, designer):
    designer.call("setMode", mode="ask")
    toy.agent.request("execute", code="1")
    params = {"id": waiting(designer)["id"], "mode": "allowed", "index": 0}
    for method in ("setMode", "approve", "reject", "approval", "pin", "erase", "marks"):
        assert refusal(toy.agent, method, **params).kind == "Blocked"
    assert states(designer) == ["waiting"]


def test_agents_stop_and_undo_only_agents_runs(toy, designer, gate):
    run = designer.request("execute", code="editor.actors['a'] = 1\n" + gate.code())
    gate.wait_entered()
    assert "only agents' runs" in refusal(toy.agent, "stop").message
    gate.open()
    assert answer(run)["success"]
    assert "only agents' runs" in refusal(toy.agent, "undo", index=0).message


def test_the_panel_hears_of_everyones_runs(toy):
    heard = []
    toy.designer(on_event=lambda event, params: heard.append((event, params))).call("status")
    toy.execute("editor.actors['a'] = 1")
    toy.agent.call("undo")
    wait_for(lambda: len(heard) == 4)
    assert [params["state"] for _, params in heard[:3]] == ["queued", "running", "done"]
    assert heard[2][1]["changeSummary"] == "1 added"
    assert (heard[3][0], heard[3][1]["undone"]) == ("flags", True)


def test_one_editor_does_not_loosen_anothers_mode(start_host):
    strict, loose = start_host(), start_host()
    strict.designer().call("setMode", mode="paused")
    loose.designer().call("setMode", mode="allowed")
    strict.kill(), loose.kill()
    restarted = start_host()
    assert restarted.agent.call("status")["mode"] == "paused"
    restarted.designer().call("setMode", mode="allowed")
    restarted.kill()
    assert start_host().agent.call("status")["mode"] == "allowed"


def test_agents_cannot_crowd_the_designer_out(toy, designer):
    designer.call("setMode", mode="ask")
    for _ in range(200):
        toy.agent.request("execute", code="1")
    assert "queue is full" in refusal(toy.agent, "execute", code="1").message
    for _ in range(63):
        toy.client().call("status")
    assert "64 clients" in cli("status").stdout
    assert toy.designer().execute("6 * 7")["result"] == 42
