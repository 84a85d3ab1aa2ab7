"""The list of runs, newest first. It knows every row's index, and fetches only rows in sight."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby, islice
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from code_exec_service.records import FINAL_STATES, Page, Summary, title
from code_exec_service.rpc import Params

from ..slots import Throttle, guarded, on
from .link import Link
from .outcomes import outcome_name

Index = QModelIndex | QPersistentModelIndex

ROOT = QModelIndex()
PAGE = 100
MAX_CACHED = 2_000
MAX_UNRECORDED = 200


def stretches_of(wanted: Iterable[int], ascending: Sequence[int]) -> list[list[int]]:
    """Where those lie in `ascending`: the start and stop of each unbroken stretch, last first."""
    stretches: list[list[int]] = []
    for index in sorted(wanted, reverse=True):
        place = bisect_left(ascending, index)
        if place < len(ascending) and ascending[place] == index:
            if stretches and stretches[-1][0] == place + 1:
                stretches[-1][0] = place
            else:
                stretches.append([place, place + 1])
    return stretches


class HistoryModel(QAbstractListModel):
    """Runs that the history could not record have no index, and stand above the others."""

    counted = Signal()

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.filters: dict[str, Any] = {}
        self.total, self.total_is_exact, self.is_loaded = 0, True, False
        self._link = link
        self._indexes: list[int] = []  # ascending
        self._cache: dict[int, Summary] = {}
        self._unrecorded: list[Summary] = []
        self._arrivals: dict[str, Summary] = {}
        self._generation = 0
        self._fetching = self._has_older = False
        self._take_soon = Throttle(self, 70, self._take_arrivals)
        self._refresh_soon = Throttle(self, 300, lambda: self._fetch(None))
        on(link.project_changed, self._empty)
        on(link.connected, self.reload)
        on(link.run_changed, self._hear_run)
        on(link.flags_changed, self._hear_flags)
        on(link.erased, self._hear_erased)

    @guarded
    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._unrecorded) + len(self._indexes)

    @guarded
    def data(self, index: Index, role: int = 0) -> str | None:
        if role == Qt.ItemDataRole.AccessibleTextRole and (run := self.run_at(index.row())):
            name = title(run["purpose"], run["codePreview"])
            return f"{name}, by {run['author']}, {outcome_name(run)}"
        return None

    @guarded
    def canFetchMore(self, parent: Index) -> bool:
        return self._has_older and not self._fetching

    @guarded
    def fetchMore(self, parent: Index) -> None:
        if self._indexes and self.canFetchMore(parent):
            self._fetch(self._indexes[0])

    def run_at(self, row: int) -> Summary | None:
        """None while the row is on its way."""
        if row < len(self._unrecorded):
            return self._unrecorded[row] if row >= 0 else None
        index = self.index_at(row)
        assert index is not None
        if index not in self._cache and not self._fetching:
            self._fetch(index + PAGE // 3)
        return self._cache.get(index)

    def index_at(self, row: int) -> int | None:
        return self._indexes[self._flip(row)] if row >= len(self._unrecorded) else None

    def cached(self, index: int) -> Summary | None:
        return self._cache.get(index)

    def row_of(self, index: int | None, run_id: str = "") -> int | None:
        if index is None:
            return next((n for n, run in enumerate(self._unrecorded) if run["id"] == run_id), None)
        place = bisect_left(self._indexes, index)
        return self._flip(place) if self._indexes[place : place + 1] == [index] else None

    def set_filters(self, **filters: object) -> None:
        """By the names of the `history` method. An empty value lifts that filter."""
        wanted = {name: value for name, value in (self.filters | filters).items() if value}
        if wanted != self.filters:
            self.filters = wanted
            self.reload()

    def reload(self) -> None:
        self._generation += 1
        self._arrivals.clear()
        self._fetch(None, afresh=True)

    def extend(self, indexes: Sequence[int]) -> None:
        """Given all indexes, the unfiltered list can scroll anywhere without the pages between."""
        if self.is_loaded and self._has_older and not self.filters and self._indexes:
            self._has_older = False
            self._insert_at(0, indexes[: bisect_left(indexes, self._indexes[0])])

    def forget(self, indexes: set[int]) -> None:
        self._remove(indexes)
        self._cache = {key: run for key, run in self._cache.items() if key not in indexes}
        self._refresh_soon.poke()

    def _empty(self) -> None:
        self.beginResetModel()
        self._indexes, self._cache, self._unrecorded = [], {}, []
        self.endResetModel()

    def _flip(self, position: int) -> int:
        """Between a row and a place in `_indexes`, either way."""
        return len(self._unrecorded) + len(self._indexes) - 1 - position

    def _fetch(self, before: int | None, afresh: bool = False) -> None:
        generation, self._fetching = self._generation, True
        self.is_loaded = self.is_loaded and not afresh

        def settle(page: object) -> None:
            if generation == self._generation:
                self._fetching = False
                if isinstance(page, dict):
                    self._take_page(before, page)  # type: ignore[arg-type]
                elif not self.is_loaded and self._link.status:
                    self._take_page(None, {"total": 0, "totalIsExact": True, "entries": []})

        self._link.call(
            "history", settle, settle, limit=PAGE, before=before, check=False, **self.filters
        )

    def _take_page(self, before: int | None, page: Page) -> None:
        runs = {run["index"]: run for run in page["entries"] if run["index"] is not None}
        is_full, oldest = len(runs) == PAGE, min(runs, default=0)
        has_gap = before is None and is_full and self._indexes[-1:] < [oldest]
        if not self.is_loaded or has_gap:
            self.beginResetModel()
            self._indexes, self._cache = [], {}
            if not self.is_loaded:
                self._unrecorded = []
            self.endResetModel()
        if not self._indexes or oldest <= self._indexes[0]:
            self._has_older = is_full
        # What the page lacks within its span has been evicted, or no longer passes the filters.
        start = bisect_left(self._indexes, oldest if is_full else 0)
        if before is None and not self.filters:  # newer rows came as events, after the page
            before = max(runs, default=0)
        end = len(self._indexes) if before is None else bisect_left(self._indexes, before)
        self._remove(index for index in self._indexes[start:end] if index not in runs)
        self._store(runs.values(), add=True)
        self.total, self.total_is_exact, self.is_loaded = page["total"], page["totalIsExact"], True
        self._take_arrivals()

    def _hear_run(self, run: Summary) -> None:
        self._arrivals[run["id"]] = run
        self._take_soon.poke()

    def _take_arrivals(self) -> None:
        if not self.is_loaded:
            return
        runs, self._arrivals = list(self._arrivals.values()), {}
        for run in runs:
            self._place_unrecorded(run)
        self.total += self._store(runs, add=not self.filters)
        if runs and self.filters:
            self._refresh_soon.poke()
        self.counted.emit()

    def _place_unrecorded(self, run: Summary) -> None:
        row = self.row_of(None, run["id"])
        if row is not None and run["index"] is None:
            self._unrecorded[row] = run
            return
        if row is not None or (run["index"] is None and len(self._unrecorded) == MAX_UNRECORDED):
            row = MAX_UNRECORDED - 1 if row is None else row
            self.beginRemoveRows(ROOT, row, row)
            del self._unrecorded[row]
            self.endRemoveRows()
        if run["index"] is None:
            self.beginInsertRows(ROOT, 0, 0)
            self._unrecorded.insert(0, run)
            self.endInsertRows()

    def _store(self, runs: Iterable[Summary], add: bool) -> int:
        """Return the number of new rows."""
        new = []
        for run in runs:
            if (index := run["index"]) is not None:
                known = self._cache.pop(index, run)
                # A page may have been read before an event that overtook it.
                is_stale = known["state"] in FINAL_STATES and run["state"] not in FINAL_STATES
                self._cache[index] = known if is_stale else run
                if add and self.row_of(index) is None:
                    new.append(index)
        places = groupby(sorted(new), partial(bisect_left, self._indexes))
        for place, group in reversed([(place, list(group)) for place, group in places]):
            self._insert_at(place, group)
        for index in list(islice(self._cache, max(len(self._cache) - MAX_CACHED, 0))):
            del self._cache[index]
        self._repaint()
        return len(new)

    def _insert_at(self, place: int, indexes: Sequence[int]) -> None:
        if indexes:
            first = self._flip(place) + 1
            self.beginInsertRows(ROOT, first, first + len(indexes) - 1)
            self._indexes[place:place] = indexes
            self.endInsertRows()

    def _remove(self, indexes: Iterable[int]) -> None:
        for start, stop in stretches_of(indexes, self._indexes):
            self.beginRemoveRows(ROOT, self._flip(stop - 1), self._flip(start))
            del self._indexes[start:stop]
            self.endRemoveRows()

    def _hear_flags(self, flags: Params) -> None:
        self._take_arrivals()
        for run in (self._cache.get(flags["index"]), *self._unrecorded):
            if run and run["id"] == flags["id"]:
                run.update(flags)  # type: ignore[typeddict-item]
        self._repaint()
        if "pinned" in self.filters:
            self.reload()

    def _hear_erased(self, indexes: set[int]) -> None:
        self._take_arrivals()
        if len(indexes) > PAGE:
            self.reload()
        else:
            self.forget(indexes)

    def _repaint(self) -> None:
        if count := self.rowCount():
            self.dataChanged.emit(self.index(0), self.index(count - 1))
