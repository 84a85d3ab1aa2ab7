import json

from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

from code_exec_ui.models.outcomes import marks_of
from tests.panel.driver import (
    LEFT,
    Key,
    choose,
    click,
    fill,
    idle,
    keys,
    pick_from_menu,
    press,
    right_click,
    turn_wheel,
    until,
)
from tests.support import cli


def test_a_cli_run_appears_and_a_click_replays_it(host, open_panel):
    designer = open_panel()
    assert cli("execute", "x = 21\nx * 2").stdout == "42\n"
    assert designer.ended(0)["value"] == "42"
    designer.click_replay(0)
    replay = designer.ended(1)
    assert (replay["replayOf"], replay["byDesigner"], replay["value"]) == (0, True, "42")
    until(lambda: designer.listed() == [1, 0])


def test_a_double_click_is_one_run(toy, designer):
    toy.execute("1")
    view = designer.history.list
    until(lambda: designer.history.timeline.view)
    point = view.viewport().mapTo(designer.window, view.button_of(designer.row_of(0)).center())
    QTest.mouseDClick(designer.window.windowHandle(), LEFT, pos=point)
    designer.ended(1)
    idle(0.3)
    assert toy.agent.call("history")["total"] == 2


def test_a_risky_replay_asks_first(toy, designer, root):
    (root / "a.py").write_text("n = 1")
    toy.execute("n", include=["a.py"], safetyChecks=False)
    (root / "a.py").write_text("n = 2")
    toy.execute("editor.level_name = 'Cave'")
    designer.click_replay(0)
    assert all(word in designer.sheet().text.text() for word in ("safety", "a.py", "Cave"))
    assert marks_of(designer.rows()[1]) == ["safety off"]
    keys(designer.sheet(), Key.Key_Escape)
    designer.click_replay(0)
    designer.answer("Replay")
    assert designer.ended(2)["value"] == "2"


def test_selecting_shows_a_run_and_leaves_the_draft(toy, designer):
    designer.write("mine = 1")
    draft = designer.context.workspace.current
    toy.execute("print('hello')\neditor.actors['rock'] = 1\n'done'")
    toy.execute("2")
    designer.select(0)
    assert designer.code.toPlainText().startswith("print('hello')")
    assert designer.code.isReadOnly()
    assert designer.result.text.toPlainText() == "done"
    assert designer.context.log.lines == [{"level": "info", "message": "hello"}]
    assert draft.code == "mine = 1"
    keys(designer.history.list, Key.Key_Up)
    designer.ended(1)
    press(designer.editor, "Edit a copy")
    assert (designer.code.toPlainText(), designer.code.isReadOnly()) == ("2", False)


def test_search_and_filters(toy, designer):
    toy.execute("'boulder'")
    toy.client("other").execute("1 / 0")
    toy.execute("'tree'")
    history = designer.history
    designer.command(2, "Pin")
    for narrow, listed in (
        (lambda: fill(history.search, "boulder"), [0]),
        (lambda: choose(history.author, "other"), [1]),
        (lambda: choose(history.outcome, "Succeeded"), [2, 0]),
        (lambda: press(history, "Pinned only"), [2]),
    ):
        narrow()
        until(lambda listed=listed: designer.listed() == listed)
        press(history, "Clear filters")
        until(lambda: designer.listed() == [2, 1, 0])
    fill(history.search, "shrub")
    until(lambda: "No run matches" in history.empty.label.text())
    toy.execute("'shrub'")
    until(lambda: designer.listed() == [3])


def test_every_run_can_be_reached(toy, open_panel):
    for number in range(330):
        toy.execute(f"{number}")
    designer = open_panel()
    until(lambda: designer.listed() == list(range(329, -1, -1)))
    assert designer.context.history.cached(0) is None
    keys(designer.history.list, Key.Key_End)
    assert designer.ended(0)["value"] == "0"
    until(lambda: designer.context.history.cached(0))


