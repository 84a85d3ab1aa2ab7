"""The panel: its launch, its loop's longest stalls, and each feature at ten times the usual size.

The panel paints into memory (Qt's offscreen platform), at 1280 by 800. A stall is the longest wait
of a timer that is always due, so it includes the garbage collector and other threads' turns.
"""

import contextlib
import itertools
import os
import random
import statistics
import subprocess
import sys
import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from code_exec_ui.app import create_application, freeze_imports
from tests.panel.driver import CTRL, Key, fill, idle, keys, opened_panel, until
from tests.support import HostProcess

from .history import RUNS, fill_history
from .sandbox import builtin_host, scratch_folder
from .table import Row

FRAME_MS = 16
ROUNDS = 5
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
AGENTS = """
import sys, time
from code_exec_service.client import Client
from code_exec_service.discovery import find_editor
editor, start = find_editor(sys.argv[1]), time.monotonic()
clients = [Client(editor, f"agent {number}") for number in range(int(sys.argv[4]))]
for number in range(int(sys.argv[3])):
    time.sleep(max(start + number / 100 - time.monotonic(), 0))
    answer = clients[number % len(clients)].request("execute", code=sys.argv[2])
answer.result()
"""
FLOOD = """
end = time.monotonic() + 2
while time.monotonic() < end:
    print("a line of a flood", time.monotonic())
"""
# what is counted -> its usual number, and the code that makes `n` of it
OUTCOMES = {
    "printed lines": (500, "for i in range(n): print('placed rock', i)"),
    "rows of a table": (500, "[{'name': f'岩 {i}', 'x': random(), 'on': True} for i in range(n)]"),
    "branches of a tree": (500, "{f'k{i}': {'a': [i, {'b': [[random()]]}]} for i in range(n)}"),
    "numbers in a plot": (1_000, "[random() for _ in range(n)]"),
    "points in a plot": (500, "[[random(), random(), 0] for _ in range(n)]"),
    "changed actors": (500, "editor.actors.update({f'a{i}': {'x': random()} for i in range(n)})"),
}
UNCUT = {"maxValueChars": 1_000_000, "maxLogChars": 1_000_000}


def measure():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    freeze_imports(create_application())  # as `code-exec panel` does
    with scratch_folder() as folder:
        fill_history(project := folder / "project")
        with builtin_host(project):
            yield launch(project)
            with opened_panel(project, wait=False) as designer:
                yield from under_load(designer, project)
        (root := folder / "level" / ".code-exec" / "snippets").mkdir(parents=True)
        toy = contextlib.closing(HostProcess.toy(folder / "level"))
        with toy, opened_panel(folder / "level") as designer:
            yield from features(designer, root)


def launch(project):
    def seconds(script):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", script, project], check=True, capture_output=True)
        return time.perf_counter() - start

    ours, bare = map(
        statistics.median,
        zip(*((seconds(LAUNCH), seconds(BARE_WINDOW)) for _ in range(ROUNDS)), strict=True),
    )
    path = "from a new process to a painted history"
    return Row(path, ours * 1000, "ms", bare * 1000, "a bare Qt window", at_most=700)


