"""The views that need pyqtgraph, which takes longer to load than all the rest of the panel.

It must load on the GUI thread. Its import makes PySide build every Qt class, and a class that one
thread uses while another is building it crashes the process.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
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
from .stepwise import import_in_steps
from .theme import color

W = TypeVar("W", bound=QWidget)


@cache
def _steps() -> Iterator[None]:
    """The load, once a process, in pieces that any waiting view may take further."""
    for module in (QtCore, QtGui, QtWidgets):
        for name in sorted(set(dir(module)) - vars(module).keys()):
            getattr(module, name, None)  # builds the class
            yield
    yield from import_in_steps("pyqtgraph")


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
                self._background.run("load", numpy, lambda _: self._take_step(), self._fail)

    def _take_step(self) -> None:
        try:
            next(_steps())
        except (StopIteration, ImportError):  # `_build` meets that error again, and shows it
            self._background.post(self._build)
        else:
            self._background.post(self._take_step)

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
