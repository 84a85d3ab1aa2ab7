"""Inputs far past the usual, and texts that try to be more than text."""

import subprocess
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel, QTreeWidget, QTreeWidgetItemIterator, QWidget

from code_exec_ui.models.constants import find_constants
from code_exec_ui.models.files import MAX_ENTRIES
from code_exec_ui.models.lexing import lexer_for, lines_of_spans
from code_exec_ui.models.tools import ToolMaker
from tests.panel.driver import CTRL, LEFT, Key, click, keys, press, until

MARKUP = "<b>R&D</b><img src=x>"


def test_code_past_the_limit_is_refused_and_kept(designer):
    assert designer.send("1" + " " * 49_999)()["value"] == "1"
    designer.write(code := "1" + " " * 50_000)
    keys(designer.code, Key.Key_Return, CTRL)
    assert "50,000" in designer.warning()
    QApplication.clipboard().setText("岩" * 450_000)
    keys(designer.code, Key.Key_V, CTRL)
    assert designer.warning().startswith("Nothing was pasted")
    assert designer.code.toPlainText() == code


def test_a_huge_line_is_lexed_in_steps_and_left_plain():
    steps = list(lines_of_spans(lexer_for("python"), f"{[1] * 5_000}\n2"))
    assert steps.count(None) > 1_000
    assert [*filter(None, steps)] == [(0, []), (1, [(0, 1, "number")])]


def test_long_words_and_open_strings_are_read_in_one_pass():
    """At this size, a pattern that tries again from each character would never end."""
    open_string = 'x = "' + r"{\"a\": 1}, " * 40_000
    assert [c.name for c in find_constants(f"{open_string}\nn: int = 1", "python")] == ["n"]
    members = "int v = F(1);\n" * 30_000
    for language, code in {
        "python": f"{'a' * 500_000}(7)",
        "csharp": f"class A {{ {members} }}\nF(7);",
    }.items():
        maker = ToolMaker({"language": language, "code": code, "request": {}})
        assert [literal.text for literal in maker.literals] == ["7"]


def test_a_no_break_space_hides_no_constant():
    [constant] = find_constants('string\xa0name\xa0= "a\xa0b";', "csharp")
    assert (constant.name, constant.value) == ("name", "a\xa0b")


def test_chosen_cells_are_copied_as_they_are(designer):
    designer.send(r"[{'a': n, 'b': 'x\r\ny', 'c': '=1'} for n in range(3)]")()
    table = designer.result.table
    for row, column in ((2, 2), (0, 1), (2, 0)):
        click(table, table.visualRect(table.model().index(row, column)).center(), LEFT, CTRL)
    keys(table, Key.Key_C, CTRL)
    until(lambda: QApplication.clipboard().text() == '"x\r\ny"\n2\t\'=1\n')


def test_a_table_shows_few_digits_and_copies_all(designer):
    designer.send("[{'x': 8 ** 0.5, 'tiny': -2e-7 / 3, 'late': 1798902837.25}]")()
    model = designer.result.table.model()
    assert [model.index(0, n).data() for n in range(3)] == [
        "2.82843",
        "-6.66667e-08",
        "1798902837.25",
    ]
    press(designer.result, "Copy")
    until(lambda: str(8**0.5) in QApplication.clipboard().text())


def test_a_file_past_the_listed_ones_is_not_missing_and_is_followed(designer, root):
    for number in range(MAX_ENTRIES):
        (root / f"{number}.py").touch()
    (last := root / "z.py").write_text("n = 1")
    until(lambda: designer.context.includes.is_cut)
    assert designer.send("n", include=["z.py"])()["value"] == "1"
    assert designer.window.includes.items["z.py"].text(0) == "z.py"
    designer.open_file("z.py")
    last.write_text("n = 2")
    until(lambda: designer.code.toPlainText() == "n = 2")


def test_markup_stays_text_in_every_label_and_tooltip(toy, designer):
    def tips_of(widget):
        yield widget.toolTip()
        if isinstance(widget, QTreeWidget):
            for step in QTreeWidgetItemIterator(widget):
                yield from map(step.value().toolTip, range(widget.columnCount()))

    def check():
        for widget in designer.window.findChildren(QWidget):
            if isinstance(widget, QLabel) and "R&D" in widget.text():
                assert widget.textFormat() == Qt.TextFormat.PlainText
            for tip in (tip for tip in tips_of(widget) if "R&" in tip):
                assert MARKUP in QTextDocumentFragment.fromHtml(tip).toPlainText()
                seen.add(type(widget).__name__)

    seen, name = set(), MARKUP.replace("/", "")
    code = f"s: str = {MARKUP!r}  # {MARKUP}\neditor.actors[s] = s\nprint(s)\n{{s: [s]}}"
    toy.client(MARKUP).execute(code, purpose=MARKUP, parameters={"t": MARKUP})
    designer.select(0)
    assert designer.field("s").text() == MARKUP
    designer.page("Changes")
    designer.context.messages.warn(MARKUP)
    check()
    designer.command(0, "Save as tool")
    designer.answer("Save tool", name)
    assert "without <" in designer.sheet().problem.text()
    press(designer.sheet(), "Cancel")
    assert {"Line", "NodeTree", "QLineEdit"} <= seen


def test_nobody_meets_half_of_a_package_that_loads_in_steps(tmp_path):
    for name in ("whole", "raced"):
        (package := tmp_path / name).mkdir()
        (package / "__init__.py").write_text("a = 1\nfrom . import part\nb = part.a + 1")
        (package / "part.py").write_text("from . import a")
    script = """
import sys
from code_exec_ui.views.stepwise import import_in_steps
for _ in import_in_steps("whole"):
    assert not {"whole", "whole.part"} & sys.modules.keys()
assert sys.modules["whole"].b == 2 and sys.modules["whole.part"] is sys.modules["whole"].part
for number, _ in enumerate(import_in_steps("raced")):
    if number == 2:
        import raced
assert raced.b == 2 and sys.modules["raced"] is raced and sys.modules["raced.part"] is raced.part
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
