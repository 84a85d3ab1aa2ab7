"""What the panel keeps on the disk, also when the disk is full, read-only or damaged."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.panel.driver import CTRL, Key, drag, fill, keys, opened_panel, until
from tests.support import bound_by_permissions

STORED = Path(__file__).with_name("stored")  # as the first release wrote them


def holds(folder, text):
    try:
        return any(text.encode() in file.read_bytes() for file in folder.rglob("draft-*.json"))
    except FileNotFoundError:  # a newer save took its place
        return False


def in_own_process(scenario, project):
    """Without root's right to ignore permissions, and with limits of its own."""
    command = [sys.executable, "-m", "tests.panel.test_drafts", scenario.__name__, project]
    options = {"cwd": Path(__file__).parents[2], "capture_output": True, "text": True}
    done = bound_by_permissions(lambda: subprocess.run(command, **options))
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr


def test_the_first_releases_files_open_whole(toy, open_panel, shelf, root):
    shutil.copytree(STORED, shelf)
    (root / "grid.py").write_text("gap = 2\n")
    designer = open_panel(size=(1300, 800))
    assert [(draft.title, draft.code, draft.is_edited) for draft in designer.drafts] == [
        ("grid.py", "gap = 2\n\ngap = 3", True),
        ("Rocks", "count: int = 20\n'岩' * count * gap", False),
    ]
    until(designer.window.docks.by_name["Log"].isHidden)
    assert not designer.window.header.warning.text()
    record = designer.run()
    assert (record["value"], record["request"]["timeoutMs"]) == ("岩" * 4, 5000)


def test_a_forms_values_are_kept_with_the_draft(toy, open_panel):
    designer = open_panel()
    designer.write("n: int = 1\nname: str = 'a'\nloud: bool = False\nf'{n} {name} {loud}'")
    fill(designer.field("n"), "7")
    fill(designer.field("name"), "<b> ")
    keys(designer.field("loud"), Key.Key_Space)
    designer.window.close()
    again = open_panel()
    again.editor.run()  # before the form has been painted
    assert again.ended(0)["value"] == "7 <b>  True"
    assert (again.field("n").text(), again.field("loud").isChecked()) == ("7", True)


def test_a_kept_value_gives_way_to_a_constant_that_was_changed(toy, open_panel, root):
    (tool := root / "tool.py").write_text("a: int = 1\nb: int = 1\n[a, b]")
    designer = open_panel()
    designer.open_file("tool.py")
    for name in "ab":
        fill(designer.field(name), "7")
    assert not designer.context.workspace.current.is_edited
    designer.window.close()
    tool.write_text("a: int = 2\nb: int = 1\n[a, b]")
    again = open_panel()
    until(lambda: "= 2" in again.code.toPlainText())
    assert again.run()["result"] == [2, 7]


def test_a_crash_just_after_a_save_is_no_conflict(toy, open_panel, root):
    (file := root / "a.py").write_text("1")
    designer = open_panel()
    designer.open_file("a.py")
    designer.code.insertPlainText("2")
    designer.window.close()
    file.write_text("21")
    draft = open_panel().context.workspace.current
    until(lambda: not draft.is_edited)
    assert draft.code == "21"


def test_two_panels_that_edit_one_draft_leave_two(toy, open_panel, shelf):
    first = open_panel()
    first.write("base")
    until(lambda: holds(shelf, "base"))
    second = open_panel()
    first.code.appendPlainText("one")
    second.code.appendPlainText("two")
    until(lambda: holds(shelf, "base\\none") and holds(shelf, "base\\ntwo"))
    assert open_panel().codes() == ["base\none", "base\ntwo"]  # neither panel was closed


def test_dragged_tabs_come_back_in_their_order(toy, open_panel):
    designer = open_panel(size=(1900, 800))
    for code in "123":
        designer.write(code)
    tabs = designer.editor.tabs
    until(lambda: tabs.tabRect(tabs.count() - 1).right() < tabs.width())
    drag(tabs, tabs.tabRect(tabs.count() - 1).center(), tabs.tabRect(2).center())
    designer.window.close()
    again, seen = open_panel(), []
    assert len(again.editor.pages) == 1  # the others cost nothing until they are looked at
    for _ in range(3):
        seen.append(again.code.toPlainText())
        keys(again.code, Key.Key_PageDown, CTRL)
    assert seen == ["3", "1", "2"]


