"""Which files the editor is told to read again, and Python's writes beside it."""

import os
import time

import pytest

from code_exec_godot.project_files import ProjectFiles
from code_exec_service.files import Files, system_notifier
from code_exec_service.project import local_folder
from tests.files.disk import fill, listed


@pytest.fixture
def changes(project, tmp_path):
    fill(project, {"old.gd": "", "rock.png": "", "raw/.gdignore": "", "recent.tres": ""})
    fill(tmp_path, {"shared/tool.gd": "", "single.gd": ""})
    for path in (project / "old.gd", tmp_path / "shared/tool.gd"):
        os.utime(path, (1, 1))
    (project / "linked").symlink_to(tmp_path / "shared")
    (project / "single.gd").symlink_to(tmp_path / "single.gd")
    (tmp_path / "shared/back").symlink_to(project)
    files = Files(project, local_folder(project), system_notifier(project))
    changes = ProjectFiles(files.tree, since=time.time() - 60).changes
    assert changes() == (["res://single.gd", "res://recent.tres"], False)
    yield changes
    files.close()


def test_sources_and_new_assets_are_told_once(changes, project):
    fill(project, {"a.tscn": "", "z/new.gd": "", "raw/x.gd": "", ".hidden/x.gd": "", "n.md": ""})
    (project / "old.gd").unlink()
    (project / "recent.tres").chmod(0o444)
    assert changes() == (["res://old.gd", "res://z/new.gd", "res://a.tscn"], False)
    fill(project, {"rock.png": "changed", "raw/ignored.png": ""})
    assert changes() == ([], False)
    fill(project, {"z/new.png": ""})
    assert changes() == ([], True)


def test_links_are_followed(changes, tmp_path):
    fill(tmp_path, {"shared/tool.gd": "changed", "single.gd": "changed"})
    assert changes() == (["res://linked/tool.gd", "res://single.gd"], False)
    assert changes() == ([], False)


def test_the_editor_follows_pythons_write_and_its_undo(editor):
    fill(editor.project, {"speed.gd": "@tool\nconst SPEED = 1\n"})
    speed = 'Engine.set_meta("kept", load("res://speed.gd"))\nload("res://speed.gd").SPEED'
    assert editor.value(speed) == 1
    parameters = {"path": str(editor.project / "speed.gd"), "text": "@tool\nconst SPEED = 2\n"}
    record = editor.run("open(path, 'w').write(text)", language="python", parameters=parameters)
    assert listed(record) == {"speed.gd": "changed"}
    assert editor.value(speed) == 2
    editor.agent.call("undo", index=record["index"])
    assert editor.value(speed) == 1
