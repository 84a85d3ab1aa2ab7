import gc
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel

import code_exec
from tests.manual import example
from tests.panel.driver import (
    choose,
    click,
    fill,
    idle,
    pick_from_menu,
    press,
    until,
)
from tests.support import CODE_EXEC, wait_for


def test_a_running_job_shows_progress_and_stops(toy, designer):
    answer = toy.agent.request(
        "execute", code="progress(1, 4, 'trees')\nwhile True: await next_frame()"
    )
    activity = designer.window.activity
    until(lambda: "1 of 4 trees" in activity.text.text())
    assert activity.progress.value() == 250
    press(activity, "Stop")
    until(lambda: answer.done() and not activity.stop.isVisible())
    assert answer.result()["errorKind"] == "Cancelled"
    designer.window.show_running("some id", "Place rocks")
    assert (activity.text.text(), activity.stop.isVisible()) == ("Running · Place rocks", True)
    assert designer.window.header.state.text() == "Busy · toy 1.0"
    until(lambda: designer.window.header.state.text() == "Idle · toy 1.0")


def test_approving_rejecting_and_pausing(toy, designer, root):
    header, card = designer.window.header, designer.window.header.approval
    choose(header.mode, "Agents ask first")
    until(lambda: toy.agent.status()["mode"] == "ask")
    (root / "a.py").write_text("n = 7")
    risky = toy.agent.request(
        "execute", code="if 0: os.remove('x')", safetyChecks=False, purpose="<img src=x>"
    )
    until(card.isVisible)
    assert "os.remove" in card.findings.text()
    labels = [label for label in designer.window.findChildren(QLabel) if "<img" in label.text()]
    assert {label.textFormat().name for label in labels} == {"PlainText"}
    assert not any("<img" in label.toolTip() for label in labels)
    plain = toy.agent.request("execute", code="n", include=["a.py"])
    fill(card.reason, "not now")
    press(card, "Reject")
    until(lambda: card.code.toPlainText() == "n")
    choose(card.source, "a.py")
    assert card.code.toPlainText() == "n = 7"
    press(card, "Approve")
    until(lambda: plain.done() and not card.isVisible())
    assert ("not now" in risky.result()["error"], plain.result()["value"]) == (True, "7")
    designer.click_replay(0)
    assert "rejected" in designer.sheet().text.text()
    designer.answer("Cancel")
    choose(header.mode, "Agents paused")
    until(lambda: toy.agent.status()["mode"] == "paused")


def test_it_waits_for_its_editor_and_finds_it_again(start_host, open_panel):
    designer = open_panel(wait=False)
    problem = designer.window.header.problem
    until(lambda: "not running" in problem.text())
    designer.write("'early'")
    host = start_host(toy=True)
    until(lambda: not problem.isVisible())
    assert designer.run()["value"] == "early"
    host.kill()
    until(lambda: "has closed" in problem.text())
    start_host(toy=True).execute("2")
    until(lambda: designer.listed() == [1, 0])
    assert "'early'" in designer.codes()


def test_an_editor_that_dies_during_a_run_is_told_of(toy, designer, start_host, gate):
    designer.send(gate.code())
    until(gate.entered.exists)
    toy.kill()
    assert "exited during this run" in designer.warning()
    start_host(toy=True)
    until(lambda: designer.record and designer.record["state"] == "interrupted")
    assert designer.listed() == [0]


def test_a_dialog_is_told_from_a_slow_run(toy, designer, gate):
    toy.execute(gate.stall())
    labels = designer.window.findChildren(QLabel)
    until(lambda: any("stalled for" in label.text() for label in labels if label.isVisible()))


def test_the_manuals_host_opens_the_panel(toy, project, qtbot):
    code = example("panel.md", "create_panel").replace('"path/to/project"', repr(str(project)))
    exec(code, names := {"run_id": "some id", "title": "Place rocks"})
    qtbot.addWidget(window := names["window"])
    assert not window.isVisible()
    window.show()
    until(lambda: window.header.state.text() == "Idle · toy 1.0")


def test_switching_editors_keeps_projects_apart(toy, designer, start_host, tmp_path):
    (other := tmp_path / "Other").mkdir()
    start_host(other, toy=True).execute("'there'")
    designer.write("'here'")
    click(designer.window.header.switcher)
    pick_from_menu("Other:")
    until(lambda: designer.record and "'here'" not in designer.codes())
    assert designer.record["value"] == "there"
    click(designer.window.header.switcher)
    pick_from_menu(f":{toy.editor.pid} ")
    until(lambda: "'here'" in designer.codes() and designer.listed() == [])


