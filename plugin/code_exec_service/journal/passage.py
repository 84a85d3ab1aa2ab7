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
    A value that occurs twice is taken for the earlier, or a conflict between them would be missed.
    """

    def place_of(value: Any, start: int) -> int | None:
        for position in range(start, len(changes)):
            for offset, end in enumerate(changes[position]):
                if same(value, end):
                    return position + offset
        return None

    value, position = present, place_of(present, 0) or 0
    while position < len(changes):
        source, target = changes[position]
        if same(value, source):
            value, position = target, position + 1
        elif merged := merge(value, source, target):
            (value,), position = merged, position + 1
        elif (further := place_of(value, position)) is not None:
            position = further
        else:
            return value, Stuck(position, value)
    return value, None
