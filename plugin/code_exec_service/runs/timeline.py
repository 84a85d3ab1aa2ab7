"""Every run, live or stored, as callers see it, and the events that tell of them."""

import contextlib
from collections.abc import Iterable, Mapping

from code_exec.contract import Refusal

from ..history import History, HistoryUnavailable, Query
from ..records import FINAL_STATES, Page, Record, RunFacts, Summary, summarize
from ..rpc import Peer, encode
from .job import Caller
from .run_job import RunJob
from .undo_ledger import UndoLedger


class Timeline:
    def __init__(self, history: History) -> None:
        self.history = history
        self.ledger = UndoLedger()
        self.live: dict[str, RunJob] = {}
        self.panels: set[Peer] = set()

    def save(self, job: RunJob) -> None:
        """Write the run's state down, and only then tell anyone of it."""
        record = job.record
        finished = record["state"] in FINAL_STATES
        # The main thread cannot wait for the disk, so `running` is written ahead of the start.
        # After a crash, a run that may have started must never pass for one that has not.
        ahead = job.released and not finished
        index = self.history.save({**record, "state": "running"} if ahead else record)
        if index is not None:
            record["index"] = index
        if finished:
            if index is None:
                record["notes"].append(f"This run is not being recorded. {self.history.problem}")
            self.ledger.add(record)
            self.live.pop(job.id, None)
        else:
            self.live[job.id] = job
        self.publish_state(job)

    def publish_state(self, job: RunJob) -> None:
        if self.panels or job.watchers:
            self.publish("run", summarize(job.record), job.watchers)

    def publish(self, event: str, params: Mapping[str, object], also: Iterable[Peer] = ()) -> None:
        if peers := self.panels.union(also):
            line = encode({"method": event, "params": params})
            for peer in peers:
                peer.channel.send(line)

    def live_job(self, index: int) -> RunJob | None:
        return next((job for job in [*self.live.values()] if job.record["index"] == index), None)

    def get(self, index: int, caller: Caller) -> Record:
        if job := self.live_job(index):
            return job.snapshot()
        record = self.history.get(index, hidden_too=caller.designer)
        if record and self._is_going_elsewhere(record):
            self.history.recover()
            record = self.history.get(index, hidden_too=caller.designer)
        if record is None:
            span = self.history.index_range(hidden_too=caller.designer)
            valid = f"Valid range: {span[0]}-{span[1]}" if span else "No execution history."
            raise Refusal("InvalidRequest", f"Invalid history index. {valid}")
        if record["changes"]:
            record["changes"]["undoable"] = self.ledger.can_undo(record["id"])
        return record

    def page(self, query: Query) -> Page:
        page = self.history.page(query)
        if any(map(self._is_going_elsewhere, page["entries"])):
            self.history.recover()
            page = self.history.page(query)
        page["entries"] = [self._as_it_stands(entry) for entry in page["entries"]]
        return page

    def set_pinned(self, record: Record, pinned: bool) -> None:
        assert record["index"] is not None
        self.history.set_flag(record["index"], "pinned", pinned)
        if job := self.live.get(record["id"]):
            job.record["pinned"] = pinned
        self.publish("flags", {"id": record["id"], "index": record["index"], "pinned": pinned})

    def set_undone(self, run_id: str, undone: bool) -> None:
        if record := self.ledger.set_undone(run_id, undone):
            if record["index"] is not None:
                with contextlib.suppress(HistoryUnavailable):
                    self.history.set_flag(record["index"], "undone", undone)
            flags = {"undone": undone, "undoable": self.ledger.can_undo(run_id)}
            self.publish("flags", {"id": run_id, "index": record["index"], **flags})

    def hide_finished(self) -> int:
        count = self.history.hide_finished()
        self.ledger.hide_all()
        return count

    def erase(self, index: int | None) -> int:
        erased = self.history.erase(index)
        if index is not None and not erased:
            raise Refusal("InvalidRequest", f"Run {index} is unfinished, or another editor's.")
        self.ledger.drop(set(erased))
        self.publish("erased", {"indexes": erased})
        return len(erased)

    def _is_going_elsewhere(self, run: RunFacts) -> bool:
        return run["state"] not in FINAL_STATES and run["id"] not in self.live

    def _as_it_stands(self, stored: Summary) -> Summary:
        if job := self.live.get(stored["id"]):
            return summarize(job.snapshot())
        return {**stored, "undoable": self.ledger.can_undo(stored["id"])}
