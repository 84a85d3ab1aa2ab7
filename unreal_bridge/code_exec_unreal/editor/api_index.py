"""What only docstrings tell `lookup` and `complete`: editor properties and return types."""

import functools
import re
from collections import Counter, defaultdict

import unreal

from code_exec_service.api_search import best_matches, starting_with
from code_exec_service.records import ApiEntry, Completions

from .values import EDITOR_PROPERTY

CANDIDATES = 500
_EVERYDAY = re.compile(
    r"(Editor(Actor|Asset)|(Level|Unreal|StaticMesh|Asset)Editor)Subsystem|Actor|StaticMesh"
    r"|(System|Math|EditorUtility|MaterialEditing)Library|EditorLoadingAndSavingUtils"
    r"|(Scene|Primitive|Mesh|StaticMesh|Light)Component(Base)?|GameplayStatics|Asset(Tools|Registry)"
)
_IN_PROPERTY_NAME = re.compile(r"""\.[gs]et_editor_property\(\s*["'](\w*)$""")
_MEMBER = re.compile(r"(\w+|\))\.(\w*)$")
_LAST_CALL = re.compile(r"(\w+)\(((?:[^()]|\([^()]*\))*)\)(?:\[[^\]]*\])?\W*$")
_RETURNS = re.compile(r"[^\n]*\) -> (?:Array\[)?([A-Z]\w+)")


def most_useful(query: str, entries: list[ApiEntry], limit: int) -> list[ApiEntry]:
    """The best of these entries and of the editor properties.

    Among 8,500 classes the shortest match is seldom the wanted one, so everyday classes go first.
    """
    asked = _plain(query.removeprefix("unreal."))

    def tier(entry: ApiEntry) -> int:
        name = entry["name"].removeprefix("unreal.")
        owner = name.partition(".")[0]
        if asked in (_plain(name), _plain(owner)):
            return int(asked != _plain(name))
        if entry["kind"] == "value" or "deprecated:" in entry["doc"] or _is_delegate(owner):
            return 5
        if _EVERYDAY.fullmatch(owner):
            return 2
        return 3 if entry["kind"] == "function" else 4

    return sorted(_with_editor_properties(query, entries), key=tier)[:limit]


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name).lower()


def _is_delegate(name: str) -> bool:
    bases = getattr(vars(unreal).get(name), "__mro__", ())
    return any(base.__name__.endswith("DelegateBase") for base in bases)


def _with_editor_properties(query: str, entries: list[ApiEntry]) -> list[ApiEntry]:
    properties = _properties()
    found = {entry["name"]: entry for entry in entries}
    named = query.removeprefix("unreal.").partition(".")[0]
    if isinstance(owner := vars(unreal).get(named), type):  # with those that it inherits
        properties = properties | {f"unreal.{named}.{n}": rest for n, rest in _of(owner).items()}
    names = best_matches(query, found.keys() | properties.keys(), CANDIDATES)
    return [found.get(name) or _entry(name, *properties[name]) for name in names]


def complete_property_name(code: str, offset: int) -> Completions | None:
    """None unless the cursor is in the name that `get_editor_property` or its setter takes."""
    typed = _IN_PROPERTY_NAME.search(code[max(offset - 200, 0) : offset])
    if typed is None:
        return None
    known = {name.rpartition(".")[2]: rest for name, rest in _properties().items()}
    items = [_entry(name, *known[name]) for name in starting_with(typed[1], known)]
    return {"start": offset - len(typed[1]), "items": items}


def as_member_of_class(code: str, offset: int) -> str | None:
    """For `actor.set_`, where a call gave `actor`, return `unreal.Actor.set_`."""
    line = code[:offset].rpartition("\n")[2][-200:]
    if (typed := _MEMBER.search(line)) is None:
        return None
    source = line[: typed.end(1)]
    if typed[1] != ")":
        binding = rf"\b{typed[1]}(?: *=(?!=)| +in )(.{{0,200}})"
        source = (re.findall(binding, code[:offset]) or re.findall(binding, code) or [""])[-1]
    if (call := _LAST_CALL.search(source)) is None:
        return None
    # A call that is given a class, as `get_editor_subsystem` is, returns one of those.
    names = call[2].partition(",")[0].rpartition(".")[2], call[1]
    kind = next((name for name in names if isinstance(vars(unreal).get(name), type)), None)
    kind = kind or _return_types(len(vars(unreal))).get(call[1])
    return kind and f"unreal.{kind}.{typed[2]}"


@functools.lru_cache(maxsize=1)
def _return_types(module_size: int) -> dict[str, str]:
    """By a method's name, the class that most methods of that name return, alone or in an array."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for kind in [*vars(unreal).values()]:
        for name, member in [*vars(kind).items()] if isinstance(kind, type) else ():
            # An enum's members are engine values, which are not for this thread.
            if callable(member) and (returns := _RETURNS.match(str(member.__doc__).lstrip())):
                seen[name][returns[1]] += 1
    return {name: counts.most_common(1)[0][0] for name, counts in seen.items()}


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
