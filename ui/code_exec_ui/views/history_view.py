"""The History dock: filters, the timeline and the list."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from code_exec_service.wording import counted

from ..models.context import Context
from ..models.outcomes import TONES, clock, outcomes_of
from ..slots import on, timer
from .history_list import HistoryList
from .later import Later
from .parts import Line, Placeholder, Tool, action, column, combo, context_menu, field, row
from .run_actions import RunActions

if TYPE_CHECKING:
    from .graphs import Timeline

MAX_LISTED_AUTHORS = 100
_SLIPPED = "Nothing was replayed: the list moved under the pointer."


class HistoryView(QWidget):
    picked = Signal()

    def __init__(self, context: Context, actions: RunActions) -> None:
        super().__init__()
        self._context, self._history, shown = context, context.history, context.shown
        self._marked: tuple[int | None, str] = None, ""
        self.search = field("Search runs", "search")
        self.author = combo("Author", self._filter, [("Anyone", "")])
        self.author.setMaximumWidth(100)
        tones = [(name, tone) for tone, name in TONES.items()]
        self.outcome = combo("Outcome", self._filter, [("Any outcome", ""), *tones])
        self.pinned = action(self, "Pinned only", self._filter, "pinned", toggles=True)
        self.follow = action(
            self, "Follow the newest run", shown.set_following, "eye", toggles=True
        )
        self.follow.setChecked(True)
        self._clear = action(self, "Clear filters", self._clear_filters, "clear-all")
        self.count, self.list = Line("muted"), HistoryList(self._history)
        self.empty = Placeholder(self.list)
        self.timeline: Later[Timeline] = Later(
            context.background, lambda graphs: graphs.Timeline(context), self._wire_timeline
        )
        self.timeline.setMinimumHeight(60)
        split = QSplitter(Qt.Orientation.Vertical)
        split.addWidget(self.timeline)
        split.addWidget(self.list)
        split.setStretchFactor(1, 1)
        split.setSizes([92, 400])
        finding = row(
            self.search, *map(Tool, (self.pinned, self._clear, self.follow)), grow=self.search
        )
        column(
            self,
            finding,
            row(self.author, self.outcome, self.count, grow=self.count),
            split,
            grow=split,
        )
        on(self.list.customContextMenuRequested, shown.stay)
        context_menu(self.list, actions.menu)
        action(self.list, "Erase", actions.erase.trigger, keys="Del")
        action(self, "Search", self.search.setFocus, keys="Ctrl+F")
        self.setFocusProxy(self.list)
        on(self.search.textChanged, timer(self, 150, self._filter).start)
        on(self.list.replay_clicked, context.runs.replay)
        on(self.list.slipped, partial(context.messages.tell, _SLIPPED))
        on(self.list.picked, self._pick_row)
        on(self.list.opened, actions.code_wanted.emit)
        on(self._history.counted, self._describe)
        on(context.link.changed, self._describe)
        on(context.link.project_changed, self._clear_filters)
        on(context.marks.author_added, timer(self, 50, self._list_authors).start)
        on(shown.changed, self._mark_shown)
        on(shown.following_changed, lambda: self.follow.setChecked(shown.is_following))
        self._describe()

    def _wire_timeline(self) -> None:
        assert self.timeline.view is not None
        on(self.timeline.view.picked, self._pick_index)
        on(self.timeline.view.span_chosen, lambda a, b: self._history.set_filters(since=a, until=b))

    def _pick_row(self, row: int) -> None:
        self._context.shown.pick(self._history.index_at(row), self._history.run_at(row))
        self._mark_shown()
        self.picked.emit()

    def _pick_index(self, index: int) -> None:
        self._context.shown.pick(index, self._history.cached(index))
        self._mark_shown()
        self.picked.emit()

    def _mark_shown(self) -> None:
        shown = self._context.shown
        if (row := self._history.row_of(shown.index, shown.id)) is None:
            self.list.clearSelection()
            return
        self.list.setCurrentIndex(self._history.index(row))
        if self._marked != (shown.index, shown.id) and not shown.is_following:
            self.list.scrollTo(self._history.index(row))
        self._marked = shown.index, shown.id

    def _filter(self) -> None:
        tone = self.outcome.currentData()
        self._history.set_filters(
            search=self.search.text().strip(),
            author=self.author.currentData(),
            outcomes=tone and outcomes_of(tone),
            pinned=self.pinned.isChecked(),
        )

    def _clear_filters(self) -> None:
        self.search.clear()
        self.author.setCurrentIndex(0)
        self.outcome.setCurrentIndex(0)
        self.pinned.setChecked(False)
        self._history.set_filters(**dict.fromkeys(self._history.filters))

    def _list_authors(self) -> None:
        chosen = self.author.currentData()
        names = {*list(self._context.marks.authors)[-MAX_LISTED_AUTHORS:], chosen} - {""}
        self.author.clear()
        for name in ("", *sorted(names, key=str.casefold)):
            self.author.addItem(name or "Anyone", name)
        self.author.setCurrentIndex(self.author.findData(chosen))

    def _describe(self) -> None:
        history, filters = self._history, self._history.filters
        total = counted(history.total, "run") + ("" if history.total_is_exact else " or more")
        span = (
            f", {clock(filters['since'])} to {clock(filters['until'])}"
            if "since" in filters
            else ""
        )
        self.count.put(total + span)
        self._clear.setEnabled(bool(filters))
        self.timeline.setVisible(bool(history.rowCount() or filters))
        if history.rowCount():
            self.empty.put("")
        elif not self._context.link.status:
            self.empty.put("Runs appear here once an editor is connected.")
        elif filters:
            self.empty.put("No run matches. Clear the filters to see them all.")
        else:
            self.empty.put(
                "No runs yet. Press Ctrl+Enter in the Editor, or let an agent run something."
            )
        self._mark_shown()
