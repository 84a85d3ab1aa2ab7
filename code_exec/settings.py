"""What a host sets once for all runs in its process."""

from __future__ import annotations

from .values import Converter

default_timeout_ms = 120_000
max_timeout_ms = 0
max_recursion_limit = 3_000
value_converter: Converter | None = None
use_signals = True


def set_default_timeout_ms(ms: int) -> None:
    """Set the budget of a request that names none. 0 means no budget."""
    global default_timeout_ms
    default_timeout_ms = _count(ms)


def set_max_timeout_ms(ms: int) -> None:
    """Cap every budget: a longer or an endless one becomes the cap. 0 means no cap."""
    global max_timeout_ms
    max_timeout_ms = _count(ms)


def set_max_recursion_limit(n: int) -> None:
    """Set the most that a snippet's `sys.setrecursionlimit` gets. 0 means no cap."""
    global max_recursion_limit
    max_recursion_limit = _count(n)


def set_value_converter(fn: Converter | None) -> None:
    """Have `fn(value)` replace values in results, unless it returns NotImplemented."""
    global value_converter
    if fn is not None and not callable(fn):
        raise ValueError(f"Expected a function or None, not {fn!r}.")
    value_converter = fn


def set_use_signals(on: bool) -> None:
    """Allow or forbid a signal handler of ours during runs on the main thread."""
    global use_signals
    if not isinstance(on, bool):
        raise ValueError(f"Expected True or False, not {on!r}.")
    use_signals = on


def budget_ms(requested: int) -> int:
    """Return the budget that a request gets; 0 is none."""
    budget = requested or default_timeout_ms
    return min(budget or max_timeout_ms, max_timeout_ms) if max_timeout_ms else budget


def _count(number: object) -> int:
    if isinstance(number, bool) or not isinstance(number, int) or not 0 <= number <= 2**53:
        raise ValueError(f"Expected a whole number from 0 to 2**53, not {number!r}.")
    return number
