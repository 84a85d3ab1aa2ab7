"""The panel as a window in the editor's process. Importing this module loads Qt."""

import sys

import unreal
from PySide6.QtCore import QEvent, Qt

from code_exec_ui.app import create_application, create_panel

from .features import optional


class Window:
    def __init__(self, choice: str) -> None:
        self._application = create_application()
        self._application.setQuitOnLastWindowClosed(False)
        self.widget = create_panel(choice)

    def show(self) -> None:
        self.widget.setWindowState(self.widget.windowState() & ~Qt.WindowState.WindowMinimized)
        self.widget.show()
        self._give_to_main_window()
        self.widget.raise_()
        self.widget.activateWindow()

    def show_running(self, run_id: str, title: str) -> None:
        if self.widget.isVisible():
            self.widget.show_running(run_id, title)

    def pump(self) -> bool:
        """Give Qt its turn, and say whether it needs more."""
        was_visible = self.widget.isVisible()  # One more turn follows the one that closes it.
        if sys.platform != "win32":  # There the editor's own message loop serves Qt's windows.
            self._application.processEvents()
        self._finish_deleting()
        return was_visible

    def close(self) -> None:
        self.widget.close()
        self.widget.deleteLater()
        self._finish_deleting()

    def _finish_deleting(self) -> None:
        # Qt does this by itself only in an event loop of its own.
        self._application.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @optional("Keeping the panel above the editor")
    def _give_to_main_window(self) -> None:
        main_window = unreal.SlateParentWindowSearchMethod.MAIN_WINDOW
        unreal.parent_external_window_to_slate(int(self.widget.winId()), main_window)
