"""Taking a run back with the editor's own undo, and never anybody else's edit with it."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from code_exec.contract import Refusal

from ..editor import world
from ..editor.engine_log import EngineLog, Line
from ..editor.features import failures, optional
from . import restore, snapshot, transactions
from .edits import Edits, differences, name_of
from .snapshot import Detail, State

FOLLOWING = "Finishing Ctrl+Z for a run of several frames"
MAX_STEPS = 200
MAX_NAMED = 10
LOG_POLL_SECONDS = 1.0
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
    lasting: list[str] = field(default_factory=list)  # what no undo is known to take back


class InTheWay(Exception):
    """The run's transactions could not be reached. The editor is as it was."""

    def __init__(self, title: str | None, may_be_empty: bool = False) -> None:
        reason = "its step is no longer in the editor's undo history"
        if title:
            reason = f"a later edit is in the way ({title})"
        super().__init__(f"{reason}, or it changed nothing after all" if may_be_empty else reason)


class NotPutBack(Exception):
    """A step that was passed only to learn its name could not be brought back."""


class UndoSteps:
    def __init__(self, log: EngineLog, report_undone: Callable[[str, bool], None]) -> None:
        self.any = False
        self.marker = transactions.Marker()
        self._log, self._report_undone = log, report_undone
        self._steps: dict[str, Step] = {}
        self._half_way: tuple[Step, bool] | None = None  # and whether it is being undone
        self._next_log_poll = 0.0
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
        except NotPutBack as mishap:
            raise Refusal("Blocked", f"The run cannot be undone: {mishap}.") from None
        step.undone = set(step.titles)
        remains = finish_reverting(step, left, mark_unsaved=True) + step.lasting
        return [f"Not undone: {listed(remains)}."] if remains else []

    def undo_transactions(self, step: Step, has_just_run: bool = False) -> None:
        """Undo down to the step's oldest, through changes of selection and nothing else."""
        if not step.titles:
            return
        selected = world.selected_paths()
        passed, obstacle = self._pass(set(step.titles), is_undo=True)
        is_below = any(obstacle in other.titles for other in self._earlier(step))
        if not (step.needed in passed if step.needed else passed or has_just_run or is_below):
            self._go_back(passed, is_undo=True)
            raise InTheWay(obstacle, may_be_empty=not step.needed)
        step.titles = [title for title in step.titles if title in passed]
        world.select(selected)

    def look_for_hand_undo(self) -> bool:
        """Hear of the designer's Ctrl+Z and Ctrl+Y, and say whether one needs finishing."""
        if (has_moved := bool(self.marker.has_moved())) or monotonic() > self._next_log_poll:
            self._next_log_poll = monotonic() + LOG_POLL_SECONDS
            self._log.catch_up(flush=has_moved)
        return self._half_way is not None and FOLLOWING not in failures

    @optional(FOLLOWING)
    def finish_hand_undo(self) -> None:
        """One key press took one frame of a run. Take its others too, up to any hand edit.

        They cannot be one transaction: the editor neither reopens nor merges those, and one that
        stayed open between frames would take in the designer's edits.
        """
        if self._half_way:
            self._log.catch_up()
            step, is_undo = self._half_way
            rest = set(step.titles) - step.undone if is_undo else set(step.undone)
            selected = world.selected_paths()
            passed, _ = self._pass(rest, is_undo)
            for title in passed:
                self._note_passed(title, is_undo)
            if not rest.issuperset(passed):  # The designer has clicked on something meanwhile.
                world.select(selected)
            self._half_way = None

    def _pass(self, titles: set[str], is_undo: bool) -> tuple[list[str], str | None]:
        """Go over these transactions. Return all that were passed, and what was in the way.

        The editor names a transaction only as it passes it. So any other that we meet, but for a
        change of selection, is put back at once, within the same frame.
        """
        ahead, selecting = set(titles), transactions.selection_titles()
        transactions.make_undo_audible()
        passed: list[str] = []
        depth, title = 0, None
        while ahead and (title := transactions.move(self._log, is_undo)) is not None:
            passed.append(title)
            if title in ahead:
                ahead.remove(title)
                depth = len(passed)
            elif title not in selecting:
                break
        self._go_back(passed[depth:], is_undo)
        return passed[:depth], title

    def _go_back(self, passed: list[str], is_undo: bool) -> None:
        for title in reversed(passed):
            if transactions.move(self._log, not is_undo) is None:
                verb, opposite = ("undid", "redo") if is_undo else ("redid", "undo")
                raise NotPutBack(f"the editor {verb} {title} on the way, and did not {opposite} it")

    def _earlier(self, step: Step) -> list[Step]:
        return [*itertools.takewhile(lambda other: other is not step, self._steps.values())]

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
        for later in [*self._steps.values()][len(self._earlier(step)) + 1 :]:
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
            self._note_passed(*passed)

    def _note_passed(self, title: str, is_undone: bool) -> None:
        for step in self._steps.values():
            if title in step.titles:
                (step.undone.add if is_undone else step.undone.discard)(title)
                if len(step.titles) > 1:
                    self._half_way = step, is_undone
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
