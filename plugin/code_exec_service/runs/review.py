"""What runs have changed, and whether that could be taken back now. Nothing here changes it."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from code_exec.contract import Refusal

from ..files import FileEdit
from ..history import ChangedRun
from ..host import Host
from ..journal.conflicts import sentence
from ..journal.report import report
from ..records import (
    CHANGE_LISTS,
    FINAL_STATES,
    Changes,
    Conflict,
    Forecast,
    Record,
    Summary,
    describe_changes,
)
from ..rpc import CallError
from .choice import Choice, Unfit, as_sentence, named_runs, own_runs
from .cutting import cut_values
from .job import Caller
from .reversals import Prepared, Reversals
from .scheduler import Scheduler
from .timeline import Timeline

T = TypeVar("T")

MAIN_THREAD_WAIT_SECONDS = 1.5
FORECAST_WAIT_SECONDS = 10.0  # the designer waits for this one, and it may cover many runs
PAGE_SECONDS = 1.0
FRAME_SECONDS = 0.02
MAX_VALUE_CHARS = 100_000
MAX_DIFF_CHARS = 4_000_000


class Review:
    def __init__(self, host: Host, scheduler: Scheduler, timeline: Timeline) -> None:
        self._host, self._scheduler, self._timeline = host, scheduler, timeline

    def forecast(self, choice: Choice, wait_seconds: float = FORECAST_WAIT_SECONDS) -> Forecast:
        """What that undo or redo would meet."""
        reversals, runs, conflicts = Reversals(self._host, self._timeline), [], []
        try:
            runs = reversals.choose(choice)
            if reversal := reversals.prepare(runs, choice).reversal:
                conflicts = self._ask(reversal.conflicts, wait_seconds)
            obstacle = _in_words(conflicts)
        except Unfit as refusal:
            obstacle = refusal.obstacle
        except (Refusal, CallError) as refusal:
            if refusal.kind == "InvalidRequest":
                raise
            obstacle = refusal.message
        indexes = [run.index for run in runs]
        return {"indexes": indexes, "conflicts": conflicts, "obstacle": obstacle}

    def check_record(self, record: Record, caller: Caller) -> Record:
        changes = record["changes"]
        if changes is None or record["state"] not in FINAL_STATES:
            return record
        if not (describe_changes(changes) or self._timeline.history.changed.held(record["id"])):
            return record
        return {**record, "changes": self._checked(changes, Choice(caller, index=record["index"]))}

    def check_page(self, summaries: list[Summary], caller: Caller) -> None:
        """Newest first. `undoable` is null for those that there was no time to check."""
        reversals, deadline = Reversals(self._host, self._timeline), time.monotonic() + PAGE_SECONDS
        pending: list[tuple[Summary, Prepared]] = []
        for summary in reversed(summaries):
            summary["undoable"] = False
            if summary["undone"] or not summary["changeSummary"]:
                continue
            if time.monotonic() > deadline - PAGE_SECONDS / 2:
                summary["undoable"] = None
            elif run := self._timeline.history.changed.by_id(summary["id"]):
                try:
                    prepared = reversals.prepare([run], Choice(caller, index=run.index))
                except Unfit:
                    continue
                summary["undoable"] = True if prepared.reversal is None else None
                pending += [(summary, prepared)] * (prepared.reversal is not None)
        while pending and time.monotonic() < deadline:
            try:
                verdicts = self._ask(partial(_check_some, pending), MAIN_THREAD_WAIT_SECONDS)
            except (Refusal, CallError):
                verdicts = [False] * len(pending)
            for (summary, _), verdict in zip(pending, verdicts, strict=False):
                summary["undoable"] = verdict
            pending = pending[len(verdicts) :]

    def changes(self, choice: Choice) -> Changes:
        """Of one run, all that it did. Of several, the net effect of what is not undone."""
        if choice.is_range:
            runs = [run for run in named_runs(self._timeline, choice) if not run.undone]
        elif choice.index is None:
            newest = next(own_runs(self._timeline, choice.caller), None)
            runs = [newest] if newest else []
            choice = Choice(choice.caller, index=newest.index) if newest else choice
        else:
            record = self._timeline.get(choice.index, choice.caller)
            if record["state"] not in FINAL_STATES:
                raise Refusal("Blocked", f"Run {choice.index} has not finished.")
            run = self._timeline.history.changed.by_id(record["id"])
            if run is None or not run.has_entry:
                return self._as_reported(record, choice.caller)
            runs = [run]
        changes = self._net(runs, choice)
        changes["indexes"] = [run.index for run in runs]
        return self._checked(changes, choice)

    def _net(self, runs: list[ChangedRun], choice: Choice) -> Changes:
        entries = [entry for run in runs if (entry := self._timeline.history.changed.entry(run))]
        files, room = self._host.files, MAX_DIFF_CHARS

        def diff(edit: FileEdit) -> str | None:
            nonlocal room
            text = files.diff(edit, not choice.caller.designer) if files and room > 0 else None
            room -= len(text or "")
            return text

        changes = report(entries, self._host.state, diff, undone_too=not choice.is_range)
        if room <= 0:
            changes["notes"].append("Later files have no diff: ask for fewer runs at a time.")
        cut_values(changes, MAX_VALUE_CHARS)
        if reported := [run for run in runs if not run.has_entry]:
            self._add_reports(changes, reported)
        return changes

    def _add_reports(self, changes: Changes, runs: list[ChangedRun]) -> None:
        """Runs with no entry can only be listed one after the other."""
        lists: Any = changes
        for run in runs:
            record = self._timeline.history.get(run.id, hidden_too=True)
            stored: Any = (record and record["changes"]) or {}
            for name in CHANGE_LISTS:
                lists[name] += stored.get(name, ())
            if "counts" in stored:
                changes["notes"].append(f"The report of {run.name} was cut when it was stored.")
        if len(runs) > 1:
            changes["notes"].append("Runs that have only a report are listed in turn, not netted.")

    def _as_reported(self, record: Record, caller: Caller) -> Changes:
        changes = self.check_record(record, caller)["changes"]
        if changes is None:
            changes = report([], self._host.state)
            changes["notes"].append("None of its edits were tracked.")
        return {**changes, "indexes": [record["index"]]}

    def _checked(self, changes: Changes, choice: Choice) -> Changes:
        obstacle = self.forecast(choice, MAIN_THREAD_WAIT_SECONDS)["obstacle"]
        return {**changes, "undoable": obstacle is None, "obstacle": obstacle}

    def _ask(self, question: Callable[[], T], wait_seconds: float) -> T:
        """A run's edits so far are in no entry yet, so nothing can be told while one is going."""
        runner = self._scheduler.runner

        def check_idle() -> None:
            if job := runner.current:
                raise Unfit(as_sentence(f"{job.name} is under way"))

        def between_runs() -> T:
            check_idle()
            return question()

        check_idle()
        return runner.ask(between_runs, wait_seconds)


def _check_some(pending: list[tuple[Summary, Prepared]]) -> list[bool]:
    """Main thread: as many as fit into a frame, and one at least."""
    verdicts, deadline = [], time.monotonic() + FRAME_SECONDS
    for _, prepared in pending:
        verdicts.append(prepared.reversal is not None and not prepared.reversal.conflicts())
        if time.monotonic() > deadline:
            break
    return verdicts


def _in_words(conflicts: list[Conflict]) -> str | None:
    return f"{sentence(conflicts)}." if conflicts else None
