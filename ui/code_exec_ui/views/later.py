"""The views that need pyqtgraph, which takes longer to load than all the rest of the panel.

It must load on the GUI thread. Its import makes PySide build every Qt class, and a class that one
thread uses while another is building it crashes the process.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Generic, TypeVar

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from ..models.background import Background
from ..slots import guarded
from .parts import column
from .theme import color

W = TypeVar("W", bound=QWidget)


class Later(QWidget, Generic[W]):
    """Holds a view's place, and makes the view after its own first paint."""

    def __init__(
        self, background: Background, make: Callable[[Any], W], ready: Callable[[], object]
    ) -> None:
        """`make` is given the `graphs` package."""
        super().__init__()
        self.view: W | None = None
        self._background, self._make, self._ready = background, make, ready
        self._failure = ""

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.view is None:
            with QPainter(self) as painter:
                painter.setPen(color("muted"))
                notice = self._failure or "Loading..."
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, notice)
            if not self._failure:
                numpy = partial(import_module, "numpy")
                self._background.run("load", numpy, self._prepare, self._fail)

    def _prepare(self, numpy: object) -> None:
        """Building Qt's classes is half of the import's time, and can be done in slices."""
        if self.view is None:
            for module in (QtCore, QtGui, QtWidgets):
                for name in sorted(set(dir(module)) - vars(module).keys()):
                    self._background.post(partial(getattr, module, name, None))
            self._background.post(self._build)

    def _build(self) -> None:
        if self.view is None and isValid(self):
            try:
                from . import graphs
            except ImportError as error:
                self._fail(error)
                return
            self.view = self._make(graphs)
            column(self, self.view)
            self._ready()

    def _fail(self, error: BaseException) -> None:
        if isValid(self):
            self._failure = f"pyqtgraph does not load: {error}"
            self.update()
