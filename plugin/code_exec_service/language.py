"""The language seam: prepare a snippet off the main thread, then run it on it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

from code_exec.contract import Response
from code_exec.request import Request
from code_exec.sources import SourceFile

from .active_run import ActiveRun
from .records import ApiEntry, Completions, Finding


class Execution(Protocol):
    """A run under way. The budget starts with its first step."""

    def step(self) -> bool:
        """Main thread: run until the snippet awaits or ends, and say whether it has ended."""

    def stop(self) -> None:
        """Any thread, without blocking: end the run as `Cancelled`."""

    @property
    def response(self) -> Response: ...

    @property
    def result(self) -> Any:
        """The value as typed JSON data, bounded like the response's `value`."""


class Program(ABC):
    """A snippet that is ready to run, with exactly the includes that it was prepared with."""

    findings: Sequence[Finding] = ()

    @abstractmethod
    def start(self, run: ActiveRun) -> Execution:
        """Main thread. Output goes to `run.logs`."""


class Language(ABC):
    """Its methods are called off the main thread, also during a run and beside each other."""

    name: str
    compiler: str
    suffix: str

    @abstractmethod
    def prepare(self, request: Request, includes: tuple[SourceFile, ...]) -> Program:
        """Parse, check and compile, or raise Refusal. No code of the user's runs here."""

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        """The host's classes and members that match best."""
        return []

    def complete(self, code: str, offset: int) -> Completions:
        """What may stand at the cursor, which is `offset` characters into the code."""
        return {"start": offset, "items": []}
