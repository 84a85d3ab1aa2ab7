"""Telling the editor's own tick from one that a dialog or a slow task makes in mid-operation."""

import unreal

from . import world
from .features import optional


class FrameWatch:
    """It is asked on every tick, for as long as it lives."""

    def __init__(self) -> None:
        self._frame: int | None = None
        self._time: float | None = None
        self._time_moved = True

    @optional("Waiting for dialogs")
    def is_inside_dialog(self) -> bool:
        """A dialog ticks Slate again and again within one frame.

        Its first tick has a new frame number, like any other. But clicks and keys are handled
        before the world ticks, so the world's clock has not moved yet. Where that clock stands
        for good, the frame number decides alone.
        """
        previous, self._frame = self._frame, unreal.SystemLibrary.get_frame_count()
        if previous == self._frame:
            return True
        time, moved_before = _world_time(), self._time_moved
        self._time, self._time_moved = time, time != self._time
        return previous is None or (moved_before and not self._time_moved)


@optional("Waiting for a dialog that has just opened")
def _world_time() -> float | None:
    current = world.current()
    return current and float(unreal.GameplayStatics.get_real_time_seconds(current))
