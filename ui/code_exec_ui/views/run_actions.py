"""The commands for the run on show, which the history, the result and the editor all offer."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from code_exec.sources import clean_source
from code_exec_service.records import FINAL_STATES, Record, title

from ..models.constants import parameters_of
from ..models.context import Context
from ..models.drafts import Draft
from ..models.outcomes import run_name
from ..slots import guarded, on
from .parts import action, plain_tip
from .sheet import ask_where_to_save
from .tool_sheet import ask_for_tool


class RunActions(QObject):
    code_wanted = Signal()

    def __init__(self, context: Context, window: QWidget) -> None:
        super().__init__(window)
        self._context, self._window, runs = context, window, context.runs
        make = partial(action, window)
        self.replay = make("Replay", lambda: runs.replay(self._index), "debug-rerun", "Ctrl+R")
        self.replay.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        self.replay.setAutoRepeat(False)
        self.values = make("Replay with other values", self.code_wanted.emit, "symbol-parameter")
        self.copy = make("Edit a copy", self._edit_copy, "edit")
        self.tool = make("Save as tool...", self._save_as_tool, "tools")
        undo, redo = partial(context.undoing.ask, "undo"), partial(context.undoing.ask, "redo")
        self.undo = make("Undo", lambda: undo(index=self._index), "discard")
        self.review = make("Resolve...", lambda: undo(index=self._index), "warning")
        self.redo = make("Redo", lambda: redo(index=self._index), "redo")
        self.undo_task = make("Undo this task...", lambda: undo(task=self._task), "checklist")
        self.redo_task = make("Redo this task...", lambda: redo(task=self._task))
        self.rewind = make("Undo back to here...", lambda: undo(since=self._index), "history")
        self.pin = make("Pin", lambda: runs.pin(self._index, not self._record["pinned"]), "pin")
        self.export = make("Export to JSON...", self._export, "export")
        self.erase = make("Erase...", lambda: runs.erase(self._index), "trash")
        self.menu: list[QAction | None] = [
            *(self.replay, self.values, self.copy, self.tool, None),
            *(self.undo, self.redo, self.undo_task, self.redo_task, self.rewind, None),
            *(self.pin, self.export, self.erase),
        ]
        for signal in (context.shown.changed, context.shown.aimed, context.link.changed):
            on(signal, self._enable)
        on(context.undoability.changed, self._enable)
        self._enable()

    def hold_under(self, *buttons: QWidget) -> None:
        """While the pointer is on one of these, no newer run takes the place of the one on show."""
        for button in buttons:
            button.installEventFilter(self)

    def offer(self) -> list[QAction | None]:
        """For a menu that is about to open."""
        self._context.shown.stay()
        self._context.undoability.recheck()
        return self.menu

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            self._context.shown.hold(event.type() == QEvent.Type.Enter)
        return False

    @property
    def _record(self) -> Record:
        assert self._context.shown.record is not None
        return self._context.shown.record

    @property
    def _index(self) -> int:
        assert self._record["index"] is not None
        return self._record["index"]

    @property
    def _task(self) -> str:
        return self._record["task"]["id"]

    def _enable(self) -> None:
        shown = self._context.shown
        # While the picked run is on its way, a command would go to the one before.
        record = shown.record if shown.is_current else None
        is_stored = bool(record and record["index"] is not None and self._context.link.status)
        for item in (self.copy, self.tool, self.export):
            item.setEnabled(record is not None)
        for item in (
            self.replay,
            self.values,
            self.pin,
            self.rewind,
            self.undo_task,
            self.redo_task,
        ):
            item.setEnabled(is_stored)
        undoability = self._context.undoability
        self.undo.setEnabled(is_stored and undoability.can_undo)
        self.undo.setToolTip(plain_tip(undoability.obstacle) or "Undo")
        self.review.setEnabled(is_stored and undoability.has_conflicts)
        self.redo.setEnabled(is_stored and self._record["redoable"])
        self.erase.setEnabled(is_stored and self._record["state"] in FINAL_STATES)
        self.pin.setText("Unpin" if record and record["pinned"] else "Pin")

    def _edit_copy(self) -> None:
        record = self._record
        request = record["request"] | {"parameters": parameters_of(record["request"])}
        kept = {k: v for k, v in request.items() if v and k not in ("safetyChecks", "language")}
        name = f"Copy of {run_name(record['index']).lower()}"
        draft = Draft(name, record["language"], clean_source(record["code"]).lstrip("\n"), kept)
        self._context.workspace.add(draft)
        self._context.workspace.revealed.emit()

    def _save_as_tool(self) -> None:
        record = self._record
        ask_for_tool(self._window, self._context, record, title(record["purpose"], ""))

    def _export(self) -> None:
        name = f"{run_name(self._record['index']).lower().replace(' ', '-')}.json"
        export = partial(self._context.runs.export, self._record)
        ask_where_to_save(self._window, self._context.messages, name, export)
