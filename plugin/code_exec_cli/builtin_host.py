"""The host that needs no editor: plain Python, in the `code-exec serve` process."""

import contextlib
import platform
import signal
import threading
from pathlib import Path
from queue import Empty, SimpleQueue

from code_exec_service.loop_host import LoopHost
from code_exec_service.processes import is_alive
from code_exec_service.python_language import PythonLanguage

from .output import print_note


class BuiltinHost(LoopHost):
    name = "built-in"
    engine_version = f"Python {platform.python_version()}"
    examples = Path(__file__).with_name("examples")

    def __init__(self, project: Path) -> None:
        super().__init__(project, [PythonLanguage()])


def serve_builtin(project: Path, parent: str | None) -> None:
    """Serve until a signal comes, or the process that `parent` (PID:BIRTH) names has ended."""
    host = BuiltinHost(project)
    signals: SimpleQueue[int] = SimpleQueue()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends a run that cannot be stopped
        signals.put(number)  # the one call that is safe whatever this thread was doing

    def quit_when_due() -> None:
        pid, _, birth = (parent or "").partition(":")
        while not parent or is_alive(int(pid), birth):
            with contextlib.suppress(Empty):
                signals.get(timeout=1 if parent else None)
                break
        host.quit()

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    threading.Thread(target=quit_when_due, name="code-exec-quit", daemon=True).start()
    host.serve(lambda _: print_note(f"The built-in host serves {host.project}. Ctrl+C ends it."))
