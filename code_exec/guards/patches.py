"""All patches. The first run imports this, because it needs much of the standard library."""

from . import children, exits, extras, records, recursion, signals, threads, waits
from .patching import Patches
from .threads import sliced_calls

__all__ = ["always", "extras", "sliced_calls"]

always = Patches(
    *waits.ALWAYS,
    *threads.PATCHES,
    *children.PATCHES,
    *exits.PATCHES,
    *records.PATCHES,
    *recursion.PATCHES,
    *signals.PATCHES,
)
