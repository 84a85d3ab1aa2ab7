"""One editor's service: what a host starts, ticks and closes."""

import contextlib
import os

from code_exec.contract import Refusal

from .discovery import Editor
from .files import Files
from .history import History, HistoryUnavailable
from .host import Host
from .inspection import Inspection
from .methods import Methods
from .processes import own_birth
from .runs.admission import Admission
from .runs.aftermath import settle_files
from .runs.editor_steps import EditorSteps
from .runs.job import Caller
from .runs.review import Review
from .runs.scheduler import Scheduler
from .runs.timeline import Timeline
from .server import Server
from .settings import read_settings


class Service:
    def __init__(self, host: Host) -> None:
        """Start listening, and announce the editor. Raises OSError if either cannot be done."""
        session, token = os.urandom(8).hex(), os.urandom(24).hex()
        self.settings, problems = read_settings(host.project)
        for problem in problems:
            host.warn(problem)
        self._files, self._is_unsettled = host.files, False
        self._history = History(host.local_folder, session, self.settings, self._sweep_copies)
        self._timeline = timeline = Timeline(self._history)
        if self._files:
            problems += self._start_files(host, self._files)
        self._scheduler = scheduler = Scheduler(host, self.settings, self._publish_status)
        self._inspection = Inspection(host, self.settings, problems, scheduler, timeline)
        steps, review = EditorSteps(host, scheduler, timeline), Review(host, scheduler, timeline)
        admission = Admission(host, self.settings, scheduler, timeline, steps)
        self._methods = Methods(
            scheduler, timeline, admission, self._inspection, review, self._sweep_copies
        )
        self._server = Server(token, self._methods.dispatch, timeline.panels)
        host.report_undone = steps.report
        self.tick = scheduler.runner.tick
        """Call on the main thread, every frame. It may be re-entered."""
        project, port = str(host.project), self._server.port
        self.editor = Editor(session, host.name, project, os.getpid(), own_birth(), port, token)
        try:
            self.editor.announce()
        except OSError:
            self.close()
            raise

    @property
    def is_awaiting(self) -> bool:
        """Whether a run waits for the next tick."""
        return self._scheduler.runner.current is not None

    @property
    def last_request(self) -> float:
        """The `time.monotonic()` at which a caller last asked for the main thread, or 0."""
        return self._methods.last_request

    def stop_current_run(self) -> None:
        """Any thread: because the editor is about to close."""
        if job := self._scheduler.runner.current:
            job.stop(Caller("the editor, which is closing", designer=True))

    def close(self) -> None:
        """Main thread. A run that awaits is stopped first, so that its `finally` blocks run."""
        runner = self._scheduler.runner
        self.stop_current_run()
        if runner.current and not runner.in_tick:
            runner.tick()
        self._scheduler.close()
        self.editor.withdraw()
        self._server.close()
        if self._files:
            self._files.close()
        self._history.close()

    def _start_files(self, host: Host, files: Files) -> list[str]:
        problems = []
        try:
            settle_files(files, self._history)
        except (OSError, Refusal, HistoryUnavailable) as error:
            problems.append(f"What an editor left half done is not settled yet: {error}")
            host.warn(problems[0])
            self._is_unsettled = True
        files.history_megabytes = self.settings.history_megabytes
        files.start(self._sweep_copies)
        return problems

    def _sweep_copies(self) -> None:
        if self._files and not self._is_unsettled:  # or it would take the copies that that needs
            with contextlib.suppress(HistoryUnavailable):
                self._files.sweep(self._history.changed.needed_copies)

    def _publish_status(self) -> None:
        if self._timeline.panels:
            self._timeline.publish("status", self._inspection.status())
