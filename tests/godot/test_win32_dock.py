"""The dock's Windows path, under Wine. A bare Win32 window stands in for Godot's."""

import json
import subprocess
from pathlib import Path

import pytest

from code_exec_service.client import Client
from code_exec_service.discovery import Editor
from tests.provision import CHECKOUT, windows
from tests.support import wait_for

WHEELS = ("PySide6-Essentials<6.10", "QtAwesome", "Pygments")
FOLDERS = [CHECKOUT / name for name in ("", "plugin", "ui", "godot_bridge")]


@pytest.fixture
def agent(display, project, tmp_path, monkeypatch):
    if not windows.python():
        pytest.skip("Wine or Windows CPython is missing.")
    monkeypatch.setattr(Editor, "is_running", lambda editor: True)  # its process id is Wine's
    home = tmp_path / "windows-home"
    imports = windows.environment(*FOLDERS, windows.wheels(*WHEELS))["PYTHONPATH"]
    own = {"PYTHONPATH": imports, "CODE_EXEC_HOME": windows.path(home)}
    script = Path(__file__).with_name("win32_editor.py")
    command = [*windows.python(), windows.path(script), windows.path(project)]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with (
        windows.own_session(tmp_path, display) as environment,
        subprocess.Popen(command, env=environment | own, **quiet) as process,
    ):
        try:
            announced = wait_for(lambda: [*home.rglob("editors/*.json")])[0]
            client = Client(Editor(**json.loads(announced.read_bytes())), "tester")
            yield client
            client.close()
        finally:
            process.kill()


@pytest.mark.slow
def test_the_panel_lives_in_a_win32_window(agent, xdotool):
    def editor(expression):
        record = agent.execute(f"import win32_editor\nwin32_editor.editor.{expression}")
        assert record["success"], record["error"]
        return record["result"]

    def click(x, y):
        xdotool("mousemove", left + x, top + y, "click", 1, "sleep", 0.3)

    def typed_run():
        click(700, 300)
        xdotool("key", "ctrl+n", "type", "6*7")
        xdotool("key", "ctrl+Return", "sleep", 0.3)
        entries = agent.call("history", search="6*7")["entries"]
        return any(entry["byDesigner"] and entry["resultPreview"] == "42" for entry in entries)

    def typed_in_editor():
        click(50, 50)
        xdotool("type", "w")
        return "w" in editor("typed")

    for rect in ([500, 20, 450, 700], None, [400, 40, 600, 750]):
        editor(f"place({rect})")
        wait_for(lambda rect=rect: editor("panel_rect()") == rect)
    left, top = editor("origin()")
    wait_for(typed_run)
    wait_for(typed_in_editor)
    assert editor("statuses") == ["Opening the panel..."]
