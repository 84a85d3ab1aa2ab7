"""A GDScript run under way in the engine."""

import time
from typing import Any

from code_exec.contract import ErrorKind, Response
from code_exec.errors import Fault, build_response, compile_refusal, format_error, stop_fault
from code_exec.values import NO_VALUE
from code_exec_service.active_run import ActiveRun

from ..api import GodotApi
from ..hints import with_hint
from ..remote import RemoteRun, Report
from ..wire import room_for, to_value
from .notes import notes_on
from .snippet import NOT_GUARDED, Snippet

MAX_COMPILE_ATTEMPTS = 12


class GDScriptExecution:
    response: Response
    result: Any = None

    def __init__(self, snippet: Snippet, run: ActiveRun, remote: RemoteRun, api: GodotApi) -> None:
        self._snippet, self._run, self._remote, self._api = snippet, run, remote, api
        self._script = snippet.script
        if run.game and not snippet.unparsed:
            self._script = snippet.rebuilt(game=True)
        self._room = room_for(run.request.limits.value)
        self._invocation: int | None = None
        self._started = time.perf_counter()
        self._compile_ms = 0.0
        remote.locate = lambda frames: snippet.frames(self._script, frames)

    def step(self) -> bool:
        if self._invocation is None:
            report = self._start()
        else:
            report = self._remote.step(self._invocation, self._room)
        self._invocation = report.get("invocation")
        if self._invocation is None:
            self._finish(report)
        return self._invocation is None

    def stop(self) -> None:
        self._remote.stop("Cancelled")

    def _start(self) -> Report:
        if self._snippet.unparsed:
            errors = self._remote.compile(self._script.source)
            # Of code that is not rewritten only a syntax error tells anything, and it comes alone.
            if len(errors) != 1 or "not declared" in errors[0][1] or "not found" in errors[0][1]:
                raise compile_refusal(
                    [self._snippet.diagnostic(self._snippet.unparsed, NOT_GUARDED)]
                )
            raise self._refusal(errors)
        for _ in range(MAX_COMPILE_ATTEMPTS):
            report = self._remote.invoke(self._script.source, [], self._room)
            if "compileErrors" not in report:
                self._compile_ms = report.get("compileUsec", 0) / 1000
                self._run.notes += notes_on(self._snippet.files)
                return report
            if not self._relax(report["compileErrors"]):
                break
        raise self._refusal(report["compileErrors"])

    def _relax(self, errors: list[tuple[int, str]]) -> bool:
        """Take back what our own rewriting may have broken. Nothing has run yet."""
        script = self._script
        if script.returned and any(
            script.origin(line) == script.returned and ("void" in text or "coroutine" in text)
            for line, text in errors
        ):
            self._script = self._snippet.rebuilt(self._run.game, returns_last=False)
        else:
            untyped = {line for line, text in errors if "Cannot infer the type" in text}
            self._script = script.without_inference(untyped)
        return self._script.source != script.source

    def _refusal(self, errors: list[tuple[int, str]]) -> Exception:
        found = dict.fromkeys(
            (self._script.origin(line), text.removeprefix("Parse Error: ")) for line, text in errors
        )
        # An error in a line of ours is an echo of one in the author's.
        authors = [error for error in found if error[0]] or [*found]
        hinted = [(origin, self._hinted(text)) for origin, text in authors[:20]] + authors[20:]
        return compile_refusal([self._snippet.diagnostic(*error) for error in hinted])

    def _finish(self, report: Report) -> None:
        limits = self._run.request.limits
        elapsed_ms = (time.perf_counter() - self._started) * 1000
        kind: ErrorKind = "None"
        error, value = None, NO_VALUE
        if "fault" in report:
            kind, error = self._failure(report["fault"])
        else:
            value, self.result = to_value(report, limits.value)
        self.response = build_response(
            limits,
            self._run.logs,
            value=value,
            kind=kind,
            error=error,
            compile_ms=self._compile_ms,
            execute_ms=elapsed_ms - self._compile_ms,
        )

    def _failure(self, fault: dict[str, Any]) -> tuple[ErrorKind, str]:
        frames = self._snippet.frames(self._script, fault["frames"])
        if "isRefusal" in fault:
            return "Blocked", format_error(Fault("Blocked", fault["message"], frames))
        if "message" in fault:
            failure = Fault("ScriptError", self._hinted(fault["message"]), frames)
            return "Runtime", format_error(failure)
        kind = self._remote.stopped_as or "Cancelled"
        return kind, format_error(stop_fault(kind, self._run.request.timeout_ms, frames))

    def _hinted(self, message: str) -> str:
        return with_hint(message, self._api, "\n".join(file.code for file in self._snippet.files))
