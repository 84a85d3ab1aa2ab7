"""An undo or a redo. It queues, and is approved, like a run."""

import contextlib
from collections.abc import Callable

from code_exec.contract import ErrorKind

from ..history import ChangedRun, HistoryUnavailable
from ..host import Host
from ..journal.conflicts import sentence
from ..journal.reversal import Outcome
from ..journal.state import Step
from ..records import Approval, Reversed, State
from ..rpc import CallError, as_call_error
from . import engine_undo
from .choice import Choice
from .job import Job
from .reversals import Prepared, Reversals, undoing_by
from .timeline import Timeline


class ReversalJob(Job):
    def __init__(
        self,
        job_id: str,
        choice: Choice,
        runs: list[ChangedRun],
        timeline: Timeline,
        on_step: Callable[[str, Prepared, Outcome], None],
    ) -> None:
        """`on_step` hears, on the main thread, that it has become a step of the editor's own."""
        super().__init__(job_id, choice.caller)
        self.notes: list[str] = []
        self._choice, self._runs, self._timeline, self._on_step = choice, runs, timeline, on_step
        self._applied: tuple[Reversals, Prepared, Outcome] | None = None
        self._undone_by_engine: list[ChangedRun] = []
        self._error: CallError | None = None

    @property
    def name(self) -> str:
        return f"the {self._choice.verb} of {_named(self._runs)}"

    def approval(self) -> Approval:
        newest, record = self._runs[-1], None
        with contextlib.suppress(HistoryUnavailable):
            record = self._timeline.history.get(newest.id, hidden_too=True)
        return {
            "id": self.id,
            "action": "undo" if self._choice.is_undo else "redo",
            "index": newest.index,
            "indexes": [run.index for run in self._runs],
            "only": [*self._choice.only],
            "author": self.caller.author,
            "purpose": record["purpose"] if record else newest.title,
            "language": record["language"] if record else "",
            "code": record["code"] if record else "",
            "parameters": {},
            "includes": {},
            "findings": record["findings"] if record else [],
            "safetyChecks": record["safetyChecks"] if record else True,
        }

    def step(self, host: Host) -> bool:
        self.state = "running"
        try:
            reversals = Reversals(host, self._timeline)
            prepared = reversals.prepare(
                reversals.as_they_stand(self._runs, self._choice), self._choice
            )
            if prepared.reversal is None:
                for run in engine_undo.undo_each(host, prepared.runs, self.notes):
                    self._undone_by_engine.append(run)
            else:
                outcome = prepared.reversal.apply(self.id, Step(self.id, self._title(prepared)))
                self._applied = reversals, prepared, outcome
                self._on_step(self.id, prepared, outcome)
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
        moved, skipped = self._undone_by_engine[::-1], []
        if moved:
            undoing = undoing_by(self.caller, self._timeline.next_turn())
            self._timeline.save_changes([engine_undo.flagged(run, undoing) for run in moved])
        if self._applied:
            reversals, prepared, outcome = self._applied
            moved, skipped = reversals.keep(prepared, outcome, self.id), outcome.skipped
            self.notes += [*outcome.notes, *prepared.notes_on_untracked()]
            if not moved:
                text = f"Nothing was {self._choice.participle}: {sentence(skipped)}."
                self._error = CallError("Blocked", text)
        if self._error:
            self.answer.set_exception(self._error)
            return
        indexes = [run.index for run in moved]
        reply: Reversed = {
            "index": indexes[-1],
            "indexes": indexes,
            "notes": self.notes,
            "skipped": skipped,
        }
        self.answer.set_result(reply)

    def _title(self, prepared: Prepared) -> str:
        title = f"{self._choice.verb.capitalize()} {_named(prepared.runs)}"
        return f"{title}: {prepared.runs[0].title}" if len(prepared.runs) == 1 else title


def _named(runs: list[ChangedRun]) -> str:
    if len(runs) == 1:
        return runs[0].name
    return f"{len(runs):,} runs, from {runs[0].name} to {runs[-1].name}"
