"""The host that needs no editor: plain Python, in the command's own process."""

import contextlib
import platform
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue

from code_exec_service.files import Files, system_notifier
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
    host = BuiltinHost(project)
    host.files = Files(host.project, host.local_folder, system_notifier(host.project))
    on_exit_signal(host.quit, parent)
    host.serve(lambda _: print_note(f"The built-in host serves {host.project}. Ctrl+C ends it."))


def on_exit_signal(action: Callable[[], None], parent: str | None = None) -> None:
    """Act, on another thread, at Ctrl+C, SIGTERM or the end of the process `PID:BIRTH`."""
    signals: SimpleQueue[int] = SimpleQueue()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends a run that cannot be stopped
        signals.put(number)  # the one call that is safe whatever this thread was doing

    def act_when_due() -> None:
        pid, _, birth = (parent or "").partition(":")
        while not parent or is_alive(int(pid), birth):
            with contextlib.suppress(Empty):
                signals.get(timeout=1 if parent else None)
                break
        action()

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    threading.Thread(target=act_when_due, name="code-exec-exit", daemon=True).start()
