"""What surrounds one run in Unreal: its log, its tracking and the key that stops it."""

from code_exec_service.active_run import ActiveRun
from code_exec_service.host import RunScope
from code_exec_service.journal.state import Recording

from ..tracking.tracker import Tracker
from ..tracking.undo import UndoSteps
from .engine_log import EngineLog
from .escape_key import EscapeKey
from .run_log import RunLog


class UnrealScope(RunScope):
    def __init__(self, run: ActiveRun, log: EngineLog, steps: UndoSteps, escape: EscapeKey) -> None:
        self._run, self._escape = run, escape
        self._tracker = Tracker(run, log, steps)
        self._log = run.logs = RunLog(run.request.limits, log, self._tracker.packages.hear)

    def begin_stretch(self) -> None:
        self._log.begin_stretch()
        self._tracker.begin_stretch()
        self._escape.stop = self._run.stop

    def end_stretch(self) -> None:
        self._escape.stop = None
        self._log.end_stretch()
        self._tracker.end_stretch()

    def close(self) -> Recording | None:
        self._log.close()
        report = self._tracker.close()
        return None if report is None else Recording(report=report)
