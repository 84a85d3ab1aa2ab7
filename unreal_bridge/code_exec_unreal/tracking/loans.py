"""An object's structs and containers are live: `actor.tags.append("x")` edits the actor unheard."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import unreal

_LIVE = unreal.StructBase, unreal.Array, unreal.FixedArray, unreal.Set, unreal.Map


@dataclass
class _Loan:
    copy: Any
    values: list[Any]  # Never read: their memory goes with their owner's world.

    def is_held(self) -> bool:
        """Forget the values that only we hold, and say whether any is left."""
        self.values = [value for value in self.values if sys.getrefcount(value) > 3]
        return bool(self.values)


class Loans:
    """A copy of each such value that a run has got hold of."""

    def __init__(self) -> None:
        self._by_owner: dict[Any, dict[str, _Loan]] = {}

    def add(self, owner: Any, name: str, value: Any) -> None:
        if isinstance(value, _LIVE) and isinstance(owner, unreal.Object):
            loans = self._by_owner.setdefault(owner, {})
            if name not in loans:
                loans[name] = _Loan(value.copy(), [])
            loans[name].is_held()
            if all(value is not held for held in loans[name].values):
                loans[name].values.append(value)

    def owners(self) -> list[Any]:
        return [*self._by_owner]

    def edited(self, owner: Any) -> dict[str, Any]:
        """The earlier value of each property that has changed since this was last asked."""
        earlier = {}
        with contextlib.suppress(Exception):  # Its world is gone.
            for name, loan in self._by_owner.get(owner, {}).items():
                if not is_same(loan.copy, now := owner.get_editor_property(name)):
                    earlier[name], loan.copy = loan.copy, now.copy()
        return earlier

    def begin_stretch(self) -> None:
        """What has changed between two frames is the designer's doing."""
        lent, self._by_owner = self._by_owner, {}
        for owner, loans in lent.items():
            if held := {name: loan for name, loan in loans.items() if loan.is_held()}:
                with contextlib.suppress(Exception):
                    self._by_owner[owner] = held
                self.edited(owner)


def is_same(first: Any, second: Any) -> bool:
    """Not every struct compares by value."""
    if isinstance(first, unreal.StructBase):
        return type(first) is type(second) and first.export_text() == second.export_text()
    return bool(first == second)


def with_earlier_values(owner: Any, earlier: dict[str, Any], action: Callable[[], object]) -> None:
    """Do it while the object is as it was, with no notice to anything in the editor."""
    never = unreal.PropertyAccessChangeNotifyMode.NEVER
    latest = {name: owner.get_editor_property(name).copy() for name in earlier}
    with contextlib.ExitStack() as restoring:
        for name, value in earlier.items():
            owner.set_editor_property(name, value, never)
            restoring.callback(owner.set_editor_property, name, latest[name], never)
        action()
