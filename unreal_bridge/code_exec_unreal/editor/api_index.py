"""Editor properties for `lookup` and `complete`. Most are no attribute, so `dir()` misses them."""

import functools
import re

import unreal

from code_exec_service.api_search import best_matches, starting_with
from code_exec_service.records import ApiEntry, Completions

from .values import EDITOR_PROPERTY

_IN_PROPERTY_NAME = re.compile(r"""\.[gs]et_editor_property\(\s*["'](\w*)$""")


def with_editor_properties(query: str, entries: list[ApiEntry], limit: int) -> list[ApiEntry]:
    """Rank the editor properties in among the other entries."""
    properties = _properties()
    found = {entry["name"]: entry for entry in entries}
    named = query.removeprefix("unreal.").partition(".")[0]
    if isinstance(owner := vars(unreal).get(named), type):  # with those that it inherits
        properties = properties | {f"unreal.{named}.{n}": rest for n, rest in _of(owner).items()}
    names = best_matches(query, found.keys() | properties.keys(), limit)
    return [found.get(name) or _entry(name, *properties[name]) for name in names]


def complete_property_name(code: str, offset: int) -> Completions | None:
    """None unless the cursor is in the name that `get_editor_property` or its setter takes."""
    typed = _IN_PROPERTY_NAME.search(code[max(offset - 200, 0) : offset])
    if typed is None:
        return None
    known = {name.rpartition(".")[2]: rest for name, rest in _properties().items()}
    items = [_entry(name, *known[name]) for name in starting_with(typed[1], known)]
    return {"start": offset - len(typed[1]), "items": items}


def _properties() -> dict[str, tuple[str, str]]:
    return _index(len(vars(unreal)))


@functools.lru_cache(maxsize=1)
def _index(module_size: int) -> dict[str, tuple[str, str]]:
    """Each under the class that declares it. The module grows when the engine loads a plugin."""
    index = {}
    for class_name, kind in [*vars(unreal).items()]:
        if isinstance(kind, type) and (own := _of(kind)):
            inherited = _of(kind.__mro__[1])
            for name in own.keys() - inherited.keys():
                index[f"unreal.{class_name}.{name}"] = own[name]
    return index


@functools.lru_cache(maxsize=256)
def _of(kind: type) -> dict[str, tuple[str, str]]:
    return {name: (of, doc) for name, of, doc in EDITOR_PROPERTY.findall(kind.__doc__ or "")}


def _entry(name: str, type_name: str, doc: str) -> ApiEntry:
    signature = f'get_editor_property("{name.rpartition(".")[2]}") -> {type_name}'
    return {"name": name, "kind": "property", "signature": signature, "doc": doc}
