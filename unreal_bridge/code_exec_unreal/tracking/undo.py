"""Taking a run back with the editor's own undo, and never anybody else's edit with it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from code_exec.contract import Refusal

from ..editor import world
from ..editor.engine_log import EngineLog, Line
from . import restore, snapshot, transactions
from .edits import Edits, differences, name_of
from .snapshot import Detail, State

MAX_STEPS = 200
MAX_NAMED = 10
MAX_PASSES = 5  # Putting a parent back takes along children that were in place.


@dataclass
class Step:
    """One run's edits. It has a transaction for each frame in which it edited."""

    run_id: str
    level: str | None
    detail: Detail | None = None  # None until the first snapshot
    edits: Edits = field(default_factory=Edits)
    titles: list[str] = field(default_factory=list)
    # The oldest title that has to be found. Older ones may have been dropped as changing nothing.
    needed: str | None = None
    undone: set[str] = field(default_factory=set)  # titles
    unrecorded: list[str] = field(default_factory=list)  # edits that the editor would not record


class InTheWay(Exception):
    """The run's transactions could not be reached. The editor is as it was."""

    def __init__(self, title: str | None, may_be_empty: bool = False) -> None:
        reason = "its step is no longer in the editor's undo history"
        if title:
            reason = f"a later edit is in the way ({title})"
        super().__init__(f"{reason}, or it changed nothing after all" if may_be_empty else reason)


class UndoSteps:
    def __init__(self, log: EngineLog, report_undone: Callable[[str, bool], None]) -> None:
        self.any = False
        self.harmless: set[str] = set()
        """Titles of our own transactions that only selected things."""
        self._log, self._report_undone = log, report_undone
        self._steps: dict[str, Step] = {}
        log.listeners.append(self._hear)

    def add(self, step: Step) -> None:
        self._steps[step.run_id], self.any = step, True
        if len(self._steps) > MAX_STEPS:
            del self._steps[next(iter(self._steps))]

    def undo(self, run_id: str) -> list[str]:
        self._log.catch_up()
        try:
            step, left = self._check(run_id)
            self.undo_transactions(step)
        except InTheWay as obstacle:
            raise _refusal(str(obstacle)) from None
        step.undone = set(step.titles)
        remains = finish_reverting(step, left, mark_unsaved=True) + step.unrecorded
        return [f"Not undone: {listed(remains)}."] if remains else []

    def undo_transactions(self, step: Step, has_just_run: bool = False) -> None:
        """Undo down to the step's oldest, through changes of selection and nothing else.

        The editor names a transaction only as it undoes it. So any other that we meet is redone at
        once, within the same frame.
        """
        if not step.titles:
            return
        selected = [item["path"] for item in world.selection() or ()]
        passable = self.harmless | transactions.selection_titles() | set(step.titles)
        transactions.make_undo_audible()
        passed: list[str] = []
        while step.titles[0] not in passed:
            title = transactions.undo(self._log)
            passed += [title] if title is not None else []
            if title not in passable:
                depth = max((n for n, its in enumerate(passed, 1) if its in step.titles), default=0)
                is_whole = step.needed in passed if step.needed else depth or has_just_run
                transactions.redo(self._log, len(passed) - (depth if is_whole else 0))
                if not is_whole:
                    raise InTheWay(title, may_be_empty=not step.needed)
                break
        world.select(selected)

    def _check(self, run_id: str) -> tuple[Step, dict[str, State]]:
        """Refuse on what can be known before anything is touched, or return the level's state."""
        step = self._steps.get(run_id)
        if step is None:
            raise InTheWay(None)
        if world.is_playing():
            raise _refusal("the game is playing. Stop it first")
        if world.level() != step.level:
            raise _refusal(f"it edited {step.level}, which is no longer open")
        if transactions.open_count():
            raise _refusal("an edit is under way in the editor")
        if not self._log.works:
            raise _refusal("the editor's log cannot be read, so there is no checking it")
        if step.undone:
            raise _refusal("the editor's own undo has taken it back, in part or in full")
        steps = list(self._steps.values())
        for later in steps[[each.run_id for each in steps].index(run_id) + 1 :]:
            if later.needed and not later.undone:
                raise InTheWay(later.needed)
        now = snapshot.take(step.detail)
        for path, left in step.edits.after.items():
            if path not in now:
                raise InTheWay(f"{name_of(path, left)} was removed")
            for key, _ in differences(path, left, now[path]):
                raise InTheWay(f"the {key} of {name_of(path, left)} has changed since")
        return step, now

    def _hear(self, line: Line) -> None:
        if passed := transactions.passed_over(line):
            title, is_undone = passed
            for step in self._steps.values():
                if title in step.titles:
                    (step.undone.add if is_undone else step.undone.discard)(title)
                    if title == (step.needed or step.titles[0]):
                        self._report_undone(step.run_id, is_undone)


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def finish_reverting(step: Step, left: dict[str, State], mark_unsaved: bool) -> list[str]:
    """Restore what the engine did not record, and name what is still not as it was.

    `left` is the level before any of the run was reverted. Hand edits in it stay.
    """
    edits = step.edits
    spared = edits.overwritten(left)
    for passes_left in reversed(range(MAX_PASSES)):
        now = snapshot.take(step.detail)
        astray = edits.astray(left, now)
        wanted = {key: value for key, value in astray.items() if key not in spared}
        if not (passes_left and (written := restore.put(wanted))):
            break
        for thing in written if mark_unsaved else ():
            thing.modify()
    name = {path: name_of(path, state) for path, state in (edits.removed | now).items()}
    return [
        *(f"the adding of {name[path]}" for path in edits.added if path in now),
        *(f"the removal of {name[path]}" for path in edits.removed if path not in now),
        *(f"the {key} of {name[key.path]}" for key in astray),
    ]


def _refusal(reason: str) -> Refusal:
    return Refusal("Blocked", f"The run cannot be undone: {reason}. Nothing was changed.")
