"""One run of a program, from its first step to its response."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from importlib import import_module
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from .. import settings, values
from ..contract import ErrorKind, Refusal, Response
from ..errors import Fault, Frame, build_response, format_error, stop_fault
from ..guards.exits import end_fork
from ..guards.guard import Guard, Stop
from ..guards.seat import Seat
from ..guards.shield import seats
from ..guards.surroundings import Surroundings
from ..logs import LogBuffer
from ..values import NO_VALUE, Converter, convert_value
from .faults import traceback_frames
from .scope import Scope

if TYPE_CHECKING:
    from .program import Program

_CONVERSION = id(vars(values))


class Run:
    """A host calls `step()` on each tick until it returns True, and then reads `response`."""

    _response: Response | None = None
    _value = NO_VALUE
    _kind: ErrorKind | None = None  # Set once the outcome is known; tasks may then still wind down.
    _error: str | None = None
    _began: float | None = None
    _stepping = False
    _reached_end = False
    _guard: Guard

    def __init__(
        self,
        program: Program,
        logs: LogBuffer,
        names: Mapping[str, object],
        convert: Converter | None,
    ) -> None:
        self._program = program
        self._convert = convert
        self._guard = guard = Guard(logs)
        self._seat = Seat(guard)
        self._scope = Scope(program, names, guard)
        self._surroundings = Surroundings(guard, self._scope.module)
        self._auto_imported: list[str] = []

    @classmethod
    def refused(cls, response: Response) -> Run:
        """Return a run that is over before its first step."""
        run = cls.__new__(cls)
        run._response = response
        return run

    @property
    def response(self) -> Response:
        if self._response is None:
            raise RuntimeError("The run has no response until step() returns True.")
        return self._response

    @property
    def result(self) -> Any:
        """The value as typed JSON data; None if the run failed or is not over."""
        return self._value.result

    def step(self) -> bool:
        """Run one stretch on the calling thread, and return whether the run is over."""
        if self._response is None and not self._stepping:
            self._take_step(False)
        return self._response is not None

    def finish(self) -> Response:
        """Run to the end on the calling thread, waiting wherever the snippet awaits."""
        if self._response is None and not self._stepping:
            self._take_step(True)
        return self.response

    def stop(self) -> None:
        """End the run as `Cancelled`, from any thread. A run that awaits needs further steps."""
        if self._response is None:
            self._guard.trip("Cancelled")

    def _take_step(self, to_the_end: bool) -> None:
        self._stepping = True
        try:
            if self._began is None:
                self._begin()
            if self._seat.call(self._stretch, to_the_end):
                self._end()
        except (Exception, KeyboardInterrupt, Stop) as error:
            # Ctrl+C can land in our own code, and a snippet can break what that code relies on.
            self._kind, self._value = "Runtime", NO_VALUE
            self._error = format_error(Fault(type(error).__name__, str(error)))
            self._guard.trip("Ended")
            self._end()
        finally:
            self._stepping = False

    def _begin(self) -> None:
        # What the first run of its kind has to import is not charged to its budget.
        self._surroundings.load()
        if self._program.snippet.awaits:
            import_module(".tasks", __package__)
        self._began = monotonic()
        self._guard.begin(self._seat, settings.budget_ms(self._program.request.timeout_ms))

    def _end(self) -> None:
        program, now = self._program, monotonic()
        self._response = build_response(
            program.request.limits,
            self._guard.logs,
            value=self._value,
            kind=self._kind or "None",
            error=self._error,
            auto_imported=self._auto_imported,
            compile_ms=program.compile_ms,
            execute_ms=(now - (self._began or now)) * 1000,
            cache_hit=program.cache_hit,
        )
        self._guard.end()
        del self._program, self._convert, self._scope, self._surroundings, self._seat

    def _stretch(self, to_the_end: bool) -> bool:
        guard, scope, over = self._guard, self._scope, False
        self._surroundings.enter(self._seat)
        try:
            if self._program.may_hold_gil and self._seat.alarm:
                self._seat.alarm.pulse()
            scope.show()
            over = self._advance(False)
            while to_the_end and not over:
                over = self._advance(True)
            if over:
                guard.dismiss_workers(warn=self._kind == "None")
                self._auto_imported = scope.auto.report()
        finally:
            try:
                self._surroundings.take_back_hooks()
                # Threads of the run go on between its steps, and may import.
                if over or not guard.workers:
                    scope.hide()
                if over:
                    self._surroundings.forget_snippet()
                    self._seat.look_away()
                    scope.close()
            finally:
                self._surroundings.leave(over)
        return over

    def _advance(self, patiently: bool) -> bool:
        guard, undecided, hosts_exception = self._guard, self._kind is None, sys.exc_info()[1]
        try:
            if patiently and guard.tasks and not guard.tasks.busy:
                sleep(0.001)
            if undecided:
                self._run_snippet()
        except BaseException as error:
            if not seats:
                end_fork(error)
            if undecided:
                self._fail(error, hosts_exception)
        if undecided and guard.overdue():
            self._report_stop()
        if self._kind is None or guard.tasks is None:
            return self._kind is not None
        if not guard.reason and (count := guard.tasks.left_over()):
            if self._kind == "None":
                guard.warn_of_leftovers(count, "task", "await")
            guard.trip("Ended")
        if not guard.tasks.wind_down():
            return False
        guard.tasks = None
        return True

    def _run_snippet(self) -> None:
        guard = self._guard
        if guard.overdue():
            return
        if not self._program.snippet.awaits:
            value = self._scope.run()
        else:
            if guard.tasks is None:
                from .tasks import Tasks

                guard.tasks = Tasks(self._scope.run_awaiting(), guard.report)
            if not guard.tasks.step():
                return
            value = guard.tasks.result()
        if not seats:
            end_fork(None)
        self._reached_end = True
        # Converting can be endless too, so for now a stop may be raised there as in a snippet.
        guard.namespaces.add(_CONVERSION)
        try:
            limit = self._program.request.limits.value
            self._value = convert_value(value, limit, self._convert or settings.value_converter)
        finally:
            guard.namespaces.discard(_CONVERSION)
        self._kind = "None"

    def _fail(self, error: BaseException, hosts_exception: BaseException | None) -> None:
        guard = self._guard
        if guard.overdue():
            guard.stood = guard.stood or guard.locate(traceback_frames(error))
        elif isinstance(error, Refusal) and not guard.units:
            self._kind, self._error = error.kind, error.message
        else:
            try:
                self._kind = "Runtime"
                self._error = self._scope.describe(error, hosts_exception)
            except (Stop, Exception):  # An exception class can make even its traceback fail.
                self._error = type(error).__name__
        # A task keeps its exception, whose frames keep the task and the snippet's variables.
        BaseException.with_traceback(error, None)

    def _report_stop(self) -> None:
        guard = self._guard
        frames: list[Frame] = guard.stood
        if not frames and guard.tasks:
            frames = guard.locate(
                (frame, frame.f_lasti) for frame in guard.tasks.suspended_frames()
            )
        if not frames and self._reached_end:  # Nothing could interrupt it before it was over.
            frames = self._program.snippet.last_statement()
        self._kind = "Timeout" if guard.reason == "Timeout" else "Cancelled"
        self._value = NO_VALUE
        self._error = format_error(stop_fault(self._kind, guard.budget_ms, frames))
