"""The engine's log. Python has no hook into it, so we follow its file."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import unreal

from code_exec.contract import LogLevel
from code_exec_service.records import preview

from .features import failures, optional
from .startup import full_path

FEATURE = "Reading the engine's log"
MAX_READ_BYTES = 2 << 20
MAX_ERRORS = 20
SKIPPED = "CodeExec"  # the category of the line that stands for a flood

_VERBOSITY = "(?:(Fatal|Error|Warning|Display): )?"
_LINE = re.compile(rf"(?:\[([^\]]*)\]\[ *\d+\])?(?:(\w+): )?{_VERBOSITY}(.*)", re.DOTALL)
_LEVELS: dict[str | None, LogLevel] = {"Fatal": "error", "Error": "error", "Warning": "warning"}
_NAMED_LOG = re.compile(r'-(?:ABS)?LOG(?:FileName)?=(?:"([^"]+)"|(\S+))', re.IGNORECASE)


class Line(NamedTuple):
    time: str
    category: str
    level: LogLevel
    text: str

    def __str__(self) -> str:
        return f"{self.category}: {self.text}" if self.category else self.text


class EngineLog:
    def __init__(self) -> None:
        self.errors: deque[str] = deque(maxlen=MAX_ERRORS)
        self.listeners: list[Callable[[Line], None]] = []
        """They hear the lines that were logged while no snippet had the main thread."""
        self.path: Path | None = None
        self._offset = 0
        # Two editors may share a log folder. Ours is the file that has this line.
        self._greeting = f"Code Exec: starting in process {os.getpid()} ({os.urandom(4).hex()})"
        unreal.log(self._greeting)

    @property
    def works(self) -> bool:
        return FEATURE not in failures

    def read(self, flush: bool = True) -> list[Line]:
        """The lines since the last call. Without a flush the newest may come only next time."""
        return list(_parse(self._new_text(flush) or ""))

    def catch_up(self, flush: bool = True) -> None:
        """Read what was logged since a snippet last ran."""
        for line in self.read(flush):
            for listener in self.listeners:
                listener(line)
            if line.level == "error":
                self.errors.append(preview(f"[{line.time}] {line}".removeprefix("[] "), 500))

    @optional(FEATURE)
    def _new_text(self, flush: bool) -> str:
        if flush or self.path is None:
            unreal.log_flush()
        path = self.path or self._find()
        with path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            skipped = max(end - self._offset - MAX_READ_BYTES, 0)
            file.seek(self._offset + skipped)
            if skipped:
                file.readline()
            start, data = file.tell(), file.read()
        whole_lines = data[: data.rfind(b"\n") + 1]
        self._offset = start + len(whole_lines)
        note = f"{SKIPPED}: Warning: {skipped:,} bytes of the log were skipped.\n" * bool(skipped)
        return note + whole_lines.decode(errors="replace")

    def _find(self) -> Path:
        folder = Path(full_path(unreal.Paths.project_log_dir()))
        named = _NAMED_LOG.findall(unreal.SystemLibrary.get_command_line())
        files: list[Path] = [folder / (quoted or bare) for quoted, bare in named]
        # On Windows a file that is being written keeps an old date, so backups go by their name.
        files += [file for file in folder.glob("*.log") if "-backup-" not in file.name]
        for file in filter(Path.is_file, files):
            with file.open("rb") as lines:
                if any(self._greeting.encode() in line for line in lines):
                    self.path, self._offset = file, lines.tell()
                    return file
        raise FileNotFoundError(f"this editor writes no log in {folder}")


def as_read_back(message: str, level: LogLevel) -> list[str]:
    """The texts of its lines. In the file, a plain `Error: x` looks just like the error `x`."""
    text = re.sub(f"^{_VERBOSITY}", "", message) if level == "info" else message
    return text.splitlines() or [""]


def _parse(text: str) -> Iterator[Line]:
    last = Line("", "", "info", "")
    for raw in text.replace("\r\n", "\n").split("\n")[:-1]:
        match = _LINE.match(raw)
        assert match is not None
        time, category, verbosity, message = match.groups()
        if time is None and last.time:  # a message of several lines goes on
            yield last._replace(text=raw)
        else:
            last = Line(time or "", category or "", _LEVELS.get(verbosity, "info"), message)
            yield last
