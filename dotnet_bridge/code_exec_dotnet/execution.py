"""A run in the host: sending it, following its output, and reading its report."""

import base64
import itertools
from collections.abc import Callable
from typing import Any

from code_exec.contract import ErrorKind, Response
from code_exec.errors import Fault, build_response, format_error, stop_fault
from code_exec.values import NO_VALUE, Value
from code_exec_service.active_run import ActiveRun
from code_exec_service.companion import EngineLink
from code_exec_service.rpc import CallError, Params

from .compiled import TOP_LEVEL, Compiled
from .values import read_value, value_room

LEVELS = ("info", "warning", "error")
NOT_AWAITED = "The result is a task that was not awaited, and it ended with the run. Use `await`."
ABANDONED = (
    "A thread or an await of this run is in a call that cannot be interrupted. It ends at its "
    "next loop, call or wait."
)


class Executions:
    """Routes the host's messages to the run that is under way."""

    def __init__(self, link: EngineLink, wake: Callable[[], None]) -> None:
        self.link = link
        self.current: CSharpExecution | None = None
        self.ids = map(str, itertools.count())
        self._wake = wake
        link.handlers |= {
            "output": self._on_output,
            "beforeWrite": self._before_write,
            "finished": self._on_finished,
        }

    def _before_write(self, write: Params) -> None:
        """The host's thread waits for the answer, whatever happens here."""
        refusal = ""
        try:
            if (execution := self.current) and execution.id == write["run"]:
                before_write = execution.run.before_write
                before_write(write["path"], write["destination"], effect=write["effect"])
        except Exception as error:
            refusal = str(error) or type(error).__name__
        text = base64.b64encode(refusal.encode(errors="replace")).decode()
        self.link.notify("answerWrite", run=write["run"], refusal=text)

    def _on_output(self, params: Params) -> None:
        if (execution := self.current) and execution.id == params["run"]:
            execution.take_output(params["output"])

    def _on_finished(self, report: Params) -> None:
        if (execution := self.current) and execution.id == report["run"]:
            execution.report = report
            self._wake()


class CSharpExecution:
    response: Response
    result: Any = None

    def __init__(
        self,
        executions: Executions,
        run: ActiveRun,
        compiled: Compiled,
        compile_ms: float,
        cache_hit: bool,
    ) -> None:
        self.id = next(executions.ids)
        self.report: Params | None = None
        self._executions, self._link = executions, executions.link
        self.run, self._compiled = run, compiled
        self._compile_ms, self._cache_hit = compile_ms, cache_hit

    def step(self) -> bool:
        """The host's own tick drives a run that awaits. Later steps only keep pace with it."""
        try:
            if self._executions.current is not self:
                self._start()
                self.run.goes_on_by_itself = self.report is None
            elif self.report is None:
                self._link.call("ping")
        except CallError:
            self._executions.current = None
            raise
        if self.report is None:
            return False
        self._executions.current = None
        self._finish(self.report)
        return True

    def stop(self) -> None:
        self._link.notify("stop", run=self.id)

    def take_output(self, output: list[Params]) -> None:
        run = self.run
        for item in output:
            if "text" in item:
                run.logs.write(item["level"] if item["level"] in LEVELS else "info", item["text"])
            elif "progress" in item:
                run.progress(*item["progress"])
            elif "faults" in item:
                error = format_error(*self._faults(item["faults"]))
                run.logs.add("error", f"Unhandled in a thread or callback: {error}")
            else:
                try:
                    run.attach_image(base64.b64decode(item["image"]))
                except ValueError as refusal:
                    run.logs.add("error", str(refusal))

    def _start(self) -> None:
        self._executions.current = self
        request = self.run.request
        report = self._link.call(
            "run",
            run=self.id,
            image=self._compiled.image,
            shareable=self._compiled.shareable,
            budgetMs=min(request.timeout_ms, 2**31 - 1),
            valueRoom=value_room(request.limits.value),
        )
        if report:
            self.report = report

    def _finish(self, report: Params) -> None:
        run = self.run
        kind, error = self._failure(report)
        value: Value = NO_VALUE
        if kind == "None":
            value = read_value(report["value"], report["resultType"], run.request.limits.value)
            self.result = value.result
            if (value.type_name or "").partition("<")[0] in ("Task", "ValueTask"):
                run.notes.append(NOT_AWAITED)
        if report["abandoned"]:
            run.notes.append(ABANDONED)
        self.response = build_response(
            run.request.limits,
            run.logs,
            value=value,
            kind=kind,
            error=error,
            auto_imported=self._compiled.auto_imported,
            compile_ms=self._compile_ms,
            execute_ms=report["executeMs"],
            cache_hit=self._cache_hit,
        )

    def _failure(self, report: Params) -> tuple[ErrorKind, str | None]:
        fault, causes = self._faults(report["faults"]) if report["faults"] else (None, [])
        frames = fault.frames if fault else ()
        if (stop := report["stop"]) in ("Timeout", "Cancelled"):
            return stop, format_error(stop_fault(stop, self.run.request.timeout_ms, frames))
        return ("Runtime", format_error(fault, causes)) if fault else ("None", None)

    def _faults(self, chain: list[Params]) -> tuple[Fault, list[Fault]]:
        def read(fault: Params) -> Fault:
            located = itertools.starmap(self._compiled.locate, reversed(fault["frames"]))
            frames = list(filter(None, located))
            # A `finally` that awaits throws again, from a line that has nothing to do with it.
            while len(frames) > 1 and frames[0].function == frames[1].function == TOP_LEVEL:
                del frames[0]
            return Fault(fault["type"], fault["message"], frames)

        first, *causes = map(read, chain)
        return first, causes
