"""A snippet's constants, as fields."""

import json
from typing import Any

from pyqtgraph.parametertree import Parameter, ParameterTree
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit

from ...models.constants import Constant
from ...models.messages import Problem
from ..parts import plain_tip
from ..theme import FIELD_HEIGHT, icon


class Form(ParameterTree):  # type: ignore[misc]
    """A value that no field can hold exactly, such as a list, is typed as JSON."""

    def __init__(self) -> None:
        super().__init__(showHeader=False)
        self.setAccessibleName("Values")
        self.setAlternatingRowColors(False)
        self.setIndentation(6)
        self.fields: dict[str, Any] = {}
        self._constants: list[Constant] = []

    def show_constants(self, constants: list[Constant]) -> None:
        """A field keeps what was typed into it while its constant stays as it is."""
        typed = {(c.name, repr(c.value)): self.fields[c.name].value() for c in self._constants}
        self._constants, self.fields = constants, {c.name: _parameter(c) for c in constants}
        group = Parameter.create(name="values", type="group", children=list(self.fields.values()))
        self.setParameters(group, showTop=False)
        for constant in constants:
            field = self.fields[constant.name]
            field.setValue(typed.get((constant.name, repr(constant.value)), field.value()))
            for item in field.items:
                # An editor that is always there needs no label, which would read HTML.
                item.displayLabel.setTextFormat(Qt.TextFormat.PlainText)
                item.hideWidget = False
                item.widget.setStyleSheet("")
                item.widget.show()
                item.displayLabel.hide()
                item.widget.setMaximumHeight(FIELD_HEIGHT)
                item.widget.setMinimumHeight(FIELD_HEIGHT - 6)
                item.widget.setAccessibleName(constant.name)
                item.widget.setToolTip(plain_tip(constant.note))
                item.defaultBtn.setIcon(icon("discard", "muted"))
                item.defaultBtn.setToolTip("Reset")
                size = item.sizeHint(1)
                size.setHeight(FIELD_HEIGHT)
                item.setSizeHint(1, size)

    def changed_values(self) -> dict[str, Any]:
        values = {}
        for constant in self._constants:
            field = self.fields[constant.name]
            for item in field.items:  # what is being typed has not reached the parameter yet
                if isinstance(item.widget, QAbstractSpinBox | QLineEdit):
                    item.widget.editingFinished.emit()
                item.widgetValueChanged()
            if (value := field.value()) != field.defaultValue():
                try:
                    values[constant.name] = json.loads(value) if _is_json(constant) else value
                except ValueError as error:
                    raise Problem(f"{constant.name} takes JSON: {error}") from None
        return values


def _is_json(constant: Constant) -> bool:
    value = constant.value
    if isinstance(value, str):
        return "\n" in value or len(value) > 30_000
    return not isinstance(value, int | float) or (isinstance(value, int) and abs(value) > 2**53)


def _parameter(constant: Constant) -> Any:
    value = json.dumps(constant.value, ensure_ascii=False) if _is_json(constant) else constant.value
    options: dict[str, Any] = {"type": type(value).__name__, "value": value, "default": value}
    if type(value) is float:
        options |= {"decimals": 15, "step": 1.0 if abs(value) >= 10 else 0.1}
    elif type(value) is int:
        options["format"] = "{value:d}"
    return Parameter.create(name=constant.name, **options)
