"""The namespaces of one run, and the running of code in them."""

from __future__ import annotations

import builtins
import linecache
import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.machinery import ModuleSpec
from inspect import CO_COROUTINE
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from ..contract import Refusal
from ..guards.guard import Guard
from ..sources import SourceFile
from . import added_folders
from .autoimport import AutoImporter
from .compiler import SNIPPET, Unit, compile_unit
from .faults import describe
from .hints import module_hint
from .importer import Importer
from .release import release
from .rewrite import RESULT

if TYPE_CHECKING:
    from .program import Program

_MAIN = {
    "__name__": "__main__",
    "__builtins__": builtins,
    "__file__": SNIPPET,  # `inspect.getsource` needs it for classes.
    "__spec__": ModuleSpec("__main__", None),  # Or `multiprocessing` would look for that file.
}


class _IncludedFile(ModuleType):
    """The snippet's module as the classes of an included file know it.

    `pickle` and `dataclasses` look there for names, and `inspect` for the file.
    """

    _shared: ModuleType

    def __init__(self, unit: Unit, shared: ModuleType) -> None:
        super().__init__(unit.module_name)
        super().__setattr__("__file__", unit.filename)
        super().__setattr__("_shared", shared)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return vars(self._shared)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._shared, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._shared, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._shared, name)


class Scope:
    _imports: added_folders.Imports | None = None

    def __init__(self, program: Program, names: Mapping[str, object], guard: Guard) -> None:
        self._program = program
        self._guard = guard
        self._given = dict(names)
        self.module = ModuleType("__main__")
        self.auto = AutoImporter()
        self.importer = Importer(program.modules, guard, self._load) if program.modules else None
        self.namespaces = [vars(self.module)]
        guard.describe = self.describe

    def show(self) -> None:
        """Make the includes importable, and their lines readable, while a stretch lasts."""
        for unit in self._program.files:
            sys.modules[unit.module_name] = _IncludedFile(unit, self.module)
        if self.importer:
            self.importer.show()
        for unit in self._guard.units.values():
            linecache.cache[unit.filename] = unit.linecache_entry

    def hide(self) -> None:
        for unit in self._program.files:
            if getattr(sys.modules.get(unit.module_name), "_shared", None) is self.module:
                del sys.modules[unit.module_name]
        if self.importer:
            self.importer.hide()
        if self._imports:
            self._imports.note_added()
        if added_folders.packages:
            added_folders.note_sources()
        for filename in self._guard.units:
            linecache.cache.pop(filename, None)

    def run(self) -> object:
        namespace = vars(self.module)
        for code in self._codes():
            value = eval(code, namespace)
        return namespace.pop(RESULT, value)

    async def run_awaiting(self) -> object:
        namespace = vars(self.module)
        for code in self._codes():
            value = eval(code, namespace)
            if code.co_flags & CO_COROUTINE:
                value = await value
        return namespace.pop(RESULT, value)

    def describe(self, error: BaseException, hosts: BaseException | None = None) -> str:
        return describe(error, self._guard, self, hosts)

    def _codes(self) -> list[CodeType]:
        """Fill the namespace and run the included files. Return the snippet's own code."""
        program, namespace = self._program, vars(self.module)
        if added_folders.packages:
            added_folders.forget_if_edited()
        for name in program.request.imports:
            self._import(name)
        self._fill(namespace, [*program.files, program.snippet], program.parameters)
        for unit in program.files:
            namespace.update(__name__=unit.module_name, __file__=unit.filename)
            for code in unit.codes:
                exec(code, namespace)
        namespace |= _MAIN
        return program.snippet.codes

    def _fill(self, namespace: dict[str, Any], units: list[Unit], more: Mapping[str, Any]) -> None:
        self._guard.namespaces.add(id(namespace))
        for unit in units:
            self._guard.units[unit.filename] = unit
            linecache.cache[unit.filename] = unit.linecache_entry
            if unit.needs:
                from ..guards.extras import provide

                provide(self._guard, unit.needs)
            if unit.may_add_folders and not self._imports:
                self._imports = added_folders.Imports()
                if added_folders.packages:
                    self._guard.hold(added_folders.checked_imports)
            for warning in unit.warnings:
                self._guard.logs.add("warning", warning)
        namespace |= self._given
        namespace |= more
        self.auto.bind(namespace, units)

    def _import(self, name: str) -> None:
        try:
            if not all(part.isidentifier() for part in name.split(".")):
                raise ModuleNotFoundError(name=name)
            self.auto.modules[name] = import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            hint = module_hint(str(error.name), self)
            message = f"The module {name!r} in imports was not found. {hint}"
            raise Refusal("InvalidRequest", message.rstrip()) from None
        top = name.partition(".")[0]
        self._given[top] = import_module(top)

    def _load(self, file: SourceFile, module: ModuleType) -> None:
        filename = file.path or f"./{file.name}"
        unit, _ = compile_unit(file.text, file.name, filename, (), self._program.transform)
        namespace = vars(module)
        namespace["__file__"] = unit.filename
        self.namespaces.append(namespace)
        self._fill(namespace, [unit], {})
        for code in unit.codes:
            exec(code, namespace)

    def close(self) -> None:
        """Let go of everything that the run made."""
        namespaces, given, guard = self.namespaces, self._given, self._guard
        if self.importer:
            vars(self.importer).clear()  # Modules that a host keeps refer to it as their loader.
        vars(self).clear()
        self._guard = guard  # A `__del__` or a task can still fail, and be described.
        release(namespaces, given)
