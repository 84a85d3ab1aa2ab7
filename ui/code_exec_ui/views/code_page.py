"""One tab of the editor: code, under the form of its constants."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ..models.background import Background
from ..models.constants import (
    Constant,
    Typed,
    find_constants,
    still_typed,
    typed_values,
    with_values,
)
from ..slots import on, timer
from .code_view import CodeView
from .later import Later
from .parts import Button, Line, column, row
from .theme import FIELD_HEIGHT

if TYPE_CHECKING:
    from .graphs import Form

MAX_FIELDS = 40
_MAX_ROWS_IN_SIGHT = 5


class CodePage(QWidget):
    form_edited = Signal()
    overruled = Signal(object)  # the parameters whose constants were given new values in the code

    def __init__(
        self, background: Background, view: CodeView, verb: str, run: Callable[[], object]
    ) -> None:
        super().__init__()
        self.view = view
        self.parameters: dict[str, Any] = {}
        self.constants: list[Constant] = []
        self.typed: Typed = {}
        self._written: dict[str, str] = {}
        self.form: Later[Form] = Later(background, lambda graphs: graphs.Form(), self._wire)
        self.run_button = Button(verb, run, glyph="play")
        caption = Line("muted")
        caption.put("Values")
        self._heading = row(caption, self.run_button, grow=caption)
        column(self, self._heading, self.form, view, grow=view)
        self.read_soon = timer(self, 300, self.read_constants)
        self.setFocusProxy(view)
        self._show_form()

    def read_constants(self) -> None:
        found = find_constants(self.view.code, self.view.language)
        before, self._written = (
            self._written,
            self._written | {c.name: repr(c.value) for c in found},
        )
        if names := [n for n in self.parameters if n in before and before[n] != self._written[n]]:
            self.overruled.emit(names)
        found = with_values(found, self.parameters)
        constants = [constant._replace(span=(0, 0)) for constant in found[:MAX_FIELDS]]
        if repr(constants) != repr(self.constants):  # 1, 1.0 and True are equal, but not alike
            self.constants = constants
            self._keep(self.typed)
            self._show_form()
            self._fill()

    def reset_form(self) -> None:
        self.constants, self.typed, self._written = [], {}, {}
        self._show_form()
        self._fill()
        self.read_constants()

    def changed_values(self) -> dict[str, Any]:
        self.read_constants()
        return typed_values(self.constants, self.typed)

    def _keep(self, typed: Typed) -> None:
        if (kept := still_typed(self.constants, typed)) != self.typed:
            self.typed = kept
            self.form_edited.emit()

    def _show_form(self) -> None:
        self.form.setFixedHeight(FIELD_HEIGHT * min(len(self.constants), _MAX_ROWS_IN_SIGHT) + 6)
        for part in (self._heading, self.form):
            part.setVisible(bool(self.constants))

    def _wire(self) -> None:
        assert self.form.view is not None
        on(self.form.view.edited, lambda name, pair: self._keep(self.typed | {name: pair}))
        self._fill()

    def _fill(self) -> None:
        if self.form.view:
            self.form.view.show_constants(self.constants, self.typed)
