"""Replacing functions of the standard library while any run needs it.

A replacement calls the original for every thread that does not work for a run. So the host's
threads notice nothing, and a reference to it that someone keeps stays good.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from threading import RLock, get_ident
from typing import Any, Union

from .shield import seats

Handler = Callable[..., Any]
"""Takes the calling thread's seat, the original, and then the call's arguments."""

_UNSET = object()


class _Function:
    """Replaces a module's attribute. Like the built-in that it stands for, it binds to nothing."""

    def __init__(self, module: Any, name: str, original: Any, handler: Handler) -> None:
        update_wrapper(self, original, updated=())
        self.__module__, self._name = module.__name__, name
        self._original, self._handler = original, handler

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if seat := seats.get(get_ident()):
            return self._handler(seat, self._original, *args, **kwargs)
        return self._original(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __reduce__(self) -> tuple[Any, ...]:
        from pkgutil import resolve_name

        return resolve_name, (f"{self.__module__}:{self._name}",)

    # `threading.Lock` is a class since Python 3.13.
    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(getattr(instance, "__wrapped__", instance), self._original)

    def __or__(self, other: Any) -> Any:
        return Union[self._original, other]  # noqa: UP007

    __ror__ = __or__


def _method(original: Any, handler: Handler) -> Any:
    def method(*args: Any, **kwargs: Any) -> Any:
        if seat := seats.get(get_ident()):
            return handler(seat, original, *args, **kwargs)
        return original(*args, **kwargs)

    return update_wrapper(method, original)


class Patch:
    __slots__ = "handler", "inherited", "name", "original", "owner", "replacement"

    def __init__(self, owner: Any, name: str, handler: Handler) -> None:
        self.owner, self.name, self.handler = owner, name, handler
        self.inherited = name not in vars(owner)
        self.original = self.replacement = _UNSET

    def wrap(self, original: Any) -> None:
        self.original = original
        if isinstance(self.owner, type):
            self.replacement = _method(original, self.handler)
        else:
            self.replacement = _Function(self.owner, self.name, original, self.handler)


class Patches:
    """A set of patches that is in place for as long as anyone holds it."""

    def __init__(self, *patches: Patch) -> None:
        self._patches = patches
        self._holders = 0
        self._lock = RLock()

    def hold(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1:
                for patch in self._patches:
                    current = getattr(patch.owner, patch.name)
                    if current is not patch.original and current is not patch.replacement:
                        patch.wrap(current)
                    setattr(patch.owner, patch.name, patch.replacement)

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                for patch in self._patches:
                    # What someone else has put there since is theirs to take away.
                    if getattr(patch.owner, patch.name, None) is not patch.replacement:
                        continue
                    if patch.inherited:
                        delattr(patch.owner, patch.name)
                    else:
                        setattr(patch.owner, patch.name, patch.original)
