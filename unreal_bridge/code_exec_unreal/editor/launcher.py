"""Starting Unreal's own Python as a process. `sys.executable` is the editor."""

import subprocess
from pathlib import Path

import unreal

from ..layout import LAUNCHER
from .startup import full_path


def python() -> list[str]:
    return [full_path(unreal.get_interpreter_executable_path()), "-I"]


def command_line(plugin: Path, *arguments: str) -> list[str]:
    """The `code-exec` command of the plugin in that folder."""
    return [*python(), str(plugin / LAUNCHER), *arguments]


def start_process(command: list[str], errors: Path) -> subprocess.Popen[bytes]:
    with errors.open("wb") as file:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=file,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