def test_a_row_of_the_last_project_is_not_sent_to_a_frozen_editor(
    toy, designer, start_host, tmp_path
):
    (folder := tmp_path / "Other").mkdir()
    other = start_host(folder, toy=True)
    other.execute("'there'")
    toy.execute("'here'")
    designer.row_of(0)
    other.process.send_signal(signal.SIGSTOP)
    try:
        click(designer.window.header.switcher)
        pick_from_menu("Other:")
        until(lambda: (status := designer.context.link.status) and status["name"] == "Other")
        designer.click_replay(0)
    finally:
        other.process.send_signal(signal.SIGCONT)
    until(lambda: designer.record and designer.record["value"] == "there")
    idle(0.3)
    assert other.agent.call("history")["total"] == 1


def test_closing_lets_go_and_reopening_restores(toy, open_panel):
    threads = set(threading.enumerate())
    designer = open_panel(size=(700, 700))
    designer.write("'kept'")
    designer.window.docks.by_name["Log"].setFloating(True)
    gc.collect()
    designer.window.close()
    assert not any(timer.isActive() for timer in designer.window.findChildren(QTimer))
    wait_for(lambda: set(threading.enumerate()) <= threads)
    again = open_panel()
    assert again.code.toPlainText() == "'kept'"
    assert again.window.docks.by_name["Log"].isFloating()
    designer.window.show()
    until(lambda: designer.context.link.status)
    assert designer.run()["value"] == "kept"


def test_every_dock_fits_in_400_pixels(toy, open_panel):
    designer = open_panel(size=(400, 700))
    designer.run("count: int = 1\n[{'a': count}]")
    for name, dock in designer.window.docks.by_name.items():
        designer.window.docks.reveal(name)
        until(lambda dock=dock: dock.geometry().left() == 0)
        assert dock.minimumSizeHint().width() <= dock.width() == designer.window.width() == 400
        assert dock.widget().y() == 0
    press(designer.window.header, "Panel menu")
    pick_from_menu("Arrange")
    until(lambda: dock.widget().y() > 0)


def test_a_slot_that_raises_is_logged_and_harms_nothing(designer, caplog, monkeypatch):
    hook = sys.excepthook
    with monkeypatch.context() as patch:
        patch.setattr(designer.context.workspace, "new", lambda: 1 / 0)
        press(designer.editor, "New draft")
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()
    assert (designer.run("6 * 7")["value"], sys.excepthook) == ("42", hook)


def test_a_runs_stop_does_not_land_in_a_slot(open_panel, monkeypatch):
    def slow_slot():
        end = time.monotonic() + 2.5  # past the runtime's patience with a host's callback
        while time.monotonic() < end:
            pass
        finished.append(True)

    designer, finished = open_panel(wait=False), []
    monkeypatch.setattr(designer.context.workspace, "new", slow_slot)
    pump = {"pump": lambda: press(designer.editor, "New draft")}
    response = code_exec.run("pump()\nwhile True: pass", parameters=pump, timeout_ms=300)
    assert (response["errorKind"], finished) == ("Timeout", [True])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_panel_cleanly(host, project, shelf, number):
    with subprocess.Popen([CODE_EXEC, "panel"], cwd=project, stderr=subprocess.PIPE) as panel:
        try:
            wait_for(lambda: list(shelf.glob("draft-*")))
            panel.send_signal(number)
            assert b"Traceback" not in panel.communicate(timeout=60)[1]
        finally:
            panel.kill()
    assert panel.returncode == 0
    assert (shelf / "layout.json").exists()


def test_pyqtgraph_loads_on_the_gui_thread_after_a_paint():
    script = """
import gc, sys, threading
from code_exec_ui.app import create_application, create_panel, freeze_imports
from tests.panel.driver import Designer, until
threads = set()
def watch(event, arguments):
    if event == "import" and arguments[0].startswith(("pyqtgraph", "PySide6")):
        threads.add(threading.current_thread())
sys.addaudithook(watch)
window = create_panel(None)
window.show()
designer = Designer(window)
designer.write("n: int = 1")
assert designer.field("n").text() == "1"
assert not gc.get_freeze_count()  # the process may be a host's
freeze_imports(create_application())
until(gc.get_freeze_count)
window.close()
assert threads == {threading.main_thread()}, threads
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_models_hold_no_widgets_and_pyqtgraph_loads_late_and_untouched():
    script = """
import sys, code_exec_ui.models.context
assert "PySide6.QtWidgets" not in sys.modules
from code_exec_ui.app import create_panel
window = create_panel(None)
assert "pyqtgraph" not in sys.modules
import pyqtgraph
before = dict(pyqtgraph.CONFIG_OPTIONS)
from code_exec_ui.views import graphs
graphs.Timeline(window.context), graphs.Plot(), graphs.Form()
assert pyqtgraph.CONFIG_OPTIONS == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
