"""Turning a caller's request into a job, on the caller's own thread of the server."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from code_exec.contract import Refusal
from code_exec.sources import read_includes

from ..arguments import argument, required, sent_at
from ..host import Host
from ..records import Record, now
from ..rpc import Params, Peer
from ..settings import Settings
from .choice import Choice
from .editor_steps import EditorSteps
from .job import Caller
from .order import read_order
from .replay import differences, digests, request_again
from .reversal_job import ReversalJob
from .reversals import Reversals
from .run_job import RunJob
from .scheduler import Scheduler
from .timeline import Timeline

REPLAY_MAY_CHANGE = ("purpose", "task", "timeoutMs", "safetyChecks", "rollback", "game", "sentAt")
UNDO_WAIT_SECONDS = 3.0  # long enough for a run that was just stopped


class Admission:
    def __init__(
        self,
        host: Host,
        settings: Settings,
        scheduler: Scheduler,
        timeline: Timeline,
        steps: EditorSteps,
    ) -> None:
        self._host, self._settings = host, settings
        self._scheduler, self._timeline = scheduler, timeline
        self._steps = steps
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
        fields |= {name: params[name] for name in REPLAY_MAY_CHANGE if params.get(name) is not None}
        return self._submit(run_id, caller, fields, watchers, original)

    def reverse(self, job_id: str, choice: Choice, params: Params) -> Future[Any]:
        if choice.index is None:
            self._wait_for_runs_under_way(choice)
        reversals = Reversals(self._host, self._timeline)
        choice = reversals.with_lost_undos(choice, self._is_so_between_runs)
        runs = reversals.choose(choice)
        reversals.prepare(runs, choice)  # nobody should be asked to approve what cannot work
        job = ReversalJob(job_id, choice, runs, self._timeline, self._steps.remember)
        job.since, job.notes = sent_at(params), self._notes_on_reach(choice)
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

    def _wait_for_runs_under_way(self, choice: Choice) -> None:
        """Until they end, nobody knows which runs the caller means."""
        jobs = {job.answer: job for job in self._scheduler.queued.copy()}
        # A run leaves the queue a moment before its changes are recorded.
        jobs |= {job.answer: job for job in [*self._timeline.live.values()] if job.released}
        unfinished = wait(jobs, UNDO_WAIT_SECONDS).not_done
        for answer, job in jobs.items():
            if answer in unfinished:
                raise Refusal(
                    "Blocked",
                    f"Nothing was {choice.participle}: {job.name} has not finished. Stop it or "
                    f"wait for it, or give the index of the run to {choice.verb}.",
                )

    def _is_so_between_runs(self, question: Callable[[], bool]) -> bool:
        runner = self._scheduler.runner
        return runner.ask(lambda: runner.current is None and question(), UNDO_WAIT_SECONDS)

    def _notes_on_reach(self, choice: Choice) -> list[str]:
        if choice.since is None:
            return []
        span = self._timeline.history.index_range(hidden_too=choice.caller.designer)
        if span is None or span[0] <= choice.since:
            return []
        return [f"Runs before {span[0]} are no longer in the history, and stay as they are."]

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
        self._scheduler.check_room(caller)
        order = read_order(fields, self._host, self._settings)
        job = RunJob(run_id, caller, order, self._timeline, str(self._host.project), original)
        job.watchers, job.since = watchers, sent_at(fields)
        self._scheduler.compiling.append(job)
        try:
            self._scheduler.submit(job, job.prepare())
        finally:
            self._scheduler.compiling.remove(job)
        return job.answer
