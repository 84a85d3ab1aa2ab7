"""Taking a run back. It queues, and is approved, like a run."""

from code_exec.contract import ErrorKind

from ..host import Host
from ..records import Approval, Record, State
from ..rpc import CallError, as_call_error
from .job import Caller, Job
from .timeline import Timeline
from .undo_ledger import run_name


class UndoJob(Job):
    def __init__(self, job_id: str, caller: Caller, target: Record, timeline: Timeline) -> None:
        super().__init__(job_id, caller)
        self._target, self._timeline = target, timeline
        self._notes: list[str] = []
        self._error: CallError | None = None

    @property
    def name(self) -> str:
        return f"the undo of {run_name(self._target)}"

    def approval(self) -> Approval:
        return self._approval("undo", self._target)

    def step(self, host: Host) -> bool:
        self.state = "running"
        try:
            self._timeline.ledger.check(self._target, self.caller)  # it may have waited long
            self._notes = host.undo(self._target["id"])
        except Exception as error:
            self._error = as_call_error(error)
        return True

    def refuse(self, state: State, kind: ErrorKind, reason: str, rejected: bool = False) -> None:
        self._error = CallError(kind, reason)

    def abandon(self) -> None:
        self.state = "interrupted"
        self._error = CallError("NotAvailable", f"The editor exited before {self.name} was done.")

    def finish(self) -> None:
        self.state = "done"
        if self._error:
            self.answer.set_exception(self._error)
        else:
            self._timeline.set_undone(self._target["id"], True)
            self.answer.set_result({"index": self._target["index"], "notes": self._notes})
