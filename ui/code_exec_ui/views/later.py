"""The views that need pyqtgraph, which takes longer to load than all the rest of the panel."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from ..models.background import Background
from ..slots import guarded
from .parts import column
from .theme import color

W = TypeVar("W", bound=QWidget)


def _load() -> Any:
    from . import graphs

    return graphs


class Later(QWidget, Generic[W]):
    """Holds a view's place. At its first paint pyqtgraph is loaded, off the GUI thread."""

    def __init__(
        self, background: Background, make: Callable[[Any], W], ready: Callable[[], object]
    ) -> None:
        """`make` is given the `graphs` package."""
        super().__init__()
        self.view: W | None = None
        self._notice = "Loading..."
        self._background, self._make, self._ready = background, make, ready

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.view is None:
            with QPainter(self) as painter:
                painter.setPen(color("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._notice)
            self._background.run("load", _load, self._build, self._fail)

    def _fail(self, error: BaseException) -> None:
        if isValid(self) and self._notice != (notice := f"pyqtgraph does not load: {error}"):
            self._notice = notice
            self.update()

    def _build(self, graphs: object) -> None:
        if self.view is None and isValid(self):
            self.view = self._make(graphs)
            column(self, self.view)
            self._ready()
