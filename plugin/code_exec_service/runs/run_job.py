"""One run, from its admission to its record."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, cast

from code_exec.contract import ErrorKind, Refusal, failure
from code_exec.logs import LogBuffer
from code_exec.sources import SourceFile, read_includes
from code_exec.values import convert_value

from ..active_run import ActiveRun
from ..host import EditorLost, Host, RunScope
from ..language import Execution, Program
from ..records import (
    Approval,
    Changes,
    Record,
    State,
    cut_short,
    describe_changes,
    end_early,
    now,
    title,
)
from ..rpc import Peer, as_call_error
from ..safety import refuse_unsafe
from .job import Caller, Job
from .order import Order
from .replay import differences, digests

MAX_LISTED_CHANGES = 500
MAX_CHANGED_VALUE_CHARS = 2_000


class Recorder(Protocol):
    """What a run needs of the timeline."""

    def save(self, job: "RunJob") -> None: ...

    def publish_state(self, job: "RunJob") -> None: ...

    def publish(self, event: str, params: Mapping[str, object], also: Iterable[Peer]) -> None: ...


class RunJob(Job):
    def __init__(
        self,
        job_id: str,
        caller: Caller,
        order: Order,
        timeline: Recorder,
        project: str,
        original: Record | None,
    ) -> None:
        """`original` is the run that this one replays."""
        super().__init__(job_id, caller)
        self.budget_seconds = order.request.timeout_ms / 1000
        self.watchers: list[Peer] = []
        self._order, self._timeline, self._original = order, timeline, original
        self._includes: tuple[SourceFile, ...] = ()
        self._program: Program | None = None
        self._scope: RunScope | None = None
        self._execution: Execution | None = None
        self._stopped_by: Caller | None = None
        self._started = 0.0
        self._log_cursor = 0
        self._run = ActiveRun(
            id=job_id,
            index=None,
            title=title(order.purpose, order.request.code),
            author=caller.author,
            by_designer=caller.designer,
            language=order.language.name,
            request=order.request,
            rollback=order.rollback,
            game=order.game,
            logs=LogBuffer(order.request.limits),
            stop=lambda: self.stop(Caller("the designer", designer=True)),
            notes=list(order.notes),
        )
        self.record = self._blank_record(project)

    @property
    def name(self) -> str:
        return "a run" if self.index is None else f"run {self.index}"

    def prepare(self) -> Refusal | None:
        """Read the includes, compile and check, once: this is what is approved and what runs.

        A faulty request raises. A faulty snippet belongs in the timeline, and is returned.
        """
        order = self._order
        includes = self._includes = read_includes(order.request, order.language.suffix)
        self.record["includeDigests"] = digests(includes)
        try:
            self._program = order.language.prepare(order.request, includes)
            self.record["findings"] = list(self._program.findings)
            self._check_not_stopped()
            self._check_safety(has_unsaved_work=lambda: False)
        except Refusal as refusal:
            self.record["diagnostics"] = list(refusal.diagnostics)
            return refusal
        return None

    def approval(self) -> Approval:
        return {
            **self._approval("run", self.record),
            "parameters": self._order.request.parameters,
            "includes": {file.name: file.text for file in self._includes},
        }

    def snapshot(self) -> Record:
        """The record as it stands, with the output so far."""
        record = self.record.copy()
        if record["state"] == "running":
            record["logs"], record["progress"] = self._run.logs.entries(), self._run.latest_progress
            record["elapsedMs"] = self._elapsed_ms()
        return record

    def step(self, host: Host) -> bool:
        try:
            if not self._run_stretch(host):
                return False
        except EditorLost:
            self.abandon()
        except Exception as error:
            refusal = as_call_error(error)
            end_early(self.record, "running", cast(ErrorKind, refusal.kind), refusal.message)
            self.record["diagnostics"] = list(getattr(error, "diagnostics", ()))
        self._close_scope()
        self.record["elapsedMs"] = self._elapsed_ms()
        return True

    def stop(self, by: Caller) -> None:
        self._stopped_by = by
        if execution := self._execution:
            execution.stop()

    def refuse(self, state: State, kind: ErrorKind, reason: str, rejected: bool = False) -> None:
        self.state, self.record["rejected"] = state, rejected
        end_early(self.record, state, kind, reason)

    def abandon(self) -> None:
        cut_short(self.record)
        self.state = self.record["state"]

    def save(self) -> None:
        self.record["state"] = self.state
        self._timeline.save(self)
        self.index = self._run.index = self.record["index"]

    def pulse(self) -> None:
        logs, self._log_cursor = self._run.logs.since(self._log_cursor)
        progress = self._run.latest_progress
        if logs or progress is not self.record["progress"]:
            self.record["progress"] = progress
            news = {"id": self.id, "index": self.index, "logs": logs, "progress": progress}
            self._timeline.publish("output", news, self.watchers)

    def finish(self) -> None:
        record, run = self.record, self._run
        if self._log_cursor or record["progress"]:  # who has seen the start gets the end alike
            self.pulse()
        record["logs"] = record["logs"] or run.logs.entries()
        record["images"], record["progress"] = run.images, run.latest_progress
        record["notes"] = list(run.notes)
        if self._original and self._started:
            record["notes"] += differences(
                self._original, record["level"], record["includeDigests"]
            )
        if self._stopped_by and self._started and record["errorKind"] == "Cancelled":
            record["notes"].append(f"Stopped by {self._stopped_by.author}.")
        if self.state == "running":
            self.state = "done"
        run.stop = lambda: None  # the last cycle, so that the record is freed with its reply
        self.save()
        self.answer.set_result(record)

    def _run_stretch(self, host: Host) -> bool:
        if self._scope is None or self._execution is None:
            self._scope = self._open_scope(host)
            assert self._program is not None
            self._execution = self._program.start(self._run)
            if self._stopped_by:
                self._execution.stop()
        self._scope.begin_stretch()
        try:
            if finished := self._execution.step():
                cast(dict[str, Any], self.record).update(self._execution.response)
                self.record["result"] = self._execution.result
        finally:
            self._scope.end_stretch()
        return finished

    def _open_scope(self, host: Host) -> RunScope:
        self._started = time.perf_counter()
        self.record["state"] = self.state = "running"
        self._timeline.publish_state(self)
        self._check_not_stopped()
        self.record["level"] = host.level()
        self._check_safety(host.has_unsaved_work)
        return host.open_run(self._run)

    def _close_scope(self) -> None:
        # Only plain data outlives a run: these may refer to engine objects.
        scope, self._scope, self._execution, self._program = self._scope, None, None, None
        try:
            recording = scope.close() if scope else None
            changes = recording.report if recording else None
        except EditorLost:  # the snippet ran in the companion, which outlives its editor a little
            self.abandon()
            return
        except Exception as error:
            self._run.notes.append(f"The run's edits could not be tracked: {error}")
            if self._order.rollback:
                self._fail_rollback("whatever the run changed")
            return
        if changes is None:
            return
        if self._order.rollback:
            changes["undoable"] = False
            if unreverted := changes.get("unreverted"):
                self._fail_rollback("; ".join(unreverted[:20]))
        elif not self.record["success"] and describe_changes(changes):
            undo = " Undo reverts them." if changes["undoable"] else ""
            self._run.notes.append(f"The run did not succeed, but its edits were kept.{undo}")
        self.record["changes"] = _bounded(changes)

    def _fail_rollback(self, left: str) -> None:
        record, reason = self.record, f"The rollback did not revert {left}"
        if record["success"]:
            end_early(record, record["state"], "Runtime", reason)
        else:
            record["error"] = f"{record['error']}\n{reason}"

    def _check_not_stopped(self) -> None:
        if self._stopped_by:
            raise Refusal("Cancelled", f"Stopped by {self._stopped_by.author} before it started.")

    def _check_safety(self, has_unsaved_work: Callable[[], bool]) -> None:
        order = self._order
        refuse_unsafe(
            self.record["findings"], order.safety_checks, order.rollback, has_unsaved_work
        )

    def _elapsed_ms(self) -> float:
        return round((time.perf_counter() - self._started) * 1000, 1)

    def _blank_record(self, project: str) -> Record:
        order = self._order
        return {
            **failure("None", ""),
            "error": None,
            "id": self.id,
            "index": None,
            "state": self.state,
            "language": order.language.name,
            "compiler": order.language.compiler,
            "project": project,
            "level": None,
            "author": self.caller.author,
            "byDesigner": self.caller.designer,
            "purpose": order.purpose,
            "timestamp": now(),
            "elapsedMs": 0.0,
            "code": order.request.code,
            "request": order.fields,
            "includeDigests": {},
            "safetyChecks": order.safety_checks,
            "findings": [],
            "rollback": order.rollback,
            "replayOf": self._original["index"] if self._original else None,
            "rejected": False,
            "pinned": False,
            "undone": False,
            "result": None,
            "changes": None,
            "images": [],
            "progress": None,
            "notes": [],
        }


def _bounded(changes: Changes) -> Changes:
    lists: tuple[tuple[str, list[Any]], ...] = (
        ("added", changes["added"]),
        ("removed", changes["removed"]),
        ("changed", changes["changed"]),
    )
    for name, items in lists:
        if len(items) > MAX_LISTED_CHANGES:
            changes.setdefault("counts", {}).setdefault(name, len(items))
            del items[MAX_LISTED_CHANGES:]
    for change in changes["changed"]:
        change["old"], change["new"] = (
            convert_value(value, MAX_CHANGED_VALUE_CHARS).result
            for value in (change["old"], change["new"])
        )
    return changes
