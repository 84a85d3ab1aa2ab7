"""The editor's own Ctrl+Z and Ctrl+Y. The toy host leaves all of the work to the service."""

from tests.service.helpers import Gate, actors, answer, by_hand, refusal, writes
from tests.support import wait_for


def press(toy, *passes):
    """Each pass is a step's position in the editor's history, and whether it is undone."""
    reports = (f"editor.report_undone(editor.steps[{n}].id, {undone})" for n, undone in passes)
    toy.execute("\n".join(reports))


def told(toy):
    return toy.execute("editor.told")["result"]


def test_a_step_takes_files_along_and_counts_as_the_designers(toy):
    file = toy.project / "notes.txt"
    toy.execute("editor.actors['a'] = 1\n" + writes(file, "text"))
    press(toy, (0, True))
    assert (actors(toy), file.exists()) == ({}, False)
    assert toy.agent.call("get", index=0)["undone"]
    assert "the designer took it back" in refusal(toy.agent, "redo").message
    press(toy, (0, False))
    assert (actors(toy), file.read_text(), told(toy)) == ({"a": 1}, "text", [])
    assert toy.execute("len(editor.steps)")["result"] == 1


def test_what_the_editor_has_reverted_itself_is_no_conflict(toy):
    toy.execute("editor.actors['a'] = 1")
    by_hand(toy, "del editor.actors['a']; editor.report_undone(editor.steps[0].id, True)")
    wait_for(lambda: toy.agent.call("get", index=0)["undone"])
    assert told(toy) == []


def test_a_reversal_is_a_step_that_moves_exactly_its_own_parts(toy):
    toy.execute("editor.actors.update(a=1, b=1, c=1)", purpose="Three")
    toy.agent.call("undo", only=["a"])
    toy.agent.call("undo", only=["b"])
    titles = toy.execute("[step.title for step in editor.steps]")["result"]
    assert titles == ["Three", "Undo run 0: Three", "Undo run 0: Three"]
    press(toy, (2, True))
    assert actors(toy) == {"b": 1, "c": 1}
    press(toy, (1, True), (1, False))
    assert actors(toy) == {"b": 1, "c": 1}


def test_steps_go_in_order_and_ahead_of_runs_and_never_expire(start_host, gate):
    toy = start_host(toy=True, settings="queue_wait_ms = 1500")
    for position in range(3):
        toy.execute(f"editor.actors['a'] = {position}")
    reports = "for n in (2, 1): editor.report_undone(editor.steps[n].id, True)\n"
    toy.agent.request("execute", code=reports + gate.code())
    assert answer(toy.agent.request("execute", code="1"))["state"] == "expired"
    waiting = toy.agent.request("execute", code="editor.actors")
    wait_for(lambda: toy.agent.status()["queued"] == 3)
    gate.open()
    assert answer(waiting)["result"] == {"a": 0}


def test_a_step_goes_ahead_of_a_run_that_was_next(toy, gate, tmp_path):
    toy.execute("editor.actors['a'] = 1")
    (tmp_path / "key").mkdir()
    key = Gate(tmp_path / "key")
    toy.execute(
        f"{key.stall()}\n"
        "editor.later(lambda e=editor: e.report_undone(e.steps[0].id, True))\n"
        f"{gate.stall()}"
    )
    key.wait_entered()
    waiting = toy.agent.request("execute", code="editor.actors")
    wait_for(lambda: toy.agent.status()["queued"] == 1)
    key.open()
    wait_for(lambda: toy.agent.status()["queued"] == 2)
    gate.open()
    assert answer(waiting)["result"] == {}


def test_the_designer_is_told_what_stayed(toy):
    file = toy.project / "notes.txt"
    toy.execute("editor.actors['a'] = 1\neditor.untracked.append('the mail')\n" + writes(file, "1"))
    file.write_text("by hand")
    press(toy, (0, True))
    (text,) = told(toy)
    assert ("notes.txt has been changed since" in text, "the mail" in text) == (True, True)
    assert (actors(toy), file.read_text()) == ({}, "by hand")
    toy.designer().call("erase", index=0)
    press(toy, (0, False))
    assert "no longer has that step" in told(toy)[1]
