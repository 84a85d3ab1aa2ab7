"""Save as tool: a name, and the literals that become fields."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from code_exec_service.records import Record

from ..models.context import Context
from ..models.messages import Choice
from ..models.tools import ToolMaker
from ..slots import on
from .parts import Placeholder, field, plain_tip
from .sheet import Sheet

_NAME = 1


def ask_for_tool(asker: QWidget, context: Context, record: Record, purpose: str) -> None:
    maker, name, tree = ToolMaker(record), field("Name"), QTreeWidget()
    tree.setRootIsDecorated(False)
    name.setText("tools/" + ("_".join(re.findall(r"\w+", purpose.lower())[:6]) or "my_tool"))
    name.setSelection(len("tools/"), len(name.text()))
    tree.setAccessibleName("Values")
    tree.setHeaderLabels(["Value", "Field name", "Line"])
    tree.header().setDefaultSectionSize(90)
    tree.setEditTriggers(tree.EditTrigger.NoEditTriggers)
    tree.setMinimumHeight(180)
    items = {}
    for literal in maker.literals:
        cells = [literal.text[:100], literal.name, f"{literal.line}: {literal.context[:200]}"]
        item = items[literal] = QTreeWidgetItem(tree, cells)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setCheckState(0, Qt.CheckState.Unchecked)
        item.setToolTip(2, plain_tip(literal.context))
    Placeholder(tree).put("" if items else "This code has no further values to choose from.")
    on(
        tree.itemClicked,
        lambda item, clicked: tree.editItem(item, _NAME) if clicked == _NAME else None,
    )
    on(tree.itemActivated, lambda item: tree.editItem(item, _NAME))

    def save() -> None:
        ticked = Qt.CheckState.Checked
        names = {
            lit: it.text(_NAME).strip() for lit, it in items.items() if it.checkState(0) == ticked
        }
        code = maker.make(names)
        context.includes.create(context.includes.name_for(name.text(), maker.language), code)

    text = (
        "Tick the values that should become fields of the tool's form. Click a name to change it."
    )
    Sheet(asker, "Save as tool", text, [Choice("Save tool", save)], [name, tree])
