"""Taking one value through a row of changes, in either direction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from ..files import FileEdit
from .entry import Edit, Run

Part = TypeVar("Part", Edit, FileEdit)


@dataclass
class Passage(Generic[Part]):
    """One part of a run as a reversal meets it: an undo goes from its `new` to its `old`."""

    run: Run
    part: Part
    source: Any
    target: Any


class Stuck(NamedTuple):
    """The value is not what this passage starts from."""

    position: int
    value: Any


def follow(
    present: Any,
    changes: Sequence[tuple[Any, Any]],
    same: Callable[[Any, Any], bool],
    merge: Callable[[Any, Any, Any], tuple[Any] | None] = lambda present, old, new: None,
) -> tuple[Any, Stuck | None]:
    """The value after these changes, each a source and a target, and where it got stuck if it did.

    The present value may be some way along already: unsaved edits end with the editor, a restored
    file brings its own, and Ctrl+Z is ahead of us. So the changes that it is past are left out.
    """
    start = 0
    for position, (source, target) in enumerate(changes):
        if same(present, target):
            start = position + 1
        elif same(present, source):
            start = position
    value = present
    for position, (source, target) in enumerate(changes[start:], start):
        if same(value, source):
            value = target
        elif merged := merge(value, source, target):
            (value,) = merged
        elif not same(value, target):
            return value, Stuck(position, value)
    return value, None
