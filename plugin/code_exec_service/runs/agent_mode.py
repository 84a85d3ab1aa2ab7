"""Whether agents may run code, as the designer last chose."""

from pathlib import Path
from typing import get_args

from ..folders import replace_text
from ..project import prepare_local_folder
from ..records import Mode


class AgentMode:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "agent-mode"
        self.problem: str | None = None
        self.value: Mode = self._read()

    def set(self, mode: Mode) -> None:
        self.value, self.problem = mode, None
        try:
            prepare_local_folder(self._path.parent)
            replace_text(self._path, f"{mode}\n")
        except OSError as error:
            self.problem = f"The agent mode '{mode}' will not survive a restart: {error}"

    def _read(self) -> Mode:
        try:
            stored = self._path.read_text(encoding="utf-8-sig").strip()
        except (FileNotFoundError, NotADirectoryError):
            return "allowed"
        except (OSError, ValueError):
            stored = ""
        modes: tuple[Mode, ...] = get_args(Mode)
        for mode in modes:
            if stored == mode:
                return mode
        # It may have said `paused`.
        self.problem = f"{self._path} cannot be read, so agents must ask. Choose in the panel."
        return "ask"
