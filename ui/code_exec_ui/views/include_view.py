"""The Includes dock: the include root, with a tick for what the draft in front includes."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from code_exec.sources import has_suffix

from ..models.context import Context
from ..models.files import MAX_ENTRIES, check_name
from ..slots import on
from .parts import Line, Placeholder, Tool, action, column, context_menu, plain_tip, root_item, row
from .sheet import ask_name
from .theme import icon

_NAME = Qt.ItemDataRole.UserRole


class IncludeView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._root, self._workspace, self._link = context.includes, context.workspace, context.link
        self.items: dict[str, QTreeWidgetItem] = {}
        self._ticked: set[str] = set()
        self.tree = QTreeWidget()
        self._top = root_item(self.tree)
        self.tree.setHeaderHidden(True)
        self.tree.setUniformRowHeights(True)
        self.tree.setIndentation(14)
        self.examples = QTreeWidgetItem(self.tree, ["Examples"])
        self.examples.setIcon(0, icon("book", "muted"))
        self.examples.setHidden(True)
        self.tree.setAccessibleName("Includes")
        self.empty, self.summary = Placeholder(self.tree), Line("muted")
        self._creating = [
            action(self, "New file...", self._new_file, "new-file"),
            action(self, "New folder...", self._new_folder, "new-folder"),
        ]
        self._editing = [
            action(self.tree, "Rename...", self._rename, "edit", "F2"),
            action(
                self.tree,
                "Move to trash...",
                lambda: self._root.trash(self._current),
                "trash",
                "Del",
            ),
        ]
        tools = map(Tool, (*self._creating, *self._editing))
        column(self, row(self.summary, *tools, grow=self.summary), self.tree)
        opening = action(self, "Open", self._open, "go-to-file")
        context_menu(self.tree, [opening, *self._editing, None, *self._creating])
        self.setFocusProxy(self.tree)
        on(self.tree.itemActivated, self._open)
        on(self.tree.itemChanged, self._tick)
        on(self._root.changed, self._mirror)
        on(self._workspace.examples_changed, self._list_examples)
        workspace = self._workspace
        for signal in (
            workspace.current_changed,
            workspace.changed,
            self.tree.itemSelectionChanged,
        ):
            on(signal, self._describe)
        on(self._link.project_changed, self._describe)
        self._describe()

    @property
    def _current(self) -> str:
        """The focus alone makes an item current, and that does not show."""
        item = self.tree.currentItem()
        return (item.data(0, _NAME) if item and item.isSelected() else None) or ""

    def _is_folder(self, name: str) -> bool:
        return name in self._root.entries and self._root.entries[name] is None

    def _mirror(self) -> None:
        """An include that is ticked but gone stays listed, or it could not be unticked."""
        entries = self._root.entries
        wanted = {**dict.fromkeys(entries), **dict.fromkeys(sorted(self._ticked))}
        with QSignalBlocker(self.tree):
            for name in reversed(list(self.items)):
                if name not in wanted or (name in entries) != self.items[name].data(1, _NAME):
                    item = self.items.pop(name)
                    (item.parent() or self._top).removeChild(item)
            places: dict[str, int] = {}
            for name in wanted:
                folder, _, text = name.rpartition("/") if name in entries else ("", "", name)
                places[folder] = places.get(folder, -1) + 1
                if name not in self.items:
                    self._add(name, text, folder, places[folder])
        self._describe()

    def _list_examples(self) -> None:
        with QSignalBlocker(self.tree):
            self.examples.takeChildren()
            for example in self._workspace.examples:
                item = QTreeWidgetItem(self.examples, [example.title])
                item.setIcon(0, icon("file-code", "muted"))
                item.setToolTip(0, plain_tip(example.code.partition("\n")[0].strip('#/" ')))
        self.examples.setHidden(not self._workspace.examples)
        self.examples.setExpanded(True)
        self._describe()

    def _add(self, name: str, text: str, folder: str, place: int) -> None:
        exists = name in self._root.entries
        is_missing = not (exists or self._root.is_cut)
        item = self.items[name] = QTreeWidgetItem([text + " (missing)" * is_missing])
        item.setData(0, _NAME, name)
        item.setData(1, _NAME, exists)
        item.setToolTip(0, plain_tip(name))
        glyph = "folder" if self._is_folder(name) else "warning" if is_missing else "file-code"
        item.setIcon(0, icon(glyph, "bad" if is_missing else "muted"))
        item.setCheckState(0, _state(name in self._ticked))
        parent = self.items[folder] if folder else self._top
        parent.insertChild(min(place, parent.childCount()), item)
        if len(self._root.entries) < 50:
            parent.setExpanded(True)

    def _describe(self) -> None:
        draft, before = self._workspace.current, self._ticked
        self._ticked = set(draft.request.get("include", ())) if draft else set()
        with QSignalBlocker(self.tree):
            for name in (before ^ self._ticked) & self.items.keys():
                self.items[name].setCheckState(0, _state(name in self._ticked))
        if any(name not in self._root.entries for name in before ^ self._ticked):
            self._mirror()
        cut = f", first {MAX_ENTRIES:,} listed" if self._root.is_cut else ""
        self.summary.put(f"{len(self._ticked)} ticked for {draft.title}{cut}" if draft else "")
        for item in self._creating:
            item.setEnabled(self._link.known is not None)
        for item in self._editing:
            item.setEnabled(self._current in self._root.entries)
        hint = "Helpers and tools live here. Make a file, then tick it to include it in a run."
        absent = "The project's helpers appear here once an editor is connected."
        self.empty.put(
            "" if self.items or self._workspace.examples else hint if self._link.known else absent
        )

    def _tick(self, item: QTreeWidgetItem) -> None:
        if draft := self._workspace.current:
            name = item.data(0, _NAME)
            others = [other for other in draft.request.get("include", ()) if other != name]
            ticked = others + [name] * (item.checkState(0) == Qt.CheckState.Checked)
            # Later, because the item of a missing include goes away when it is unticked.
            self._link.background.post(
                partial(self._workspace.set_field, draft, "include", ticked or None)
            )

    def _open(self) -> None:
        if (item := self.tree.currentItem()) and item.parent() is self.examples:
            self._workspace.open_example(self._workspace.examples[self.examples.indexOfChild(item)])
        elif (name := item and item.data(0, _NAME)) and not self._is_folder(name):
            self._root.open(name)

    def _folder(self) -> str:
        name = self._current if self._is_folder(self._current) else self._current.rpartition("/")[0]
        return name and f"{name}/"

    def _new_file(self) -> None:
        root = self._root
        create = lambda typed: root.create(root.free_name(typed, root.suffixes), "")  # noqa: E731
        ask_name(self, "New file", f"{self._folder()}helpers{root.suffixes[0]}", "Create", create)

    def _new_folder(self) -> None:
        create = lambda typed: self._root.create_folder(self._root.free_name(typed, ()))  # noqa: E731
        ask_name(self, "New folder", self._folder(), "Create", create)

    def _rename(self) -> None:
        def rename(typed: str) -> None:
            own_first = sorted(self._root.suffixes, key=lambda suffix: not has_suffix(old, suffix))
            suffixes = () if self._is_folder(old) else tuple(own_first)
            if check_name(typed, suffixes) != old:
                self._root.rename(old, self._root.free_name(typed, suffixes))

        old = self._current
        ask_name(self, f"Rename {old}", old, "Rename", rename)


def _state(is_ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked
