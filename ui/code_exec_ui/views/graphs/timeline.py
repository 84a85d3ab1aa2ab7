"""A bar for each run, in its author's lane: it starts when the run did, and grows with its time."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from code_exec_service.records import title

from ...models.context import Context
from ...models.outcomes import TONES, clock, duration
from ...slots import Throttle, guarded, on
from ..parts import plain_tip
from ..theme import color
from .chart import Chart

MAX_LANES = 4
BAR_PIXELS = 4
DRAG_PIXELS = 5
HELP = "Click a run. Drag to filter. Wheel to zoom, right button to pan, double click to reset."


class Timeline(Chart):
    picked = Signal(int)
    span_chosen = Signal(float, float)

    def __init__(self, context: Context) -> None:
        super().__init__(pg.DateAxisItem())
        self.setAccessibleName("Timeline")
        self._marks, self._history, self._shown = context.marks, context.history, context.shown
        self._zoom: tuple[float, float] | None = None
        self._pressed: QPointF | None = None
        self._lane_names: list[str] = []
        self._lane_of: Any = np.zeros(0, int)
        self.box.disableAutoRange()
        self.box.invertY()
        self.left.setStyle(tickLength=0)
        self._bars = [
            pg.BarGraphItem(
                x0=[], width=[], y0=[], height=[], pen=pg.mkPen(None), brush=color(tone)
            )
            for tone in (*TONES, "text")
        ]
        shade = QColor(color("accent"))
        shade.setAlpha(60)
        self._span = pg.LinearRegionItem(movable=False, brush=shade, pen=color("accent"))
        for item in (self._span, *self._bars):
            self.box.addItem(item, ignoreBounds=True)
        self._draw_soon = Throttle(self, 250, self._draw)
        for signal in (self._marks.changed, self._shown.changed, self.box.sigResized):
            on(signal, self._draw_soon.poke)
        on(self._history.counted, self._show_span)
        self._show_span()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._draw_soon.poke()

    def _columns(self) -> tuple[Any, Any, Any]:
        """Starts, seconds and lanes. They are copies: an array that is looked into cannot grow."""
        marks = self._marks
        lanes = self._lane_of[np.array(marks.author_numbers, int)]
        return np.array(marks.starts), np.array(marks.durations) / 1000, lanes

    def _assign_lanes(self) -> None:
        """The latest authors have a lane each, and the rest share one."""
        numbers, names = np.array(self._marks.author_numbers, int), list(self._marks.authors)
        latest = np.full(len(names), -1)
        latest[numbers] = np.arange(len(numbers))
        present = [int(n) for n in np.argsort(-latest) if latest[n] >= 0]
        own = sorted(present if len(present) <= MAX_LANES else present[: MAX_LANES - 1])
        self._lane_of = np.full(len(names), len(own))
        self._lane_of[own] = range(len(own))
        lanes = [names[number] for number in own] + ["others"] * (len(own) < len(present))
        if lanes != self._lane_names:
            self._lane_names, metrics = lanes, self.fontMetrics()
            shown = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, 84) for name in lanes]
            self.left.setTicks([[(lane + 0.55, name) for lane, name in enumerate(shown)]])
            self.left.setWidth(max(map(metrics.horizontalAdvance, shown), default=0) + 10)
            self.box.setYRange(0, max(len(lanes), 1), padding=0)

    def _draw(self) -> None:
        if not (self.isVisible() and self._marks.is_loaded):
            return
        self._assign_lanes()
        starts, seconds, lanes = self._columns()
        if not len(starts):
            for bars in self._bars:
                bars.hide()
            return
        first, last = starts.min(), (starts + seconds).max()
        room = max(last - first, 10) * 0.04
        left, right = self._zoom or (min(first, last - 10) - room, last + room)
        self.box.setXRange(left, right, padding=0)
        # Runs closer than a bar's width are one bar, of the longest of them.
        count = max(int(self.box.width()) // BAR_PIXELS, 1)
        step = (right - left) / count
        seen = (starts + seconds >= left - step) & (starts <= right)
        cells = np.clip((starts - left) / step, 0, count - 1).astype(int) + lanes * count
        cells += np.array(self._marks.tones, int) * count * MAX_LANES
        longest = np.full(count * MAX_LANES * len(TONES), -1.0)
        np.maximum.at(longest, cells[seen], seconds[seen])
        drawn = np.zeros(len(longest), int)
        leaders = np.flatnonzero(seen & (seconds == longest[cells]))
        drawn[cells[leaders]] = leaders
        groups = [
            d[g >= 0]
            for d, g in zip(*(np.split(a, len(TONES)) for a in (drawn, longest)), strict=True)
        ]
        chosen = np.flatnonzero(np.array(self._marks.indexes) == self._shown.index)
        for bars, group in zip(self._bars, (*groups, chosen), strict=True):
            height = np.clip(0.3 + np.log10(seconds[group] * 1000 + 1) / 8, 0, 0.85)
            top = lanes[group] + 0.9 - height
            if group is chosen:  # a line under the run that is on show
                top, height = lanes[group] + 0.93, np.full(len(group), 0.07)
            bars.setVisible(bool(len(group)))
            if len(group):
                width = np.maximum(seconds[group], step * 0.8)
                bars.setOpts(x0=starts[group], width=width, y0=top, height=height)

    def _show_span(self) -> None:
        filters = self._history.filters
        if self._pressed is None:
            self._span.setVisible("since" in filters)
            if "since" in filters:
                self._span.setRegion((filters["since"], filters["until"]))

    def _in_view(self, point: QPointF) -> QPointF:
        return QPointF(self.box.mapSceneToView(self.mapToScene(point.toPoint())))

    def _mark_at(self, point: QPointF) -> int | None:
        if not (self._marks.is_loaded and self._marks.indexes):
            return None
        self._assign_lanes()
        at, (starts, seconds, lanes) = self._in_view(point), self._columns()
        pixel = self._in_view(point + QPointF(1, 0)).x() - at.x()
        away = np.maximum(starts - at.x(), at.x() - starts - np.maximum(seconds, 2 * pixel))
        away[lanes != int(at.y())] = np.inf
        return int(away.argmin()) if away.min() <= DRAG_PIXELS * pixel else None

    def _describe(self, place: int) -> str:
        marks = self._marks
        author = list(marks.authors)[marks.author_numbers[place]]
        run = self._history.cached(marks.indexes[place])
        name = f": {title(run['purpose'], run['codePreview'])}" if run else ""
        facts = author, clock(marks.starts[place]), duration(marks.durations[place])
        tone = list(TONES.values())[marks.tones[place]]
        return f"Run {marks.indexes[place]}{name}\n{' · '.join((tone, *facts))}"

    def _set_zoom(self, left: float, right: float) -> None:
        if 0.01 < right - left < 3e8 and left > 1e6:
            self._zoom = left, right
            self._draw()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        factor, at = 0.998 ** event.angleDelta().y(), self._in_view(event.position()).x()
        self._set_zoom(*(at + (edge - at) * factor for edge in self.box.viewRange()[0]))

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            place = self._mark_at(event.position())
            self.setToolTip(plain_tip(HELP if place is None else self._describe(place)))
            if place is None:
                QToolTip.hideText()
            else:
                QToolTip.showText(event.globalPosition().toPoint(), self.toolTip(), self)
            return
        start, end = self._in_view(self._pressed).x(), self._in_view(event.position()).x()
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._span.setRegion((start, end))
            self._span.show()
        else:
            self._pressed = event.position()
            self._set_zoom(*(edge + start - end for edge in self.box.viewRange()[0]))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed is not None and event.button() == Qt.MouseButton.LeftButton:
            if abs(pressed.x() - event.position().x()) > DRAG_PIXELS:
                ends = (self._in_view(point).x() for point in (pressed, event.position()))
                self.span_chosen.emit(*sorted(ends))
            elif (place := self._mark_at(pressed)) is not None:
                self.picked.emit(self._marks.indexes[place])
        self._show_span()

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._zoom = None
        self.span_chosen.emit(0, 0)
        self._draw()
