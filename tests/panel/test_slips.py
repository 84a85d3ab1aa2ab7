"""Slips of the hand, and an agent that acts just before a click: nothing else may run."""

import re

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from code_exec_ui.views.sheet import Sheet
from tests.panel.driver import (
    CTRL,
    LEFT,
    NO_KEYS,
    Key,
    button_named,
    choose,
    click,
    fill,
    idle,
    keys,
    pick_from_menu,
    press,
    turn_wheel,
    until,
)


def total(toy):
    idle(0.3)
    return toy.agent.call("history")["total"]


def test_a_command_goes_to_the_run_that_was_aimed_at(toy, designer):
    toy.execute("editor.actors['a'] = 1")
    designer.ended(0)
    undo = button_named(designer.result, "Undo")
    designer.point_at(undo)
    toy.execute("editor.actors['b'] = 1")
    idle(0.4)
    click(undo)
    until(lambda: designer.record["undone"])
    assert toy.execute("editor.actors")["result"] == {"b": 1}
    designer.point_at(designer.window.log)
    designer.ended(2)
    press(designer.result, "More")
    toy.execute("3")
    idle(0.4)
    pick_from_menu("Replay")
    assert designer.ended(4)["replayOf"] == 2


def test_a_newer_run_leaves_a_form_that_is_being_filled(toy, designer):
    toy.execute("n: int = 1\nn")
    designer.ended(0)
    click(designer.editor.tabs, designer.editor.tabs.tabRect(0).center())
    fill(designer.field("n"), "7")
    toy.execute("'newer'")
    idle(0.4)
    click(designer.editor.page.run_button)
    assert designer.ended(2)["value"] == "7"


def test_a_row_that_slides_under_the_pointer_is_not_replayed(toy, designer):
    toy.execute("'mine'")
    view = designer.history.list
    until(lambda: designer.history.timeline.view)
    point = view.button_of(designer.row_of(0)).center()
    designer.point_at(view.viewport())
    designer.point_at(view.viewport(), point)
    designer.context.history.rowsInserted.connect(
        lambda: click(view, point), Qt.ConnectionType.SingleShotConnection
    )
    toy.execute("'theirs'")
    designer.row_of(1)
    assert total(toy) == 2
    assert "moved" in designer.window.activity.text.text()


def test_a_question_is_asked_and_answered_once(toy, designer):
    toy.execute("'safe'")
    toy.execute("'risky'", safetyChecks=False)
    designer.select(1)
    view = designer.history.list
    keys(view, Key.Key_R, CTRL)
    QTest.keyClick(view, Key.Key_R, CTRL)
    idle(0.3)
    keys(designer.sheet().buttons[0], Key.Key_2, CTRL)
    assert designer.sheet().buttons[0].hasFocus()
    assert sum(sheet.isVisible() for sheet in designer.window.findChildren(Sheet)) == 1
    designer.answer("Cancel")
    # The second half of a double click on the question's button falls on what lay under it.
    point = view.button_of(designer.row_of(0)).center()
    second = QMouseEvent(QEvent.Type.MouseButtonDblClick, point, point, LEFT, LEFT, NO_KEYS)
    QApplication.sendEvent(view.viewport(), second)
    assert total(toy) == 2


def test_a_held_key_or_a_passing_wheel_does_nothing(toy, designer):
    designer.write("1")
    keys(designer.editor.run_button, Key.Key_Return)
    held = QKeyEvent(QEvent.Type.KeyPress, Key.Key_Return, NO_KEYS, "\r", True)
    QApplication.sendEvent(designer.editor.run_button, held)
    choose(designer.window.header.mode, "Agents paused")
    until(lambda: toy.agent.status()["mode"] == "paused")
    turn_wheel(designer.window.header.mode, QPoint(9, 9))
    assert (total(toy), toy.agent.status()["mode"]) == (1, "paused")


def test_a_mistyped_number_runs_nothing(toy, designer):
    designer.write("n: int = 1\ngap: float = 0.25\non: bool = False\n[n, gap, on]")
    for name, typed in (("n", "2.7"), ("n", ""), ("gap", "1,5"), ("gap", "nan")):
        fill(designer.field(name), typed)
        click(designer.editor.page.run_button)
        assert re.search(f"{name} takes .* not '{typed}'", designer.warning())
        press(designer.field(name).parent(), "Reset")
    keys(designer.field("n"), Key.Key_Down)
    keys(designer.field("gap"), Key.Key_Up)
    keys(designer.field("on"), Key.Key_Space)
    click(designer.editor.page.run_button)
    assert designer.ended(0)["result"] == [0, 0.26, True]


def test_a_found_word_is_not_what_the_form_runs(designer):
    designer.write("n: int = 1\nn + 41")
    keys(designer.code, Key.Key_F, CTRL)
    fill(designer.editor.finder.sought, "41")
    assert designer.editor.run_button.text() == "Selection"
    until(designer.editor.page.run_button.isVisible)
    click(designer.editor.page.run_button)
    assert designer.ended(0)["value"] == "42"


def test_a_constant_that_is_edited_in_a_copy_counts(toy, designer):
    toy.execute("n: int = 1\nm: int = 1\n[n, m]", parameters={"n": 50, "m": 60})
    designer.command(0, "Edit a copy")
    keys(designer.code, Key.Key_End)
    QTest.keyClicks(designer.code, "2")
    assert designer.run()["result"] == [12, 60]


def test_code_that_is_out_of_sight_is_shown_before_it_runs(toy, open_panel):
    designer = open_panel(size=(400, 700))
    designer.write("1")
    keys(designer.code, Key.Key_1, CTRL)
    until(designer.editor.visibleRegion().isEmpty)
    keys(designer.history.list, Key.Key_Return, CTRL)
    assert total(toy) == 0
    assert designer.code.hasFocus()


def test_all_of_a_waiting_run_is_in_reach_of_the_eye(toy, open_panel):
    designer = open_panel(size=(400, 700))
    designer.write("'my draft'")
    choose(designer.window.header.mode, "Agents ask first")
    until(lambda: toy.agent.status()["mode"] == "ask")
    toy.agent.request("execute", code=f"x = 1{' ' * 100}; editor.actors.clear()")
    card = designer.window.header.approval
    until(card.isVisible)
    keys(card.reason, Key.Key_Return, CTRL)
    assert total(toy) == 1
    assert card.code.horizontalScrollBar().maximum() == card.code.verticalScrollBar().maximum() == 0


def test_a_fault_in_pyqtgraphs_form_is_logged(designer, caplog, monkeypatch):
    designer.write("n: int = 1")
    field = designer.field("n")
    with monkeypatch.context() as patch:
        patch.setattr("pyqtgraph.parametertree.Parameter.setValue", lambda *_: 1 / 0)
        QTest.keyClicks(field, "2")
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()
