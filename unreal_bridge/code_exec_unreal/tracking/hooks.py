"""Hearing of each call that may edit, before the engine gets it, whoever makes it and however.

Python has no event for the engine's methods, and their types refuse `setattr`. So the entries in
each type's dictionary are replaced, which is how the engine itself adds methods to a finished type.
They are put back when no agent is active. Until then, a call outside a run goes straight through.

When a `@unreal.uclass()` is reloaded, the engine frees what its old methods point to. So nothing
here reads a method's name or docstring, unless it is about to be called.
"""

import functools
import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from types import BuiltinMethodType, MethodDescriptorType
from typing import Any, Protocol

import unreal

from .. import effects
from ..editor.features import optional

FEATURE = "Watching calls into the engine"
_LENDER = "get_editor_property"
_NO_SCRIPTS = sys.stdlib_module_names | {"unreal", "PySide6", "numpy", "pyqtgraph", "pygments"}


class Watcher(Protocol):
    def calling(self, owner: Any, name: str, arguments: tuple[Any, ...]) -> None: ...

    def writing(self, owner: Any, name: str, value: Any) -> None: ...

    def lending(self, owner: Any, name: str, value: Any) -> None: ...


watcher: Watcher | None = None


class _Hook:
    __slots__ = ("__wrapped__",)

    def __init__(self, original: Any) -> None:
        self.__wrapped__ = original

    def __init_subclass__(cls) -> None:
        cls.__doc__ = property(lambda hook: hook.__wrapped__.__doc__)  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.__wrapped__,)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


class _Function(_Hook):
    __slots__ = ()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        function = self.__wrapped__
        if not (listening := watcher):
            return function(*arguments, **keywords)
        name, given = function.__name__, (*arguments, *keywords.values())
        owner = getattr(function, "__self__", None)
        if owner is None and given:  # as in `Actor.destroy_actor(actor)`
            owner, given = given[0], given[1:]
        if name != _LENDER:
            listening.calling(owner, name, _in_order(given, keywords))
            return function(*arguments, **keywords)
        value = function(*arguments, **keywords)
        listening.lending(owner, str(given[0]), value)
        return value


class _Method(_Function):
    __slots__ = ()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        bound = self.__wrapped__.__get__(instance, owner)
        if not watcher:
            return bound
        return self if bound is self.__wrapped__ else _Function(bound)


class _Property(_Hook):
    __slots__ = ()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        value = self.__wrapped__.__get__(instance, owner)
        if watcher and instance is not None:
            watcher.lending(instance, self.__wrapped__.__name__, value)
        return value

    def __set__(self, instance: Any, value: Any) -> None:
        if watcher:
            watcher.writing(instance, self.__wrapped__.__name__, value)
        self.__wrapped__.__set__(instance, value)


_HOOKS = {_Function, _Method, _Property}
# Of the types that live as long as the editor. A module that loads may add methods to them.
_sizes: dict[type, int] = {}
_names_in_unreal = 0


@optional(FEATURE)
def install() -> bool:
    """Hook what has been loaded since the last call, and say whether that was anything."""
    global _names_in_unreal
    _names_in_unreal = len(vars(unreal))
    kinds = _engine_types()
    harmless = {getattr(unreal, name, None) for name in effects.HARMLESS_CLASSES}
    fresh = [kind for kind in kinds if _sizes.get(kind) != len(vars(kind))]
    hooks = {kind: _hooks_for(kind, kind in harmless) for kind in fresh}
    _replace_members(hooks, kinds)
    lasting = set(map(id, vars(unreal).values())) if fresh else set()
    # Not a uclass, whose members the engine replaces when its parent is reloaded.
    _sizes.update({kind: len(vars(kind)) for kind in fresh if id(kind) in lasting})
    _hook_kept_methods(set(kinds), harmless)
    return any(hooks.values())


def hook_new_types() -> bool:
    """Say whether the engine has loaded types since, whose calls went unheard until now."""
    return len(vars(unreal)) != _names_in_unreal and bool(install())


