"""Opening the panel: in a process of its own, or in a host's."""

import gc
import signal
import sys

from PySide6.QtWidgets import QApplication
from shiboken6 import delete

from .slots import timer
from .window import PanelWindow


def create_application() -> QApplication:
    """One that exists is used as it is: its style, palette and quitting are its owner's."""
    existing = QApplication.instance()
    if isinstance(existing, QApplication):
        return existing
    application = QApplication(["code-exec"])
    application.setStyle("Fusion")
    return application


def create_panel(choice: str | None) -> PanelWindow:
    """Not yet shown. `choice` names an editor as for `find_editor`; the panel waits for it."""
    create_application()
    return PanelWindow(choice)


def freeze_imports(application: QApplication) -> None:
    """Only for a process of our own: spare the garbage collector what imports have made.

    That lives for ever, and is most of what a full collection visits while it holds the loop.
    """
    known = 0

    def freeze() -> None:
        nonlocal known
        if known != len(sys.modules):
            known = len(sys.modules)
            gc.freeze()

    timer(application, 200, freeze, repeat=True).start()


def run(choice: str | None) -> int:
    application, window = create_application(), create_panel(choice)
    freeze_imports(application)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, frame: signals.append(received))
    # Python handles a signal only while it runs, and then in the middle of anything.
    timer(window, 200, lambda: signals and window.close(), repeat=True).start()
    window.fit_screen()
    window.show()
    status = application.exec()
    delete(window)  # left to Python's exit, widgets and their wrappers go in any order
    return status
