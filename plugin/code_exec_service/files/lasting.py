"""Python's audit events for what no undo takes back: processes and the network."""

import os
from types import FrameType
from typing import Any

from ..records import Untracked, preview

MAX_WHAT_CHARS = 200

_PROCESS = "process", "the process"
LASTING_EVENTS: dict[str, tuple[str, str, int | None]] = {
    "subprocess.Popen": (*_PROCESS, 1),
    "os.system": (*_PROCESS, 0),
    "os.posix_spawn": (*_PROCESS, 1),
    "os.spawn": (*_PROCESS, 2),
    "os.startfile": (*_PROCESS, 0),
    "os.fork": ("process", "a forked process", None),
    "os.forkpty": ("process", "a forked process", None),
    "os.kill": ("process", "the signal to process", 0),
    "os.killpg": ("process", "the signal to process group", 0),
    "socket.connect": ("network", "the connection to", 1),
    "socket.sendto": ("network", "the message to", 1),
    "socket.sendmsg": ("network", "the message to", 1),
}
"""For each event its kind, its wording, and which of its arguments completes that."""


def describe(event: str, arguments: tuple[Any, ...], caller: FrameType) -> Untracked | None:
    kind, what, position = LASTING_EVENTS[event]
    if position is None:
        return {"kind": kind, "what": what}
    if (subject := arguments[position]) is None or _stays_inside(event, arguments, caller):
        return None
    parts = subject if isinstance(subject, list | tuple) else [subject]
    text = ":".join(map(_text, parts[:2])) if kind == "network" else " ".join(map(_text, parts))
    return {"kind": kind, "what": f"{what} {preview(text, MAX_WHAT_CHARS)}"}


def _stays_inside(event: str, arguments: tuple[Any, ...], caller: FrameType) -> bool:
    if event in ("os.kill", "os.killpg"):
        return bool(arguments[1] == 0 and os.name != "nt")  # this only asks whether it lives
    # On Windows every event loop wakes itself through a connection of its own.
    in_sockets = caller.f_globals.get("__name__") == "socket"
    return in_sockets and caller.f_code.co_name.endswith("socketpair")


def _text(part: object) -> str:
    text = os.fsdecode(part) if isinstance(part, bytes | os.PathLike) else str(part)
    return text.encode(errors="replace").decode()
