"""Hearing of each call that may edit, before the engine gets it, whoever makes it and however.

Python has no event for the engine's methods, and their types refuse `setattr`. So the entries in
each type's dictionary are replaced, which is how the engine itself adds methods to a finished type.
They are put back when no agent is active. Until then, a call outside a run goes straight through.
"""

import functools
import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import unreal

from .. import effects
from ..editor.features import optional

FEATURE = "Watching calls into the engine"
_LENDER = "get_editor_property"


class Watcher(Protocol):
    def calling(self, owner: Any, name: str, arguments: tuple[Any, ...]) -> None: ...

    def writing(self, owner: Any, name: str, value: Any) -> None: ...

    def lending(self, owner: Any, name: str, value: Any) -> None: ...


watcher: Watcher | None = None


class _Hook:
    __slots__ = "__wrapped__", "_name"

    def __init__(self, name: str, original: Any) -> None:
        self._name, self.__wrapped__ = name, original

    def __init_subclass__(cls) -> None:
        cls.__doc__ = property(lambda hook: hook.__wrapped__.__doc__)  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


class _Function(_Hook):
    __slots__ = ()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        function = self.__wrapped__
        if not (listening := watcher):
            return function(*arguments, **keywords)
        given = *arguments, *keywords.values()
        owner = getattr(function, "__self__", None)
        if owner is None and given:  # as in `Actor.destroy_actor(actor)`
            owner, given = given[0], given[1:]
        if self._name != _LENDER:
            listening.calling(owner, self._name, _in_order(given, keywords))
            return function(*arguments, **keywords)
        value = function(*arguments, **keywords)
        listening.lending(owner, str(given[0]), value)
        return value


class _Method(_Function):
    __slots__ = ()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        bound = self.__wrapped__.__get__(instance, owner)
        return _Function(self._name, bound) if watcher else bound


class _Property(_Hook):
    __slots__ = ()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        value = self.__wrapped__.__get__(instance, owner)
        if watcher and instance is not None:
            watcher.lending(instance, self._name, value)
        return value

    def __set__(self, instance: Any, value: Any) -> None:
        if watcher:
            watcher.writing(instance, self._name, value)
        self.__wrapped__.__set__(instance, value)


_replaced: list[tuple[dict[str, Any], str, _Hook]] = []
_sizes: dict[type, int] = {}  # A module that loads may add methods to older types.
_modules: set[str] = set()


@optional(FEATURE)
def install() -> bool:
    """Hook what has been loaded since the last call."""
    fresh = [kind for kind in _engine_types() if _sizes.get(kind) != len(vars(kind))]
    harmless = {getattr(unreal, name, None) for name in effects.HARMLESS_CLASSES}
    announce = _type_modified()
    for kind in fresh:
        members = _own_dictionary(kind)
        _sizes[kind] = len(members)
        for name, member in [*members.items()]:
            member_type: type = type(member)
            if make := _hook_for(name, member_type, kind in harmless):
                _replace(members, name, make(name, member))
        announce(kind)
    _hook_kept_methods(harmless)
    return True


def remove() -> None:
    """What the engine has replaced or dropped since stays as it is."""
    for members, name, hook in _replaced:
        if members.get(name) is hook:
            members[name] = hook.__wrapped__
    if _sizes:
        announce = _type_modified()
        for kind in _sizes:
            announce(kind)
    # Only now: the interpreter's caches hold the hooks without counting as references.
    _replaced.clear()
    _sizes.clear()
    _modules.clear()


def _engine_types() -> Iterator[type]:
    """The engine may have freed the name of a type that it made anew, so none is read."""
    yield from unreal.Object.__mro__[1:-1]
    kinds = [unreal.Object, *filter(None, [getattr(unreal, effects.EDITING_STRUCT, None)])]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    yield from kinds


@functools.cache
def _hook_for(name: str, member_type: type, is_harmless: bool) -> type[_Hook] | None:
    if not name[0].islower() or issubclass(member_type, _Hook):
        return None
    if hasattr(member_type, "__set__"):
        return _Property
    return _Method if hasattr(member_type, "__get__") and _is_watched(name, is_harmless) else None


def _is_watched(name: str, is_harmless: bool) -> bool:
    if is_harmless and not effects.EXCEPT_IN_HARMLESS_CLASSES.fullmatch(name):
        return False
    return name == _LENDER or effects.of_call(name) is not effects.Effect.NONE


def _hook_kept_methods(harmless: set[Any]) -> None:
    """A studio's module may have kept one, as in `spawn = subsystem.spawn_actor_from_class`."""
    bound_method = type(unreal.SystemLibrary.get_frame_count)
    for module in sys.modules.keys() - _modules:
        _modules.add(module)
        if module.partition(".")[0] in sys.stdlib_module_names:
            continue
        # Not `vars()`, which would load a lazy module.
        for names in _dictionaries_of(sys.modules.get(module)):
            for name, value in [*names.items()]:
                if type(value) is bound_method:
                    kind = owner if isinstance(owner := value.__self__, type) else type(owner)
                    if kind in _sizes and _is_watched(value.__name__, kind in harmless):
                        _replace(names, name, _Function(value.__name__, value))


def _replace(members: dict[str, Any], name: str, hook: _Hook) -> None:
    _replaced.append((members, name, hook))
    members[name] = hook


def _own_dictionary(kind: type) -> dict[str, Any]:
    [members] = _dictionaries_of(vars(kind))
    return members


def _dictionaries_of(holder: object) -> list[dict[str, Any]]:
    return [part for part in gc.get_referents(holder) if type(part) is dict]


def _type_modified() -> Callable[[type], None]:
    """The function that has the interpreter forget what it has cached of a type."""
    import ctypes

    return ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))


def _in_order(given: tuple[Any, ...], keywords: Mapping[str, Any]) -> tuple[Any, ...]:
    """`set_editor_property(value=1, name="x")` as if it were written the usual way."""
    if len(given) == len(keywords) and "name" in keywords:
        return keywords["name"], *(value for key, value in keywords.items() if key != "name")
    return given
