"""What surrounds one run in Unreal: its log, its tracking and the key that stops it."""

from collections.abc import Callable

from code_exec import next_frame
from code_exec_service.active_run import ActiveRun
from code_exec_service.host import RunScope
from code_exec_service.records import Changes

from ..reads import Reach
from ..tracking.tracker import Tracker
from ..tracking.undo import UndoSteps
from .engine_log import EngineLog
from .escape_key import EscapeKey
from .run_log import RunLog


class UnrealScope(RunScope):
    def __init__(self, run: ActiveRun, log: EngineLog, steps: UndoSteps, escape: EscapeKey) -> None:
        self.reach = Reach.ANYTHING
        self._run, self._escape = run, escape
        self._tracker = Tracker(run, log, steps)
        self.packages, self.watch = self._tracker.packages, self._tracker.watch
        self._log = run.logs = RunLog(run.request.limits, log, self.packages.hear)
        self._is_parked = self._is_tracking = False

    def begin_stretch(self) -> None:
        self._log.begin_stretch()
        self._is_tracking = not self._is_parked
        if self._is_tracking:
            self._tracker.begin_stretch(self.reach)
        self._escape.stop = self._run.stop

    def end_stretch(self) -> None:
        self._escape.stop = None
        self._log.end_stretch()
        if self._is_tracking:
            self._tracker.end_stretch()

    def close(self) -> Changes | None:
        self._log.close()
        return self._tracker.close()

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        """Let frames pass. While none of the author's code can run, they need no tracking."""
        import asyncio

        self._is_parked = len(asyncio.all_tasks()) == 1
        try:
            while not condition():
                await next_frame()
        finally:
            self._is_parked = False
            await next_frame()  # The author's code goes on in a stretch that is tracked.
