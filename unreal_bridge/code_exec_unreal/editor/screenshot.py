"""A picture of the level's viewport. The engine takes it some frames after it is asked."""

import contextlib
import os
from pathlib import Path
from time import monotonic

import unreal

from .frames import wait_until
from .startup import full_path

WIDTH, HEIGHT = 1280, 720
PATIENCE_SECONDS = 20
_PNG_END = b"IEND\xaeB`\x82"


async def take_screenshot() -> bytes:
    folder = Path(full_path(unreal.Paths.screen_shot_dir()))
    file = folder / f"CodeExec-{os.urandom(6).hex()}.png"
    if "-nullrhi" in unreal.SystemLibrary.get_command_line().lower():
        raise RuntimeError("This editor runs with -nullrhi, and draws nothing.")
    levels = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)
    if str(levels.get_active_viewport_config_key()) == "None":  # The engine would crash.
        raise RuntimeError("The editor has no level viewport to take a screenshot of.")
    take = unreal.AutomationLibrary.take_high_res_screenshot
    try:  # Game view would hide the icons and gizmos that the designer sees.
        take(WIDTH, HEIGHT, file.as_posix(), force_game_view=False)
    except TypeError:  # Unreal 5.4 may lack that choice.
        take(WIDTH, HEIGHT, file.as_posix())
    deadline = monotonic() + PATIENCE_SECONDS

    def is_over() -> bool:
        # A viewport that is not realtime draws only when told to.
        levels.editor_invalidate_viewports()
        return bool(_finished_png(file)) or monotonic() > deadline

    try:
        await wait_until(is_over)
        if picture := _finished_png(file):
            return picture
        raise RuntimeError(
            f"The viewport drew nothing for {PATIENCE_SECONDS} s. "
            "The editor is minimised, or another tab covers the level."
        )
    finally:
        with contextlib.suppress(OSError):
            file.unlink()


def _finished_png(file: Path) -> bytes:
    """Another thread of the engine's writes the file, and may do so after the task is done."""
    with contextlib.suppress(OSError):
        if (data := file.read_bytes()).endswith(_PNG_END):
            return data
    return b""
