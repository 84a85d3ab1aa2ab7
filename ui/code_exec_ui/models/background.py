"""Work that could wait on a disk or a socket, and the way back to the GUI thread."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from ..slots import guarded, timer

T = TypeVar("T")
Lane = Literal["link", "disk", "load"]
Failed = Callable[[BaseException], object]

SLICE_SECONDS = 0.003


def _raise(error: BaseException) -> None:
    raise error


class Background(QObject):
    """Each lane is one thread, so its jobs keep their order."""

    _woken = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = True
        self._lanes: dict[Lane, ThreadPoolExecutor] = {}
        self._inbox: deque[Callable[[], object]] = deque()
        self._awake = False
        self._next_slice = timer(self, 2, self._deliver)
        self._woken.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[[], object]) -> None:
        """Any thread: make this call on the GUI thread."""
        if self.is_open:
            self._inbox.append(call)
            if not self._awake:
                self._awake = True
                try:
                    self._woken.emit()
                except RuntimeError:  # the host deleted the window without closing it
                    self.is_open = False

    def run(
        self,
        lane: Lane,
        job: Callable[[], T],
        then: Callable[[T], object] = lambda result: None,
        failed: Failed = _raise,
    ) -> None:
        if self.is_open:
            if lane not in self._lanes:
                self._lanes[lane] = ThreadPoolExecutor(1, f"code-exec-panel-{lane}")
            self.when_done(self._lanes[lane].submit(job), then, failed)

    def when_done(self, future: Future[Any], then: Callable[[Any], object], failed: Failed) -> None:
        def settle(done: Future[Any]) -> None:
            error = done.exception()
            self.post(partial(failed, error) if error else partial(then, done.result()))

        future.add_done_callback(settle)

    def close(self) -> None:
        """Jobs still end, but nobody hears of it. Only the disk is waited for: it has drafts."""
        self.is_open = self._awake = False
        self._inbox.clear()
        while self._lanes:
            lane, executor = self._lanes.popitem()
            executor.shutdown(wait=lane == "disk")

    @guarded
    def _deliver(self) -> None:
        """A flood is delivered in slices, between which the host paints and takes input."""
        deadline = time.perf_counter() + SLICE_SECONDS
        if not self._inbox:
            self._awake = False  # and then look again: a post may have come just before
        if self._inbox:
            self._awake = True
            while self._inbox and time.perf_counter() < deadline:
                guarded(self._inbox.popleft())()
            if self.is_open:
                self._next_slice.start()
