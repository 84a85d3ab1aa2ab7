"""What a test does as the designer. Its code runs between frames, with these names."""

import contextlib
import json
import socket
import sys
import threading
import traceback
from queue import SimpleQueue

from .engine import engine
from .functions import translations  # noqa: F401
from .levels import START, add_asset, editor  # noqa: F401
from .objects import wrap
from .things import PERFORMANCE, SELECTION, things, undo_buffer  # noqa: F401


def actor(label):
    return wrap(next(each for each in editor.level.actors if each["label"] == label))


@contextlib.contextmanager
def edit(title):
    undo_buffer.begin(title)
    try:
        yield
    finally:
        undo_buffer.end()


def move(label, x):
    with edit("Move Elements"):
        actor(label).modify()
        actor(label).set_actor_location((x, 0, 0), False, False)


def select(*labels, title="Clicking on Elements"):
    with edit(title):
        SELECTION.modify()
        SELECTION.properties["actors"] = tuple(actor(label)._thing for label in labels)


def selected():
    return [each["label"] for each in SELECTION["actors"]]


def xs():
    return {
        each.get_actor_label(): each.get_actor_location().x for each in wrap(editor.level.actors)
    }


def level_state():
    """All that undo has to bring back, tracked or not."""
    alive = [thing for each in editor.level.actors for thing in (each, *each["components"])]
    return {thing.path: _plain(thing.properties) for thing in alive}


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value if item is not None]
    return round(value, 6) + 0.0 if isinstance(value, float) else getattr(value, "path", value)


def undo_titles():
    return [transaction.title for transaction in undo_buffer.done]


def menu_entries():
    return [
        (menu, entry._kind, entry._label, entry._command)
        for menu, sections in engine.menus.items()
        for section in sections.values()
        for entry in section.values()
    ]


def click(label, kind="MENU_ENTRY"):
    engine.run_command(next(row[3] for row in menu_entries() if row[1:3] == (kind, label)))


def start_afresh(count=5):
    editor.end_play()
    for thing in things.values():
        thing.dirty = False
    editor.open_level(START, count)
    engine.lines.clear()
    engine.dialogs.clear()


class Hand:
    """One JSON line in, with code, and one out, with the value of its last line."""

    def __init__(self, port):
        self._link = socket.create_connection(("127.0.0.1", port))
        self._link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._orders = SimpleQueue()
        self._names = globals() | {"unreal": sys.modules["unreal"]}
        threading.Thread(target=self._listen, name="hand", daemon=True).start()

    def act(self):
        while not self._orders.empty():
            *statements, last = json.loads(self._orders.get()).strip().split("\n")
            try:
                exec("\n".join(statements), self._names)
                answer = json.dumps({"value": eval(last, self._names)})
            except Exception:
                answer = json.dumps({"error": traceback.format_exc()})
            self._link.sendall(f"{answer}\n".encode())

    def _listen(self):
        with contextlib.suppress(OSError):
            for line in self._link.makefile("rb"):
                self._orders.put(line)
        engine.quitting = True  # The test has gone.
