"""Questions, asked inside the window: a dialog would need a loop, or a window manager."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QPlainTextEdit,
    QWidget,
)
from shiboken6 import isValid

from ..models.messages import Choice, Messages, Problem
from ..slots import guarded, on
from .parts import STRETCH, Button, column, field, label, main_window, row

_MARGINS = 52  # around the card and inside it


class Sheet(QFrame):
    """It covers the window until it is answered. A choice that raises a problem leaves it open."""

    def __init__(
        self,
        asker: QWidget,
        title: str,
        text: str,
        choices: Sequence[Choice],
        body: Sequence[QWidget] = (),
    ) -> None:
        asker = main_window(asker)
        for earlier in asker.findChildren(Sheet):
            if earlier.isVisible() and earlier.accessibleName() == title:
                earlier.dismiss()  # asked twice, it would be done twice
        super().__init__(asker)
        self.setAccessibleName(title)
        self.setObjectName("veil")
        self._focus = QApplication.focusWidget()
        self.text, self.problem = label(text), label(role="warning")
        self.problem.hide()
        self.buttons = [Button("Cancel" if choices else "Close", self.dismiss)]
        for choice in choices:
            role = "danger" if choice.destructive else "primary"
            self.buttons.append(Button(choice.label, partial(self._choose, choice), role))
        safe = [b for b, c in zip(self.buttons[1:], choices, strict=True) if not c.destructive]
        self._default = (safe or self.buttons)[0]
        card = QFrame()
        card.setObjectName("card")
        card.setMaximumWidth(640 if len(body) > 1 or not choices else 440)
        buttons = self._button_row = row(STRETCH, *self.buttons, margin=0)
        column(card, label(title, "title"), self.text, *body, self.problem, buttons, gap=14)
        layout = QHBoxLayout(self)
        layout.addStretch(1)
        layout.addWidget(card, 1_000, Qt.AlignmentFlag.AlignVCenter)
        layout.addStretch(1)
        self.setGeometry(asker.rect())
        self.show()
        if self._focus and self._focus.window() is not asker:
            asker.activateWindow()
        (body[0] if body else self._default).setFocus()

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()
        if self._focus and isValid(self._focus):
            self._focus.setFocus()

    def _choose(self, choice: Choice) -> None:
        if self.isHidden():  # answered already
            return
        try:
            choice.act()
        except Problem as problem:
            self.problem.setText(str(problem))
            self.problem.show()
        else:
            self.dismiss()

    @guarded
    def event(self, event: QEvent) -> bool:
        """No shortcut acts behind a question, except Stop's."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            is_shifted = event.modifiers() == Qt.KeyboardModifier.ShiftModifier
            event.setAccepted(not (is_shifted and event.key() == Qt.Key.Key_F5))
            return True
        return super().event(event)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self._default.click()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        """Buttons that do not fit side by side are stacked, so that none is cut short."""
        needed = sum(button.sizeHint().width() + 4 for button in self.buttons) + _MARGINS
        ways, layout = QBoxLayout.Direction, self._button_row.layout()
        assert isinstance(layout, QBoxLayout)
        layout.setDirection(ways.LeftToRight if needed <= self.width() else ways.BottomToTop)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    @guarded
    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab stays in the sheet."""
        stops = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        if not stops:  # it is being hidden
            return super().focusNextPrevChild(forward)
        here = next((number for number, stop in enumerate(stops) if stop.hasFocus()), -1)
        stops[(here + (1 if forward else -1)) % len(stops)].setFocus(Qt.FocusReason.TabFocusReason)
        return True


def ask(asker: QWidget, title: str, text: str, choices: Sequence[Choice], details: str) -> None:
    body = []
    if details:
        body.append(view := QPlainTextEdit(details, readOnly=True, tabChangesFocus=True))
        view.setAccessibleName("Details")
        view.setMinimumHeight(40)
        view.setMaximumHeight(min(2 * details.count("\n") + 4, 12) * view.fontMetrics().height())
    Sheet(asker, title, text, choices, body)


def ask_name(
    asker: QWidget, title: str, start: str, verb: str, take: Callable[[str], object]
) -> None:
    name = field("Name")
    name.setText(start)
    name.setSelection(start.rfind("/") + 1, len(Path(start).stem) * (not start.endswith("/")))
    text = "A name under the include root. Use / for folders."
    Sheet(asker, title, text, [Choice(verb, lambda: take(name.text()))], [name])


def ask_where_to_save(
    asker: QWidget, messages: Messages, name: str, take: Callable[[Path], object]
) -> None:
    def chosen(text: str) -> None:
        if (path := Path(text)).exists():
            replace = Choice("Replace", partial(take, path), destructive=True)
            messages.ask(f"Replace {path.name}?", f"{path} exists already.", replace)
        else:
            take(path)

    dialog = QFileDialog(main_window(asker), "Export", str(Path.home() / name))
    # The system's dialog, and Qt's question before overwriting, each run a loop of their own.
    dialog.setOptions(dialog.Option.DontUseNativeDialog | dialog.Option.DontConfirmOverwrite)
    dialog.setAcceptMode(dialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    on(dialog.fileSelected, chosen)
    dialog.open()
