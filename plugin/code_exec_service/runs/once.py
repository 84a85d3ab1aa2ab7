"""Carrying a request out once, however often its id arrives."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from ..rpc import settle

MAX_REMEMBERED = 256


class Once:
    """Remembers unfinished requests, and the newest finished ones that the history does not."""

    def __init__(self) -> None:
        self._answers: dict[str, Future[Any]] = {}
        self._finished: deque[str] = deque()
        self._lock = threading.Lock()

    def __call__(self, request_id: str, carry_out: Callable[[], object]) -> Future[Any]:
        with self._lock:
            if known := self._answers.get(request_id):
                return known
            answer = self._answers[request_id] = Future()

        answer.add_done_callback(lambda done: self._tidy(request_id, done))
        settle(answer, carry_out)
        return answer

    def _tidy(self, request_id: str, answer: Future[Any]) -> None:
        # A refusal did nothing, and the request may well work when it is sent again.
        refused = answer.exception() is not None
        result = None if refused else answer.result()
        recorded = isinstance(result, dict) and "state" in result and result["index"] is not None
        with self._lock:
            if refused or recorded:
                del self._answers[request_id]
            else:
                self._finished.append(request_id)
                if len(self._finished) > MAX_REMEMBERED:
                    del self._answers[self._finished.popleft()]
