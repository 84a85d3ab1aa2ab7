"""What to add to an error so that the author's next try works."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Iterable
from functools import reduce
from importlib import import_module
from inspect import signature
from types import FrameType, ModuleType
from typing import TYPE_CHECKING

from ..errors import CLOSE, nearest
from .autoimport import STANDARD_MODULES

if TYPE_CHECKING:
    from .scope import Scope

_OTHER_LANGUAGES = {"null": "None", "nil": "None", "undefined": "None"}
# Where the names are from that people expect to have without an import.
_EVERYDAY_MODULES = (
    "math pathlib collections time datetime functools itertools dataclasses enum random pprint "
    "copy statistics decimal fractions io contextlib typing"
)
_VERY_CLOSE = 0.75
_NICKNAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}


def hint(error: BaseException, frame: FrameType | None, scope: Scope) -> str:
    """Return a sentence or nothing. `frame` is the author's innermost one."""
    if isinstance(error, ModuleNotFoundError):
        return module_hint(error.name or "", scope)
    if isinstance(error, ImportError):
        found = re.match(r"cannot import name '(\w+)'", str(error))
        module = sys.modules.get(error.name or "")
        return _suggest(found[1], dir(module)) if found and module else ""
    if frame is None:
        return ""
    if isinstance(error, NameError) and not isinstance(error, UnboundLocalError):
        return _name_hint(error.name, frame, scope) if error.name else ""
    if isinstance(error, AttributeError):
        return _attribute_hint(error, frame)
    if isinstance(error, TypeError):
        return _keyword_hint(str(error), frame)
    if isinstance(error, EOFError) and "input" in frame.f_code.co_names:
        return "A snippet has no standard input; pass the value in parameters."
    return ""


def module_hint(name: str, scope: Scope) -> str:
    known = {*STANDARD_MODULES, *sys.modules, *(scope.importer.names() if scope.importer else ())}
    parent = name.rpartition(".")[0]
    siblings = (other for other in known if other.rpartition(".")[0] == parent)
    # Most missing modules are not misspelt but not installed: `numpy` does not mean `enum`.
    return _suggest(name, siblings, _VERY_CLOSE)


def _name_hint(name: str, frame: FrameType, scope: Scope) -> str:
    if name in _OTHER_LANGUAGES:
        return f"Did you mean {_OTHER_LANGUAGES[name]!r}?"
    if "self" in frame.f_locals and name in dir(frame.f_locals["self"]):
        return f"Did you mean 'self.{name}'?"
    if scope.importer and name in scope.importer.names():
        return f"To use the included module, import {name}."
    offered = (other for module in scope.auto.modules.values() for other in dir(module))
    names = *frame.f_locals, *frame.f_globals, *vars(builtins), *offered
    near = _suggest(name, (other for other in names if str(other).isidentifier()))
    note = scope.auto.notes.get(name)
    if note and name not in STANDARD_MODULES:
        return note
    if name in STANDARD_MODULES:
        note = note or f"To use the standard module, import {name}."
    return " ".join(filter(None, (near, note, _import_hint(name)))) or _suggest(
        name, STANDARD_MODULES, _VERY_CLOSE
    )


def _import_hint(name: str) -> str:
    if name in _NICKNAMES:
        return f"Add `import {_NICKNAMES[name]} as {name}`."
    for module in map(import_module, _EVERYDAY_MODULES.split()):
        if name in getattr(module, "__all__", vars(module)):
            return f"Did you forget `from {module.__name__} import {name}`?"
    return ""


def _keyword_hint(message: str, frame: FrameType) -> str:
    """Python 3.13 adds this hint itself."""
    found = re.fullmatch(r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'", message)
    if not found:
        return ""
    first, *rest = found[1].split(".")
    values = {**frame.f_globals, **frame.f_locals}
    modules = (vars(value) for value in values.values() if isinstance(value, ModuleType))
    for space in (values, *modules):
        if first in space:
            return _suggest(found[2], signature(reduce(getattr, rest, space[first])).parameters)
    return ""


def _attribute_hint(error: AttributeError, frame: FrameType) -> str:
    if error.name and (error.obj is not None or "NoneType" in str(error)):
        return _suggest(error.name, dir(error.obj))
    # A failed assignment names only the object's type, so look for such an object.
    if found := re.match(r"'(?:[\w.]+\.)?(\w+)' object has no attribute '(\w+)'", str(error)):
        for value in (*frame.f_locals.values(), *frame.f_globals.values()):
            if found[1] in (type(value).__name__, isinstance(value, type) and value.__name__):
                return _suggest(found[2], dir(value))
    return ""


def _suggest(name: str, candidates: Iterable[str], likeness: float = CLOSE) -> str:
    match = nearest(name, candidates, likeness)
    return f"Did you mean {match!r}?" if match else ""
