"""The docks and their two layouts, one for a wide window and one for a narrow. Both are kept."""

from typing import Any

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from ..slots import on

NARROW_BELOW = 820
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Docks:
    def __init__(self, window: QMainWindow, views: dict[str, QWidget]) -> None:
        self._window = window
        self._shape = ""
        self._is_arranging = False
        self._states: dict[str, str] = {}
        self.by_name = {name: QDockWidget(name, window) for name in views}
        for name, dock in self.by_name.items():
            dock.setObjectName(name)
            dock.setWidget(views[name])
            on(dock.topLevelChanged, self._set_titles)
        window.setDockOptions(
            window.DockOption.AllowNestedDocks | window.DockOption.AllowTabbedDocks
        )
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)

    def reveal(self, name: str) -> None:
        dock = self.by_name[name]
        dock.show()
        dock.raise_()
        if view := dock.widget():
            view.setFocus()

    def arrange(self, is_arranging: bool) -> None:
        """Show the title bars, by which docks are moved, in a narrow window too."""
        self._is_arranging = is_arranging
        self._set_titles()

    def fit(self) -> None:
        shape = "narrow" if self._window.width() < NARROW_BELOW else "wide"
        if shape != self._shape:
            self._remember()
            self._shape = shape
            self.restore()

    def saved(self) -> dict[str, str]:
        self._remember()
        return self._states

    def load(self, states: Any) -> None:
        """They take effect at the next `fit`, so that the window can get its size first."""
        if isinstance(states, dict):
            self._states = {
                shape: state for shape, state in states.items() if isinstance(state, str)
            }
            self._shape = ""

    def restore(self) -> None:
        state = self._states.get(self._shape)
        if not (state and self._window.restoreState(QByteArray.fromBase64(state.encode()))):
            self.reset()
        self._set_titles()

    def reset(self) -> None:
        window = self._window
        history, editor, includes, result, log = docks = list(self.by_name.values())
        for dock in docks:
            dock.setFloating(False)
            window.removeDockWidget(dock)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, history)
        if self._shape == "narrow":
            window.splitDockWidget(history, result, _DOWN)
            for first, second in ((history, editor), (editor, includes), (result, log)):
                window.tabifyDockWidget(first, second)
        else:
            window.splitDockWidget(history, editor, _ACROSS)
            window.splitDockWidget(editor, includes, _ACROSS)
            window.splitDockWidget(editor, result, _DOWN)
            window.splitDockWidget(includes, log, _DOWN)
        for dock in docks:
            dock.show()
        width, height = window.width(), window.height()
        if self._shape == "narrow":
            window.resizeDocks([history, result], [height * 6 // 10, height * 4 // 10], _DOWN)
            history.raise_()
            result.raise_()
        else:
            window.resizeDocks(
                [history, editor, includes], [width * n // 100 for n in (31, 43, 26)], _ACROSS
            )
            window.resizeDocks([editor, result, includes, log], [height // 2] * 4, _DOWN)
        self._set_titles()

    def _remember(self) -> None:
        if self._shape:
            self._states[self._shape] = bytes(self._window.saveState().toBase64().data()).decode()

    def _set_titles(self) -> None:
        """In a narrow window a tab names the dock, and a title bar would only take room."""
        for dock in self.by_name.values():
            is_bare = self._shape == "narrow" and not (self._is_arranging or dock.isFloating())
            if is_bare != bool(old := dock.titleBarWidget()):
                dock.setTitleBarWidget(QWidget(dock) if is_bare else None)  # type: ignore[arg-type]
                if old:
                    old.deleteLater()
