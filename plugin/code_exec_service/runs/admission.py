"""Turning a caller's request into a job, on the caller's own thread of the server."""

import time
from concurrent.futures import Future
from typing import Any

from code_exec.contract import Refusal
from code_exec.sources import read_includes

from ..arguments import argument, required
from ..host import Host
from ..records import Record, now
from ..rpc import Params, Peer
from ..settings import Settings
from .job import Caller
from .order import read_order
from .replay import differences, digests, request_again
from .run_job import RunJob
from .scheduler import Scheduler
from .timeline import Timeline
from .undo_job import UndoJob


class Admission:
    def __init__(
        self, host: Host, settings: Settings, scheduler: Scheduler, timeline: Timeline
    ) -> None:
        self._host, self._settings = host, settings
        self._scheduler, self._timeline = scheduler, timeline
        self._started = now()

    def execute(
        self, run_id: str, caller: Caller, params: Params, watchers: list[Peer]
    ) -> Record | Future[Any]:
        return self._recorded(run_id) or self._submit(run_id, caller, params, watchers, None)

    def replay(
        self, run_id: str, caller: Caller, params: Params, watchers: list[Peer]
    ) -> Record | Future[Any]:
        if record := self._recorded(run_id):
            return record
        original = self._timeline.get(required(params, "index", int), caller)
        if argument(params, "sinceStart", bool, False) and original["timestamp"] < self._started:
            raise Refusal(
                "InvalidRequest",
                f"Run {original['index']} is from before this editor started, so it is not "
                "replayed. Read its code with get_run, and execute that if it is what you want.",
            )
        fields = request_again(original, argument(params, "parameters", dict, {}))
        return self._submit(
            run_id, caller, fields | {"sentAt": params.get("sentAt")}, watchers, original
        )

    def undo(self, job_id: str, caller: Caller, params: Params) -> Future[Any]:
        ledger, index = self._timeline.ledger, argument(params, "index", int, None)
        target = ledger.newest(caller) if index is None else self._timeline.get(index, caller)
        ledger.check(target, caller)
        job = UndoJob(job_id, caller, target, self._timeline)
        job.since = _sent_at(params)
        self._scheduler.submit(job)
        return job.answer

    def replay_risks(self, original: Record) -> list[str]:
        """What the designer should hear before a replay. Mostly nothing."""
        order = read_order(request_again(original, {}), self._host, self._settings)
        includes = digests(read_includes(order.request, order.language.suffix))
        level, risks = original["level"], []
        if level is not None:
            try:
                level = self._scheduler.runner.ask(self._host.level, wait_seconds=2)
            except Refusal:
                risks.append("The editor is busy, and another level may be open by its turn.")
        if not original["safetyChecks"]:
            risks.append("It ran with the safety checks off, and will again.")
        if original["rejected"]:
            risks.append("You rejected this run.")
        return risks + differences(original, level, includes)

    def _recorded(self, run_id: str) -> Record | None:
        history = self._timeline.history
        return history.get(run_id, hidden_too=True) if history.knows(run_id) else None

    def _submit(
        self,
        run_id: str,
        caller: Caller,
        fields: Params,
        watchers: list[Peer],
        original: Record | None,
    ) -> Future[Any]:
        self._scheduler.check_room()
        order = read_order(fields, self._host, self._settings)
        job = RunJob(run_id, caller, order, self._timeline, str(self._host.project), original)
        job.watchers, job.since = watchers, _sent_at(fields)
        self._scheduler.submit(job, job.prepare())
        return job.answer


def _sent_at(params: Params) -> float:
    """On the monotonic clock. A request may lie unread for long while a call holds the GIL."""
    age = time.time() - argument(params, "sentAt", float, float("inf"))
    return time.monotonic() - (age if age > 0 else 0)
