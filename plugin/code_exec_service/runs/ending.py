"""What a run's record and the history say of its changes, once it has ended."""

from dataclasses import replace
from datetime import datetime

from ..history import ChangedRun, Packed
from ..journal.conflicts import listed
from ..journal.entry import Entry, parts_of
from ..journal.reversal import is_heard
from ..records import Changes, Record, describe_changes, end_early, title, with_all_lists
from .cutting import cut_lists, cut_values
from .engine_undo import why_not_undoable


def note_changes(record: Record, changes: Changes, entry: Entry | None, turn: int) -> Packed | None:
    """Put them in the record, and return what the history keeps if the run changed anything."""
    changes = record["changes"] = with_all_lists(changes)
    run = _changed_run(record, changes, entry, turn)
    packed = Packed.of(run, entry) if run else None
    obstacle = run and (run.obstacle or (entry and _obstacle_at_first(run, changes, entry)))
    changes["undoable"] = run is not None and not obstacle
    changes["obstacle"] = f"{obstacle[0].upper()}{obstacle[1:]}." if obstacle else None
    if run:
        record["undone"], record["redoable"] = run.undone, run.redoable
    if left := changes.get("unreverted"):
        _fail_rollback(record, "; ".join(left[:20]))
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


def _obstacle_at_first(run: ChangedRun, changes: Changes, entry: Entry) -> str | None:
    """Nothing has happened since the run, so this needs no look at the editor."""
    if run.undone:
        return "it is undone already"
    if changes.get("unreverted"):
        return "the rollback has tried that"
    unclaimed = {e["path"] for e in entry["files"] if e["author"] == "unknown" and not is_heard(e)}
    files = [change for change in changes["files"] if change["path"] not in unclaimed]
    if lost := [change["path"] for change in files if not change["restorable"]]:
        return f"there is no copy of {listed(lost)} to restore"
    left = (part for part in parts_of(entry) if not part.get("undone"))
    if all("key" not in part and part["path"] in unclaimed for part in left):
        return "its files changed while it waited, so only the designer can take that back"
    return None


def _fail_rollback(record: Record, left: str) -> None:
    reason = f"The rollback did not revert {left}"
    if record["success"]:
        end_early(record, record["state"], "Runtime", reason)
    else:
        record["error"] = f"{record['error']}\n{reason}"
