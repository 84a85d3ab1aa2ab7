"""The panel: its launch, and its event loop's longest stall, with 100,000 runs in the history.

The panel paints into memory (Qt's offscreen platform), at 1280 by 800.
"""

import os
import statistics
import subprocess
import sys
import time

from .history import RUNS, fill_history
from .sandbox import builtin_host, scratch_folder
from .table import Row

LAUNCH = """
import os, sys
from code_exec_ui.app import create_application, create_panel
application, window = create_application(), create_panel(sys.argv[1])
window.show()
while not window.context.history.rowCount():
    application.processEvents()
window.repaint()
os._exit(0)
"""
BARE_WINDOW = """
import os
from PySide6.QtWidgets import QApplication, QPlainTextEdit
application = QApplication()
window = QPlainTextEdit("text")
window.show()
application.processEvents()
os._exit(0)
"""
AGENT = """
import sys, time
from code_exec_service.client import Client
from code_exec_service.discovery import find_editor
client, start = Client(find_editor(sys.argv[1]), "agent"), time.monotonic()
for number in range(int(sys.argv[3])):
    time.sleep(max(start + number / 100 - time.monotonic(), 0))
    answer = client.request("execute", code=sys.argv[2])
answer.result()
"""
FLOOD = """
end = time.monotonic() + 4
while time.monotonic() < end:
    print("a line of a flood", time.monotonic())
"""


def measure():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with scratch_folder() as folder:
        fill_history(project := folder / "project")
        with builtin_host(project):
            yield launch(project)
            yield from stalls(project)


def launch(project):
    def seconds(script):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", script, project], check=True, capture_output=True)
        return time.perf_counter() - start

    ours, bare = map(
        statistics.median,
        zip(*((seconds(LAUNCH), seconds(BARE_WINDOW)) for _ in range(5)), strict=True),
    )
    path = "from a new process to a painted history"
    return Row(path, ours * 1000, "ms", bare * 1000, "a bare Qt window", at_most=700)


def stalls(project):
    from code_exec_ui.app import create_panel

    window = create_panel(str(project))
    window.show()
    history, bar = window.history, window.history.list.verticalScrollBar()

    def after(seconds):
        end = time.monotonic() + seconds
        return lambda: time.monotonic() > end

    def agent(code, runs):
        process = subprocess.Popen([sys.executable, "-c", AGENT, project, code, str(runs)])
        return lambda: process.poll() is not None

    def scrolling():
        is_over, start = after(3), time.monotonic()
        return lambda: bar.setValue(int((time.monotonic() - start) * 20) * 1_500) or is_over()

    def row(path, is_over, reference=None):
        longest = longest_stall(is_over)
        return Row(f"longest stall: {path}", longest, "ms", reference, "idle", at_most=16)

    longest_stall(after(0.05))  # the first paint belongs to the launch
    is_over = after(2)
    yield row(
        "once, when pyqtgraph is imported and all marks load",
        lambda: history.timeline.view and window.context.history.rowCount() >= RUNS and is_over(),
    )
    longest_stall(after(1))
    idle = longest_stall(after(3))
    yield row("100 runs a second", agent("print('placed')\n[1, 2, 3]", 400), idle)
    yield row("a flood of log lines", agent(FLOOD, 1), idle)
    yield row("scrolling through the history", scrolling(), idle)
    window.close()


def longest_stall(is_over):
    """The longest that one turn of the loop took, as a host that pumps it would feel it."""
    from PySide6.QtWidgets import QApplication

    turns = []
    while not is_over():
        start = time.perf_counter()
        QApplication.processEvents()
        turns.append(time.perf_counter() - start)
        time.sleep(0.001)
    return max(turns, default=0) * 1000
