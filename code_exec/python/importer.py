"""Imports from included folders: for one run only, and from the texts that were read for it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from ..guards.guard import Guard
from ..guards.shield import current_seat
from ..sources import MAX_INCLUDE_FILES, SourceFile


class Importer:
    """`lib/tools.py` of the included folder `lib` is one module, `tools` and `lib.tools`.

    A helper takes the place of a host's module of the same name, but never of a standard one.
    A mere folder name gives way to any installed module.
    """

    def __init__(
        self,
        files: Iterable[SourceFile],
        guard: Guard,
        execute: Callable[[SourceFile, ModuleType], None],
    ) -> None:
        self._guard = guard
        self._execute = execute
        self._files: dict[str, SourceFile] = {}
        self._packages: set[str] = set()
        self._loaded: dict[str, ModuleType] = {}
        self._first: dict[str, ModuleType] = {}  # By the name of its file.
        self._hidden: dict[str, ModuleType] | None = None
        folder_names: set[str] = set()
        for file in files:
            modules, packages, tops = _module_names(file.name, file.folder or ".")
            for name in modules:
                self._files.setdefault(name, file)
            self._packages |= packages
            folder_names |= tops
        self._own_tops = {name for name in self._files if "." not in name} - folder_names

    def names(self) -> set[str]:
        return self._files.keys() | self._packages

    def show(self) -> None:
        """Put this run's modules where `import` finds them."""
        if self._hidden is None:
            shadowed = tuple(f"{name}." for name in self._own_tops & sys.modules.keys())
            names = (
                [n for n in list(sys.modules) if f"{n}.".startswith(shadowed)] if shadowed else ()
            )
            self._hidden = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._loaded)
            sys.meta_path.insert(0, self)

    def hide(self) -> None:
        if self._hidden is not None:
            if self in sys.meta_path:
                sys.meta_path.remove(self)
            names = self._loaded.keys() & sys.modules.keys()
            self._loaded = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._hidden)
            self._hidden = None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        file, is_package = self._files.get(name), name in self._packages
        seat = current_seat()
        if not (file or is_package) or seat is None or seat.guard is not self._guard:
            return None
        parent = name.rpartition(".")[0]
        if parent not in self._loaded and name not in self._own_tops:
            installed = parent or PathFinder.find_spec(name)
            if installed and (isinstance(installed, str) or self._is_other(installed)):
                return None
        origin = file.path or file.name if file else None
        return ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        file = self._files.get(name)
        # A file has several names but is one module, or its state and classes would exist twice.
        first = self._first.setdefault(file.name, module) if file else module
        self._loaded[name] = sys.modules[name] = first
        if file and first is module:
            try:
                self._execute(file, module)
            except BaseException:
                del self._first[file.name]
                raise

    def _is_other(self, installed: ModuleSpec) -> bool:
        """Tell a real module from our own folder, seen on the disk through `sys.path`."""
        file = self._files.get(installed.name)
        origin = installed.origin
        return origin is not None and not (file and os.path.realpath(origin) == file.path)


@lru_cache(maxsize=2 * MAX_INCLUDE_FILES)
def _module_names(path: str, folder: str) -> tuple[list[str], set[str], set[str]]:
    """Return a file's module names, the packages above them, and its folder's names."""
    modules, folder_names = [], set()
    packages: set[str] = set()
    parts = os.path.splitext(path)[0].split("/")
    depth = 0 if folder == "." else folder.count("/") + 1
    # From inside the folder, from just above it, and from the include root.
    for start in {depth, max(depth - 1, 0), 0}:
        names = parts[start:-1] if parts[-1] == "__init__" else parts[start:]
        if names and names[0] not in sys.stdlib_module_names:
            modules.append(".".join(names))
            packages.update(".".join(names[:length]) for length in range(1, len(parts) - start))
            if start < depth:
                folder_names.add(names[0])
    return modules, packages, folder_names
