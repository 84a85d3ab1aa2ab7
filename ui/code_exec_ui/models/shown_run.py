"""The one run whose code, result, log and changes are on show."""

from functools import partial
from typing import cast

from PySide6.QtCore import QObject, Signal

from code_exec.contract import LogEntry, failure
from code_exec_service.records import FINAL_STATES, Record, Summary
from code_exec_service.rpc import Params

from ..slots import Throttle, on
from .link import Link

MAX_LIVE_LINES = 20_000


class ShownRun(QObject):
    """Until the designer picks or starts a run, it follows the newest."""

    changed = Signal()
    aimed = Signal()
    lines_added = Signal(object)
    following_changed = Signal()

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.record: Record | None = None
        self.index: int | None = None
        self.id = ""
        self.is_following = True
        self._link = link
        self._newest: Summary | None = None
        self._request = 0
        self._is_held = False
        # The output of the run that is going, if it was heard from the start.
        self._live_id = ""
        self._live_lines: list[LogEntry] = []
        self._fetch_soon = Throttle(self, 120, self._fetch)
        on(link.project_changed, self._start_over)
        on(link.connected, self._catch_up)
        on(link.run_changed, self._hear_run)
        on(link.output_arrived, self._hear_output)
        on(link.flags_changed, self._hear_flags)
        on(link.erased, self._hear_erased)

    @property
    def is_current(self) -> bool:
        """False while a run that was picked or sent is on its way."""
        record = self.record
        return bool(record and (self.is_following or record["id"] == self.id))

    def pick(self, index: int | None, run: Summary | None = None) -> None:
        self.set_following(False)
        self._aim(index, run["id"] if run else "")
        if index is not None:  # it may have been evicted, which the designer should hear
            self._link.call("get", partial(self._take, self._request), index=index)
        elif run:
            self._show(_outline(run))

    def stay(self) -> None:
        """The designer has begun to work with the run on show: no newer one takes its place."""
        self._aim_at_record()
        self.set_following(False)

    def hold(self, is_held: bool) -> None:
        """The same, but only until it is let go."""
        was_held, self._is_held = self._is_held, is_held
        if is_held:
            self._aim_at_record()
        elif was_held and self.is_following:
            self._follow_newest()

    def expect(self, run_id: str) -> None:
        """The designer has just sent this run."""
        self.set_following(False)
        self._aim(None, run_id)

    def give_up(self, run_id: str) -> None:
        """That run was refused, and will never be."""
        if run_id == self.id and self.index is None and (record := self.record):
            self._aim(record["index"], record["id"])

    def offer(self, record: Record) -> None:
        """The answer to a run of ours. It is all there is of one that was not recorded."""
        if record["id"] == self.id:
            self._aim(record["index"], record["id"])
            self._fetch_soon.stop()
            self._show(record)

    def set_following(self, following: bool) -> None:
        if following != self.is_following:
            self.is_following = following
            self.following_changed.emit()
            if following:
                self._catch_up()

    def _aim(self, index: int | None, run_id: str) -> None:
        self.index, self.id = index, run_id
        self._request += 1
        self.aimed.emit()

    def _aim_at_record(self) -> None:
        if self.is_following and (record := self.record) and record["id"] != self.id:
            self._aim(record["index"], record["id"])
            self._fetch_soon.poke()

    def _start_over(self) -> None:
        self._clear()
        self._newest = None
        self.set_following(True)

    def _clear(self) -> None:
        self._aim(None, "")
        self.record, self._live_id, self._live_lines = None, "", []
        self.changed.emit()

    def _catch_up(self) -> None:
        self._live_id = ""
        if self.is_following:
            self._follow_newest()
        else:
            self._fetch()

    def _follow_newest(self) -> None:
        self._newest = None
        self._link.query(
            "history", lambda page: [*map(self._follow, page["entries"])], limit=1, check=False
        )

    def _follow(self, run: Summary) -> None:
        newest, may_move = self._newest, self.is_following and not (self._is_held and self.record)
        if may_move and (newest is None or run["timestamp"] >= newest["timestamp"]):
            self._newest, self.index, self.id = run, run["index"], run["id"]
        if run["id"] == self.id:
            self.index = run["index"]
            if self.index is not None:
                self._fetch_soon.poke()
            elif not self._has_ended(run["id"]):
                self._show(_outline(run))

    def _hear_run(self, run: Summary) -> None:
        if run["state"] == "running" and run["id"] != self._live_id:
            self._live_id, self._live_lines = run["id"], []
        self._follow(run)

    def _has_ended(self, run_id: str) -> bool:
        record = self.record
        return bool(record and record["id"] == run_id and record["state"] in FINAL_STATES)

    def _fetch(self) -> None:
        if self.index is not None:
            self._link.query("get", partial(self._take, self._request), index=self.index)

    def _take(self, request: int, record: Record) -> None:
        is_stale = record["state"] not in FINAL_STATES and self._has_ended(record["id"])
        if request == self._request and not is_stale:
            self.id = self.id or record["id"]
            self._show(record)

    def _show(self, record: Record) -> None:
        if record["id"] == self._live_id and (
            record["state"] == "running" or (record["index"] is None and not record["logs"])
        ):
            record["logs"] = self._live_lines.copy()
        if record != self.record:
            self.record = record
            self.changed.emit()

    def _hear_output(self, output: Params) -> None:
        if output["id"] == self._live_id:
            self._live_lines += output["logs"]
            del self._live_lines[:-MAX_LIVE_LINES]
            if self.record and self.record["id"] == output["id"] and not self._has_ended(self.id):
                self.lines_added.emit(output["logs"])
        elif output["id"] == self.id and output["logs"]:
            self._fetch_soon.poke()

    def _hear_flags(self, flags: Params) -> None:
        if (record := self.record) and record["id"] == flags["id"]:
            record["pinned"] = flags.get("pinned", record["pinned"])
            record["undone"] = flags.get("undone", record["undone"])
            record["redoable"] = flags.get("redoable", record["redoable"])
            if (changes := record["changes"]) and "undone" in flags:  # what was in the way is past
                changes["undoable"], changes["obstacle"] = not flags["undone"], None
            self.changed.emit()

    def _hear_erased(self, indexes: set[int]) -> None:
        if self.index in indexes or (self.record and self.record["index"] in indexes):
            self._clear()


def _outline(run: Summary) -> Record:
    """As much of a record as its summary tells."""
    has_failed = run["state"] in FINAL_STATES and not run["success"]
    record = {
        **failure("None", ""),
        **run,
        "errorKind": run["outcome"] if has_failed and run["state"] == "done" else "None",
        "error": run["resultPreview"] if has_failed else None,
        "value": None if has_failed else run["resultPreview"] or None,
        "code": run["codePreview"],
        "request": {},
        "notes": ["This run is not being recorded, so only the start of its texts is known."],
        "findings": [],
        "images": [],
    }
    return cast(Record, record | dict.fromkeys(("result", "changes", "progress", "level")))
