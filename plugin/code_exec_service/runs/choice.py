"""Which runs a caller means by `index`, `since`, `task` or none of them, and may reverse."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import get_args

from code_exec.contract import Refusal

from ..arguments import argument, texts
from ..history import ChangedRun, Query
from ..journal.reversal import OnConflict
from ..records import FINAL_STATES, describe_changes
from ..rpc import Params
from .engine_undo import NO_REDO, NOT_IN_THIS_EDITOR
from .job import Caller
from .timeline import Timeline

MAX_ONLY_PATHS = 1_000


@dataclass(frozen=True)
class Choice:
    caller: Caller
    is_undo: bool = True
    index: int | None = None
    since: int | None = None
    task: str | None = None
    only: tuple[str, ...] = ()
    on_conflict: OnConflict = "refuse"
    again: frozenset[str] = frozenset()
    """The ids of undone runs whose edits are there again, because the undo was never saved."""

    @property
    def is_range(self) -> bool:
        return self.since is not None or self.task is not None

    def is_undone(self, run: ChangedRun) -> bool:
        return run.undone and run.id not in self.again

    @property
    def verb(self) -> str:
        return "undo" if self.is_undo else "redo"

    @property
    def participle(self) -> str:
        return f"{self.verb}ne"


class Unfit(Refusal):
    """A refusal that needs no look at the editor. `obstacle` is what a record says of it."""

    def __init__(self, message: str, obstacle: str | None = None) -> None:
        super().__init__("Blocked", message)
        self.obstacle = obstacle or message


def read_choice(params: Params, caller: Caller, is_undo: bool) -> Choice:
    index, since = argument(params, "index", int, None), argument(params, "since", int, None)
    task, only = argument(params, "task", str, None), texts(params, "only")
    if sum(each is not None for each in (index, since, task)) > 1:
        raise Refusal("InvalidRequest", "Give one of index, since and task at most.")
    if len(only) > MAX_ONLY_PATHS or not all(only):
        raise Refusal("InvalidRequest", f"only takes up to {MAX_ONLY_PATHS:,} paths, none empty.")
    on_conflict = argument(params, "onConflict", str, "refuse")
    known = next((each for each in get_args(OnConflict) if each == on_conflict), None)
    if known is None:
        raise Refusal("InvalidRequest", "onConflict takes overwrite or skip.")
    if known != "refuse" and not caller.designer:
        raise Refusal("Blocked", "Only the designer can go past a conflict, from the panel.")
    return Choice(caller, is_undo, index, since, task, tuple(only), known)


def named_runs(timeline: Timeline, choice: Choice) -> list[ChangedRun]:
    """Those of a range that have changes and that the caller may see, oldest first."""
    history, is_designer = timeline.history, choice.caller.designer
    history.recover()  # an editor may have died, or one of format 1 have added runs
    if choice.since is not None:
        span = history.index_range(hidden_too=is_designer)
        runs = history.changed.since(choice.since)
        if choice.since < 0 or not (runs or (span and choice.since <= span[1])):
            raise timeline.no_such_index(choice.caller)
    else:
        assert choice.task is not None
        runs = history.changed.of_task(choice.task)
        query = Query(limit=0, task=choice.task, hidden=None if is_designer else False)
        if not (history.page(query)["total"] or any(run.index is None for run in runs)):
            advice = "Give the id that the history shows, not the title."
            raise Refusal("InvalidRequest", f"There is no task '{choice.task[:80]}'. {advice}")
    return [run for run in reversed(runs) if is_designer or not run.hidden]


def own_runs(timeline: Timeline, caller: Caller) -> Iterator[ChangedRun]:
    """The runs with changes that a caller who names none can mean, newest first."""
    for run in timeline.history.changed.newest_first():
        is_own = run.author == caller.author and not (run.by_designer or run.hidden)
        if (is_own or caller.designer) and not run.is_elsewhere:
            yield run


def choose(
    timeline: Timeline, choice: Choice, has_work: Callable[[ChangedRun], bool]
) -> list[ChangedRun]:
    """Oldest first, and never none. `has_work` says whether a run has anything to reverse."""
    if choice.index is not None:
        return [_by_index(timeline, choice, choice.index)]
    if choice.is_range:
        runs = [run for run in named_runs(timeline, choice) if _is_due(run, choice, has_work)]
        subject = f"since run {choice.since}" if choice.task is None else "of that task"
    else:
        runs = (_newest_change if choice.is_undo else _last_undone)(timeline, choice, has_work)
        subject = "in this editor" if choice.caller.designer else f"by {choice.caller.author}"
    if not runs:
        what = "changes left" if choice.is_undo else "been undone"
        within = f" that touch {', '.join(choice.only[:5])}" if choice.only else ""
        if choice.only and not choice.is_undo:
            what = "undone changes"
        raise Unfit(f"Nothing to {choice.verb}: no run {subject} has {what}{within}.")
    return runs


def check(runs: list[ChangedRun], choice: Choice) -> None:
    """Raise Unfit if one of them is out of the caller's reach, or not in a state to be reversed."""
    for run in reversed(runs):
        # Among others, a run that only did untracked things is passed over, with a note.
        is_passed = len(runs) > 1 and run.has_entry and run.obstacle is not None
        if not is_passed and (reason := _why_not(run, choice)):
            raise unfit(run.name, choice, reason)


