"""Whether the run on show can be undone now, and if not, why."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from code_exec_service.records import FINAL_STATES, Forecast, Record, Summary, describe_changes

from ..slots import Throttle, on
from .link import Link
from .shown_run import ShownRun


class Undoability(QObject):
    """A record says how it stood when it was read. Any later change may alter that."""

    changed = Signal()

    def __init__(self, link: Link, shown: ShownRun) -> None:
        super().__init__(link)
        self.can_undo, self.obstacle, self.has_conflicts = False, "", False
        self._link, self._shown = link, shown
        self._seen: tuple[object, ...] | None = None
        self._request = 0
        self._going, self._is_due = "", False
        self._check_soon = Throttle(self, 150, self._check)
        on(shown.changed, self._take_record)
        on(link.run_changed, self._hear_run)
        on(link.connected, self._catch_up)
        for signal in (link.flags_changed, link.erased):
            on(signal, self.recheck)

    @property
    def has_changes_left(self) -> bool:
        return self._subject() is not None

    def recheck(self) -> None:
        if self.has_changes_left:
            self._check_soon.poke()

    def _subject(self) -> Record | None:
        """The run on show, if it has left something to undo."""
        record = self._shown.record
        if not record or record["index"] is None or record["undone"]:
            return None
        return record if describe_changes(record["changes"]) else None

    def _take_record(self) -> None:
        record = self._subject()
        if (seen := record and (record["id"], record["state"])) == self._seen:
            return
        self._seen = seen
        self._request += 1
        changes = record["changes"] if record else None
        can_undo = bool(changes and changes["undoable"])
        self._set(can_undo, (changes.get("obstacle") or "") if changes else "", False)
        if not can_undo:  # only `conflicts` tells whether there is a way on
            self._check()

    def _hear_run(self, run: Summary) -> None:
        if run["state"] == "running":
            self._going = run["id"]
        elif run["state"] in FINAL_STATES:
            self._going = "" if run["id"] == self._going else self._going
            has_edits = run["changeSummary"] and run["id"] != self._shown.id
            if has_edits or self._is_due or self.obstacle:  # the obstacle may have been that run
                self.recheck()

    def _catch_up(self) -> None:
        self._going = ""
        self.recheck()

    def _check(self) -> None:
        """Nothing can be told while a run is going, and an undo would just wait its turn."""
        self._is_due = bool(self._going)
        if not self._going and (record := self._subject()):
            self._request += 1
            take = partial(self._take_forecast, self._request)
            self._link.query("conflicts", take, index=record["index"])

    def _take_forecast(self, request: int, forecast: Forecast) -> None:
        if request == self._request:
            obstacle = forecast["obstacle"] or ""
            self._set(not obstacle, obstacle, bool(forecast["conflicts"]))

    def _set(self, can_undo: bool, obstacle: str, has_conflicts: bool) -> None:
        self.can_undo, self.obstacle, self.has_conflicts = can_undo, obstacle, has_conflicts
        self.changed.emit()
