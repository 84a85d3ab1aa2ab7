"""Whether agents may run code, as the designer last chose.

Each editor keeps its choice in a file of its own, and starts with the strictest that it finds, so
that one editor of a project never loosens another's.
"""

import contextlib
import os
from pathlib import Path

from ..folders import replace_text
from ..processes import is_alive, own_birth
from ..project import prepare_local_folder
from ..records import Mode

LOOSEST_FIRST: tuple[Mode, ...] = ("allowed", "ask", "paused")


class AgentMode:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._own_file = folder / f"agent-mode.{os.getpid()}"
        self._left_by_ended_editors: list[Path] = []
        self.problem: str | None = None
        found = [self._read(file) for file in self._files()]
        self.value: Mode = max(found, key=LOOSEST_FIRST.index, default="allowed")
        if self.value != "allowed" and not self.problem:
            self.set(self.value)

    def set(self, mode: Mode) -> None:
        self.value, self.problem = mode, None
        try:
            prepare_local_folder(self._folder)
            replace_text(self._own_file, f"{mode} {own_birth()}\n")
        except OSError as error:
            self.problem = f"The agent mode '{mode}' will not survive a restart: {error}"
            return
        while self._left_by_ended_editors:
            if (file := self._left_by_ended_editors.pop()) != self._own_file:
                with contextlib.suppress(OSError):
                    file.unlink()

    def _files(self) -> list[Path]:
        try:
            return [file for file in self._folder.iterdir() if file.stem == "agent-mode"]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:
            return [self._own_file]  # which cannot be read either

    def _read(self, file: Path) -> Mode:
        try:
            word, _, birth = file.read_text(encoding="utf-8").strip().partition(" ")
            mode = LOOSEST_FIRST[LOOSEST_FIRST.index(word)]
            has_ended = not is_alive(int(file.suffix[1:]), birth)
        except (OSError, ValueError):
            self.problem = f"{file} cannot be read, so agents must ask. Choose in the panel."
            mode, has_ended = "ask", True
        if has_ended:
            self._left_by_ended_editors.append(file)
        return mode
