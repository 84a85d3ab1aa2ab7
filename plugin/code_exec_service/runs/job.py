"""Work for the main thread that the designer may have to approve first."""

import time
from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from code_exec.contract import ErrorKind

from ..host import Host
from ..records import Approval, State


@dataclass(frozen=True)
class Caller:
    author: str
    designer: bool


class Job(ABC):
    """The scheduler owns a job, except while the runner has it."""

    def __init__(self, job_id: str, caller: Caller) -> None:
        self.id = job_id
        self.caller = caller
        self.state: State = "queued"
        self.index: int | None = None
        self.since = time.monotonic()
        self.deadline = 0.0  # by when it must be approved, or have started
        self.released = False  # offered to the runner, so it may start at any moment
        self.goes_first = False
        self.budget_seconds: float | None = None
        self.answer: Future[Any] = Future()

    @property
    @abstractmethod
    def name(self) -> str:
        """For a sentence, as in "run 12"."""

    @abstractmethod
    def approval(self) -> Approval: ...

    @abstractmethod
    def step(self, host: Host) -> bool:
        """Main thread: do what can be done in this frame, and say whether that was all."""

    @abstractmethod
    def refuse(self, state: State, kind: ErrorKind, reason: str, rejected: bool = False) -> None:
        """End it before it has started."""

    @abstractmethod
    def abandon(self) -> None:
        """End it because the editor is exiting."""

    @abstractmethod
    def finish(self) -> None:
        """Record how it ended, and answer the caller."""

    def save(self) -> None:  # noqa: B027 - only runs are in the history
        """Record that its state has changed."""

    def stop(self, by: Caller) -> None:  # noqa: B027 - only runs take long enough
        """Any thread: end it soon if it has started, or is just about to."""

    def pulse(self) -> None:  # noqa: B027
        """Tell those who watch what is new."""
