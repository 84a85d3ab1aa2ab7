import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from code_exec_ui.models.lexing import lexer_for, lines_of_spans
from tests.panel.driver import CTRL, Key, click, fill, keys, press, until

SHIFT = Qt.KeyboardModifier.ShiftModifier


def underlined(view):
    return [cursor.blockNumber() + 1 for cursor, _ in view.faults]


def test_the_first_start_shows_examples_that_run(host, open_panel):
    designer = open_panel()
    assert designer.context.workspace.current.title == "hello"
    assert designer.run()["value"] == "42"
    assert designer.window.includes.examples.childCount() >= 4


def test_typing_indents_comments_and_colours(designer):
    code = designer.code
    for line in ("for i in (1, 2):", "pass;"):
        QTest.keyClicks(code, line)
        keys(code, Key.Key_Return)
    keys(code, Key.Key_Backspace)
    QTest.keyClicks(code, "i")
    assert code.toPlainText() == "for i in (1, 2):\n    pass;\ni"
    until(lambda: code.document().firstBlock().layout().formats())
    keys(code, Key.Key_A, CTRL)
    keys(code, Key.Key_Slash, CTRL)
    assert code.toPlainText() == "# for i in (1, 2):\n#     pass;\n# i"
    keys(code, Key.Key_Slash, CTRL)
    keys(code, Key.Key_Tab)
    assert code.toPlainText() == "    for i in (1, 2):\n        pass;\n    i"
    keys(code, Key.Key_Backtab)
    assert designer.run()["value"] == "2"


@pytest.mark.parametrize(
    ("language", "code", "last_line"),
    [
        ("python", '"""a\n🌲""" if', [(0, 5, "string"), (6, 2, "keyword")]),
        ("gdscript", "@tool\nawait 1", [(0, 5, "keyword"), (6, 1, "number")]),
        ("csharp", "/* a\nb */ new", [(0, 4, "comment"), (5, 3, "keyword")]),
    ],
)
def test_each_language_is_coloured_across_lines(language, code, last_line):
    def by_column(spans):
        return {column: kind for at, length, kind in spans for column in range(at, at + length)}

    *_, (_, spans) = lines_of_spans(lexer_for(language), code)
    assert by_column(spans) == by_column(last_line)


def test_find_and_replace(designer):
    designer.write("a = 'Rock'\nb = 'rock' + 'rock'")
    finder = designer.editor.finder
    keys(designer.code, Key.Key_H, CTRL)
    fill(finder.sought, "rock")
    assert finder.count.text() == "3 found"
    press(finder, "Match case")
    fill(finder.replacement, "rocks")
    press(finder, "Replace all")
    assert designer.code.toPlainText() == "a = 'Rock'\nb = 'rocks' + 'rocks'"
    keys(designer.code, Key.Key_Z, CTRL)
    assert "rocks" not in designer.code.toPlainText()


def test_completion_and_signatures_come_from_the_host(designer):
    designer.write("'🌲'\nmath")
    QTest.keyClicks(designer.code, ".sqr")
    until(designer.code.popup.isVisible)
    QTest.keyClick(designer.code.popup, Key.Key_Return)
    assert designer.code.toPlainText() == "'🌲'\nmath.sqrt"
    QTest.keyClicks(designer.code, "(")
    until(lambda: designer.editor.hint.text().startswith("sqrt(x"))


def test_a_selection_runs_with_the_buffers_line_numbers(designer):
    designer.write("raise SystemExit\nif True:\n    a = 1\n    a / 0")
    keys(designer.code, Key.Key_Up, SHIFT)
    keys(designer.code, Key.Key_Home, SHIFT)
    assert 'File "snippet.py", line 4' in designer.run()["error"]
    until(lambda: underlined(designer.code) == [4])


def test_frames_link_to_their_lines_in_includes_too(designer, root):
    (root / "lib.py").write_text("def fail():\n    pass\n    raise ValueError\n")
    designer.write("x = 1\nfail()\nx")
    draft, includes = designer.code, designer.window.includes
    includes.tree.setCurrentItem(until(lambda: includes.items.get("lib.py")))
    keys(includes.tree, Key.Key_Space)
    until(lambda: "1 ticked" in includes.summary.text())
    designer.run()
    text = designer.result.text

    def follow(number):
        click(text, text.cursorRect(text.links[number][0]).center() - QPoint(20, 0))

    follow(1)
    until(lambda: designer.context.workspace.current.file == "lib.py")
    assert (designer.code.textCursor().blockNumber(), underlined(designer.code)) == (2, [3])
    follow(0)
    assert (designer.code, draft.textCursor().blockNumber()) == (draft, 1)


def test_budget_safety_and_rollback_are_sent(toy, designer):
    designer.write("editor.actors['a'] = 1\nwhile True: pass")
    options = designer.editor.options
    fill(options.budget, "0.2")
    keys(options.budget, Key.Key_Return)
    press(options, "Rollback")
    press(options, "Safety checks")
    record = designer.run()
    assert (record["errorKind"], record["rollback"], record["safetyChecks"]) == (
        "Timeout",
        True,
        False,
    )
    assert toy.execute("editor.actors")["result"] == {}


def test_constants_are_a_form_that_replay_offers_again(designer):
    code = 'count: int = 2\ngap: float = 0.123456789\nname: str = "<b>a"\n[count, gap, name]'
    designer.write(code)
    fill(designer.field("count"), "1234567")
    fill(designer.field("name"), "tree")
    click(designer.editor.page.run_button)
    assert designer.ended(0)["result"] == [1234567, 0.123456789, "tree"]
    assert designer.code.toPlainText() == code
    designer.select(0)
    assert designer.field("count").text() == "1234567"
    fill(designer.field("gap"), "2.5")
    click(designer.editor.page.run_button)
    assert (designer.ended(1)["result"], designer.record["replayOf"]) == ([1234567, 2.5, "tree"], 0)


def test_save_as_tool(toy, designer, root):
    (root / "lib.py").write_text("def twice(n): return 2 * n")
    toy.execute("[twice(n=21), label]", include=["lib.py"], parameters={"label": "x"})
    designer.command(0, "Save as tool")
    tree = designer.sheet().findChild(type(designer.window.includes.tree))
    tree.setCurrentItem(tree.topLevelItem(0))
    keys(tree, Key.Key_Space)
    designer.answer("Save tool", "../outside")
    assert "inside the include root" in designer.sheet().problem.text()
    designer.answer("Save tool", "tools/double")
    until(lambda: designer.context.workspace.current.file == "tools/double.py")
    fill(designer.field("n"), "5")
    assert designer.run()["result"] == [10, "x"]
    assert (root / "tools" / "double.py").read_text().startswith('n: int = 21\nlabel: str = "x"\n')


def test_blank_code_is_refused_and_the_run_on_show_stays_usable(designer):
    designer.run("1")
    designer.write(" ")
    keys(designer.code, Key.Key_Return, CTRL)
    assert "blank" in designer.warning()
    press(designer.result, "Replay")
    assert designer.ended(1)["replayOf"] == 0
