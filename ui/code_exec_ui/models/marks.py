"""Every run's time, duration, tone and author, in columns that the timeline can plot."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from code_exec_service.records import Page, Summary

from ..slots import Throttle, on
from .history import stretches_of
from .link import Link
from .outcomes import OUTCOMES, TONES, seconds_of

_TONE_NUMBERS = {outcome: list(TONES).index(tone) for outcome, (_, tone, _) in OUTCOMES.items()}
_SLICE = 1_000


class Marks(QObject):
    """Arrays rather than objects: the garbage collector's pauses grow with what it must visit."""

    changed = Signal()
    author_added = Signal()
    evicted = Signal(object)

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._link = link
        self._generation = 0
        self._count_soon = Throttle(
            self, 2_000, lambda: link.query("history", self._count, limit=1)
        )
        self._clear()
        on(link.connected, self._reload)
        on(link.run_changed, self._hear_run)
        on(link.erased, self._hear_erased)

    def _clear(self) -> None:
        self.is_loaded = False
        self.indexes, self.tones, self.author_numbers = array("q"), array("q"), array("q")
        self.starts, self.durations = array("d"), array("d")
        self.authors: dict[str, int] = {}
        self._early: list[Summary] = []

    def _columns(self) -> tuple["array[Any]", ...]:
        return self.indexes, self.starts, self.durations, self.tones, self.author_numbers

    def _reload(self) -> None:
        self._generation += 1
        self._clear()
        self._fetch()

    def _fetch(self) -> None:
        after = self.indexes[-1] if self.indexes else -1
        self._link.query("marks", partial(self._take, self._generation), after=after)

    def _take(self, generation: int, rows: list[Sequence[Any]]) -> None:
        if generation != self._generation:
            return
        for row in rows[:_SLICE]:
            self._put(*row)
        if rest := rows[_SLICE:]:
            self._link.background.post(partial(self._take, generation, rest))
        elif rows:
            self._fetch()
        else:
            self.is_loaded = True
            for run in self._early:
                self._hear_run(run)
            self._early = []
            self._count_soon.poke()
            self.changed.emit()

    def _hear_run(self, run: Summary) -> None:
        if not self.is_loaded:
            self._early = [*self._early[-_SLICE:], run]
        elif run["index"] is not None:
            start = seconds_of(run["timestamp"])
            self._put(run["index"], start, run["elapsedMs"], run["outcome"], run["author"])
            self._count_soon.poke()
            self.changed.emit()

    def _put(self, index: int, start: float, elapsed_ms: float, outcome: str, author: str) -> None:
        if author not in self.authors:
            self.authors[author] = len(self.authors)
            self.author_added.emit()
        row = index, start, elapsed_ms, _TONE_NUMBERS[outcome], self.authors[author]
        place = bisect_left(self.indexes, index)
        is_known = place < len(self.indexes) and self.indexes[place] == index
        for column, value in zip(self._columns(), row, strict=True):
            if is_known:
                column[place] = value
            else:
                column.insert(place, value)

    def _hear_erased(self, indexes: set[int]) -> None:
        if len(indexes) > _SLICE or not self.is_loaded:
            self._reload()
        else:
            self._remove(indexes)

    def _count(self, page: Page) -> None:
        """No event tells of an eviction, but the history is then shorter than the marks."""
        if self.is_loaded and page["total"] < len(self.indexes):
            self._link.query("marks", partial(self._evict, self._generation), after=-1)

    def _evict(self, generation: int, oldest: list[Sequence[Any]]) -> None:
        if generation == self._generation and oldest:
            older = self.indexes[: bisect_left(self.indexes, oldest[-1][0])]
            if gone := set(older) - {row[0] for row in oldest}:
                self._remove(gone)
                self.evicted.emit(gone)
                self._count_soon.poke()

    def _remove(self, indexes: set[int]) -> None:
        for start, stop in stretches_of(indexes, self.indexes):
            for column in self._columns():
                del column[start:stop]
        self.changed.emit()
