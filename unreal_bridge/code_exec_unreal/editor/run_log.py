"""A run's log, with `unreal.log*` and the engine's own warnings in their place among the prints."""

from collections import Counter
from collections.abc import Callable
from threading import get_ident
from time import monotonic

import unreal

from code_exec import shielded
from code_exec.contract import LogEntry, LogLevel
from code_exec.limits import Limits
from code_exec.logs import LogBuffer

from .engine_log import EngineLog, Line, as_read_back

# Finding a print's place among the engine's lines costs a flush to disk. That is done for this
# many seconds, or until so many in a row have found nothing, and then for this share of the time.
FREE_SECONDS = 0.25
FREE_MISSES = 200
SHARE = 0.1
_FUNCTIONS: dict[str, LogLevel] = {"log": "info", "log_warning": "warning", "log_error": "error"}


class RunLog(LogBuffer):
    def __init__(self, limits: Limits, engine: EngineLog, on_line: Callable[[Line], None]) -> None:
        """`on_line` hears every line of the engine's during the run, whatever its level."""
        super().__init__(limits)
        self._engine, self._on_line = engine, on_line
        self._thread: int | None = None  # the main thread, during a stretch
        self._has_awaited = False
        self._began, self._spent, self._resume_at = monotonic(), 0.0, 0.0
        self._misses = 0
        self._echoes: Counter[str] = Counter()  # lines that we have, and the file will repeat
        engine.catch_up()
        # What an awaited load or game logs is the run's too.
        engine.listeners.append(self._add_if_warning)
        # For the whole run, because its names are imported before its first stretch.
        self._originals = {name: getattr(unreal, name) for name in _FUNCTIONS}
        for name, level in _FUNCTIONS.items():
            setattr(unreal, name, self._capturing(self._originals[name], level))

    def begin_stretch(self) -> None:
        if self._has_awaited:
            self._engine.catch_up()
        self._thread = get_ident()

    def end_stretch(self) -> None:
        self._thread, self._has_awaited = None, True
        self._take_engine_lines()
        self._echoes.clear()

    def close(self) -> None:
        self._engine.listeners.remove(self._add_if_warning)
        for name, original in self._originals.items():
            setattr(unreal, name, original)

    @shielded
    def finish(self) -> list[LogEntry]:
        if get_ident() == self._thread:  # The response is made before the stretch ends.
            self._take_engine_lines()
        return super().finish()

    def write(self, level: LogLevel, text: str) -> int:
        self._keep_order()
        return super().write(level, text)

    def printer(self) -> Callable[[str], int]:
        write = super().printer()

        def write_in_order(text: str) -> int:
            if text != "\n" and monotonic() >= self._resume_at:
                self._keep_order()
            return write(text)

        return write_in_order

    def _capturing(self, original: Callable[[object], None], level: LogLevel) -> object:
        def log(arg: object) -> None:
            if get_ident() == self._thread:
                arg = text = str(arg)
                self._keep_order()
                self.add(level, text)
                self._echoes.update(as_read_back(text, level))
            original(arg)

        log.__doc__ = original.__doc__
        return log

    @shielded
    def _keep_order(self) -> None:
        if get_ident() == self._thread and (began := monotonic()) >= self._resume_at:
            self._misses += 1
            self._take_engine_lines()
            self._spent += (cost := monotonic() - began)
            self._resume_at = self._began + (self._spent - FREE_SECONDS) / SHARE
            if self._misses > FREE_MISSES:
                self._resume_at = max(self._resume_at, began + cost / SHARE)

    def _take_engine_lines(self) -> None:
        for line in self._engine.read():
            self._on_line(line)
            if line.category != "LogPython":
                self._misses = 0
                self._add_if_warning(line)
            elif self._echoes[line.text]:
                self._echoes[line.text] -= 1
            else:
                self.add(line.level, line.text)

    def _add_if_warning(self, line: Line) -> None:
        if line.level != "info":
            self.add(line.level, str(line))
