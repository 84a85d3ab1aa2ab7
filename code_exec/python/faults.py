"""A Python exception as the contract's error text."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING

from ..errors import MAX_CAUSES, Fault, Frame, format_error
from ..guards.guard import Guard, Stop
from ..sources import has_suffix
from .hints import hint

if TYPE_CHECKING:
    from .scope import Scope

_GROUP = getattr(builtins, "BaseExceptionGroup", ())


def describe(
    error: BaseException, guard: Guard, scope: Scope, hosts: BaseException | None = None
) -> str:
    """`hosts` is an exception that the host was handling, which is no cause of the author's."""
    chain = [error]
    for link in chain:
        for cause in _causes(link):
            if len(chain) <= MAX_CAUSES and all(cause is not seen for seen in (hosts, *chain)):
                chain.append(cause)
    first, *causes = (_fault(link, guard, scope) for link in chain)
    return format_error(first, causes)


def traceback_frames(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    """Yield each frame, outermost first, with the offset of the instruction that failed."""
    traceback = error.__traceback__
    while traceback:
        yield traceback.tb_frame, traceback.tb_lasti
        traceback = traceback.tb_next


def _causes(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, _GROUP):
        yield from error.exceptions[:MAX_CAUSES]
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    if cause is not None:
        yield cause


def _fault(error: BaseException, guard: Guard, scope: Scope) -> Fault:
    places = [place for place in traceback_frames(error) if guard.is_authors(place[0])]
    frames = guard.locate(places)
    try:
        message = str(error)
    except Stop:
        raise
    except BaseException as failure:
        message = f"<its __str__ raised {type(failure).__name__}>"
    if isinstance(error, SyntaxError) and error.lineno and has_suffix(str(error.filename), ".py"):
        message = error.msg
        frames.append(Frame(str(error.filename), error.lineno, "<module>", error.text or ""))
    # Looking for a hint calls the author's `__dir__`, which may fail in any way.
    with suppress(Exception):
        if advice := hint(error, places[-1][0] if places else None, scope):
            message = f"{message.rstrip('.')}. {advice}"
    with suppress(Exception):
        message = "\n".join((message, *getattr(error, "__notes__", ())))
    return Fault(type(error).__name__, message, frames)
