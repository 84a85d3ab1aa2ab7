"""What the run on show changed, with the diffs of its files, and the undo of one object or file."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from code_exec_service.records import Changes, Record, describe_changes

from ..models.change_tree import change_nodes
from ..models.context import Context
from ..models.undoing import Method
from ..slots import guarded, on
from .parts import Line, Tool, action, column, row
from .value_views import NodeTree

OPEN_ROWS = 60


class ChangesView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._record: Record | None = None
        self.tree = NodeTree(["Change", "Old", "New"])
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # a path's end names the thing
        self.tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tree.header().setSectionResizeMode(0, self.tree.header().ResizeMode.Fixed)
        self.tree.header().setStretchLastSection(False)
        self.notes = Line("muted")
        self.undo = action(self, "Undo", partial(self._reverse, "undo"), "discard")
        self.redo = action(self, "Redo", partial(self._reverse, "redo"), "redo")
        self._select = action(self, "Select in the editor", self._point_out, "target")
        self.tree.menu += [self._select, None, self.undo, self.redo]
        self._commands = row(Tool(self.undo, with_text=True), Tool(self.redo), margin=0)
        self._footer = row(self.notes, self._commands, grow=self.notes, margin=2)
        self._layout = column(self, self.tree, self._footer, grow=self.tree)
        on(self.tree.itemActivated, self._point_out)
        on(self.tree.itemClicked, self._point_out)
        on(self.tree.itemPressed, context.shown.stay)
        on(self.tree.currentItemChanged, self._follow_choice)
        for signal in (context.shown.changed, context.link.changed):
            on(signal, self._enable)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.tree.setColumnWidth(0, self.width() * 9 // 20)  # it also holds the indentation

    def show_run(self, record: Record) -> None:
        self._record = record
        changes = record["changes"]
        nodes = change_nodes(changes, {}) if changes else []
        self.tree.show_nodes(nodes, OPEN_ROWS)
        self.tree.setHeaderHidden(not (changes and (changes["changed"] or changes.get("settings"))))
        if changes is None:
            self.tree.empty.put("Edits were not tracked for this run.")
        elif describe_changes(changes) and not nodes:
            self.tree.empty.put("This run made edits that are not tracked one by one.")
        else:
            self.tree.empty.put("" if nodes else "No changes.")
        self.notes.put("\n".join(changes["notes"] if changes else ()))
        self._enable()
        if changes and changes.get("files") and record["index"] is not None:
            take = partial(self._take_diffs, record)
            self._context.link.query("changes", take, index=record["index"])

    def _take_diffs(self, record: Record, whole: Changes) -> None:
        """A record has none. Its lists are short, where those of `whole` may not be."""
        diffs = {file["path"]: file["diff"] for file in whole["files"] if "diff" in file}
        if diffs and record is self._record and record["changes"]:
            self.tree.show_nodes(change_nodes(record["changes"], diffs), OPEN_ROWS)

    def _follow_choice(self) -> None:
        """The row of commands may appear over the very row that was chosen."""
        self._enable()
        self._layout.activate()
        self.tree.scrollTo(self.tree.currentIndex())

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
