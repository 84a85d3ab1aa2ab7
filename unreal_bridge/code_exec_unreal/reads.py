"""Telling from its syntax tree how far a snippet's edits can reach, to spare it snapshots.

Whatever is not known to be harmless counts as an edit: that costs time, and nothing else.
"""

import ast
import functools
import itertools
import re
from enum import Enum, auto

from .setters import DRESSING, PLACING

_READER = re.compile(r"(?!\w*_or_)(get|is|has|find|does|can|list|to|was|num|contains)(_\w+)?$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HARMLESS_METHODS = _words(
    # Unreal's, with the values that snippets build to ask a question.
    "log log_warning log_error load_asset load_class load_object static_class cast export_text "
    "actor_has_tag component_has_tag length distance dot cross rotator equals Vector Vector2D "
    "Rotator Transform Name Text LinearColor ARFilter TopLevelAssetPath "
    "AssetRegistryDependencyOptions "
    # Python's.
    "items keys values count index join split rsplit partition rpartition strip lstrip rstrip "
    "lower upper casefold startswith endswith removeprefix removesuffix replace format splitlines "
    "most_common copy Counter defaultdict dumps loads sqrt hypot dist floor ceil degrees radians "
    "search match fullmatch findall fnmatch sleep"
)
_HARMLESS_FUNCTIONS = _words(
    "abs all any bool dict dir divmod enumerate filter float format frozenset hasattr help int "
    "isinstance issubclass iter len list map max min next print range repr reversed round set "
    "sorted str sum tuple type zip next_frame progress screenshot ValueError RuntimeError"
)
_HARMLESS_MODULES = _words("unreal asyncio collections fnmatch json math re time")
# These change their receiver, which has to be the snippet's own: an actor's `tags` is a live array.
_COLLECTING = _words("add append extend setdefault sort update")
_CONTAINERS = _words("Counter defaultdict dict list set sorted")
_TAKE_A_FUNCTION = _words("defaultdict filter iter map")


class Reach(Enum):
    READS = auto()
    OWN_ACTORS = auto()  # those whose setters it calls by name, and those that hang from them
    ANYTHING = auto()


@functools.lru_cache(maxsize=256)
def reach(*sources: str) -> Reach:
    """The sources share one namespace."""
    try:
        nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    except (SyntaxError, ValueError, RecursionError):
        return Reach.ANYTHING
    edits = [*itertools.filterfalse(_Names(nodes).is_harmless, nodes)]
    if not edits:
        return Reach.READS
    return Reach.OWN_ACTORS if all(map(_is_tracked_setter, edits)) else Reach.ANYTHING


def _is_tracked_setter(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return bool(PLACING.match(name) or DRESSING.match(name))
    return False


class _Names:
    def __init__(self, nodes: list[ast.AST]) -> None:
        self._functions: set[str] = set()
        self._variables: set[str] = set()
        self._containers: set[str] = set()
        self._unknown: set[str] = set()  # variables that may hold something of the engine's
        known: set[ast.AST] = set()
        for node in nodes:  # A statement comes before its parts.
            match node:
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                    self._functions.add(name)
                case ast.Assign([ast.Name(name) as target], value) if _is_own_value(value):
                    self._containers.add(name)
                    known.add(target)
                case ast.AugAssign(target):
                    known.add(target)
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    self._variables.add(name)
                    if node not in known:
                        self._unknown.add(name)

    def is_harmless(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(function, arguments, keywords):
                passed = [keyword.value for keyword in keywords if keyword.arg in ("key", None)]
                if _last_word(function) in _TAKE_A_FUNCTION:
                    passed += arguments[:1]
                return all(map(self._is_harmless_to_call, [function, *passed]))
            case ast.AugAssign(ast.Name() as target):
                return self._is_own(target)
            case ast.Subscript(owner, _, ast.Store() | ast.Del()):
                return self._is_own(owner)
            case ast.Import(aliases):
                return all(alias.name in _HARMLESS_MODULES for alias in aliases)
            case ast.ImportFrom(module, aliases):
                return module in _HARMLESS_MODULES and not any(alias.asname for alias in aliases)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return not node.decorator_list
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                return False
            case ast.ClassDef() | ast.With() | ast.AsyncWith() | ast.Match():
                return False
        return True

    def _is_harmless_to_call(self, node: ast.expr) -> bool:
        match node:
            case ast.Attribute(owner, name) if name in _COLLECTING:
                return self._is_own(owner)
            case ast.Name(name) if name in self._variables:
                return False
            case ast.Name(name) if name in self._functions or name in _HARMLESS_FUNCTIONS:
                return True
            case ast.Name(name) | ast.Attribute(_, name):
                return name in _HARMLESS_METHODS or bool(_READER.match(name))
        return isinstance(node, ast.Lambda | ast.Constant)

    def _is_own(self, node: ast.expr) -> bool:
        name = node.id if isinstance(node, ast.Name) else ""
        return name in self._containers and name not in self._unknown


def _is_own_value(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return _last_word(node.func) in _CONTAINERS
    displays = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp
    return isinstance(node, displays | ast.Constant)


def _last_word(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
