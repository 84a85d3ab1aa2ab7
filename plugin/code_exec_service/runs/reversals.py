"""Between the history and the journal's core: making a reversal ready, and keeping its outcome."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from code_exec.contract import Refusal

from ..history import ChangedRun, Packed, Undoing
from ..host import Host
from ..journal.conflicts import listed
from ..journal.entry import Entry, Run, parts_of
from ..journal.reversal import Outcome, PartFilter, Reversal
from .choice import Choice, Unfit, check, choose, named_runs, unfit
from .job import Caller
from .timeline import Timeline

MAX_OTHER_RUNS = 200
NOT_THE_RUNS = (
    "what is left of it changed while the run waited, perhaps by another program, so only the "
    "designer can take it back"
)


@dataclass
class Prepared:
    choice: Choice
    runs: list[ChangedRun]
    entries: dict[str, Entry]
    reversal: Reversal | None
    """None for runs that are the editor's own to undo."""

    def notes_on_untracked(self) -> Iterator[str]:
        for run in self.runs if not self.choice.only else ():
            if items := [item["what"] for item in self.entries[run.id]["untracked"]]:
                whose = f" of {run.name}" if len(self.runs) > 1 else ""
                yield f"Not {self.choice.participle}{whose}: {listed(items, '; ')}."


class Reversals:
    """For one request or job: it remembers the entries that it has read."""

    def __init__(self, host: Host, timeline: Timeline) -> None:
        self._host, self._timeline = host, timeline
        self._changed = timeline.history.changed
        self._entries: dict[str, Entry | None] = {}

    def entry(self, run: ChangedRun) -> Entry | None:
        if run.id not in self._entries:
            self._entries[run.id] = self._changed.entry(run) if run.has_entry else None
        return self._entries[run.id]

    def choose(self, choice: Choice) -> list[ChangedRun]:
        def has_work(run: ChangedRun) -> bool:
            return not self._reversal([run], choice).is_empty

        return choose(self._timeline, choice, has_work)

    def with_lost_undos(self, choice: Choice, ask: Callable[[Callable[[], bool]], bool]) -> Choice:
        """Have a choice that names undone runs take them again, if their undo ended unsaved.

        `ask` puts a question to the main thread.
        """
        if choice.is_range:
            named = named_runs(self._timeline, choice)
        else:
            run = None if choice.index is None else self._changed.by_index(choice.index)
            named = [run] if run else []
        runs = [run for run in named if run.undone and _has_only_its_own_edits(self.entry(run))]
        if not (choice.is_undo and runs):
            return choice
        again = replace(choice, again=frozenset(run.id for run in runs))
        try:
            check(runs, again)
            return again if ask(self._reversal(runs, again).finds_its_edits) else choice
        except Refusal:
            return choice

    def as_they_stand(self, runs: list[ChangedRun], choice: Choice) -> list[ChangedRun]:
        """A job may have waited long since its runs were chosen."""
        fresh = []
        for run in runs:
            if (now := self._changed.by_id(run.id)) is None:
                raise unfit(run.name, choice, "it is no longer in the history")
            fresh.append(now)
        due = [
            run for run in fresh if (not choice.is_undone(run) if choice.is_undo else run.redoable)
        ]
        return due or fresh

    def prepare(
        self, runs: list[ChangedRun], choice: Choice, is_wanted: PartFilter | None = None
    ) -> Prepared:
        """Any thread. Raises Unfit for whatever can be told without a look at the editor."""
        check(runs, choice)
        if not all(run.has_entry for run in runs):
            if choice.only:
                raise unfit(runs[-1].name, choice, "this host undoes only whole runs")
            return Prepared(choice, runs, {}, None)
        reversal = self._reversal(runs, choice, is_wanted)
        if reversal.is_empty:
            raise self._nothing_left(runs, choice)
        entries = {run.id: run.entry for run in self._with_entries(runs, choice)}
        return Prepared(choice, runs, entries, reversal)

    def keep(self, prepared: Prepared, outcome: Outcome, reversal_id: str) -> list[ChangedRun]:
        """Store the outcome, and only then let go of the files that it replaced."""
        choice, turn = prepared.choice, self._timeline.next_turn()
        moved = [
            Packed.of(_afterwards(run, entry, choice, turn), entry)
            for run in prepared.runs
            if (entry := outcome.entries.get(run.id))
        ]
        try:
            if not self._timeline.save_changes(moved, reversal_id if outcome.placement else None):
                problem = self._timeline.history.problem
                outcome.notes.append(f"This {choice.verb} is not being recorded. {problem}")
        finally:
            if outcome.placement:
                outcome.placement.commit()
            if self._host.files:
                self._host.files.release()
        return [packed.run for packed in moved]

    def _reversal(
        self, runs: list[ChangedRun], choice: Choice, is_wanted: PartFilter | None = None
    ) -> Reversal:
        return Reversal(
            self._host.state,
            self._host.files,
            self._with_entries(runs, choice),
            is_undo=choice.is_undo,
            by_designer=choice.caller.designer,
            others=functools.partial(self._others, runs),
            only=choice.only,
            on_conflict=choice.on_conflict,
            is_wanted=is_wanted,
        )

    def _others(self, runs: list[ChangedRun], files: set[str]) -> list[Run]:
        own = {run.id for run in runs}
        later = self._changed.touching(files, runs[0].turn, MAX_OTHER_RUNS + len(own))
        others = [run for run in later if run.id not in own][:MAX_OTHER_RUNS]
        return [
            # Another editor's edits are in its own memory, and only its files are ours too.
            Run(run.index, run.id, {**entry, "edits": []} if run.is_elsewhere else entry)
            for run in reversed(others)
            if (entry := self.entry(run))
        ]

    def _with_entries(self, runs: list[ChangedRun], choice: Choice) -> list[Run]:
        found = []
        for run in runs:
            if (entry := self.entry(run)) is None:
                raise Unfit(f"{run.name.capitalize()} is no longer in the history.")
            if run.id in choice.again:  # its files were restored on disk, and stay so
                entry = {**entry, "edits": [{**edit, "undone": False} for edit in entry["edits"]]}
            found.append(Run(run.index, run.id, entry, run.started))
        return found

    def _nothing_left(self, runs: list[ChangedRun], choice: Choice) -> Unfit:
        if not self._reversal(runs, replace(choice, only=())).is_empty:
            state = "left to undo" if choice.is_undo else "undone"
            reason = f"nothing of it that is {state} is at or under {listed([*choice.only])}"
        else:
            reason = runs[-1].obstacle or NOT_THE_RUNS
        return unfit(runs[-1].name, choice, reason)


def _has_only_its_own_edits(entry: Entry | None) -> bool:
    """Later work that an undo went over is kept for one redo, and a second undo would drop it."""
    if entry is None or not entry["edits"]:
        return False
    return not any(part.get("overwritten") for part in parts_of(entry))


def _afterwards(run: ChangedRun, entry: Entry, choice: Choice, turn: int) -> ChangedRun:
    run = run.with_flags_of(entry)
    if not choice.is_undo:
        return run if run.redoable else replace(run, undoing=None)
    return replace(run, undoing=undoing_by(choice.caller, turn, run.undoing))


def undoing_by(caller: Caller, turn: int, earlier: Undoing | None = None) -> Undoing:
    return Undoing(caller.author, caller.designer or bool(earlier and earlier.by_designer), turn)
