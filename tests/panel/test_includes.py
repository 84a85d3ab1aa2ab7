import pytest
from PySide6.QtTest import QTest

from code_exec_ui.views.sheet import Sheet
from tests.manual import example
from tests.panel.driver import Key, keys, press, until


def test_create_rename_and_trash(designer, root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    view = designer.window.includes
    press(view, "New file...")
    designer.answer("Create", "lib/grid")
    until(lambda: designer.context.workspace.current.file == "lib/grid.py")
    (root / "taken.py").write_text("1")
    until(lambda: "taken.py" in view.items)
    keys(view.tree, Key.Key_Delete)  # nothing is selected, whatever has the focus
    assert not designer.window.findChildren(Sheet)
    view.tree.setCurrentItem(view.items["lib/grid.py"])
    keys(view.tree, Key.Key_F2)
    designer.answer("Rename", "taken")
    assert "exists" in designer.sheet().problem.text()
    designer.answer("Rename", "cells")
    until(lambda: designer.context.workspace.current.file == "cells.py")
    view.tree.setCurrentItem(until(lambda: view.items.get("cells.py")))
    keys(view.tree, Key.Key_Delete)
    designer.answer("Move to trash")
    until(lambda: set(view.items) == {"lib", "taken.py"})
    assert (tmp_path / "Trash" / "files" / "cells.py").exists()


def test_the_manuals_last_line_ticks_its_include(designer, root):
    (root / "lib").mkdir()
    (root / "lib" / "grid.py").write_text("gap = 2")
    (root / "tool.py").write_text(f"gap * 21\n{example('panel.md', 'code-exec:')}")
    designer.open_file("tool.py")
    assert designer.run()["result"] == 42


def test_a_suffix_in_capitals_is_listed_for_designers_and_agents(toy, designer, root):
    (root / "GRID.PY").write_text("6 * 7")
    designer.open_file("GRID.PY")
    assert designer.run()["result"] == 42
    assert [file["path"] for file in toy.agent.call("info")["includes"]] == ["GRID.PY"]


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbfa = '\xc2\xa0'\r\nb = 2\r\n", b"# coding: latin-1\r\na = '\xe9'\nb = 2\r\n"],
)
def test_a_file_keeps_its_encoding_and_line_ends(designer, root, content):
    (file := root / "a.py").write_bytes(content)
    designer.open_file("a.py")
    designer.add_and_save("3")
    until(lambda: file.read_bytes() == content + b"3")


def test_a_file_changed_elsewhere_or_read_only_is_not_silently_overwritten(designer, root):
    (file := root / "a.py").write_text("1")
    designer.open_file("a.py")
    file.write_text("22")
    until(lambda: designer.code.toPlainText() == "22")
    QTest.keyClicks(designer.code, " ")
    file.write_text("333")
    file.chmod(0o444)
    designer.add_and_save("+ 4")
    designer.answer("Overwrite")
    assert "version control" in designer.sheet().text.text()
    assert file.read_text() == "333"
    designer.answer("Make writable and save")
    until(lambda: file.read_text() == designer.code.toPlainText())


def test_a_tool_that_is_changed_elsewhere_brings_its_new_includes(designer, root):
    (root / "a.py").write_text("n = 1")
    (root / "b.py").write_text("n = 2")
    (tool := root / "tool.py").write_text('n\n# code-exec: {"include": [{}]}\n')
    designer.open_file("tool.py")
    for name, value in (("a.py", "1"), ("b.py", "2")):
        tool.write_text(f'n\n# code-exec: {{"include": ["{name}"]}}\n')
        until(lambda name=name: name in designer.code.toPlainText())
        assert designer.run()["value"] == value


def test_saving_twice_in_a_row_is_no_conflict(designer, root):
    (root / "a.py").write_text("n = 1")
    designer.open_file("a.py")
    told = []
    designer.context.messages.told.connect(told.append)
    keys(designer.code, Key.Key_M)
    for _ in range(2):
        designer.context.includes.save(designer.context.workspace.current)
    until(lambda: told == ["Saved a.py."] * 2)
