"""The panel's window: the same one for every host."""

from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow

from .models.context import Context
from .slots import guarded, on, timer
from .views.control import Activity, Header
from .views.docks import Docks
from .views.editor_view import EditorView
from .views.history_view import HistoryView
from .views.include_view import IncludeView
from .views.log_view import LogView
from .views.parts import action
from .views.result_view import ResultView
from .views.run_actions import RunActions
from .views.sheet import Sheet, ask
from .views.theme import icon, style_sheet

FIRST_SIZE = QSize(1280, 800)


class PanelWindow(QMainWindow):
    """It connects when it is shown and lets go when it is closed, as often as a host likes."""

    _open: ClassVar[set["PanelWindow"]] = set()  # so that a host need not keep a reference

    def __init__(self, choice: str | None) -> None:
        super().__init__()
        self.setWindowTitle("Code Exec")
        self.setWindowIcon(icon("terminal", "pending"))
        self.setStyleSheet(style_sheet())
        self.setMinimumSize(300, 320)
        self._first_size = FIRST_SIZE
        self.resize(self._first_size)
        self.context = context = Context(choice, self)
        self.run_actions = actions = RunActions(context, self)
        self.history, self.editor = HistoryView(context, actions), EditorView(context, actions)
        self.includes, self.result = IncludeView(context), ResultView(context, actions)
        self.log, self.activity = LogView(context), Activity(context)
        self.header = Header(context, lambda: self._menu)
        self.docks = Docks(
            self,
            {
                "History": self.history,
                "Editor": self.editor,
                "Includes": self.includes,
                "Result": self.result,
                "Log": self.log,
            },
        )
        self.setMenuWidget(self.header)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.activity, 1)
        self._menu = self._make_menu()
        self._saved_layout: dict[str, Any] = {}
        self._autosave = timer(self, 5_000, self._save_layout, repeat=True)
        on(self.history.picked, self.editor.show_run)
        on(self.editor.wanted, partial(self.docks.reveal, "Editor"))
        on(self.result.text.place_clicked, self.editor.go_to)
        on(context.messages.asked, partial(ask, self))
        on(context.workspace.layout_loaded, self._load_layout)

    @guarded
    def show_running(self, run_id: str, title: str) -> None:
        """For a host whose run is about to hold the event loop: paint that now."""
        self.activity.show_running(run_id, title)
        if layout := self.activity.layout():
            layout.activate()
        self.header.show_busy()
        for part in (self.activity, self.header.switcher, self.header.state):
            part.repaint()

    def _make_menu(self) -> list[QAction | None]:
        everywhere = [
            action(self, "Run", self._run, "play", "Ctrl+Return Ctrl+Enter F5"),
            action(self, "Stop", self._stop, "debug-stop", "Shift+F5"),
            action(self, "Go to the error", self._go_to_error, "error", "F8"),
        ]
        docks = [
            action(self, name, partial(self.docks.reveal, name), keys=f"Ctrl+{number}")
            for number, name in enumerate(self.docks.by_name, 1)
        ]
        for item in (*everywhere, *docks):
            item.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
            item.setAutoRepeat(False)
        arrange = action(self, "Arrange the docks", self.docks.arrange, toggles=True)
        reset = action(self, "Reset the layout", self.docks.reset, "layout")
        erase = action(
            self, "Erase all unpinned runs...", partial(self.context.runs.erase, None), "trash"
        )
        return [*everywhere, None, *docks, arrange, reset, None, erase]

    def _run(self) -> None:
        """Code that is out of sight is shown first."""
        is_asked = any(sheet.isVisible() for sheet in self.findChildren(Sheet))
        if is_asked or self.header.approval.isAncestorOf(self.focusWidget() or self):
            return
        if self.editor.visibleRegion().isEmpty() and not self.editor.page.view.hasFocus():
            self.docks.reveal("Editor")
        else:
            self.editor.run()

    def _stop(self) -> None:
        if self.activity.stop.isVisible():
            self.activity.stop.click()

    def _go_to_error(self) -> None:
        if links := self.result.text.links:
            self.editor.go_to(links[-1][1])

    def _is_embedded(self) -> bool:
        return bool(self.windowFlags() & Qt.WindowType.FramelessWindowHint) or not self.isWindow()

    def _save_layout(self) -> None:
        layout = self._saved_layout | {"docks": dict(self.docks.saved())}
        if not self._is_embedded():
            layout["window"] = bytes(self.saveGeometry().toBase64().data()).decode()
        current = self.context.workspace.current
        layout["current"] = current.place if current else None
        if layout != self._saved_layout:
            self._saved_layout = layout
            self.context.workspace.save_layout(layout)

    def fit_screen(self) -> None:
        """Before the first show: a small or scaled screen has no room for the usual size."""
        self._first_size = FIRST_SIZE.boundedTo(self.screen().availableSize())
        self.resize(self._first_size)

    def _load_layout(self, layout: dict[str, Any]) -> None:
        self._saved_layout, geometry = layout, layout.get("window")
        self.docks.load(layout.get("docks"))
        if (
            isinstance(geometry, str)
            and self.size() == self._first_size
            and not self._is_embedded()
        ):
            self.restoreGeometry(QByteArray.fromBase64(geometry.encode()))
        self.docks.fit()
        if not layout:
            self.docks.by_name["Editor"].raise_()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        if self not in self._open:
            self._open.add(self)
            self.docks.fit()
            if self._saved_layout:
                self.docks.restore()
            self.context.start()
            self._autosave.start()
            self.editor.page.setFocus()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.docks.fit()
        for sheet in self.findChildren(Sheet, options=Qt.FindChildOption.FindDirectChildrenOnly):
            sheet.setGeometry(self.rect())

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        if self in self._open:
            self._open.remove(self)
            self._save_layout()
            self.context.close()
            for dock in self.docks.by_name.values():
                if dock.isFloating():
                    dock.hide()
            for running in self.findChildren(QTimer):
                running.stop()
