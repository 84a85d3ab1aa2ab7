"""Letting go of a run's objects at once, while callbacks that the host was given keep working.

An engine object that stays referenced can make the engine's next level load fatal. Functions and
their globals form a cycle, so dropping a namespace frees nothing, and a full collection takes as
long as the host is large. Clearing the namespace would break every callback.
"""

from __future__ import annotations

import gc
import sys
import weakref
from collections import Counter
from collections.abc import Container
from types import FunctionType, ModuleType
from typing import Any

from .compiler import INCLUDED
from .free_names import code_tree

Namespace = dict[str, Any]

_ANCHOR = "<anchor>"
_MODULE_NAMES = {*vars(ModuleType("")), "__builtins__", "__file__"}
_NUDGE_EVERY = 32
_MOST_ALLOCATIONS = 100_000
_MAX_OBJECTS = 20_000
_DYNAMIC_LOOKUPS = {"eval", "exec", "globals", "get_type_hints"}


class _Anchor:
    """Stands in for its namespace, because a dict takes no weak reference."""

    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace


def release(namespaces: list[Namespace], given: Container[str]) -> None:
    """Empty the list, which must hold the run's last references to the namespaces.

    `given` are the names that the run started with.
    """
    if len(namespaces) == 1 and sys.getrefcount(namespaces[0]) == 2:
        # No function or frame refers to it. Only data of the author's can still form a cycle.
        if _may_hold_cycles(namespaces.pop(), given):
            _collect_young()
        return
    anchors = [weakref.ref(space.setdefault(_ANCHOR, _Anchor(space))) for space in namespaces]
    namespaces.clear()
    _collect_young()
    # What is left has either grown old during a long run, or is held by the host.
    namespaces += (anchor.namespace for anchor in [weak() for weak in anchors] if anchor)
    if namespaces:
        _drop_unneeded(namespaces)
        namespaces.clear()


def _may_hold_cycles(namespace: Namespace, given: Container[str]) -> bool:
    if namespace.keys() <= _MODULE_NAMES:
        return False
    for name in namespace.keys() - _MODULE_NAMES:
        value = namespace[name]
        if name not in given and gc.is_tracked(value) and type(value) is not ModuleType:
            return True
    return False


def _collect_young() -> None:
    gc.collect(1)
    # That reset the count of allocations which starts automatic collections. With one run after
    # another there would never be one, and only those can decide that a full one is due. So now
    # and then, allocate enough to start one.
    if gc.isenabled() and gc.get_count()[2] % _NUDGE_EVERY == _NUDGE_EVERY - 1:
        _ = [set[None]() for _ in range(min(gc.get_threshold()[0], _MOST_ALLOCATIONS) + 100)]


def _drop_unneeded(namespaces: list[Namespace]) -> None:
    """Delete each global that no function reachable from outside the run can name."""
    for namespace in namespaces:
        del namespace[_ANCHOR]
    spaces = {id(namespace) for namespace in namespaces}
    objects, inside = _survey(namespaces, spaces)
    # An object with more references than the survey found is held from outside. Two of them are
    # `objects` and the argument. Whatever the survey missed errs towards keeping.
    held = [key for key in objects if sys.getrefcount(objects[key]) - 2 > inside[key]]
    reached = {key for key in held if key not in spaces}
    # The same goes for a namespace, but this function has references of its own to those.
    del namespace
    reached.update(key for key in spaces if sys.getrefcount(objects[key]) - 3 > inside[key])
    needed: set[tuple[int, str]] = set()
    queue = list(reached)
    while queue:
        item = objects[queue.pop()]
        referents = gc.get_referents(item)
        if type(item) is FunctionType and id(space := item.__globals__) in spaces:
            names = {name for code in code_tree([item.__code__]) for name in code.co_names}
            if names.isdisjoint(_DYNAMIC_LOOKUPS):
                needed.update((id(space), name) for name in names)
                referents = [other for other in referents if other is not space]
                referents += (space[name] for name in names if name in space)
        found = {id(other) for other in referents if id(other) in objects} - reached
        reached |= found
        queue += found
    unreached = [objects[key] for key in objects.keys() - reached]
    classes = [item for item in unreached if issubclass(type(item), type)]
    del unreached
    objects.clear()
    for namespace in namespaces:
        if id(namespace) not in reached:
            # Newest first, so that a `__del__` still finds the imports above it.
            for name in reversed(list(namespace)):
                if (id(namespace), name) not in needed and not str(name).startswith("__"):
                    namespace.pop(name, None)
    # A class is always part of a cycle, and would keep its attributes until a full collection.
    for item in classes:
        for name in [name for name in vars(item) if not name.startswith("__")]:
            type.__delattr__(item, name)


def _survey(namespaces: list[Namespace], spaces: set[int]) -> tuple[dict[int, Any], Counter[int]]:
    """Collect the objects near the namespaces, and count their references to each other."""
    objects: dict[int, Any] = {id(namespace): namespace for namespace in namespaces}
    inside: Counter[int] = Counter()
    modules = {namespace.get("__name__") for namespace in namespaces}
    queue: list[Any] = list(namespaces)
    for item in queue:
        for other in filter(gc.is_tracked, gc.get_referents(item)[:_MAX_OBJECTS]):
            inside[id(other)] += 1
            room = len(objects) < _MAX_OBJECTS
            if room and id(other) not in objects and not _is_hosts(other, spaces, modules):
                objects[id(other)] = other
                queue.append(other)
    return objects, inside


def _is_hosts(item: Any, spaces: set[int], modules: set[Any]) -> bool:
    """Tell the doors to the rest of the process, where the survey turns back."""
    kind = type(item)
    if issubclass(kind, ModuleType):
        return id(vars(item)) not in spaces
    if issubclass(kind, type):
        module = vars(item).get("__module__")
        return not (type(module) is str and (module in modules or module.startswith(INCLUDED)))
    return kind is dict and ("__builtins__" in item or "__import__" in item)
