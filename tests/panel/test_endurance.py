"""Random kills of the panel's process, and a long day's work. `-m slow` runs them at length."""

import gc
import random
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTreeWidgetItem
from shiboken6 import Shiboken

from tests.panel.driver import CTRL, Key, fill, idle, keys, opened_panel, until
from tests.panel.restless import NOTES, version
from tests.support import CODE_EXEC, wait_for


def work_until_killed(project, seed):
    """At a random moment, or at a random step of a save. Yields what was acknowledged."""
    chance = random.Random(seed)
    operations = chance.randrange(1, 60) * (seed % 2)
    command = [sys.executable, "-m", "tests.panel.restless", project, str(seed), str(operations)]
    here = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=here, stdout=subprocess.PIPE, text=True) as panel:
        try:
            assert panel.stdout.readline().startswith("ready")
            if operations:
                panel.wait(60)
            else:
                time.sleep(chance.random())
        finally:
            panel.kill()
        yield from map(str.split, panel.stdout)
    assert panel.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    "kills", [2, pytest.param(60, marks=[pytest.mark.slow, pytest.mark.timeout(900)])]
)
def test_random_kills_lose_nothing_and_repeat_nothing(host, open_panel, project, root, kills):
    (root / "kept.py").write_text(version(0))
    (ran := project / "ran").touch()
    designer, told = open_panel(), defaultdict(list)
    designer.write(NOTES)
    designer.write("os")
    designer.window.close()
    for seed in range(1, kills + 1):
        for what, number in work_until_killed(project, seed):
            told[what].append(number)
        designer = open_panel()
        assert not designer.window.header.warning.text()
        [notes] = [code for code in designer.codes() if code.startswith(NOTES)]
        assert set(told["typed"]) <= set(notes.split())
        files = [draft.file for draft in designer.drafts if draft.file]
        assert len(files) == len(set(files))
        designer.window.close()
        saved = {file.stem: file.read_text() for file in root.glob("*.py")}
        assert all(text == version(int(text[2:11])) for text in saved.values())
        assert int(saved["kept"][2:11]) >= max(map(int, told["saved"]), default=0)
        assert {f"new_{number}" for number in told["created"]} <= saved.keys()
    assert host.execute("1")["success"]  # and so every earlier run has ended
    effects = ran.read_text().split()
    assert len(effects) == len(set(effects))
    assert set(told["ran"]) <= set(effects)
    assert host.agent.call("history", author="designer")["total"] == len(effects)
    for number in told["ran"]:
        assert host.agent.call("history", search=f"b'{number} '")["total"] == 1
    assert kills < 50 or all(told[what] for what in ("typed", "saved", "created", "ran"))


def test_a_killed_panel_leaves_no_process(project, shelf):
    with subprocess.Popen([CODE_EXEC, "panel"], cwd=project) as panel:
        try:
            wait_for(lambda: list(shelf.glob("draft-*")))
            [host] = psutil.Process(panel.pid).children(recursive=True)
        finally:
            panel.kill()
    wait_for(lambda: not host.is_running() or host.status() == psutil.STATUS_ZOMBIE)


def test_no_wrapper_outlives_its_tree(toy, project, root):
    """PySide would hand it out for whatever Qt next puts at that address, and then crash."""

    def live_items():
        return {id(w) for w in Shiboken.getAllValidWrappers() if type(w) is QTreeWidgetItem}

    (root / "a.py").touch()
    before = live_items()
    with opened_panel(project) as designer:
        designer.open_file("a.py")
        designer.write("n: int = 1")
        designer.field("n")
        assert live_items() - before
    assert not live_items() - before


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_long_day_leaves_memory_threads_and_handles_flat(toy, designer, root):
    results = ["[{'a': n}] * 50", "[n, 2, 3]", "{'a': [n]}", "await screenshot()", "n / 0"]
    (root / "a.py").write_text("")

    def work(rounds):
        for number in range(rounds):
            designer.write(f"n: int = 1\nprint(n)\neditor.actors['a'] = n\n{results[number % 5]}")
            fill(designer.field("n"), str(number))
            index = designer.run()["index"]
            keys(designer.code, Key.Key_W, CTRL)
            designer.answer("Discard")
            for _ in range(35):  # enough for the first rounds to fill the history's cache
                toy.execute("print('placed')")
            designer.command(index, "Save as tool")
            designer.answer("Cancel")
            designer.context.shown.set_following(True)
            if number % 20 == 0:
                designer.window.close()
                designer.window.show()
                until(lambda: designer.context.link.status and designer.context.marks.is_loaded)
        idle(1)
        gc.collect()
        process, objects = psutil.Process(), designer.window.findChildren(QObject)
        return process.memory_info().rss / 1e6, process.num_fds(), len(objects)

    megabytes, handles, objects = work(60)
    threads = threading.active_count()
    after = work(200)
    print(f"MB, handles and Qt objects: {megabytes, handles, objects}, then {after}")
    assert after[0] - megabytes < 10
    assert after[1] <= handles + 2
    assert after[2] <= objects + 20
    assert threading.active_count() <= threads + 1
