"""Carrying a request out once, however often its id arrives."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

MAX_REMEMBERED = 256


class Once:
    """Remembers unfinished requests, and the newest finished ones that the history does not."""

    def __init__(self) -> None:
        self._answers: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def __call__(self, request_id: str, carry_out: Callable[[], object]) -> Future[Any]:
        with self._lock:
            if known := self._answers.get(request_id):
                return known
            answer = self._answers[request_id] = Future()

        def settle(outcome: Callable[[], object]) -> None:
            try:
                result = outcome()
            except Exception as error:
                # Refused, so nothing was done, and it may well work when it is sent again.
                self._forget(request_id)
                answer.set_exception(error)
                return
            if isinstance(result, Future):
                result.add_done_callback(lambda done: settle(done.result))
                return
            answer.set_result(result)
            if isinstance(result, dict) and "state" in result and result["index"] is not None:
                self._forget(request_id)
            self._trim()

        settle(carry_out)
        return answer

    def _forget(self, request_id: str) -> None:
        with self._lock:
            self._answers.pop(request_id, None)

    def _trim(self) -> None:
        with self._lock:
            finished = [key for key, answer in self._answers.items() if answer.done()]
            for key in finished[:-MAX_REMEMBERED]:
                del self._answers[key]
