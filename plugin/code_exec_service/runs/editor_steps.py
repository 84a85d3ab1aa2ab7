"""The designer's Ctrl+Z and Ctrl+Y, when they pass over a run or over an earlier reversal."""

import math
import os
from typing import NamedTuple

from code_exec.contract import ErrorKind

from ..files import FileEdit
from ..history import ChangedRun
from ..host import EditorLost, Host
from ..journal.entry import Edit, parts_of
from ..journal.reversal import Outcome
from ..records import Approval, State
from ..rpc import as_call_error
from . import engine_undo
from .choice import Choice
from .job import Caller, Job
from .reversals import Prepared, Reversals, undoing_by
from .scheduler import Scheduler
from .timeline import Timeline

MAX_REMEMBERED_STEPS = 1_000
MAX_REMEMBERED_PARTS = 200_000
DESIGNER = Caller("the designer", designer=True)

PartName = tuple[str, str | None, bool]


class Moved(NamedTuple):
    """What a step did: a run made all of its parts, and a reversal moved some of some runs."""

    is_undo: bool
    parts: dict[str, frozenset[PartName] | None]  # by the run's id, oldest first


class EditorSteps:
    def __init__(self, host: Host, scheduler: Scheduler, timeline: Timeline) -> None:
        self._host, self._scheduler, self._timeline = host, scheduler, timeline
        self._reversals: dict[str, Moved] = {}  # only the main thread uses it
        self._part_count = 0

    def remember(self, step_id: str, prepared: Prepared, outcome: Outcome) -> None:
        moved = Moved(prepared.choice.is_undo, {})
        for run_id, entry in outcome.entries.items():
            before = {_name(p): bool(p.get("undone")) for p in parts_of(prepared.entries[run_id])}
            moved.parts[run_id] = frozenset(
                _name(part)
                for part in parts_of(entry)
                if before.get(_name(part)) != bool(part.get("undone"))
            )
        self._reversals[step_id] = moved
        self._part_count += _count(moved)
        while len(self._reversals) > MAX_REMEMBERED_STEPS or (
            self._part_count > MAX_REMEMBERED_PARTS and len(self._reversals) > 1
        ):
            self._part_count -= _count(self._reversals.pop(next(iter(self._reversals))))

    def moved_by(self, step_id: str) -> Moved:
        return self._reversals.get(step_id) or Moved(False, {step_id: None})

    def report(self, step_id: str, undone: bool) -> None:
        """Any thread. This is `Host.report_undone`."""
        self._scheduler.soon(lambda: self._follow(step_id, undone))

    def _follow(self, step_id: str, undone: bool) -> None:
        changed = self._timeline.history.changed
        run = changed.held(step_id)
        if run and not run.has_entry:
            undoing = undoing_by(DESIGNER, changed.next_turn()) if undone else None
            self._timeline.save_changes([engine_undo.flagged(run, undoing)])
        elif self._host.uses_journal:
            job = StepJob(step_id, undone, self, self._host, self._timeline)
            self._scheduler.submit_ahead(job)


class StepJob(Job):
    """It makes no step itself, and skips conflicts: the key has been pressed already."""

    def __init__(
        self, step_id: str, undone: bool, steps: EditorSteps, host: Host, timeline: Timeline
    ) -> None:
        super().__init__(os.urandom(12).hex(), DESIGNER)
        self.deadline = math.inf
        self._step_id, self._undone = step_id, undone
        self._steps, self._host, self._timeline = steps, host, timeline
        self._reversals = Reversals(host, timeline)
        self._applied: tuple[Prepared, Outcome] | None = None
        self._news: list[str] = []

    @property
    def name(self) -> str:
        return f"the editor's own {'undo' if self._undone else 'redo'}"

    def approval(self) -> Approval:
        raise AssertionError("The designer's jobs wait for nobody.")

    def step(self, host: Host) -> bool:
        self.state = "running"
        try:
            self._apply(self._steps.moved_by(self._step_id))
        except EditorLost:
            pass
        except Exception as error:
            self._fail(as_call_error(error).message)
        return True

    def refuse(self, state: State, kind: ErrorKind, reason: str, rejected: bool = False) -> None:
        self._fail(reason)

    def abandon(self) -> None:
        self.state = "interrupted"

    def finish(self) -> None:
        self.state = "done"
        if self._applied:
            prepared, outcome = self._applied
            self._reversals.keep(prepared, outcome, self.id)
            self._news += [*outcome.notes, *prepared.notes_on_untracked()]
        if self._news:
            self._host.tell(" ".join(self._news))
        self.answer.set_result(None)

    def _apply(self, moved: Moved) -> None:
        is_undo = moved.is_undo != self._undone
        found = [self._timeline.history.changed.by_id(run_id) for run_id in moved.parts]
        if None in found:
            self._fail("The history no longer has that step, so its files stay as they are.")

        def is_wanted(run_id: str, part: Edit | FileEdit) -> bool:
            names = moved.parts[run_id]
            return names is None or _name(part) in names

        def has_work(run: ChangedRun) -> bool:
            entry = self._reversals.entry(run)
            return entry is not None and any(
                bool(part.get("undone")) != is_undo and is_wanted(run.id, part)
                for part in parts_of(entry)
            )

        if runs := [run for run in found if run and has_work(run)]:
            choice = Choice(DESIGNER, is_undo, on_conflict="skip")
            prepared = self._reversals.prepare(runs, choice, is_wanted)
            if prepared.reversal:
                self._applied = prepared, prepared.reversal.apply(self.id, None)

    def _fail(self, reason: str) -> None:
        self._news.append(f"{self.name.capitalize()} could not be completed. {reason}")


def _name(part: Edit | FileEdit) -> PartName:
    file, key = part.get("file", part["path"]), part.get("key")
    return str(file), None if key is None else str(key), bool(part.get("overwritten"))


def _count(moved: Moved) -> int:
    return sum(len(names or ()) for names in moved.parts.values())
