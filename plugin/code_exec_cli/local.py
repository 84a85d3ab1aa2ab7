"""`code-exec execute --local`: one run in this process, checked like any other, not recorded."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from code_exec_service.client import new_id
from code_exec_service.project import enclosing_project
from code_exec_service.records import Record, Task
from code_exec_service.rpc import Peer
from code_exec_service.runs.job import Caller
from code_exec_service.runs.order import read_order
from code_exec_service.runs.run_job import RunJob
from code_exec_service.settings import read_settings

from .builtin_host import BuiltinHost, on_exit_signal


class _NoTimeline:
    def join_task(self, caller: Caller, title: str) -> Task:
        return {"id": "", "title": title}

    def next_turn(self) -> int:
        return 0

    def save(self, job: RunJob) -> None: ...

    def publish_state(self, job: RunJob) -> None: ...

    def publish(self, event: str, params: Mapping[str, object], also: Iterable[Peer]) -> None: ...


def run_locally(fields: dict[str, Any], author: str) -> Record:
    host = BuiltinHost(enclosing_project(Path.cwd()) or Path.cwd())
    settings, problems = read_settings(host.project)
    for problem in problems:
        host.warn(problem)
    caller, order = Caller(author, designer=False), read_order(fields, host, settings)
    job = RunJob(new_id(), caller, order, _NoTimeline(), str(host.project), None)
    if refusal := job.prepare():
        job.refuse("done", refusal.kind, refusal.message)
    else:
        on_exit_signal(lambda: job.stop(caller))
        with _stdout_to_stderr():
            while not job.step(host):
                time.sleep(host.frame_seconds)
    job.finish()
    return job.record


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Child processes and native code write past the log. Stdout is for the value alone."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
