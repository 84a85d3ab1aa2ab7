"""Whose code a frame runs, and at which of its instructions an exception does no harm."""

from __future__ import annotations

import sys
from opcode import EXTENDED_ARG, hasjabs, opmap
from types import FrameType

_PACKAGE = __name__.rsplit(".", 2)[0] + "."
_IMPORT_MACHINERY = "importlib._bootstrap", "_frozen_importlib"

_LOOPING = {
    code
    for name, code in opmap.items()
    if name == "FOR_ITER" or ("BACKWARD" in name and not name.endswith("NO_INTERRUPT"))
}
# Nothing happens without one of these first, and every handler around them is in force. That is
# not so for the instructions that begin a `try` or lead from a `with` block to its `__exit__`.
_LOADS = "NAME", "GLOBAL", "DEREF", "FAST", "FAST_CHECK", "FAST_LOAD_FAST", "FAST_BORROW"
_BEGINNING = {opmap.get(f"LOAD_{kind}") for kind in _LOADS} | {opmap["IMPORT_NAME"]}


def module_of(frame: FrameType) -> str:
    """Return the module's name; it is empty for code that was given to `exec`."""
    name = frame.f_globals.get("__name__")
    return name if type(name) is str else ""


def is_ours(frame: FrameType) -> bool:
    return module_of(frame).startswith(_PACKAGE)


def is_transparent(frame: FrameType) -> bool:
    """Whether the frame just does what its caller asked: it is the standard library's, or ours.

    An import is no such thing, because the module that it loads belongs to the whole process.
    """
    name = module_of(frame)
    if name.partition(".")[0] in sys.stdlib_module_names:
        return not name.startswith(_IMPORT_MACHINERY)
    return not name or name.startswith(_PACKAGE)


def can_raise(frame: FrameType, loops_only: bool) -> bool:
    """Whether to raise before the frame's current instruction."""
    bytecode, offset = frame.f_code.co_code, frame.f_lasti
    if offset < 0:
        return False
    argument = 0
    while bytecode[offset] == EXTENDED_ARG:
        argument = (argument | bytecode[offset + 1]) << 8
        offset += 2
    operation = bytecode[offset]
    if operation in hasjabs:  # Python 3.10.
        return (argument | bytecode[offset + 1]) * 2 <= offset
    return operation in _LOOPING or (not loops_only and operation in _BEGINNING)
