"""A result's numbers or points."""

import html

import numpy as np
import pyqtgraph as pg

from ...models.results import Series
from ..theme import color
from .chart import Chart

_COLORS = ("#6aa9ff", "#e5b454", "#5fb878", "#f26d76", "#a99df0", "#4fc1cf")
_MAX_SMOOTH_POINTS = 1_000


class Plot(Chart):
    def __init__(self) -> None:
        super().__init__(pg.AxisItem("bottom"))
        self.setAccessibleName("Plot")
        self._legend = pg.LegendItem(offset=(-8, 4), labelTextColor=color("muted"))
        self._legend.setParentItem(self.box)

    def show_series(self, all_series: list[Series]) -> None:
        self.box.clear()
        self._legend.clear()
        for series, shade in zip(all_series, _COLORS, strict=False):
            x, y = np.array(series.x, float), np.array(series.y, float)
            if series.is_points:
                item = pg.ScatterPlotItem(x, y, size=7, pen=None, brush=shade, antialias=True)
            else:
                item = pg.PlotCurveItem(x, y, pen=shade, antialias=len(x) < _MAX_SMOOTH_POINTS)
            self.box.addItem(item)
            if series.name:
                self._legend.addItem(item, html.escape(series.name[:40]))
        self.box.setAspectLocked(all(series.is_points for series in all_series))
        self.box.enableAutoRange()
