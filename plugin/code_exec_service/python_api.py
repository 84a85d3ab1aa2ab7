"""Looking up and completing live Python names. It imports nothing and runs no getter."""

import builtins
import inspect
import keyword
import re
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType

from .api_search import best_matches, starting_with
from .records import ApiEntry, Completions, preview

MAX_DOC_CHARS = 600
_MISSING = object()
_BEFORE_CURSOR = re.compile(r"(?<![\w.])((?:[^\W\d]\w*\.)*)(\w*)$")
_IMPORT_AS = re.compile(r"^\s*import\s+([\w.]+)\s+as\s+(\w+)", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^\s*from\s+([\w.]+)\s+import\s+\(?([\w\s,]+?)\)?$", re.MULTILINE)
# `x = Class(...)`, `x: Class` and `x = get_something(Class)` all make `x` a Class, near enough.
_INSTANCE = re.compile(r"\b(\w+)\s*(?::\s*([\w.]+)|=\s*([\w.]+)\(\s*([\w.]*))")


class PythonApi:
    def __init__(self, roots: Mapping[str, object], imports: tuple[str, ...]) -> None:
        """`roots` are searched by name. The attributes of `imports` need no module before them."""
        self._roots, self._imports = roots, imports

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        names = best_matches(query, self._names(query), limit)
        return [_entry(name, self._resolve(name, {})) for name in names]

    def complete(self, code: str, offset: int) -> Completions:
        typed = _BEFORE_CURSOR.search(code[:offset].rpartition("\n")[2][-200:])
        if typed is None:
            return {"start": offset, "items": []}
        path, prefix = typed.groups()
        aliases = self._aliases(code)
        if not path:
            own = re.findall(r"[^\W\d]\w*", code[: offset - len(prefix)] + " " + code[offset:])
            offered = [name for module in self._imports for name in dir(sys.modules.get(module))]
            candidates = [*own, *self._roots, *dir(builtins), *keyword.kwlist, *offered]
        elif (owner := self._resolve(path[:-1], aliases)) is _MISSING:
            candidates = []
        else:
            candidates = dir(owner)
        names = starting_with(prefix, candidates)
        items = [_entry(name, self._resolve(path + name, aliases)) for name in names]
        return {"start": offset - len(prefix), "items": items}

    def _names(self, query: str) -> set[str]:
        names = {name for root in self._roots.items() for name in _walk(*root)}
        # Inherited members, and modules that are not roots, are found when their owner is named.
        for path in (query, query.rpartition(".")[0]):
            if isinstance(owner := self._resolve(path, {}), type | ModuleType):
                full = next((name for name in names if name.partition(".")[2] == path), path)
                names.update((full, *(f"{full}.{name}" for name in dir(owner) if name[0] != "_")))
        return names

    def _resolve(self, path: str, aliases: Mapping[str, str]) -> object:
        first, dot, rest = path.partition(".")
        first, *attributes = (aliases.get(first, first) + dot + rest).split(".")
        found = self._roots.get(first, sys.modules.get(first, _MISSING))
        for module in ("builtins", *self._imports):
            if found is _MISSING:
                found = _attribute(sys.modules.get(module), first)
        for name in attributes:
            found = _attribute(found, name)
        return found

    def _aliases(self, code: str) -> dict[str, str]:
        """Read by pattern, because code that is being typed seldom parses."""
        aliases = {alias: module for module, alias in _IMPORT_AS.findall(code)}
        for module, listed in _FROM_IMPORT.findall(code):
            for words in filter(None, map(str.split, listed.split(","))):
                aliases[words[-1]] = f"{module}.{words[0]}"
        for name, *classes in _INSTANCE.findall(code):
            for path in filter(None, classes):
                if isinstance(self._resolve(path, aliases), type):
                    first, dot, rest = path.partition(".")
                    aliases[name] = aliases.get(first, first) + dot + rest
                    break
        return aliases


def _attribute(owner: object, name: str) -> object:
    if owner is _MISSING or not name:
        return _MISSING
    if isinstance(owner, ModuleType):  # a host's module may make its classes on demand
        return (
            getattr(owner, name, _MISSING)
            if name in vars(owner) or name in dir(owner)
            else _MISSING
        )
    return inspect.getattr_static(owner, name, _MISSING)


def _walk(name: str, root: object) -> Iterator[str]:
    yield name
    if isinstance(root, ModuleType):
        for member, value in [*vars(root).items()]:
            if member[0] != "_" and not isinstance(value, ModuleType):
                yield f"{name}.{member}"
                if isinstance(value, type):
                    yield from (f"{name}.{member}.{key}" for key in [*vars(value)] if key[0] != "_")


def _entry(name: str, value: object) -> ApiEntry:
    if isinstance(value, classmethod | staticmethod):
        value = value.__func__
    if isinstance(value, type | ModuleType):
        kind = "class" if isinstance(value, type) else "module"
    elif inspect.isroutine(value) or inspect.isdatadescriptor(value):
        kind = "function" if callable(value) else "property"
    else:
        kind = "keyword" if keyword.iskeyword(name) else "value"
        return {"name": name, "kind": kind, "signature": "", "doc": ""}
    doc = inspect.cleandoc(value.__doc__) if isinstance(value.__doc__, str) else ""
    short_name = name.rpartition(".")[2]
    try:
        signature = f"{short_name}{inspect.signature(value)}" if callable(value) else ""
    except (TypeError, ValueError):  # native code, which says it in its first line if at all
        first_line, _, rest = doc.partition("\n")
        signature = first_line if f"{short_name}(" in first_line else ""
        doc = rest.strip() if signature else doc
    return {"name": name, "kind": kind, "signature": signature, "doc": preview(doc, MAX_DOC_CHARS)}
