"""Undo and redo in the panel: whole runs, tasks and parts, and the questions about conflicts."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from code_exec_ui.models.outcomes import marks_of
from code_exec_ui.views.theme import color
from tests.panel.driver import button_named, click, pick_from_menu, press, right_click, until
from tests.support import cli


def actors(toy):
    return toy.execute("editor.actors")["result"]


def writing(file, text):
    return f"pathlib.Path({str(file)!r}).write_text({text!r})\nNone"


def row_named(designer, text):
    anywhere = Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchRecursive
    [item] = until(lambda: designer.result.changes.tree.findItems(text, anywhere))
    return item


def place_of(designer, text):
    tree, item = designer.result.changes.tree, row_named(designer, text)
    tree.scrollToItem(item)
    return tree, tree.visualItemRect(item).center()


def details(sheet):
    return sheet.findChild(QPlainTextEdit).toPlainText()


@pytest.fixture
def conflict(toy, designer):
    """Run 1, which is on show, moved a rock that run 2 has moved again."""
    toy.execute("editor.actors['<b>rock</b>'] = 0")
    toy.execute("editor.actors.update({'<b>rock</b>': 1, 'tree': 1})")
    designer.select(1)
    button_named(designer.result, "Undo")
    toy.execute("editor.actors['<b>rock</b>'] = 2")
    until(lambda: not designer.window.run_actions.undo.isEnabled())


def test_undo_redo_and_undo_back_to_here(toy, designer):
    for name in "abcd":
        toy.execute(f"editor.actors['{name}'] = 1")
    designer.ended(3)
    designer.reverse("Undo", 0)
    assert actors(toy) == {"b": 1, "c": 1, "d": 1}
    designer.reverse("Redo", 0)
    designer.reverse("Undo", 3)
    until(lambda: marks_of(designer.context.history.cached(3)) == ["undone"])
    rows = designer.history.list
    right_click(rows, rows.button_of(designer.row_of(1)).center())
    pick_from_menu("Undo back to here")
    designer.answer("Undo 2 runs")
    until(lambda: designer.record["undone"])
    assert actors(toy) == {"a": 1}


def test_a_task_is_undone_only_as_it_was_shown(toy, designer):
    for name, task in {"a": "One", "b": "Two", "c": "One"}.items():
        toy.execute(f"editor.actors['{name}'] = 1", task=task)
    designer.command(0, "Undo this task")
    assert "2 runs (0, 2)" in designer.sheet().text.text()
    toy.execute("editor.actors['d'] = 1", task="One")
    designer.answer("Undo 2 runs")
    designer.answer("Undo 3 runs")
    until(lambda: designer.record["undone"])
    assert actors(toy) == {"b": 1}
    designer.command(0, "Redo this task")
    designer.answer("Redo 3 runs")
    until(lambda: not designer.record["undone"])
    assert len(actors(toy)) == 4


@pytest.mark.parametrize(
    ("choice", "left", "told"),
    [
        ("Skip the conflicts", {"<b>rock</b>": 2}, "Undid part of run 1, and skipped 1 conflict."),
        ("Go on regardless", {"<b>rock</b>": 0}, "Undid run 1."),
    ],
)
def test_a_conflict_is_named_and_the_designer_decides(toy, designer, conflict, choice, left, told):
    press(designer.result, "Resolve")
    for text in (designer.result.obstacle.text(), details(designer.sheet())):
        assert all(word in text for word in ("<b>rock</b>", "position", "run 2"))
    designer.answer("Cancel")
    assert actors(toy) == {"<b>rock</b>": 2, "tree": 1}
    press(designer.result, "Resolve")
    designer.answer(choice)
    until(
        lambda: told in designer.window.header.warning.text() + designer.window.activity.text.text()
    )
    assert actors(toy) == left


def test_undo_comes_back_when_the_conflict_goes(toy, designer, conflict):
    toy.agent.call("undo", index=2)
    button_named(designer.result, "Undo")
    assert not designer.result.obstacle.isVisible()


def test_a_narrow_sheet_cuts_no_button_short(designer, conflict):
    press(designer.result, "Resolve")
    sheet = designer.sheet()
    designer.window.resize(300, 600)
    until(lambda: sheet.width() == 300)
    until(lambda: all(button.width() >= button.sizeHint().width() for button in sheet.buttons))


def test_a_hand_edit_is_noticed_when_the_pointer_returns(host, open_panel, project):
    designer = open_panel()
    designer.point_at(designer.history)
    host.execute(writing(file := project / "a.txt", "the run's"))
    button_named(designer.result, "Undo")
    file.write_text("the designer's own")
    designer.point_at(designer.result)
    until(lambda: "a.txt" in designer.result.obstacle.text())
    assert not designer.window.run_actions.undo.isEnabled()


def test_a_read_only_file_cannot_be_overwritten(host, open_panel, project):
    designer = open_panel()
    host.execute(writing(file := project / "a.txt", "new"))
    designer.ended(0)
    file.chmod(0o444)
    designer.command(0, "Undo this task")
    assert "read-only" in details(sheet := designer.sheet())
    assert [button.text() for button in sheet.buttons] == ["Cancel", "Skip the conflicts"]


def test_a_change_of_unknown_author_needs_the_designers_word(host, open_panel, project, gate):
    designer = open_panel()
    (file := project / "a.txt").write_text("first")
    run = host.agent.request("execute", code=gate.code("await next_frame()"))
    gate.wait_entered()
    file.write_text("by someone")
    gate.open()
    until(run.done)
    designer.command(0, "Undo this task")
    assert "another program" in details(designer.sheet())
    designer.answer("Go on regardless")
    until(lambda: designer.record["undone"])
    assert file.read_text() == "first"


def test_one_object_is_undone_and_redone(toy, designer):
    toy.execute("editor.actors.update(rock=1, tree=1)")
    designer.ended(0)
    click(*place_of(designer, "rock"))
    press(designer.result, "Undo this object")
    designer.row_of(0)
    until(lambda: marks_of(designer.context.history.cached(0)) == ["partly undone"])
    assert actors(toy) == {"tree": 1}
    right_click(*place_of(designer, "rock"))
    pick_from_menu("Redo this object")
    until(lambda: not marks_of(designer.context.history.cached(0)))
    assert actors(toy) == {"rock": 1, "tree": 1}


def test_a_file_has_a_coloured_diff_and_its_own_undo(host, open_panel, project):
    designer = open_panel()
    (file := project / "b.txt").write_text("<i>old</i>\n")
    host.execute(f"{writing(project / 'a.txt', 'a')}\n{writing(file, '<i>new</i>')}")
    designer.ended(0)
    for line, shade in (("-<i>old</i>", "bad"), ("+<i>new</i>", "good")):
        assert row_named(designer, line).foreground(0).color() == color(shade)
    click(*place_of(designer, "b.txt (changed)"))
    press(designer.result, "Undo this file")
    until(lambda: file.read_text() == "<i>old</i>\n")
    assert (project / "a.txt").exists()


def test_a_waiting_redo_names_all_that_it_covers(toy, designer):
    for name in "ab":
        toy.execute(f"editor.actors['{name}'] = 1")
    toy.agent.call("undo", since=0)
    toy.designer().call("setMode", mode="ask")
    redo, card = (
        toy.agent.request("redo", since=0, only=["a", "b"]),
        designer.window.header.approval,
    )
    until(lambda: card.title.text() == "tester asks to redo a, b of 2 runs (0, 1)")
    press(card, "Approve")
    assert until(lambda: redo.done() and redo.result())["indexes"] == [0, 1]


def test_an_undo_waits_for_a_run_that_is_going(toy, designer, gate):
    toy.execute("editor.actors['a'] = 1")
    designer.select(0)
    toy.agent.request("execute", code=gate.code("await next_frame()"))
    until(designer.window.activity.stop.isVisible)
    press(designer.result, "Undo")
    until(lambda: toy.agent.status()["queued"] == 1)
    gate.open()
    until(lambda: designer.record["undone"])


def test_a_rollback_that_took_back_nothing_is_not_called_rolled_back(toy):
    shown = cli("execute", "--rollback", "editor.actors['stuck'] = 1")
    text = shown.stdout + shown.stderr
    assert "Not rolled back: 1 added" in text
    assert "Nothing was rolled back: stuck in level.json is stuck." in text
    assert "in part" not in text


def test_a_rollback_can_be_applied_and_is_then_not_called_rolled_back(toy, designer):
    toy.execute("editor.actors['a'] = 1", rollback=True)
    designer.select(0)
    assert marks_of(designer.record) == ["rolled back"]
    designer.reverse("Redo")
    assert (actors(toy), marks_of(designer.record)) == ({"a": 1}, ["rollback"])
    assert "Rolled back" not in cli("show", 0).stdout
    designer.reverse("Undo")
    assert actors(toy) == {}