def remove() -> None:
    if not _sizes:
        return
    _sizes.clear()
    kinds = _engine_types()
    _replace_members({kind: _originals(vars(kind)) for kind in kinds}, kinds)
    for names in _scripts():
        names.update(_originals(names))


def _hooks_for(kind: type, is_harmless: bool) -> dict[str, Any]:
    hook_types, hooks = _hook_types(), {}
    for name, member in [*vars(kind).items()]:
        make = None if name.startswith("_") else hook_types.get(type(member))
        if make is _Property or (make and _is_watched(name, is_harmless)):
            hooks[name] = make(member)
    return hooks


def _hook_kept_methods(kinds: set[type], harmless: set[Any]) -> None:
    """A studio's module may have kept one, as in `spawn = subsystem.spawn_actor_from_class`."""
    hook_types: dict[type, type[_Hook]] = {BuiltinMethodType: _Function, **_hook_types()}
    for names in _scripts():
        for name, value in [*names.items()]:
            if (make := hook_types.get(type(value))) and make is not _Property:
                owner = value.__self__ if make is _Function else value.__objclass__
                kind = owner if isinstance(owner, type) else type(owner)
                if kind in kinds and (kind not in harmless or _is_watched(value.__name__, True)):
                    names[name] = make(value)


@functools.cache
def _hook_types() -> dict[type, type[_Hook]]:
    """By the type of what the engine makes. A uclass's own Python is left alone."""
    actor, library = vars(unreal.Actor), vars(unreal.SystemLibrary)
    method, class_method = actor["set_actor_label"], library["get_frame_count"]
    return {
        MethodDescriptorType: _Method,
        type(method): _Method,
        type(class_method): _Method,
        type(unreal.SystemLibrary.get_frame_count): _Function,
        type(actor["tags"]): _Property,
    }


def _is_watched(name: str, is_harmless: bool) -> bool:
    if is_harmless and not effects.EXCEPT_IN_HARMLESS_CLASSES.fullmatch(name):
        return False
    return name == _LENDER or effects.may_edit(name)


def _originals(members: Mapping[str, Any]) -> dict[str, Any]:
    return {name: hook.__wrapped__ for name, hook in [*members.items()] if type(hook) in _HOOKS}


def _engine_types() -> list[type]:
    kinds = [unreal.Object, *filter(None, map(vars(unreal).get, effects.EDITING_VALUES))]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    return [*unreal.Object.__mro__[1:-1], *kinds]


def _scripts() -> Iterator[dict[str, Any]]:
    """The variables of each module that may have kept a method. `vars()` would load a lazy one."""
    for name, module in [*sys.modules.items()]:
        if not (name.partition(".")[0] in _NO_SCRIPTS or name.startswith("_unreal_")):
            yield from _dictionaries_of(module)


def _replace_members(replacements: dict[type, dict[str, Any]], kinds: list[type]) -> None:
    """The interpreter's caches point at members without owning them, so those must outlive them.

    Every type is announced: the engine gives a uclass a new parent without telling that parent.
    """
    if not any(replacements.values()):
        return
    announce = _type_modified()
    replaced: list[object] = []
    try:
        for kind, new in replacements.items():
            if new:
                [members] = _dictionaries_of(vars(kind))
                replaced += map(members.get, new)
                members.update(new)
    finally:
        for kind in kinds:
            announce(kind)


def _dictionaries_of(holder: object) -> list[dict[str, Any]]:
    return [part for part in gc.get_referents(holder) if type(part) is dict]


@functools.cache
def _type_modified() -> Callable[[type], None]:
    """The function that has the interpreter forget what it has cached of a type."""
    import ctypes

    return ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))


def _in_order(given: tuple[Any, ...], keywords: Mapping[str, Any]) -> tuple[Any, ...]:
    """`set_editor_property(value=1, name="x")` as if it were written the usual way."""
    if len(given) == len(keywords) and "name" in keywords:
        return keywords["name"], *(value for key, value in keywords.items() if key != "name")
    return given
