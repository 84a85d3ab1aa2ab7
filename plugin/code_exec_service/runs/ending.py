"""What a run's record and the history say of its changes, once it has ended."""

from dataclasses import replace
from datetime import datetime

from ..files import Files
from ..history import ChangedRun, Packed
from ..journal.conflicts import listed, sentence
from ..journal.entry import Entry, Run, parts_of
from ..journal.reversal import Reversal
from ..journal.state import EditorState
from ..records import Changes, Record, describe_changes, end_early, title, with_all_lists
from .cutting import cut_lists, cut_values
from .engine_undo import why_not_undoable


def note_changes(
    record: Record, changes: Changes, entry: Entry | None, turn: int, files: Files | None
) -> Packed | None:
    """Put them in the record, and return what the history keeps if the run changed anything."""
    changes = record["changes"] = with_all_lists(changes)
    run = _changed_run(record, changes, entry, turn)
    packed = Packed.of(run, entry) if run else None
    obstacle = None
    if run and run.obstacle:
        obstacle = f"{run.obstacle[0].upper()}{run.obstacle[1:]}."
    elif run and entry:
        obstacle = _obstacle_now(run, changes, entry, files)
    changes["undoable"], changes["obstacle"] = run is not None and not obstacle, obstacle
    if run:
        record["undone"], record["redoable"] = run.undone, run.redoable
    if why := changes.get("notRolledBack"):
        _fail_rollback(record, f"Nothing was rolled back: {why}.")
    elif left := changes.get("unreverted"):
        _fail_rollback(record, f"The rollback did not revert {'; '.join(left[:20])}")
    elif run and not record["success"] and not record["rollback"]:
        undo = " Undo reverts them." if changes["undoable"] else ""
        record["notes"].append(f"The run did not succeed, but its edits were kept.{undo}")
    cut_lists(changes)
    cut_values(changes)
    return packed


def _changed_run(
    record: Record, changes: Changes, entry: Entry | None, turn: int
) -> ChangedRun | None:
    if entry is None:
        if record["rollback"] or not describe_changes(changes):
            return None
        obstacle = why_not_undoable(changes)
    elif parts_of(entry):
        obstacle = None
    elif untracked := [item["what"] for item in entry["untracked"]]:
        obstacle = f"nothing that it did can be taken back: {listed(untracked, '; ')}"
    else:
        return None
    run = ChangedRun(
        record["id"],
        record["index"],
        turn,
        datetime.fromisoformat(record["timestamp"]).timestamp(),
        record["author"],
        record["byDesigner"],
        record["task"]["id"],
        title(record["purpose"], record["code"]),
        has_entry=entry is not None,
    )
    return replace(run.with_flags_of(entry) if entry else run, obstacle=obstacle)


def _obstacle_now(
    run: ChangedRun, changes: Changes, entry: Entry, files: Files | None
) -> str | None:
    """Nothing has happened since the run, so only its files can stand in the way of an undo."""
    if run.undone:
        return "It is undone already."
    if changes.get("unreverted"):
        return "The rollback has tried that."
    reversal = Reversal(
        EditorState(),
        files,
        [Run(run.index, run.id, {**entry, "edits": []})],
        is_undo=True,
        by_designer=False,
        others=lambda paths: [],
    )
    if not reversal.is_empty:
        return f"{sentence(conflicts)}." if (conflicts := reversal.conflicts()) else None
    if entry["edits"]:
        return None
    return "Its files changed while it waited, so only the designer can take that back."


def _fail_rollback(record: Record, reason: str) -> None:
    if record["success"]:
        end_early(record, record["state"], "Runtime", reason)
    else:
        record["error"] = f"{record['error']}\n{reason}"
