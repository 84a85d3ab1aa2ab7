"""The Result dock: what the run on show returned, and what it changed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSignalBlocker
from PySide6.QtWidgets import QApplication, QLabel, QStackedWidget, QTabBar, QWidget

from code_exec_service.records import FINAL_STATES, Record, preview, summarize, title

from ..models.context import Context
from ..models.outcomes import OUTCOMES, duration, marks_of, outcome_name, run_name
from ..models.results import Series, as_text, records_of, series_of, value_nodes
from ..slots import guarded, on
from .changes_view import ChangesView
from .later import Later
from .parts import Line, Tool, action, column, copy_text, label, menu_tool, plain_tip, row
from .run_actions import RunActions
from .theme import icon
from .value_views import ImageView, NodeTree, TableView, TextView

if TYPE_CHECKING:
    from .graphs import Plot


class ResultView(QWidget):
    def __init__(self, context: Context, actions: RunActions) -> None:
        super().__init__()
        self._shown, self._undoability = context.shown, context.undoability
        self._seen: tuple[str, str] | None = None
        self._series: list[Series] = []
        self._sign, self.title, self.facts = QLabel(), Line("title"), Line("muted")
        self.notes, self.obstacle = label(role="warning"), Line("warning")
        self.notes.setContentsMargins(8, 0, 8, 4)
        self.text, self.table, self.image = TextView(), TableView(context), ImageView(context)
        self.tree = NodeTree(["Key", "Value"])
        self.changes = ChangesView(context)
        self.plot: Later[Plot] = Later(context.background, lambda graphs: graphs.Plot(), self._draw)
        self._pages: dict[str, QWidget] = {
            "Image": self.image,
            "Table": self.table,
            "Plot": self.plot,
            "Tree": self.tree,
            "Text": self.text,
            "Changes": self.changes,
        }
        self.tabs, self._stack = QTabBar(expanding=False), QStackedWidget()
        for page in self._pages.values():
            self._stack.addWidget(page)
        copy = Tool(action(self, "Copy", self._copy, "copy"))
        more = menu_tool(self, "More", actions.offer)
        undo, redo = Tool(actions.undo, with_text=True), Tool(actions.redo)
        commands = row(Tool(actions.replay), undo, redo, more, margin=0)
        self._review = Tool(actions.review, with_text=True)
        self._obstacle = row(self.obstacle, self._review, grow=self.obstacle, margin=0)
        self._obstacle.setContentsMargins(26, 0, 6, 0)
        actions.hold_under(commands, self._review)
        self._heading = row(self._sign, self.title, commands, grow=self.title)
        self._switch = row(self.tabs, Tool(self.table.export), copy, grow=self.tabs, margin=0)
        self._export = self._switch.findChildren(Tool)[0]
        self._facts = row(self.facts, margin=0)
        self._facts.setContentsMargins(26, 0, 8, 2)
        column(
            self,
            self._heading,
            self._facts,
            self.notes,
            self._obstacle,
            self._switch,
            self._stack,
            grow=self._stack,
        )
        self.setFocusProxy(self.tabs)
        on(self.tabs.currentChanged, self._show_page)
        on(self._shown.changed, self._show_run)
        on(self._undoability.changed, self._show_obstacle)
        self._show_run()
        self._show_obstacle()

    @property
    def page(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    @guarded
    def event(self, event: QEvent) -> bool:
        """No event tells of a hand edit. But whoever made one has been away, and now comes back."""
        if event.type() in (QEvent.Type.Enter, QEvent.Type.WindowActivate):
            self._undoability.recheck()
        return super().event(event)

    def _show_run(self) -> None:
        record = self._shown.record
        for part in (self._heading, self._facts, self._switch, self.notes):
            part.setVisible(record is not None)
        if record is None:
            self._seen = None
            self._stack.setCurrentWidget(self.text)
            self.text.show_text("", is_error=False)
            self.text.empty.put("Run a snippet, or pick a run in the History, to see its result.")
            return
        self._describe(record)
        if self._seen != (seen := (record["id"], record["state"])) or record["index"] is None:
            self._seen = seen
            self._offer_pages(record)

    def _describe(self, record: Record) -> None:
        run = summarize(record)
        _, tone, glyph = OUTCOMES[run["outcome"]]
        self._sign.setPixmap(icon(glyph, tone).pixmap(16, 16))
        self.title.put(title(run["purpose"], record["code"]))
        took = duration(run["elapsedMs"]) if run["state"] == "done" and run["elapsedMs"] else ""
        again = "" if run["replayOf"] is None else f"replay of run {run['replayOf']}"
        facts = [run_name(run["index"]), outcome_name(run), *marks_of(run), run["author"], took]
        self.facts.put(" · ".join(filter(None, [*facts, run["changeSummary"], again])))
        notes = record["notes"]
        self.notes.setText(preview(" ".join(notes), 240))
        self.notes.setToolTip(plain_tip("\n".join(notes)))
        self.notes.setVisible(bool(notes))

    def _show_obstacle(self) -> None:
        obstacle = self._undoability.obstacle
        self.obstacle.put(obstacle and f"Cannot undo: {obstacle}")
        self._review.setVisible(self._undoability.has_conflicts)
        self._obstacle.setVisible(bool(obstacle))

    def _offer_pages(self, record: Record) -> None:
        result, has_changes = record["result"], bool(summarize(record)["changeSummary"])
        self._series = series_of(result)
        offered = {
            "Image": record["images"],
            "Table": records_of(result),
            "Plot": self._series,
            "Tree": result and isinstance(result, dict | list),
            "Text": True,
            "Changes": record["state"] in FINAL_STATES,
        }
        names = [name for name, fits in offered.items() if fits]
        first = "Text" if record["error"] else names[0]
        if first == "Text" and has_changes and not (record["error"] or record["value"]):
            first = "Changes"
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for name in names:
                self.tabs.addTab(name)
            if has_changes:
                self.tabs.setTabIcon(len(names) - 1, icon("circle-filled", "pending"))
            self.tabs.setCurrentIndex(names.index(first))
        self._show_page()

    def _show_page(self) -> None:
        """Only the page in front is filled."""
        record, page = self._shown.record, self.page
        assert record is not None
        self._stack.setCurrentWidget(self._pages[page])
        self._export.setVisible(page == "Table")
        fill: dict[str, Callable[[], None]] = {
            "Image": partial(self.image.show_images, record["images"]),
            "Table": lambda: self.table.show_rows(records_of(record["result"])),
            "Plot": self._draw,
            "Tree": lambda: self.tree.show_nodes(value_nodes(record["result"]), open_rows=8),
            "Text": partial(self._show_text, record),
            "Changes": partial(self.changes.show_run, record),
        }
        fill[page]()

    def _draw(self) -> None:
        if self.plot.view:
            self.plot.view.show_series(self._series)

    def _show_text(self, record: Record) -> None:
        text = record["error"] or record["value"] or ""
        self.text.show_text(text, is_error=bool(record["error"]))
        nothing = "No result. A snippet's last expression is its result."
        unfinished = "The result appears here when the run ends."
        self.text.empty.put(
            "" if text else nothing if record["state"] in FINAL_STATES else unfinished
        )

    def _copy(self) -> None:
        record = self._shown.record
        assert record is not None
        if self.page == "Table":
            self.table.copy()
        elif self.page == "Image" and self.image.images:
            QApplication.clipboard().setImage(self.image.images[-1])
        elif self.page == "Changes":
            copy_text(as_text(record["changes"]))
        else:
            copy_text(record["error"] or record["value"] or "")
