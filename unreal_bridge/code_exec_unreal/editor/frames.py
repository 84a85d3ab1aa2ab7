"""Telling the editor's own tick from one that a dialog or a slow task makes in mid-operation."""

import functools
import sys
from collections.abc import Callable

import unreal

from code_exec import next_frame

from . import world
from .features import optional

_DEEPEST = 512


class FrameWatch:
    """It is asked on every tick, for as long as it lives."""

    def __init__(self) -> None:
        self._frame: int | None = None
        self._depth = self._usual_depth = 0  # the least of this frame's ticks, and of the last's
        self._time: float | None = None
        self._time_moved = True

    @optional("Waiting for dialogs")
    def is_inside_dialog(self) -> bool:
        """A dialog ticks Slate again and again within one frame.

        Its first tick has a new frame number, like any other. But the main loop calls Slate
        itself, and a dialog does so from deeper in the native stack. Should that stack be
        unreadable, a dialog that a click opens still shows: the world's clock has not moved yet.
        """
        previous, self._frame = self._frame, unreal.SystemLibrary.get_frame_count()
        depth = native_depth() or 0
        if previous == self._frame:
            # The main loop's tick comes last, and a plugin may tick Slate before it in every frame.
            is_back = depth < self._depth and depth <= self._usual_depth
            self._depth = min(self._depth, depth)
            return not is_back
        self._usual_depth, self._depth = self._depth, depth
        time, moved_before = _world_time(), self._time_moved
        self._time, self._time_moved = time, time != self._time
        has_stood = moved_before and not self._time_moved
        return previous is None or depth > self._usual_depth or has_stood


async def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        await next_frame()


@optional("Waiting for a dialog that the editor opens by itself")
def native_depth() -> int:
    return _stack_counter()()


@functools.cache
def _stack_counter() -> Callable[[], int]:
    import ctypes

    addresses = (ctypes.c_void_p * _DEEPEST)()
    if sys.platform == "win32":
        capture = ctypes.PyDLL("kernel32").RtlCaptureStackBackTrace
        capture.restype = ctypes.c_ushort
        return functools.partial(capture, 0, _DEEPEST, addresses, None)
    return functools.partial(ctypes.PyDLL(None).backtrace, addresses, _DEEPEST)


@optional("Waiting for a dialog that has just opened")
def _world_time() -> float | None:
    current = world.current()
    return current and float(unreal.GameplayStatics.get_real_time_seconds(current))
