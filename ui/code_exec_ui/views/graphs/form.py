"""A snippet's constants, as fields."""

from decimal import Decimal
from functools import partial
from typing import Any

from pyqtgraph.parametertree import Parameter, ParameterItem, ParameterTree
from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit

from ...models.constants import Constant, Typed, field_value
from ...slots import guarded, on
from ..parts import Tool, action, plain_tip, root_item, row
from ..theme import FIELD_HEIGHT


class _Row(ParameterItem):  # type: ignore[misc]
    """pyqtgraph's own editors drop a mistyped number in silence, change under a passing wheel,
    and have slots that are not guarded."""

    def __init__(self, param: Any, depth: int) -> None:
        super().__init__(param, depth)
        constant: Constant = param.opts["constant"]
        self.widget: QCheckBox | QLineEdit
        if isinstance(constant.value, bool):
            self.widget = QCheckBox()
            on(self.widget.toggled, lambda is_on: param.setValue(is_on))
        else:
            self.widget = QLineEdit(maxLength=2**31 - 1)
            on(self.widget.textEdited, lambda text: param.setValue(text))
        if type(constant.value) in (int, float):
            action(self.widget, "More", partial(self._step, 1), keys="Up")
            action(self.widget, "Less", partial(self._step, -1), keys="Down")
        self.widget.setAccessibleName(constant.name)
        self.widget.setToolTip(plain_tip(constant.note))
        self._reset = action(self.widget, "Reset", lambda: param.setToDefault(), "discard")
        self._cell = row(self.widget, Tool(self._reset), grow=self.widget, margin=0)
        self.setToolTip(0, plain_tip(constant.note))
        self.setSizeHint(1, QSize(60, FIELD_HEIGHT))
        self.valueChanged(param, param.value())

    def treeWidgetChanged(self) -> None:
        super().treeWidgetChanged()
        if (tree := self.treeWidget()) is not None:
            tree.setItemWidget(self, 1, self._cell)

    def valueChanged(self, param: Any, value: Any) -> None:
        self._reset.setEnabled(value != param.defaultValue())
        if isinstance(self.widget, QCheckBox):
            self.widget.setChecked(value)
        elif value != self.widget.text():
            self.widget.setText(value)

    def _step(self, sign: int) -> None:
        """By one in the last digit."""
        try:
            number = Decimal(self.param.value())
            self.param.setValue(str(number + Decimal(sign).scaleb(int(number.as_tuple().exponent))))
        except (ArithmeticError, ValueError):
            return


class _Field(Parameter):  # type: ignore[misc]
    itemClass = _Row


class Form(ParameterTree):  # type: ignore[misc]
    edited = Signal(str, object)  # a field's name, and its entry in `Typed`

    # Each of pyqtgraph's methods that Qt calls.
    event = guarded(ParameterTree.event)
    sizeHint = guarded(ParameterTree.sizeHint)
    selectionChanged = guarded(ParameterTree.selectionChanged)
    itemChangedEvent = guarded(ParameterTree.itemChangedEvent)
    itemExpandedEvent = guarded(ParameterTree.itemExpandedEvent)
    itemCollapsedEvent = guarded(ParameterTree.itemCollapsedEvent)

    def __init__(self) -> None:
        super().__init__(showHeader=False)
        root_item(self)  # pyqtgraph has taken it already
        self.setAccessibleName("Values")
        self.setAlternatingRowColors(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setIndentation(6)
        self.fields: dict[str, Any] = {}

    def show_constants(self, constants: list[Constant], typed: Typed) -> None:
        self.fields = {}
        for constant in constants:
            name, default = constant.name, field_value(constant)
            shown = typed[name][1] if name in typed else default
            self.fields[name] = _Field(name=name, value=shown, default=default, constant=constant)
            on(self.fields[name].sigValueChanged, self._tell_edit)
        group = Parameter(name="values", children=list(self.fields.values()))
        self.setParameters(group, showTop=False)
        # Left to the garbage collector, they would be destroyed on whichever thread it runs.
        for old in self.findChildren(Parameter):
            old.deleteLater()
        for new in (group, *self.fields.values()):
            new.setParent(self)

    def _tell_edit(self, field: Any) -> None:
        self.edited.emit(field.name(), [field.defaultValue(), field.value()])
