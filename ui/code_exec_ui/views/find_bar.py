"""Find and replace, in whichever code is in front."""

from collections.abc import Callable

from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame

from code_exec_service.wording import counted

from ..slots import on
from .code_view import CodeView
from .parts import Line, Tool, action, column, field, row

Flag = QTextDocument.FindFlag


class FindBar(QFrame):
    def __init__(self, view: Callable[[], CodeView]) -> None:
        super().__init__()
        self._view = view
        self.sought, self.replacement, self.count = (
            field("Find"),
            field("Replace with"),
            Line("muted"),
        )
        self._case = action(self, "Match case", self._search, "case-sensitive", toggles=True)
        back = action(
            self, "Previous", lambda: self.step(backward=True), "arrow-up", "Shift+Return"
        )
        onward = action(self, "Next", self.step, "arrow-down")
        close = action(self, "Close", self._dismiss, "close", "Esc")
        one = action(self, "Replace", self._replace, "replace")
        every = action(self, "Replace all", self._replace_all, "replace-all")
        self._replacing = row(self.replacement, Tool(one), Tool(every), grow=self.replacement)
        tools = map(Tool, (self._case, back, onward, close))
        column(self, row(self.sought, self.count, *tools, grow=self.sought), self._replacing)
        on(self.sought.textChanged, self._search)
        on(self.sought.returnPressed, self.step)
        on(self.replacement.returnPressed, self._replace)
        self.hide()

    def open(self, replacing: bool) -> None:
        selected = self._view().textCursor().selectedText()
        if selected and "\u2029" not in selected:
            self.sought.setText(selected)
        self._replacing.setVisible(replacing and not self._view().isReadOnly())
        self.show()
        self.sought.setFocus()
        self.sought.selectAll()

    def step(self, backward: bool = False) -> None:
        self._find(self._view().textCursor(), backward)

    def _search(self) -> None:
        cursor = self._view().textCursor()
        cursor.setPosition(cursor.selectionStart())
        self._find(cursor)

    def _find(self, start: QTextCursor, backward: bool = False) -> None:
        view, text = self._view(), self.sought.text()
        flags = self._flags() | (Flag.FindBackward if backward else Flag(0))
        found = view.document().find(text, start, flags)
        if found.isNull():
            found = view.document().find(text, len(view.code) if backward else 0, flags)
        if not found.isNull():
            view.setTextCursor(found)
        self.count.put(text and f"{self._fold(view.code).count(self._fold(text)):,} found")

    def _replace(self) -> None:
        cursor = self._view().textCursor()
        is_match = self._fold(cursor.selectedText()) == self._fold(self.sought.text())
        if cursor.hasSelection() and is_match and not self._view().isReadOnly():
            cursor.insertText(self.replacement.text())
        self.step()

    def _replace_all(self) -> None:
        if self._view().isReadOnly():
            return
        document, count = self._view().document(), 0
        whole = found = QTextCursor(document)
        whole.beginEditBlock()
        while not (found := document.find(self.sought.text(), found, self._flags())).isNull():
            found.insertText(self.replacement.text())
            count += 1
        whole.endEditBlock()
        self.count.put(counted(count, "replacement"))

    def _flags(self) -> QTextDocument.FindFlag:
        return Flag.FindCaseSensitively if self._case.isChecked() else Flag(0)

    def _fold(self, text: str) -> str:
        return text if self._case.isChecked() else text.lower()

    def _dismiss(self) -> None:
        self.hide()
        self._view().setFocus()