def under_load(designer, project):
    history, model = designer.history, designer.context.history

    def load():
        until(lambda: history.timeline.view and model.rowCount() >= RUNS)
        idle(1)

    def agents(code, runs, clients=1):
        command = [sys.executable, "-c", AGENTS, project, code, str(runs), str(clients)]
        process = subprocess.Popen(command)
        return lambda: until(lambda: process.poll() is not None)

    def scroll():
        for step in range(40):
            history.list.verticalScrollBar().setValue(step * RUNS // 40)
            idle(0.05)

    def search():
        for text in ("scatter the bridge", "岩石", "Marker_0", ""):
            fill(history.search, "")
            history.search.insert(text)
            until(lambda text=text: model.filters.get("search", "") == text and model.is_loaded)

    def row(path, act, reference=None):
        path = f"longest stall, {RUNS:,} runs: {path}"
        return Row(path, timed(act)[1], "ms", reference, "idle", at_most=FRAME_MS)

    idle(0.05)  # the first paint belongs to the launch
    yield row("once, when pyqtgraph and all marks load", load)
    at_rest, small = timed(lambda: idle(2))[1], "print('placed')\n[1, 2, 3]"
    yield row("100 runs a second", agents(small, 200), at_rest)
    yield row("100 runs a second from 40 clients", agents(small, 200, 40), at_rest)
    yield row("a flood of log lines", agents(FLOOD, 1), at_rest)
    yield row("scrolling", scroll, at_rest)
    yield row("searching", search, at_rest)


def features(designer, root):
    chance = random.Random(1)

    def running(code, **fields):
        def run():
            record = designer.send(f"{code}\n# {chance.random():.6f}", **fields)()
            assert record["success"], record["error"]

        return run

    def code_of(size):
        line = "v{} = max({:.3f}, len('rock 岩'))  # a note\n"
        return "".join(line.format(chance.randrange(100, 999), 0.5) for _ in range(size // 44))

    def including(count):
        (folder := root / f"lib{count}").mkdir()
        for number in range(count):
            (folder / f"part{number}.py").write_text(f"def size(): return {number}\n")
        return running("import part1\npart1.size()", include=[folder.name])

    def showing(kilopixels):
        image = QImage(kilopixels, 1_000, QImage.Format.Format_RGB32)
        image.fill(0x336699)
        image.save(path := str(root.parent / f"{kilopixels}.png"))
        return running(f"await screenshot(open({path!r}, 'rb').read())")

    def typing(code):
        designer.write(code)
        keys(designer.code, Key.Key_End, CTRL)
        idle(0.5)
        return lambda: (QTest.keyClick(designer.code, Key.Key_1), until(lambda: True))

    yield from tenfold("Run to paint", "characters of code", 5_000, lambda n: running(code_of(n)))
    yield from tenfold("Run to paint", "included files", 100, including)
    for name, (usual, code) in OUTCOMES.items():
        head = "from random import random\nn = "
        make = lambda n, code=code, head=head: running(f"{head}{n}\n{code}", **UNCUT)  # noqa: E731
        yield from tenfold("Run to paint", name, usual, make)
    yield from tenfold("Run to paint", "kilopixels of an image", 900, showing)
    yield from tenfold("key to paint", "characters of code", 5_000, lambda n: typing(code_of(n)))
    one_line = lambda n: typing(str([chance.randrange(100, 999) for _ in range(n // 5)]))  # noqa: E731
    yield from tenfold("key to paint", "characters in one line", 5_000, one_line)


def tenfold(path, counted, usual, prepare):
    """Medians of the time, and of the longest stall, at ten times the usual size against it."""
    figures = []
    for size in (usual, 10 * usual):
        act = prepare(size)
        timed(act, afterwards=0.2)
        rounds = [timed(act, afterwards=0.1) for _ in range(ROUNDS)]
        figures.append([*map(statistics.median, zip(*rounds, strict=True))])
    (took, stall), (took_more, stall_more) = figures
    what, reference = f"{10 * usual:,} {counted}", f"{usual:,}"
    yield Row(f"{path}: {what}", took_more, "ms", took, reference, ratio_at_most=10)
    yield Row(f"longest stall, {path}: {what}", stall_more, "ms", stall, reference, FRAME_MS)


def timed(act, afterwards=0):
    """How long it takes, and the longest stall in it and in the seconds afterwards, in ms."""
    beats, pulse = [time.perf_counter()], QTimer(interval=0)
    pulse.timeout.connect(lambda: beats.append(time.perf_counter()))
    pulse.start()
    act()
    took = time.perf_counter() - beats[0]
    idle(afterwards)
    pulse.stop()
    return took * 1000, max(b - a for a, b in itertools.pairwise(beats)) * 1000
