"""Making sense of a call into the engine: what it may do, and to which objects."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import unreal

from .. import effects
from ..effects import Effect
from .loans import is_same

# They are not saved, or not recorded. And to hold a level's package makes the next load fatal.
_NO_SUBJECTS = unreal.World, unreal.Package, unreal.Class, unreal.Subsystem
_TRANSIENT = "/Engine/Transient"


class Call(NamedTuple):
    name: str
    effect: Effect
    subject: Any = None  # the object that it is sure to edit
    others: tuple[Any, ...] = ()  # those that it is given besides
    is_bounded: bool = True  # It edits nothing but these.


def of_method(owner: Any, name: str, arguments: tuple[Any, ...]) -> list[Call]:
    match name, arguments:
        case "set_editor_property", (key, value, *_):
            return of_write(owner, str(key), value)
        case "set_editor_properties", (dict(values),):
            return [call for key in values for call in of_write(owner, str(key), values[key])]
        case "call_method", (key, *rest):
            name, arguments = effects.python_name(str(key)), tuple(rest)
        case "execute_console_command", (*_,):
            commands = (text for text in arguments if isinstance(text, str))
            return [Call(name, effects.of_command(next(commands, "")), is_bounded=False)]
    effect = effects.of_call(name)
    if name.startswith("spawn_actor_from_") and any(each is True for each in arguments):
        return [Call(f"{name}(transient=True)", effect, is_bounded=False)]  # It is never listed.
    objects = tuple(filter(_is_subject, _flattened(arguments)))
    if _is_subject(owner):
        # A Blueprint's function has no name in Python, and can do anything.
        return [Call(name, effect, owner, objects, is_bounded=hasattr(type(owner), name))]
    first = arguments[0] if arguments else None
    if objects and first is objects[0] and effect not in (Effect.UNKNOWN, Effect.POPULATES):
        return [Call(name, effect, first, objects[1:])]
    kind = owner if isinstance(owner, type) else type(owner)
    is_manager = any(kind is getattr(unreal, manager, None) for manager in effects.ASSET_MANAGERS)
    is_bounded = effect is Effect.POPULATES or (bool(objects) and not is_manager)
    return [Call(name, effect, None, objects, is_bounded)]


def of_write(owner: Any, name: str, value: Any) -> list[Call]:
    if not _is_subject(owner):
        return []
    with contextlib.suppress(Exception):  # The write itself will say what is wrong with it.
        if is_same(owner.get_editor_property(name), value):
            return []
    return [Call(name, effects.of_write(name), owner)]


def _is_subject(thing: Any) -> bool:
    if not isinstance(thing, unreal.Object) or isinstance(thing, _NO_SUBJECTS):
        return False
    try:
        path = thing.get_path_name()
    except Exception:  # Its world is gone, which the call itself is about to say.
        return False
    return not path.startswith(_TRANSIENT) and not isinstance(thing, unreal.Interface)


def _flattened(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, dict):
            yield from value.values()
        elif isinstance(value, list | tuple | set | unreal.Array):
            yield from value
        else:
            yield value
