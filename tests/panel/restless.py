"""A designer who works until killed: `python -m tests.panel.restless PROJECT SEED OPERATIONS`.

Each line that it prints is something that the panel has acknowledged. Unless OPERATIONS is 0, it
kills itself just before that many files have been opened, renamed or removed.
"""

import itertools
import os
import random
import signal
import sys
from pathlib import Path

from PySide6.QtTest import QTest

from tests.panel.driver import CTRL, Key, keys, opened_panel, until

NOTES = "# notes:"


def version(number):
    """A snippet file's text, long enough for a kill to fall into its save."""
    return f"# {number:09}\n" + f"n = '{number:09}{'.' * 80}'\n" * 300


def say(*words):
    os.write(1, f"{' '.join(map(str, words))}\n".encode())


def work(designer, project, seed, operations):
    chance = random.Random(seed)
    context, saves = designer.context, []
    context.messages.told.connect(saves.append)
    notes, runner = (next(d for d in designer.drafts if d.code.startswith(s)) for s in (NOTES, "o"))

    def type_notes(number):
        context.workspace.set_current(notes)
        keys(designer.code, Key.Key_End, CTRL)
        QTest.keyClicks(designer.code, f" {number}")
        context.workspace.flush()
        context.background.run("disk", lambda: say("typed", number))

    def save(number, name=None):
        designer.code.replace_code(version(number))
        saves.clear()
        keys(designer.code, Key.Key_S, CTRL)
        if name:
            designer.answer("Save", name)
        until(lambda: saves)

    def save_file(number):
        designer.open_file("kept.py")
        save(number)
        say("saved", number)

    def save_new_file(number):
        keys(designer.code, Key.Key_T, CTRL)
        save(number, f"new_{number}")
        say("created", number)
        keys(designer.code, Key.Key_W, CTRL)

    def run(number):
        context.workspace.set_current(runner)
        designer.code.replace_code(
            f"os.write(os.open(RAN, os.O_WRONLY | os.O_APPEND), b'{number} ')"
        )
        context.workspace.set_field(runner, "parameters", {"RAN": str(Path(project, "ran"))})
        assert designer.run()["success"], designer.record["error"]
        say("ran", number)

    def rearrange(number):
        context.workspace.save_layout({"docks": dict(designer.window.docks.saved())})

    def count_down(event, arguments):
        is_stored = event in ("open", "os.rename", "os.remove") and project in str(arguments[0])
        if is_stored and next(done) == operations:
            os.kill(os.getpid(), signal.SIGKILL)

    done = itertools.count(1)
    sys.addaudithook(count_down)
    say("ready", 0)
    for number in itertools.count(seed * 10_000):
        chance.choice([type_notes, save_file, save_new_file, run, rearrange])(number)


if __name__ == "__main__":
    with opened_panel(sys.argv[1]) as designer:
        work(designer, sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
