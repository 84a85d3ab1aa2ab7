"""Starting Unreal's own Python as a process. `sys.executable` is the editor."""

import subprocess
import tempfile
import weakref
from pathlib import Path

import unreal

from ..layout import LAUNCHER
from .startup import full_path


def python() -> list[str]:
    return [full_path(unreal.get_interpreter_executable_path()), "-I"]


def command_line(plugin: Path, *arguments: str) -> list[str]:
    """The `code-exec` command of the plugin in that folder."""
    return [*python(), str(plugin / LAUNCHER), *arguments]


class Process(subprocess.Popen[bytes]):
    """With no console. What it says is kept outside the project, which may be read-only."""

    def __init__(self, command: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._errors.close)
        super().__init__(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def last_words(self) -> str:
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip()
        return said[-600:] or "Its process ended without a message."
