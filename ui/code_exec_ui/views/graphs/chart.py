"""A plotting area with two axes: pyqtgraph's PlotItem without its menus, which are slow to make."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent

from ...slots import guarded
from ..theme import color


class Chart(pg.GraphicsView):  # type: ignore[misc]
    def __init__(self, bottom: Any) -> None:
        super().__init__(useOpenGL=False, background=color("base"))
        self.box = pg.ViewBox(enableMenu=False)
        self.left, self.bottom = pg.AxisItem("left"), bottom
        layout = pg.GraphicsLayout()
        layout.setContentsMargins(4, 4, 8, 2)
        layout.setSpacing(0)
        layout.addItem(self.left, 0, 0)
        layout.addItem(self.box, 0, 1)
        layout.addItem(self.bottom, 1, 1)
        for axis in (self.left, self.bottom):
            axis.linkToView(self.box)
            axis.setPen(color("border"))
            axis.setTextPen(color("muted"))
        self.setCentralItem(layout)

    @guarded
    def viewportEvent(self, event: QEvent) -> bool:
        """All painting and all input pass here, so pyqtgraph's own code is shielded too."""
        return bool(super().viewportEvent(event))