def unfit(name: str, choice: Choice, reason: str) -> Unfit:
    message = f"{name.capitalize()} cannot be {choice.participle}: {reason}."
    if choice.is_undo and choice.index is None and not choice.is_range:
        message += " To undo an earlier run, give its index."
    return Unfit(message, None if choice.is_range else as_sentence(reason))


def as_sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}."


def _why_not(run: ChangedRun, choice: Choice) -> str | None:
    is_agent = not choice.caller.designer
    if is_agent and run.hidden:
        return "it has been cleared from the history"
    if is_agent and run.by_designer:
        return f"it is the designer's, and agents can {choice.verb} only agents' runs"
    if run.is_elsewhere:
        return f"another editor ran it and is still open, so {choice.verb} it there"
    if choice.is_undo and choice.is_undone(run):
        return "it is undone already"
    if run.obstacle:
        return run.obstacle
    if not run.has_entry and not run.is_this_editors:
        return NOT_IN_THIS_EDITOR
    if choice.is_undo:
        return None
    if not (run.redoable or run.undone):
        return "none of it is undone"
    if is_agent and run.undoing and run.undoing.by_designer:
        return "the designer took it back"
    return None if run.has_entry else NO_REDO


def _is_due(run: ChangedRun, choice: Choice, has_work: Callable[[ChangedRun], bool]) -> bool:
    if choice.is_undone(run) if choice.is_undo else run.undoing is None:
        return False
    if not run.has_entry:  # nothing is known of its parts, so it has to speak for itself
        return True
    return not choice.only if run.obstacle else has_work(run)


def _by_index(timeline: Timeline, choice: Choice, index: int) -> ChangedRun:
    run = timeline.history.changed.by_index(index)
    if run and (choice.caller.designer or not run.hidden):
        return run
    record = timeline.get(index, choice.caller)
    if record["state"] not in FINAL_STATES:
        reason = "it has not finished"
    elif run := timeline.history.changed.by_index(index):  # it has ended meanwhile
        return run
    elif record["changes"] is None:
        reason = "none of its edits were tracked"
    elif left := record["changes"].get("unreverted"):
        reason = f"it is a rollback, and what it left cannot be taken back: {'; '.join(left[:5])}"
    elif record["rollback"] and describe_changes(record["changes"]):
        reason = "it is a rollback, and left no changes"
    else:
        reason = "it left no changes"
    raise unfit(f"run {index}", choice, reason)


def _newest_change(
    timeline: Timeline, choice: Choice, has_work: Callable[[ChangedRun], bool]
) -> list[ChangedRun]:
    due = (run for run in own_runs(timeline, choice.caller) if _is_due(run, choice, has_work))
    return [run] if (run := next(due, None)) else []


def _last_undone(
    timeline: Timeline, choice: Choice, has_work: Callable[[ChangedRun], bool]
) -> list[ChangedRun]:
    """Of the runs that the caller made or undid, those that the latest undo took back."""
    caller = choice.caller
    by_turn: dict[int, list[ChangedRun]] = {}
    for run in reversed(timeline.history.changed.taken_back()):
        assert run.undoing is not None
        is_own = caller.author in (run.author, run.undoing.author)
        if not run.is_elsewhere and (
            caller.designer or (is_own and not (run.hidden or run.by_designer))
        ):
            by_turn.setdefault(run.undoing.turn, []).append(run)
    for turn in sorted(by_turn, reverse=True):
        if runs := [run for run in by_turn[turn] if _is_due(run, choice, has_work)]:
            return runs
    return []