def test_damaged_files_are_told_of_and_kept(toy, open_panel, shelf):
    whole = {"version": 1, "title": "t", "language": "python", "code": "'whole'", "request": {}}
    whole |= {"file": "", "digest": "", "is_edited": True, "place": 1.0}
    wrong = [{"code": 1}, {"request": {"include": [1]}}, {"typed": {"n": 1}}, {"version": 2}]
    damaged = [b"", b"\0" * 99, b"[]", b"[" * 100_000, json.dumps(whole).encode()[:-9]]
    damaged += [json.dumps(whole | fields).encode() for fields in wrong]
    files = {f"draft-{n}.json": data for n, data in enumerate(damaged)} | {"layout.json": b"{\xff"}
    shelf.mkdir()
    for name, data in (files | {"draft-w.json": json.dumps(whole).encode()}).items():
        (shelf / name).write_bytes(data)
    designer, told = open_panel(wait=False), []
    designer.context.messages.warned.connect(told.append)
    assert "damaged" in designer.warning()
    assert [name for name in files if name not in told[0]] == []
    assert (designer.codes(), designer.run()["value"]) == (["'whole'"], "whole")
    designer.window.close()
    assert set(files.values()) <= {file.read_bytes() for file in shelf.iterdir()}
    assert open_panel().warning().endswith("has format 2, which this panel cannot read.")


def work_on_a_full_disk(designer, project):
    import resource

    folder = Path(project, ".code-exec")
    warnings, unlimited = [], resource.RLIM_INFINITY
    designer.context.messages.warned.connect(warnings.append)
    designer.open_file("a.py")
    designer.write("'old'")
    until(lambda: holds(folder, "'old'"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (8, unlimited))  # so that each write breaks off
    designer.add_and_save(" + 'new'")
    designer.answer("Save", "b")
    until(lambda: any("b.py cannot be written" in text for text in warnings))
    until(lambda: any("Drafts cannot be kept" in text for text in warnings))
    assert designer.run()["value"] == "oldnew"
    designer.open_file("a.py")
    designer.add_and_save("1")
    until(lambda: any("a.py cannot be written" in text for text in warnings))
    assert {file.name: file.read_text() for file in (folder / "snippets").iterdir()} == {
        "a.py": "stored = 100"
    }
    assert holds(folder, "'old'")
    resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
    until(lambda: holds(folder, "'new'") and holds(folder, "1001"))


def test_a_full_disk_loses_nothing(toy, open_panel, project, root):
    (root / "a.py").write_text("stored = 100")
    in_own_process(work_on_a_full_disk, project)
    assert {"'old' + 'new'", "stored = 1001"} <= set(open_panel().codes())


def work_in_a_read_only_project(designer, project):
    for word in ("new", "er"):
        keys(designer.code, Key.Key_End)
        designer.code.insertPlainText(f" + '{word}'")
        assert designer.run()["value"].endswith(word)
    assert "The project takes no drafts (Permission denied)" in designer.warning()
    designer.open_file("a.py")
    designer.add_and_save("1")
    until(lambda: "a.py cannot be written" in designer.warning())


def test_a_read_only_project_loses_nothing(toy, open_panel, project, root, shelf, home):
    (root / "a.py").write_text("stored = 100")
    designer = open_panel()
    designer.write("'old'")
    designer.window.close()
    for folder in (root, shelf):
        folder.chmod(0o500)
    in_own_process(work_in_a_read_only_project, project)
    for folder in (root, shelf):
        folder.chmod(0o700)
    again = open_panel()
    assert again.codes() == ["'old' + 'new' + 'er'", "stored = 1001"]
    assert (root / "a.py").read_text() == "stored = 100"
    again.code.insertPlainText("back")
    until(lambda: holds(shelf, "back") and not holds(home, "'er'"))


if __name__ == "__main__":
    with opened_panel(sys.argv[2]) as designer:
        globals()[sys.argv[1]](designer, sys.argv[2])
