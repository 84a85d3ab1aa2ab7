"""One run, from its admission to its record."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, cast

from code_exec.contract import ErrorKind, Refusal, failure
from code_exec.logs import LogBuffer
from code_exec.sources import SourceFile, read_includes

from ..active_run import ActiveRun
from ..history import Packed
from ..host import EditorLost, Host
from ..language import Execution, Program
from ..records import Approval, Record, State, Task, cut_short, end_early, now, title
from ..rpc import Peer, as_call_error
from ..safety import refuse_unsafe
from .ending import note_changes
from .job import Caller, Job
from .order import Order
from .replay import differences, digests
from .tracking import Tracking


class Recorder(Protocol):
    """What a run needs of the timeline."""

    def join_task(self, caller: Caller, title: str) -> Task: ...

    def next_turn(self) -> int: ...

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
        self.changed: Packed | None = None
        self.reversal_id: str | None = None  # of a rollback that put files back
        self._order, self._timeline, self._original = order, timeline, original
        self._includes: tuple[SourceFile, ...] = ()
        self._program: Program | None = None
        self._tracking: Tracking | None = None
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
            safety_checks=order.safety_checks,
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
            "id": self.id,
            "action": "run",
            "index": self.record["index"],
            "author": self.caller.author,
            "purpose": self.record["purpose"],
            "language": self.record["language"],
            "code": self.record["code"],
            "findings": self.record["findings"],
            "safetyChecks": self.record["safetyChecks"],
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
        self._note_blocked_write()
        self._close_tracking()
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
        tracking, self._tracking = self._tracking, None
        if tracking:
            self._note_changes(tracking)
        if self.state == "running":
            self.state = "done"
        run.stop = lambda: None  # the last cycle, so that the record is freed with its reply
        self.reversal_id = self.id if tracking and tracking.has_placed_files else None
        self.save()
        if tracking:
            tracking.let_go()
        self.answer.set_result(record)

    def _run_stretch(self, host: Host) -> bool:
        if self._tracking is None or self._execution is None:
            self._tracking = self._start_tracking(host)
            assert self._program is not None
            self._execution = self._program.start(self._run)
            if self._stopped_by:
                self._execution.stop()
        self._tracking.begin_stretch()
        finished = False
        try:
            if finished := self._execution.step():
                cast(dict[str, Any], self.record).update(self._execution.response)
                self.record["result"] = self._execution.result
        finally:
            self._tracking.end_stretch(finished)
        return finished

    def _start_tracking(self, host: Host) -> Tracking:
        self._started = time.perf_counter()
        self.record["state"] = self.state = "running"
        self._timeline.publish_state(self)
        self._check_not_stopped()
        self.record["level"] = host.level()
        self._check_safety(host.has_unsaved_work)
        return Tracking(host, self._run)

    def _note_blocked_write(self) -> None:
        """The refusal was an exception in the snippet, which may have caught it and gone on."""
        record, reason = self.record, self._run.blocked
        if reason and record["errorKind"] in ("None", "Runtime"):
            error = record["error"] or ""
            error = error if reason in error else f"{reason}\n{error}".strip()
            end_early(record, record["state"], "Blocked", error)

    def _close_tracking(self) -> None:
        # Only plain data outlives a run: these may refer to engine objects.
        self._execution = self._program = None
        if self._tracking:
            self._tracking.close()
            if self._tracking.is_editor_lost and self.state == "running":
                self.abandon()

    def _note_changes(self, tracking: Tracking) -> None:
        record = self.record
        try:
            if changes := tracking.changes():
                turn = self._timeline.next_turn()
                self.changed = note_changes(record, changes, tracking.entry, turn, tracking.files)
        except Exception as error:  # a fault of the host's must not cost the run its record
            record["changes"] = None
            record["notes"].append(f"The run's changes could not be recorded: {error!r}")

    def _check_not_stopped(self) -> None:
        if self._stopped_by:
            raise Refusal("Cancelled", f"Stopped by {self._stopped_by.author} before it started.")

    def _check_safety(self, has_unsaved_work: Callable[[], bool]) -> None:
        order = self._order
        refuse_unsafe(
            self.record["findings"], order.safety_checks, order.may_save, has_unsaved_work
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
            "task": self._timeline.join_task(self.caller, order.task),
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
            "redoable": False,
            "result": None,
            "changes": None,
            "images": [],
            "progress": None,
            "notes": [],
        }
