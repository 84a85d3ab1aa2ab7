"""Taking a run back with the editor's own undo, and never anybody else's edit with it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from code_exec.contract import Refusal

from ..editor import world
from ..editor.engine_log import EngineLog, Line
from . import restore, snapshot, transactions
from .edits import Edits, Field, differences, name_of
from .snapshot import Detail

MAX_STEPS = 200
MAX_NAMED = 10


@dataclass
class Step:
    """One run's edits. It has a transaction for each frame in which it edited."""

    run_id: str
    level: str | None
    detail: Detail = Detail.FULL
    edits: Edits = field(default_factory=Edits)
    titles: list[str] = field(default_factory=list)
    undone: set[str] = field(default_factory=set)  # titles


class InTheWay(Exception):
    """The run's transactions could not be reached. The editor is as it was."""

    def __init__(self, title: str | None) -> None:
        super().__init__(
            f"a later edit is in the way ({title})"
            if title
            else "its step is no longer in the editor's undo history"
        )


class UndoSteps:
    def __init__(self, log: EngineLog, report_undone: Callable[[str, bool], None]) -> None:
        self.any = False
        self.harmless: set[str] = set()
        """Titles of our own transactions that only selected things."""
        self._log, self._report_undone = log, report_undone
        self._steps: dict[str, Step] = {}
        log.on_line = self._hear

    def add(self, step: Step) -> None:
        self._steps[step.run_id], self.any = step, True
        if len(self._steps) > MAX_STEPS:
            del self._steps[next(iter(self._steps))]

    def undo(self, run_id: str) -> list[str]:
        self._log.catch_up()
        try:
            step = self._check(run_id)
            self.undo_transactions(step.titles)
        except InTheWay as obstacle:
            raise _refusal(str(obstacle)) from None
        step.undone = set(step.titles)
        if not step.titles:  # Without a transaction it cannot be redone either.
            del self._steps[run_id]
        left = self.finish_reverting(step, mark_unsaved=True)
        return [f"Not undone: {listed(left)}."] if left else []

    def undo_transactions(self, titles: list[str]) -> None:
        """Undo down to the oldest of these, through changes of selection and nothing else.

        The editor names a step only as it undoes it. So on meeting any other, everything is
        redone at once, within the same frame.
        """
        if not titles:
            return
        selected = [item["path"] for item in world.selection() or ()]
        passable = self.harmless | transactions.selection_titles() | set(titles)
        transactions.make_undo_audible()
        count, title = 0, None
        while title != titles[0]:
            title = transactions.undo(self._log)
            count += title is not None
            if title not in passable:
                transactions.redo(self._log, count)
                raise InTheWay(title)
        world.select(selected)

    def finish_reverting(self, step: Step, mark_unsaved: bool, spared: bool = False) -> list[str]:
        """Restore what the engine did not record, and name what is still not as it was.

        With `spared`, fields that somebody has changed since the run stay as they are.
        """
        edits = step.edits
        remaining = _unreverted(step)
        wanted = {
            key: edits.changed[key][0]
            for key, is_as_left in remaining.items()
            if is_as_left or not spared
        }
        for written in restore.put(wanted):
            if mark_unsaved:
                written.modify()
        names = {
            path: name_of(path, state) for path, state in (edits.removed | edits.after).items()
        }
        return [
            *(f"the adding of {names[path]}" for path in edits.added if world.find_actor(path)),
            *(f"the removal of {names[p]}" for p in edits.removed if not world.find_actor(p)),
            *(f"the {key} of {names[key.path]}" for key in _unreverted(step)),
        ]

    def _check(self, run_id: str) -> Step:
        """What can be known before anything is touched."""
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
            if later.edits and later.titles and later.titles[0] not in later.undone:
                raise InTheWay(later.titles[0])
        now = snapshot.states_of(step.edits.after, step.detail)
        for path, left in step.edits.after.items():
            if path not in now:
                raise InTheWay(f"{name_of(path, left)} was removed")
            for key, _ in differences(path, left, now[path]):
                raise InTheWay(f"the {key} of {name_of(path, left)} has changed since")
        return step

    def _hear(self, line: Line) -> None:
        if passed := transactions.passed_over(line):
            title, is_undone = passed
            for step in self._steps.values():
                if title in step.titles:
                    (step.undone.add if is_undone else step.undone.discard)(title)
                    if title == step.titles[0]:
                        self._report_undone(step.run_id, is_undone)


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def _unreverted(step: Step) -> dict[Field, bool]:
    now = snapshot.states_of({key.path for key in step.edits.changed}, step.detail)
    return step.edits.unreverted(now)


def _refusal(reason: str) -> Refusal:
    return Refusal("Blocked", f"The run cannot be undone: {reason}. Nothing was changed.")
