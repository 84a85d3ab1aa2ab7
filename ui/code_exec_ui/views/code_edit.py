"""Typing code: indentation, comments, and completion from the live host."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMimeData, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QListView
from shiboken6 import isValid

from code_exec_service.records import ApiEntry, Completions

from ..models.files import MAX_FILE_BYTES
from ..models.languages import SYNTAX
from ..models.lexing import utf16_length
from ..models.link import Link
from ..slots import guarded, on, timer
from .code_view import CodeView
from .theme import style_sheet

Key = Qt.Key
_KEEP = QTextCursor.MoveMode.KeepAnchor
_POPUP_KEYS = (Key.Key_Return, Key.Key_Enter, Key.Key_Tab, Key.Key_Escape)


class CodeEdit(CodeView):
    hinted = Signal(str)

    def __init__(self, link: Link) -> None:
        super().__init__(link.background)
        self.setReadOnly(False)
        self.setPlaceholderText("Write a snippet, then press Ctrl+Enter.")
        self._link = link
        self._entries: dict[str, ApiEntry] = {}
        self._word_start = 0
        self._names = QStringListModel(self)
        self.completer = QCompleter(self._names, self)
        self.completer.setWidget(self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.popup = QListView(uniformItemSizes=True)
        self.popup.setObjectName("completions")
        self.completer.setPopup(self.popup)
        self._complete_soon = timer(self, 90, self.complete)
        on(self.completer.activated[str], self._insert_completion)  # type: ignore[index]
        on(self.completer.highlighted[str], lambda name: self._hint(self._entries[name]))  # type: ignore[index]

    def replace_code(self, code: str) -> None:
        """As one edit that can be undone."""
        position, cursor = self.textCursor().position(), self.textCursor()
        cursor.select(cursor.SelectionType.Document)
        cursor.insertText(code)
        cursor.setPosition(min(position, cursor.position()))
        self.setTextCursor(cursor)

    def selection_in_place(self) -> str:
        """The selection after as many empty lines as lie above it, so line numbers stay true."""
        cursor = self.textCursor()
        before = self._text_to(cursor.selectionStart()).rpartition("\n")[2]
        selected = cursor.selectedText().replace("\u2029", "\n")
        blank_lines = self.document().findBlock(cursor.selectionStart()).blockNumber()
        indent = before[: len(before) - len(before.lstrip())]
        return "\n" * blank_lines + indent + selected if selected.strip() else ""

    def toggle_comment(self) -> None:
        mark = SYNTAX[self.language].comment

        def toggle(lines: list[str]) -> list[str]:
            filled = [line for line in lines if line.strip()]
            if all(line.lstrip().startswith(mark) for line in filled):
                return [re.sub(f"{mark} ?", "", line, count=1) for line in lines]
            at = min(len(line) - len(line.lstrip()) for line in filled)
            return [f"{ln[:at]}{mark} {ln[at:]}" if ln.strip() else ln for ln in lines]

        self._edit_lines(toggle)

    def complete(self) -> None:
        before = self._text_to(self.textCursor().position())
        self._ask(len(before), partial(self._offer, before))

    @guarded
    def insertFromMimeData(self, source: QMimeData) -> None:
        """A paste or a drop. Qt would hold the loop for seconds over a huge one."""
        size = len(self.code) - len(self.textCursor().selectedText()) + len(source.text())
        if size > MAX_FILE_BYTES:
            self._link.messages.warn(
                f"Nothing was pasted: a tab holds {MAX_FILE_BYTES:,} characters, not {size:,}."
            )
        else:
            super().insertFromMimeData(source)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor, unit = event.key(), self.textCursor(), self._indent_unit()
        if self.popup.isVisible() and key in _POPUP_KEYS:
            event.ignore()  # the completer takes it
            return
        self._complete_soon.stop()
        before = self._text_to(cursor.selectionStart()).rpartition("\n")[2]
        indent = before[: len(before) - len(before.lstrip())]
        if key in (Key.Key_Return, Key.Key_Enter):
            opens = before.rstrip().endswith(tuple(SYNTAX[self.language].opens_block))
            if re.match(r"\s*(return|pass|break|continue|raise)\b[^;]*$", before) and not opens:
                indent = indent.removesuffix(unit)
            self.insertPlainText(f"\n{indent}{unit * opens}")
            self.ensureCursorVisible()
            self.hinted.emit("")
        elif key == Key.Key_Backtab:
            self._edit_lines(lambda lines: [re.sub(r"^(\t| {1,4})", "", line) for line in lines])
        elif key == Key.Key_Tab and "\u2029" in cursor.selectedText():
            self._edit_lines(lambda lines: [line and unit + line for line in lines])
        elif key == Key.Key_Tab:
            self.insertPlainText(unit)
        else:
            is_in_indent = before == indent and indent.endswith(unit) and not cursor.hasSelection()
            if is_in_indent and (key == Key.Key_Backspace or event.text() == "}"):
                cursor.movePosition(cursor.MoveOperation.Left, _KEEP, len(unit))
                self.setTextCursor(cursor)
            super().keyPressEvent(event)
            if event.text() or key in (Key.Key_Left, Key.Key_Right, Key.Key_Home, Key.Key_End):
                self._after_typing(event.text(), before + event.text())

    def _after_typing(self, typed: str, line: str) -> None:
        self.popup.hide()
        in_text = (
            SYNTAX[self.language].comment in line or line.count('"') % 2 or line.count("'") % 2
        )
        if (
            typed
            and not in_text
            and re.search(r"([^\W\d]\w+|[^\W\d]\w*\.\w*|\)\.\w*)$", line[-80:])
        ):
            self._complete_soon.start()
        elif typed in ("(", ",", ")"):
            self._show_signature()

    def _show_signature(self) -> None:
        before, depth = self._text_to(self.textCursor().position()), 0
        self.hinted.emit("")
        for at in reversed(range(max(len(before) - 1_000, 0), len(before))):
            depth += (before[at] == ")") - (before[at] == "(")
            if depth < 0:
                name = re.split(r"\W", before[max(at - 100, 0) : at])[-1]
                self._ask(at, partial(self._hint_at, name))
                return

    def _hint_at(self, name: str, answer: Completions) -> None:
        for entry in answer["items"]:
            if entry["name"] == name:
                self._hint(entry)

    def _ask(self, offset: int, then: Callable[[Completions], object]) -> None:
        def take(answer: Completions) -> None:
            if isValid(self) and self.code[:offset] == asked:
                then(answer)

        asked = self.code[:offset]
        self._link.query("complete", take, code=self.code, offset=offset, language=self.language)

    def _offer(self, before: str, answer: Completions) -> None:
        self._entries = {entry["name"]: entry for entry in answer["items"]}
        is_stale = before != self._text_to(self.textCursor().position()) or not self.isVisible()
        # A word that is whole already must leave Enter to end the line.
        if is_stale or not self._entries or before[answer["start"] :] in self._entries:
            return
        self._word_start = utf16_length(before[: answer["start"]])
        self._names.setStringList(list(self._entries))
        if not self.popup.styleSheet():  # it is a window of its own, outside ours
            self.popup.setStyleSheet(style_sheet())
            self.popup.setFont(self.font())
        place = self.cursorRect().translated(self.viewport().pos())
        place.setWidth(280)
        self.completer.complete(place)
        self.popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _insert_completion(self, name: str) -> None:
        cursor = self.textCursor()
        cursor.setPosition(self._word_start, _KEEP)
        cursor.insertText(name)

    def _hint(self, entry: ApiEntry) -> None:
        doc = entry["doc"].partition("\n\n")[0]
        self.hinted.emit("\n".join(filter(None, (entry["signature"], doc))))

    def _indent_unit(self) -> str:
        """As the code is indented already, or else as its language usually is."""
        used = re.search(r"^(\t|    )", self.code, re.MULTILINE)
        return used[1] if used else SYNTAX[self.language].indent

    def _text_to(self, position: int) -> str:
        """Qt's positions count UTF-16 units."""
        units = self.code.encode("utf-16-le", "replace")
        return units[: 2 * position].decode("utf-16-le", "replace")

    def _edit_lines(self, change: Callable[[list[str]], list[str]]) -> None:
        cursor, document = self.textCursor(), self.document()
        had_selection = cursor.hasSelection()
        start = document.findBlock(cursor.selectionStart()).position()
        last = document.findBlock(cursor.selectionEnd() - had_selection)
        cursor.setPosition(start)
        cursor.setPosition(last.position() + last.length() - 1, _KEEP)
        cursor.insertText("\n".join(change(cursor.selectedText().split("\u2029"))))
        if had_selection:
            cursor.setPosition(start, _KEEP)
        self.setTextCursor(cursor)
