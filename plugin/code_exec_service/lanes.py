"""Threads for calls that may wait, so that status and stop never wait behind them."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from code_exec.contract import Refusal

from .rpc import settle

MAX_CALLS_IN_LINE = 256
MAX_CALLS_AT_ONCE = 64

Work = Callable[[], object]


class InOrder:
    """One call after another. Those that were taken are carried out even if the caller leaves."""

    def __init__(self) -> None:
        self._line: SimpleQueue[tuple[Future[Any], Work] | None] = SimpleQueue()
        self._started = False

    def submit(self, work: Work) -> Future[Any]:
        if self._line.qsize() >= MAX_CALLS_IN_LINE:
            raise Refusal("NotAvailable", "The queue is full for this connection. Nothing was run.")
        if not self._started:
            threading.Thread(target=self._work, name="code-exec-admit", daemon=True).start()
            self._started = True
        answer: Future[Any] = Future()
        self._line.put((answer, work))
        return answer

    def close(self) -> None:
        self._line.put(None)

    def _work(self) -> None:
        while call := self._line.get():
            settle(*call)
            del call  # or an idle connection would keep its last reply in memory


class AtOnce:
    """Each call on a thread of its own."""

    def __init__(self) -> None:
        self._room = threading.Semaphore(MAX_CALLS_AT_ONCE)

    def submit(self, work: Work) -> Future[Any]:
        if not self._room.acquire(blocking=False):
            raise Refusal("NotAvailable", f"{MAX_CALLS_AT_ONCE} queries are under way already.")
        answer: Future[Any] = Future()
        answer.add_done_callback(lambda _: self._room.release())
        name = "code-exec-query"
        threading.Thread(target=settle, args=(answer, work), name=name, daemon=True).start()
        return answer
