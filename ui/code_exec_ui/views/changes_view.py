"""What the run on show changed, the diff of a file, and the undo of one object or file."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QSplitter, QWidget

from code_exec_service.records import Changes, Record, describe_changes, preview

from ..models.change_tree import change_nodes
from ..models.context import Context
from ..models.undoing import Method
from ..slots import on
from .parts import Line, Tool, action, column, row
from .theme import code_font, color
from .value_views import NodeTree

MAX_DIFF_LINES = 200
MAX_LINE_CHARS = 300
_SHADES = {"+": "good", "-": "bad", "@": "pending"}


class DiffView(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.setAccessibleName("Diff")
        self.setFont(code_font())
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setMinimumHeight(1)

    def show_diff(self, diff: str) -> None:
        lines = diff.removesuffix("\n").split("\n", MAX_DIFF_LINES)
        if lines[MAX_DIFF_LINES:]:
            lines[-1] = "... `code-exec changes` prints the rest."
        self.clear()
        cursor, style = QTextCursor(self.document()), QTextCharFormat()
        cursor.beginEditBlock()
        for number, line in enumerate(lines):
            is_heading = number < 2 and line.startswith(("--- ", "+++ "))
            style.setForeground(color("muted" if is_heading else _SHADES.get(line[:1], "text")))
            text = preview(line.removesuffix("\r"), MAX_LINE_CHARS)
            cursor.insertText(f"\n{text}" if number else text, style)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


class ChangesView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._record: Record | None = None
        self._diffs: dict[str, str] = {}
        self.tree, self.diff = NodeTree(["Change", "Old", "New"]), DiffView()
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # a path's end names the thing
        self.tree.setMinimumHeight(1)
        self.notes = Line("muted")
        self.undo = action(self, "Undo", partial(self._reverse, "undo"), "discard")
        self.redo = action(self, "Redo", partial(self._reverse, "redo"), "redo")
        self._select = action(self, "Select in the editor", self._point_out, "target")
        self.tree.menu += [self._select, None, self.undo, self.redo]
        self._commands = row(Tool(self.undo, with_text=True), Tool(self.redo), margin=0)
        self._footer = row(self.notes, self._commands, grow=self.notes, margin=2)
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.addWidget(self.tree)
        self._split.addWidget(self.diff)
        self._split.setSizes([1_000, 1_000])
        column(self, self._split, self._footer, grow=self._split)
        on(self.tree.itemActivated, self._point_out)
        on(self.tree.itemClicked, self._point_out)
        on(self.tree.itemPressed, context.shown.stay)
        on(self.tree.currentItemChanged, self._show_diff)
        for signal in (self.tree.currentItemChanged, context.shown.changed, context.link.changed):
            on(signal, self._enable)

    def show_run(self, record: Record) -> None:
        self._record, self._diffs = record, {}
        changes = record["changes"]
        nodes = change_nodes(changes) if changes else []
        self.tree.show_nodes(nodes, open_rows=60)
        self.tree.setHeaderHidden(not (changes and (changes["changed"] or changes.get("settings"))))
        if changes is None:
            self.tree.empty.put("Edits were not tracked for this run.")
        elif describe_changes(changes) and not nodes:
            self.tree.empty.put("This run made edits that are not tracked one by one.")
        else:
            self.tree.empty.put("" if nodes else "No changes.")
        self.notes.put("\n".join(changes["notes"] if changes else ()))
        self._show_diff()
        self._enable()
        if changes and changes.get("files") and record["index"] is not None:
            take = partial(self._take_diffs, record["id"])
            self._context.link.query("changes", take, index=record["index"])

    def _take_diffs(self, run_id: str, changes: Changes) -> None:
        if self._record and self._record["id"] == run_id:
            self._diffs = {f["path"]: f["diff"] for f in changes.get("files", ()) if f.get("diff")}
            self._show_diff()

    def _show_diff(self) -> None:
        """That of the chosen file. Until a row is chosen, the first that there is."""
        node = self.tree.node
        diff = next(iter(self._diffs.values()), None)
        if node:
            diff = None if node.path else self._diffs.get(node.file)
        self.diff.setVisible(diff is not None)
        self.diff.show_diff(diff or "")

    def _enable(self) -> None:
        node, shown = self.tree.node, self._context.shown
        record = shown.record if shown.is_current and self._context.link.status else None
        part = node and ("object" if node.path else "file" if node.file else None)
        is_stored = bool(part and record and record["index"] is not None)
        self.undo.setText(f"Undo this {part or 'object'}")
        self.redo.setText(f"Redo this {part or 'object'}")
        self.undo.setEnabled(is_stored and self._context.undoability.has_changes_left)
        self.redo.setEnabled(is_stored and bool(record and record["redoable"]))
        self._select.setEnabled(part == "object")
        self._commands.setVisible(is_stored)
        self._footer.setVisible(is_stored or bool(self.notes.text()))

    def _point_out(self) -> None:
        if (node := self.tree.node) and node.path:
            self._context.runs.select([node.path])

    def _reverse(self, method: Method) -> None:
        if self._record and (node := self.tree.node):
            only = ["::".join(filter(None, (node.file, node.path)))]  # two scenes may have a Lamp
            self._context.undoing.ask(method, index=self._record["index"], only=only)
