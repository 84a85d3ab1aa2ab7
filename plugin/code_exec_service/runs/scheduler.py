"""Which job goes next: approval, arrival order, stopping and expiry.

Every change of a job's state but its start happens here, under one lock that the main thread
never takes. The job at the head of the queue is offered to the runner, and stays at the head until
its ending is recorded.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue

from code_exec.contract import ErrorKind, Refusal

from ..host import Host
from ..records import Mode, State
from ..settings import Settings
from .agent_mode import AgentMode
from .job import Caller, Job
from .runner import Runner

MAX_PENDING_JOBS = 200
PULSE_SECONDS = 0.05
PAUSED = "The designer has paused agents in this editor. Ask them to allow agents in the panel."


class Scheduler:
    def __init__(self, host: Host, settings: Settings, on_change: Callable[[], None]) -> None:
        """`on_change` hears when the mode or the list of waiting jobs has changed."""
        self.runner = Runner(host, lambda job: self.soon(partial(self._finish, job)))
        self.mode = AgentMode(host.local_folder)
        self.compiling: list[Job] = []  # not submitted yet, but within reach of a stop
        self.waiting: list[Job] = []
        self.queued: list[Job] = []
        self._host, self._settings, self._on_change = host, settings, on_change
        self._lock = threading.RLock()
        self._chores: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._closed = False
        self._last_ended = ("", 0.0)
        threading.Thread(target=self._work, name="code-exec-scheduler", daemon=True).start()

    def soon(self, chore: Callable[[], None]) -> None:
        """Any thread: do this on the scheduler's, where waiting for the disk hurts nobody."""
        self._chores.put(chore)

    def check_room(self, caller: Caller) -> None:
        if self._closed:
            raise Refusal("NotAvailable", "The editor is closing. Nothing was run.")
        # Counted apart, so that agents cannot crowd the designer out.
        pending = [job.caller.designer for job in (*self.waiting, *self.queued)]
        if pending.count(caller.designer) >= MAX_PENDING_JOBS:
            raise Refusal(
                "NotAvailable",
                f"The queue is full: {MAX_PENDING_JOBS} runs are pending. Nothing was run.",
            )

    def submit(self, job: Job, refusal: Refusal | None = None) -> None:
        """`refusal` is what is wrong with the job itself."""
        with self._lock:
            self.check_room(job.caller)
            mode = "allowed" if job.caller.designer else self.mode.value
            if mode == "paused":
                self._refuse(job, "done", "Blocked", PAUSED)
            elif refusal:
                self._refuse(job, "done", refusal.kind, refusal.message)
            elif mode == "ask":
                self._hold(job)
            else:
                self._enqueue(job)
            if len(self.waiting) + len(self.queued) == 1:
                self.soon(self._pulse)  # the thread sleeps while nothing is pending

    def submit_ahead(self, job: Job) -> None:
        """Put it before every job that has not started, but behind others of its kind."""
        with self._lock:
            if self._closed:
                return
            job.goes_first = True
            head = next(iter(self.queued), None)
            if head and head.released and not head.goes_first and self.runner.withdraw(head):
                head.released = False
                head.save()
            ahead = sum(other.released or other.goes_first for other in self.queued)
            self.queued.insert(ahead, job)
            self._release_head()

    def find(self, job_id: str) -> Job | None:
        jobs = (*self.compiling, *self.waiting, *self.queued)
        return next((job for job in jobs if job.id == job_id), None)

    def going_since(self, moment: float) -> Job | None:
        """The job that is next to end, provided that it already was at that moment."""
        compiling = [job for job in self.compiling.copy() if job.since <= moment]
        job = next(iter(self.queued + self.waiting + compiling), None)
        name, ended = self._last_ended
        if ended > moment:
            raise Refusal("Blocked", f"Nothing was stopped: {name} has ended meanwhile.")
        return job

    def approve(self, job_id: str) -> None:
        with self._lock:
            job = self.waiting_job(job_id)
            self._take(job)
            self._enqueue(job)

    def reject(self, job_id: str, reason: str) -> None:
        with self._lock:
            job = self.waiting_job(job_id)
            self._take(job)
            job.refuse(
                "done", "Blocked", f"Rejected by the designer: {reason or 'no reason given'}", True
            )
            job.finish()

    def waiting_job(self, job_id: str) -> Job:
        job = self.find(job_id)
        if job is None or job.state != "waiting":
            raise Refusal("InvalidRequest", "That request no longer waits for approval.")
        return job

    def set_mode(self, mode: Mode) -> None:
        """The new mode also covers what agents have sent that has not started."""
        with self._lock:
            before = self.mode.value
            self.mode.set(mode)
            pending = [job for job in (*self.queued, *self.waiting) if not job.caller.designer]
            # All are taken out before any is put back, so that none starts meanwhile.
            for job in [job for job in pending if mode != before and self._take(job)]:
                if mode == "paused":
                    self._refuse(job, "done", "Blocked", PAUSED)
                elif mode == "ask":
                    self._hold(job)
                else:
                    self._enqueue(job)
            self._release_head()
            self._on_change()

    def stop(self, job: Job, caller: Caller) -> None:
        if job.caller.designer and not caller.designer:
            raise Refusal(
                "Blocked", "That is the designer's run. Agents can stop only agents' runs."
            )
        job.stop(caller)  # first, and without the lock, which a slow disk may hold
        with self._lock:
            if not job.goes_first and self._take(job):
                reason = f"Stopped by {caller.author} before it started."
                self._refuse(job, "done", "Cancelled", reason)
                self._release_head()

    def close(self) -> None:
        """Main thread: end every job, and answer its caller."""
        with self._lock:
            self._closed = True
            while not self._chores.empty():
                self._do_chore(0)
            for job in (*self.queued, *self.waiting):
                if self._take(job) or job is self.runner.current:
                    job.abandon()
                    self._finish(job)
        self.soon(lambda: None)

    def _hold(self, job: Job) -> None:
        self._enter(job, "waiting", self._settings.approval_wait_ms)
        self.waiting.append(job)
        job.save()
        self._on_change()

    def _enqueue(self, job: Job) -> None:
        self._enter(job, "queued", self._settings.queue_wait_ms)
        self.queued.append(job)
        self._release_head()
        if not job.released:
            job.save()

    def _enter(self, job: Job, state: State, wait_ms: int) -> None:
        if job.deadline:  # it has waited for something else so far
            job.since = time.monotonic()
        job.state, job.deadline = state, job.since + wait_ms / 1000

    def _release_head(self) -> None:
        if self.queued and not (head := self.queued[0]).released and not self._closed:
            head.released = True
            head.save()
            self.runner.offer(head)

    def _take(self, job: Job) -> bool:
        """Take a job out of line, unless it has started or ended."""
        if job in self.waiting:
            self.waiting.remove(job)
            self._on_change()
        elif job in self.queued and (not job.released or self.runner.withdraw(job)):
            self.queued.remove(job)
            job.released = False
        else:
            return False
        return True

    def _refuse(self, job: Job, state: State, kind: ErrorKind, reason: str) -> None:
        job.refuse(state, kind, reason)
        job.finish()

    def _finish(self, job: Job) -> None:
        if job.state != "queued":
            self._last_ended = (job.name, time.monotonic())
        if job in self.queued:
            self.queued.remove(job)
        try:
            if job.state == "queued":
                self._refuse(job, "expired", "NotAvailable", self._why_expired(job))
            elif not job.answer.done():
                job.finish()
        except Exception as error:  # a fault of ours must not leave the caller waiting
            if not job.answer.done():
                job.answer.set_exception(error)
            raise
        finally:
            self._release_head()

    def _work(self) -> None:
        next_pulse = 0.0
        while not self._closed:
            self._do_chore(PULSE_SECONDS if self.waiting or self.queued else None)
            if time.monotonic() >= next_pulse:
                next_pulse = time.monotonic() + PULSE_SECONDS
                self.soon(self._pulse)

    def _do_chore(self, wait_seconds: float | None) -> None:
        try:
            chore = self._chores.get(timeout=wait_seconds)
            with self._lock:
                chore()
        except Empty:
            pass
        except Exception as error:
            self._host.warn(f"The scheduler met a fault of ours, and goes on: {error!r}")

    def _pulse(self) -> None:
        if job := self.runner.current:
            job.pulse()
        now = time.monotonic()
        for job in (*self.waiting, *self.queued):
            if job.deadline < now and job.state != "running":
                reason = self._why_expired(job)
                if self._take(job):
                    self._refuse(job, "expired", "NotAvailable", reason)
        self._release_head()

    def _why_expired(self, job: Job) -> str:
        if job.state == "waiting":
            what = f"was not approved within {self._settings.approval_wait_ms / 1000:g} s."
        else:
            activity = self.runner.activity()
            in_the_way = activity["text"]
            if activity["state"] == "idle":
                name, ended = self._last_ended
                culprit = name if ended > job.since else "something else, perhaps a dialog"
                in_the_way = f"The main thread was held by {culprit}."
            what = f"could not start within {self._settings.queue_wait_ms / 1000:g} s. {in_the_way}"
        return f"{job.name.capitalize()} {what} It never ran, so it is safe to send again."
