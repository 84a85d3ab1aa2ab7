"""Modules that an author imports from a folder which their code has added to `sys.path`.

They stay imported, as any module does, because a tool keeps its window or its server in one. Once
a file of theirs is edited, or their name leads to another folder, all of them are imported afresh.
Installed packages and those with extension modules never are: most cannot be loaded twice.
"""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from typing import Any

from ..guards.patching import Patch, Patches
from ..guards.seat import Seat

packages: set[str] = set()
"""The top-level names of such modules."""

_sources: dict[str, tuple[ModuleSpec, bytes | None]] = {}
# What a module shows on the screen would be collected with it.
_replaced: dict[str, object] = {}


class Imports:
    """What was imported, and where from, before code that may add a folder."""

    def __init__(self) -> None:
        self._modules = sys.modules.keys() - packages
        self._folders = _absolute(sys.path)

    def note_added(self) -> None:
        added = _absolute(sys.path_importer_cache) - self._folders
        for name in sys.modules.keys() - self._modules:
            folder = None if "." in name else _folder_of(_spec(name))
            if folder and folder in added and not _holds_installed_packages(folder):
                packages.add(name)


def note_sources() -> None:
    """Read the files of the modules that have been imported since the last call."""
    for name in _modules_of(packages):
        spec = _spec(name)
        if spec is None or (name in _sources and _sources[name][0] is spec):
            continue
        if isinstance(spec.loader, SourceFileLoader):
            _sources[name] = spec, _read(spec)
        elif isinstance(spec.loader, ExtensionFileLoader):
            packages.discard(name.partition(".")[0])
    for name in [name for name in list(_sources) if name.partition(".")[0] not in packages]:
        del _sources[name]


def forget_if_edited() -> None:
    edited = [spec for spec, source in list(_sources.values()) if _read(spec) != source]
    for spec in edited:
        # An edit within the same second and at the same size looks like none to a .pyc file.
        with suppress(OSError):
            os.remove(spec.cached or "")
    if edited:
        _forget()


def _forget() -> None:
    """All go together, since one may hold what it has imported from another."""
    _replaced.update({name: sys.modules.pop(name, None) for name in _modules_of(packages)})
    packages.clear()
    _sources.clear()


def _import(seat: Seat, load: Callable[..., Any], name: str, *args: Any, **kwargs: Any) -> Any:
    top = str(name).partition(".")[0]
    if top in packages and seat.guard.is_authors(sys._getframe(2)):
        found = PathFinder.find_spec(top)
        if found and _folder_of(found) != _folder_of(_spec(top)):
            _forget()
    return load(name, *args, **kwargs)


checked_imports = Patches(Patch(builtins, "__import__", _import))


def _modules_of(tops: Container[str]) -> list[str]:
    return [name for name in list(sys.modules) if name.partition(".")[0] in tops]


def _spec(name: str) -> ModuleSpec | None:
    """Reading an attribute in the usual way would load a lazy module."""
    with suppress(AttributeError):
        spec = object.__getattribute__(sys.modules.get(name), "__spec__")
        return spec if isinstance(spec, ModuleSpec) else None
    return None


def _folder_of(spec: ModuleSpec | None) -> str | None:
    """Return the entry of `sys.path` that a top-level module was found in."""
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return os.path.dirname(os.path.normpath(place)) if place else None


def _absolute(entries: Iterable[object]) -> set[str]:
    folders = set()
    for entry in list(entries):
        with suppress(OSError):  # The working directory has been deleted.
            folders.add(os.path.abspath(str(entry)))
    return folders


def _holds_installed_packages(folder: str) -> bool:
    with suppress(OSError):
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    return True  # An archive.


def _read(spec: ModuleSpec) -> bytes | None:
    with suppress(OSError), open(str(spec.origin), "rb") as file:
        return file.read()
    return None
