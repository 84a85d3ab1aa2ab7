"""A host whose main thread is ours: the built-in host, and every companion process."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue

from .host import EditorLost, Host
from .language import Language
from .service import Service

IDLE_SECONDS = 0.5


class LoopHost(Host):
    frame_seconds = 1 / 60

    def __init__(self, project: Path, languages: Sequence[Language]) -> None:
        super().__init__(project, languages)
        self._wake_ups: SimpleQueue[None] = SimpleQueue()
        self._service: Service | None = None
        self._quitting = False

    def wake(self) -> None:
        self._wake_ups.put(None)

    def quit(self) -> None:
        """Any thread: stop the run that is going, and make `serve` return."""
        self._quitting = True
        if self._service:
            self._service.stop_current_run()
        self.wake()

    def serve(self, on_ready: Callable[[Service], None] = lambda service: None) -> None:
        """Run a service on this thread until `quit` is called or the editor is lost."""
        service = self._service = Service(self)
        try:
            on_ready(service)
            while not self._quitting:
                with contextlib.suppress(Empty):
                    pause = self.frame_seconds if service.is_awaiting else IDLE_SECONDS
                    self._wake_ups.get(timeout=pause)
                self.before_tick()
                service.tick()
        except EditorLost:
            pass
        finally:
            service.close()

    def before_tick(self) -> None:
        """Return once the editor is ready for work."""
