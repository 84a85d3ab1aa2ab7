import csv
import io

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QTreeWidgetItemIterator

from code_exec_ui.models.tables import for_spreadsheet
from tests.panel.driver import click, fill, press, until
from tests.service.helpers import Gate


def cells(tree):
    items = (step.value() for step in QTreeWidgetItemIterator(tree))
    return [[item.text(n) for n in range(item.columnCount())] for item in items]


def test_each_result_gets_its_view(toy, designer):
    results = {
        "'<b>hi</b>'": "Text",
        "[1, 2.5, 3]": "Plot",
        "[(0, 0, 1), (3, 0, 4)]": "Plot",
        "await screenshot()": "Image",
        "{'a': {'id': 2**63 + 1}, 'b': float('nan')}": "Tree",
    }
    for code, page in results.items():
        designer.ended(toy.execute(code)["index"])
        assert designer.result.page == page
        if page == "Plot":
            until(lambda: (plot := designer.result.plot.view) and len(plot.box.addedItems) == 1)
    until(lambda: designer.result.image.images and designer.result.image.images[0].width() == 1)
    assert cells(designer.result.tree)[1:] == [["id", str(2**63 + 1)], ["b", "NaN"]]


def test_a_table_sorts_copies_and_exports_text_as_text(toy, designer, tmp_path):
    toy.execute("[{'n': 10, 's': '=1+1'}, {'n': -9, 's': '바,위'}, {'n': 11, 's': '007'}]")
    designer.ended(0)
    click(designer.result.table.horizontalHeader(), QPoint(10, 8))
    press(designer.result, "Copy")
    until(lambda: QApplication.clipboard().text() == "n\ts\n-9\t바,위\n10\t'=1+1\n11\t'007\n")
    press(designer.result, "Export to CSV...")
    designer.save_to(file := tmp_path / "out.csv")
    rows = csv.reader(file.read_text("utf-8-sig").splitlines())
    assert list(rows) == [["n", "s"], ["-9", "바,위"], ["10", "'=1+1"], ["11", "'007"]]


def test_only_text_that_a_spreadsheet_would_alter_is_marked():
    kept = [-1.5, 2**63, "42", "-3.5", "rock 1"]
    marked = ["007", "1.10", "1e5", "+1", "1-2", "-1+A1", "@A1", "1234567890123456", "-1\n=A1"]
    [row] = csv.reader(io.StringIO(for_spreadsheet([kept + marked], ",")))
    assert row == [*map(str, kept), *(f"'{text}" for text in marked)]


def test_changes_show_old_and_new_and_select_in_the_editor(toy, designer):
    toy.execute("editor.actors['rock'] = {'x': 0, 'y': 0}")
    toy.execute("editor.actors['rock'] = {'x': 0, 'y': 2}")
    designer.ended(1)
    tree = designer.result.changes.tree
    assert cells(tree) == [["Changed in level.json (1)"], ["rock"], ["position.y", "0", "2"]]
    click(tree, tree.visualItemRect(tree.topLevelItem(0).child(0)).center())
    until(lambda: toy.agent.call("info")["selection"] == [{"path": "rock", "type": "Actor"}])


def test_the_log_is_live_and_can_be_filtered_and_copied(toy, designer, tmp_path):
    gate, log, view = Gate(tmp_path), designer.context.log, designer.window.log
    toy.agent.request(
        "execute", code=f"print('one')\nprint('two', file=sys.stderr)\n{gate.code()}print('three')"
    )
    until(lambda: len(log.lines) == 2)
    assert designer.record["state"] == "running"
    gate.open()
    designer.ended(0)
    fill(view.search, "T")
    press(view, "Copy")
    assert QApplication.clipboard().text() == "two\nthree"
    press(view, "1")
    assert log.lines == [{"level": "info", "message": "three"}]


def test_a_big_payload_is_shown_as_cut(toy, designer):
    toy.execute("for i in range(200_000): print(i)\nlist(range(1_000_000))")
    designer.ended(0)
    assert designer.context.log.lines[-1]["message"] == "199999"
    assert designer.context.log.counts["warning"] == 1
    designer.page("Tree")
    assert cells(designer.result.tree)[0] == ["0 to 99"]
