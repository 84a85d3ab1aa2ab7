"""The runs that changed something. Undo steps end with the editor, and so does this list."""

from code_exec.contract import Refusal

from ..records import Record, describe_changes
from .job import Caller

MAX_ENTRIES = 1_000


class UndoLedger:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._hidden: set[str] = set()

    def add(self, record: Record) -> None:
        changes = record["changes"]
        if changes and describe_changes(changes) and not record["rollback"]:
            # What an approval and a refusal need, without the bulk.
            self._records[record["id"]] = {
                **record,
                "value": None,
                "result": None,
                "logs": [],
                "images": [],
                "changes": {**changes, "added": [], "removed": [], "changed": []},
            }
            if len(self._records) > MAX_ENTRIES:
                self._remove(next(iter(self._records)))

    def can_undo(self, run_id: str) -> bool:
        record = self._records.get(run_id)
        changes = record and not record["undone"] and record["changes"]
        return bool(changes and changes["undoable"])

    def set_undone(self, run_id: str, undone: bool) -> Record | None:
        if record := self._records.get(run_id):
            record["undone"] = undone
        return record

    def hide_all(self) -> None:
        self._hidden = set(self._records)

    def drop(self, indexes: set[int]) -> None:
        for run_id, record in [*self._records.items()]:
            if record["index"] in indexes:
                self._remove(run_id)

    def newest(self, caller: Caller) -> Record:
        for run_id, record in reversed(self._records.copy().items()):
            if not record["undone"] and (caller.designer or run_id not in self._hidden):
                return record
        raise Refusal("Blocked", "Nothing to undo: no run in this editor has changes left.")

    def check(self, record: Record, caller: Caller) -> None:
        """Refuse, with the reason, what the host need not even try."""
        known = self._records.get(record["id"])
        if record["byDesigner"] and not caller.designer:
            reason = "it is the designer's, and agents can undo only agents' runs"
        elif (known or record)["undone"]:
            reason = "it is undone already"
        elif record["state"] in ("waiting", "queued", "running"):
            reason = "it has not finished"
        elif record["changes"] is None:
            reason = "none of its edits were tracked"
        elif known is None and (record["rollback"] or not describe_changes(record["changes"])):
            reason = "it left no changes"
        elif known is None:
            reason = "its undo step is not in this editor any more"
        elif not self.can_undo(record["id"]):
            reason = " ".join(record["changes"]["notes"]).rstrip(".") or "it has no undo step"
        else:
            return
        raise Refusal("Blocked", f"{run_name(record).capitalize()} cannot be undone: {reason}.")

    def _remove(self, run_id: str) -> None:
        self._records.pop(run_id, None)
        self._hidden.discard(run_id)


def run_name(record: Record) -> str:
    return "the run" if record["index"] is None else f"run {record['index']}"
