"""The main thread's side of the service. It never waits for the scheduler, a client or the disk."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from code_exec import shielded
from code_exec.contract import Refusal

from ..host import Host
from ..records import Activity
from ..rpc import settle
from .job import Job

T = TypeVar("T")

STALLED_AFTER_SECONDS = 2.0
BLOCKED_AFTER_SECONDS = 1.0  # past the budget


class Runner:
    def __init__(self, host: Host, hand_back: Callable[[Job], None]) -> None:
        """A job is handed back when it has ended, or unstarted if its deadline has passed."""
        self.current: Job | None = None
        self._host, self._hand_back = host, hand_back
        # Whoever takes a job out of here owns it: the tick, or the scheduler that withdraws it.
        self._offered: deque[Job] = deque()
        self._questions: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._in_tick = False
        self._last_tick = self._current_since = time.monotonic()

    @shielded
    def tick(self) -> None:
        # Editors tick again from inside a run, when it saves or shows a dialog.
        if self._in_tick:
            return
        self._last_tick = time.monotonic()
        if self._offered or self.current or self._questions:
            self._in_tick = True
            try:
                self._answer_questions()
                self._step()
            finally:
                self._in_tick = False
                self._last_tick = time.monotonic()

    @property
    def in_tick(self) -> bool:
        return self._in_tick

    def offer(self, job: Job) -> None:
        self._offered.append(job)
        self._host.wake()

    def withdraw(self, job: Job) -> bool:
        """Say whether the job was taken back before it started."""
        try:
            self._offered.remove(job)
        except ValueError:
            return False
        return True

    def ask(self, question: Callable[[], T], wait_seconds: float) -> T:
        """From another thread: call this on the main thread, between runs or their stretches."""
        if self.activity()["state"] not in ("stalled", "blocked"):
            answer: Future[T] = Future()
            self._questions.append((question, answer))
            self._host.wake()
            try:
                return answer.result(wait_seconds)
            except TimeoutError:
                answer.cancel()
        raise Refusal("NotAvailable", f"The editor cannot answer now. {self.activity()['text']}")

    def activity(self) -> Activity:
        job, now = self.current, time.monotonic()
        held = round(now - self._last_tick, 1)
        if job is None or not self._in_tick:
            if held > STALLED_AFTER_SECONDS:
                text = f"The main thread has been stalled for {held} s, perhaps by a dialog."
                return {"state": "stalled", "seconds": held, "text": text}
            if job is None:
                return {"state": "idle", "seconds": 0, "text": "Idle."}
        took = round(now - self._current_since, 1)
        if not self._in_tick:
            text = f"Working on {job.name} between frames, for {took} s."
            return {"state": "awaiting", "seconds": took, "text": text}
        if min(held, took - (job.budget_seconds or took)) > BLOCKED_AFTER_SECONDS:
            text = (
                f"The editor is alive but blocked: {job.name} is past its budget, in a call that "
                f"cannot be interrupted, after {took} s."
            )
            return {"state": "blocked", "seconds": took, "text": text}
        text = f"The main thread is busy with {job.name}, for {took} s."
        return {"state": "busy", "seconds": took, "text": text}

    def _answer_questions(self) -> None:
        while self._questions:
            question, answer = self._questions.popleft()
            if answer.set_running_or_notify_cancel():
                settle(answer, question)

    def _step(self) -> None:
        if self.current is None:
            try:
                offered = self._offered.popleft()
            except IndexError:
                return
            # Behind a call that held the GIL, the scheduler may not have had its turn yet.
            if (now := time.monotonic()) > offered.deadline:
                self._hand_back(offered)
                return
            self.current, self._current_since = offered, now
        job = self.current
        if job.step(self._host):
            self.current = None
            self._hand_back(job)