def test_the_context_menu_is_for_the_row_under_the_pointer(toy, designer):
    for code in "123":
        toy.execute(code)
    designer.ended(2)
    rows = designer.history.list
    right_click(rows, QPoint(60, rows.button_of(designer.row_of(0)).center().y()))
    pick_from_menu("Pin")
    until(lambda: [run["pinned"] for run in designer.rows()] == [False, False, True])
    right_click(rows, rows.button_of(designer.row_of(1)).center())
    pick_from_menu("Edit a copy")
    assert (designer.code.toPlainText(), designer.listed()) == ("2", [2, 1, 0])


def test_export_and_erase(toy, designer, project, tmp_path):
    toy.execute("print('hunter2-바위')")
    designer.command(0, "Export to JSON")
    designer.save_to(file := tmp_path / "run.json")
    assert json.loads(file.read_bytes())["logs"][0]["message"] == "hunter2-바위"
    designer.command(0, "Erase")
    designer.answer("Erase")
    until(lambda: designer.listed() == [] and designer.record is None)
    assert not designer.context.log.lines
    assert not designer.editor.run_page.view.toPlainText()
    designer.window.close()
    assert not [f for f in project.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]


def test_the_timeline_picks_describes_zooms_and_filters(toy, designer):
    toy.execute("time.sleep(1)", purpose="<b>slow</b>")
    toy.client("other").execute("2")
    designer.ended(1)
    timeline = until(lambda: designer.history.timeline.view)

    def point_of(index):
        """Each of the two runs has a lane of its own."""
        point = timeline.box.mapViewToScene(
            QPointF(designer.context.marks.starts[index], index + 0.8)
        )
        return QPointF(timeline.mapFromScene(point)) + QPointF(1, 0)

    until(lambda: 0 < point_of(0).x() < point_of(1).x() - 10 < timeline.width())
    first, second, surface = point_of(0), point_of(1), timeline.viewport()
    click(timeline, first.toPoint())
    designer.ended(0)
    designer.point_at(surface, first.toPoint())
    until(lambda: "&lt;b&gt;slow" in timeline.toolTip())
    turn_wheel(surface, second)
    assert point_of(0).x() < first.x()
    QTest.mousePress(surface, LEFT, pos=second.toPoint() - QPoint(8, 0))
    QTest.mouseRelease(surface, LEFT, pos=second.toPoint() + QPoint(8, 0))
    until(lambda: designer.listed() == [1])


def test_runs_that_cannot_be_recorded_still_show(project, start_host, open_panel):
    (project / ".code-exec" / "local" / "history.sqlite").mkdir(parents=True)
    host = start_host()
    designer = open_panel(wait=False)
    until(lambda: "history" in designer.window.header.problem.text())
    host.execute("'theirs'")
    until(lambda: [run["resultPreview"] for run in designer.rows()] == ["theirs"])
    assert designer.run("6 * 7")["value"] == "42"


def test_evicted_runs_leave_the_list_and_the_timeline(start_host, open_panel):
    toy = start_host(toy=True, settings="history_runs = 3")
    designer = open_panel()
    toy.execute("0")
    designer.command(0, "Pin")
    until(lambda: designer.record["pinned"])
    for number in range(1, 7):
        toy.execute(f"{number}")
    until(lambda: designer.listed() == [6, 5, 0])
    assert list(designer.context.marks.indexes) == [0, 5, 6]


def test_a_run_without_edits_is_a_place_to_undo_back_to(toy, designer):
    toy.execute("'only a look'")
    toy.execute("editor.actors['a'] = 1")
    designer.command(0, "Undo back to here")
    designer.answer("Undo 1 run")
    until(lambda: designer.rows()[0]["undone"])


def test_following_can_be_turned_back_on(toy, designer):
    toy.execute("0")
    designer.select(0)
    toy.execute("1")
    designer.row_of(1)
    assert designer.record["index"] == 0
    press(designer.history, "Follow the newest run")
    designer.ended(1)
