"""The mark for a host's own code. Hosts import it at start-up, so it needs next to nothing."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

if TYPE_CHECKING:
    from .seat import Seat

P = ParamSpec("P")
T = TypeVar("T")

seats: dict[int, Seat] = {}
"""The threads that work for a run just now."""


def current_seat() -> Seat | None:
    return seats.get(get_ident())


class _Shielded:
    """Marks host code in which no stop may be raised: `@shielded`, or `with shielded:`.

    It covers all that the code calls, and must not span an `await` or a `yield`.
    """

    def __call__(self, function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            if not seats:
                return function(*args, **kwargs)
            with self:
                return function(*args, **kwargs)

        return call

    def __enter__(self) -> None:
        if seats and (seat := current_seat()):
            seat.shields.append(sys._getframe(1))

    def __exit__(self, *exception: object) -> None:
        if seats and (seat := current_seat()) and seat.shields[-1:] == [sys._getframe(1)]:
            seat.shields.pop()


shielded = _Shielded()
