"""Every run, live or stored, as callers see it, and the events that tell of them."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from code_exec.contract import Refusal

from ..history import History, Packed, Query
from ..records import FINAL_STATES, Page, Record, RunFacts, Summary, Task, summarize
from ..rpc import Peer, encode
from .job import Caller
from .run_job import RunJob

Facts = TypeVar("Facts", Record, Summary)


class Timeline:
    def __init__(self, history: History) -> None:
        self.history = history
        self.live: dict[str, RunJob] = {}
        self.panels: set[Peer] = set()

    def join_task(self, caller: Caller, title: str) -> Task:
        return self.history.tasks.join((caller.author, caller.designer), title, time.time())

    def next_turn(self) -> int:
        return self.history.changed.next_turn()

    def save(self, job: RunJob) -> None:
        """Write the run's state down, and only then tell anyone of it."""
        record = job.record
        finished = record["state"] in FINAL_STATES
        # The main thread cannot wait for the disk, so `running` is written ahead of the start.
        # After a crash, a run that may have started must never pass for one that has not.
        ahead = job.released and not finished
        stored: Record = {**record, "state": "running"} if ahead else record
        index = self.history.save(stored, job.changed, job.reversal_id)
        if index is not None:
            record["index"] = index
        if finished:
            if index is None:
                record["notes"].append(f"This run is not being recorded. {self.history.problem}")
            author = record["author"], record["byDesigner"]
            self.history.tasks.touch(author, record["task"], time.time())
            self.live.pop(job.id, None)
        else:
            self.live[job.id] = job
        self.publish_state(job)

    def save_changes(self, runs: Sequence[Packed], reversal_id: str | None = None) -> bool:
        """Likewise for runs that were undone or redone. Say whether they are on the disk."""
        is_saved = self.history.save_changes(runs, reversal_id)
        for run, *_ in runs:
            flags = {"undone": run.undone, "redoable": run.redoable, "undoable": not run.undone}
            self.publish("flags", {"id": run.id, "index": run.index, **flags})
        return is_saved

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
            raise self.no_such_index(caller)
        return self._with_held_flags(record)

    def no_such_index(self, caller: Caller) -> Refusal:
        span = self.history.index_range(hidden_too=caller.designer)
        valid = f"Valid range: {span[0]}-{span[1]}" if span else "No execution history."
        return Refusal("InvalidRequest", f"Invalid history index. {valid}")

    def page(self, query: Query) -> Page:
        page = self.history.page(query)
        if any(map(self._is_going_elsewhere, page["entries"])):
            self.history.recover()
            page = self.history.page(query)
        page["entries"] = [self._as_it_stands(entry) for entry in page["entries"]]
        return page

    def set_pinned(self, record: Record, pinned: bool) -> None:
        assert record["index"] is not None
        self.history.set_pinned(record["index"], pinned)
        if job := self.live.get(record["id"]):
            job.record["pinned"] = pinned
        self.publish("flags", {"id": record["id"], "index": record["index"], "pinned": pinned})

    def erase(self, index: int | None) -> int:
        erased = self.history.erase(index)
        if index is not None and not erased:
            raise Refusal("InvalidRequest", f"Run {index} is unfinished, or another editor's.")
        self.publish("erased", {"indexes": erased})
        return len(erased)

    def _is_going_elsewhere(self, run: RunFacts) -> bool:
        """Or of format 1, which an older editor may still be adding."""
        is_going = run["state"] not in FINAL_STATES and run["id"] not in self.live
        return is_going or not run["task"]["id"]

    def _with_held_flags(self, run: Facts) -> Facts:
        """The file may be behind."""
        if held := self.history.changed.held(run["id"]):
            run["undone"], run["redoable"] = held.undone, held.redoable
        return run

    def _as_it_stands(self, stored: Summary) -> Summary:
        if job := self.live.get(stored["id"]):
            return summarize(job.snapshot())
        return self._with_held_flags(stored)
