"""Runs with a report and no entry in the journal. Only their editor's own undo reverts them."""

from collections.abc import Iterator
from dataclasses import replace

from code_exec.contract import Refusal

from ..history import ChangedRun, Packed, Undoing
from ..host import Host
from ..records import Changes

NOT_IN_THIS_EDITOR = "its undo step is not in this editor any more"
NO_REDO = "this host has no redo of its own. The designer can press Ctrl+Y in the editor"


def why_not_undoable(report: Changes) -> str | None:
    if report["undoable"]:
        return None
    return " ".join(report["notes"]).rstrip(".") or "it has no undo step"


def undo_each(host: Host, runs: list[ChangedRun], notes: list[str]) -> Iterator[ChangedRun]:
    """Main thread: undo them newest first, and yield each one that has been undone."""
    done: list[str] = []
    for run in reversed(runs):
        try:
            notes += host.undo(run.id)
        except Refusal as refusal:
            if len(runs) == 1:
                raise
            so_far = f"Only {', '.join(done)} went back." if done else "Nothing was undone."
            text = f"{so_far} {run.name.capitalize()} refused: {refusal.message}"
            raise Refusal(refusal.kind, text) from None
        done.append(run.name)
        yield run


def flagged(run: ChangedRun, undoing: Undoing | None) -> Packed:
    return Packed.of(replace(run, undone=undoing is not None, undoing=undoing), None)
