"""The panel's own process on a real X server, under a real pointer and keyboard."""

import os
import shutil
import subprocess
import time

import pytest

from tests.support import CODE_EXEC, virtual_screen, wait_for

LOG_TITLE, HISTORY_MIDDLE = (1100, 414), (160, 420)


def test_a_dragged_dock_and_a_draft_outlive_a_killed_panel(toy, project, shelf, open_panel):
    if not shutil.which("xdotool"):
        pytest.skip("xdotool is missing.")

    def xdotool(*words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout

    def glide(start, end):
        for step in range(11):
            x, y = (a + (b - a) * step // 10 for a, b in zip(start, end, strict=True))
            xdotool("mousemove", "--window", window, x, y, "sleep", 0.03)

    def is_saved(pattern, text=b"", since=0):
        try:
            return any(
                text in file.read_bytes() and file.stat().st_mtime > since
                for file in shelf.glob(pattern)
            )
        except FileNotFoundError:  # a newer save took its place
            return False

    with virtual_screen() as display:
        env = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
        with subprocess.Popen([CODE_EXEC, "panel"], cwd=project, env=env) as panel:
            try:
                window = wait_for(
                    lambda: xdotool("search", "--onlyvisible", "--name", "^Code Exec")
                )
                window = window.split()[0]
                xdotool("windowactivate", "--sync", window, "type", "'precious'")
                wait_for(lambda: is_saved("draft-*", b"'precious'"))
                xdotool("mousemove", "--window", window, *LOG_TITLE, "mousedown", 1)
                glide(LOG_TITLE, HISTORY_MIDDLE)
                xdotool("mouseup", 1, "sleep", 0.2)
                dropped = time.time()
                xdotool("key", "ctrl+2", "ctrl+t")  # so that the layout is saved once more
                wait_for(lambda: is_saved("layout.json", since=dropped))
            finally:
                panel.kill()
    designer = open_panel()
    docks = designer.window.docks.by_name
    assert designer.code.toPlainText() == "'precious'"
    assert designer.window.tabifiedDockWidgets(docks["History"]) == [docks["Log"]]
