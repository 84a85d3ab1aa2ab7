"""Opening the panel: in the editor's process where that is safe, and else in one of its own."""

import contextlib
import importlib.util
import os
import sys
from pathlib import Path
from subprocess import TimeoutExpired
from typing import TYPE_CHECKING

from code_exec_service.active_run import ActiveRun
from code_exec_service.service import Service

from ..layout import LIBRARIES, PLATFORM
from .dialogs import REINSTALL, tell
from .features import failures, optional
from .importing import PackageFinder
from .launcher import Process, command_line, python

if TYPE_CHECKING:
    from .window import Window

FEATURE = "The panel in the editor's process"
CLOSE_SECONDS = 2
_PACKAGES = ["PySide6", "shiboken6", "colorama", "numpy", "pygments", "pyqtgraph", "qtawesome"]
_OTHER_QT = ["PySide2", "PyQt5", "PyQt6"]
# Where Qt cannot start, it aborts its process. So it is tried in another one first.
_TRY_QT = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from PySide6.QtWidgets import QApplication; QApplication([])"
)


class Panel:
    def __init__(self, plugin: Path, local_folder: Path, service: Service) -> None:
        self.needs_ticks = False
        self.window: Window | None = None
        self._plugin, self._local_folder, self._service = plugin, local_folder, service
        self._libraries = plugin / LIBRARIES / PLATFORM
        self._choice = f"{service.editor.name}:{service.editor.pid}"
        self._trial: Process | None = None
        self._process: Process | None = None

    def open(self) -> None:
        if self.window and FEATURE not in failures:
            self._show_window()
        elif self._process:
            tell("The panel is open already, in a window of its own.")
        elif not (self._libraries / "PySide6").is_dir():
            tell(f"The panel needs Qt for {PLATFORM}, which is missing. Agents work. {REINSTALL}")
        elif self.why_separate():
            self._open_separately()
        elif not self._trial:
            self._trial = self.start_trial()
        self.needs_ticks = True

    def why_separate(self) -> str | None:
        if self._service.settings.separate_panel:
            return "separate_panel is set"
        if sys.platform == "darwin":
            return "on macOS Qt cannot run on the editor's thread"
        if foreign := next(filter(self._is_foreign, _PACKAGES + _OTHER_QT), None):
            return f"the editor's Python has a {foreign} of its own"
        return failures.get(FEATURE)

    def start_trial(self) -> Process:
        return Process([*python(), "-B", "-c", _TRY_QT, str(self._libraries)])

    def tick(self) -> None:
        if self._trial and self._trial.poll() is not None:
            trial, self._trial = self._trial, None
            if trial.returncode:
                _tell_failure(trial)
            elif not self._show_window():
                self._open_separately()
        if self._process and self._process.poll() is not None:
            process, self._process = self._process, None
            if process.returncode:
                _tell_failure(process)
        self.needs_ticks = bool(self._pump() or self._trial or self._process)

    @optional(FEATURE)
    def show_running(self, run: ActiveRun) -> None:
        if self.window:
            self.window.show_running(run.id, run.title)

    def close(self) -> None:
        for process in filter(None, (self._trial, self._process)):
            process.terminate()
            with contextlib.suppress(TimeoutExpired):
                process.wait(CLOSE_SECONDS)
            process.kill()
        window, self.window = self.window, None
        if window:
            window.close()

    @optional(FEATURE)
    def _show_window(self) -> bool:
        PackageFinder(str(self._libraries), _PACKAGES, str(self._local_folder)).install()
        from .window import Window

        self.window = self.window or Window(self._choice)
        self.window.show()
        return True

    @optional(FEATURE)
    def _pump(self) -> bool:
        return bool(self.window and self.window.pump())

    def _open_separately(self) -> None:
        command = command_line(self._plugin, "panel", "--editor", self._choice)
        self._process = Process(command)

    def _is_foreign(self, package: str) -> bool:
        if package in sys.modules:
            origin = getattr(sys.modules[package], "__file__", None)
        elif spec := importlib.util.find_spec(package):
            origin = spec.origin
        else:
            return False
        return not (origin or "").startswith(f"{self._libraries}{os.sep}")


def _tell_failure(process: Process) -> None:
    tell(f"The panel could not run. Agents work. {REINSTALL}\n\n{process.last_words()}")
