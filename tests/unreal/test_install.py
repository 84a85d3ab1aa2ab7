"""Installing, upgrading and removing the plugin."""

import json
import re
import shutil

import pytest

from code_exec.contract import Refusal
from code_exec_service.manifest import read_manifest
from code_exec_unreal import installer
from tests.support import bound_by_permissions, cli
from tests.unreal.editor import files_of, install, make_project, make_read_only, offline, plugin_of


def edit_receipt(project, change):
    file = plugin_of(project) / "installed.json"
    receipt = json.loads(file.read_bytes())
    change(receipt)
    file.write_text(json.dumps(receipt))


def refused(command, project):
    before = files_of(project)
    done = cli(command, project, env=offline())
    assert done.returncode in (1, 2)
    assert files_of(project) == before
    return done.stderr


def test_the_plugin_is_content_only_and_uninstall_leaves_the_project_as_it_was(project):
    (project / ".code-exec" / "snippets" / "mine.py").write_text("1")
    (project / "Saved" / "CodeExec").mkdir(parents=True)
    (project / "Saved" / "CodeExec" / "history.sqlite").write_text("runs")
    before = files_of(project)
    assert "not installed" in installer.check(project)

    said = install(next(project.glob("*.uproject")))
    assert "pip could not fetch" in said
    assert "Agents work without them" in said
    assert "lacks the panel's" in installer.check(project)
    descriptor = json.loads((plugin_of(project) / "CodeExec.uplugin").read_bytes())
    assert descriptor["VersionName"] == read_manifest()["version"]
    assert descriptor["CanContainContent"]
    assert "Modules" not in descriptor
    assert [path.name for path in (plugin_of(project) / "Content" / "Python").iterdir()] == [
        "init_unreal.py"
    ]
    for file in plugin_of(project).rglob("*.py"):
        assert not re.search(r"^\s*(from|import) code_exec\b", file.read_text("utf-8"), re.M), file

    assert cli("uninstall", project).returncode == 0
    assert files_of(project) == before
    assert not (project / "Plugins").exists()
    assert "not installed" in cli("uninstall", project).stdout


def test_an_upgrade_replaces_our_files_and_no_others(project):
    install(project)
    plugin, fresh = plugin_of(project), files_of(project)
    (plugin / "launch.py").write_text("old")
    (plugin / "Python" / "dropped.py").write_text("old")
    edit_receipt(project, lambda receipt: receipt["files"].append("Python/dropped.py"))
    (plugin / "notes.txt").write_text("the studio's")
    assert install(project).startswith("Upgraded")
    assert files_of(project).keys() - fresh.keys() == {"Plugins/CodeExec/notes.txt"}
    assert (plugin / "launch.py").read_text() != "old"
    assert "holds other files" in cli("uninstall", project).stdout
    assert [path.name for path in plugin.iterdir()] == ["notes.txt"]


def test_read_only_files_are_listed_before_anything_changes(project):
    install(project)
    plugin = plugin_of(project)
    script = plugin / "Content" / "Python" / "init_unreal.py"
    script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))  # as Perforce syncs it
    for file in filter(lambda path: path.is_file(), plugin.rglob("*")):
        file.chmod(0o444)
    assert "up to date" in install(project)

    outdated = [plugin / "CodeExec.uplugin", plugin / "launch.py"]
    for file in outdated:
        file.unlink()
        file.write_text("old")
        file.chmod(0o444)
    (plugin / "Python" / "code_exec_unreal" / "rules.py").unlink()
    assert refused("install", project).splitlines()[2:] == [f"  {file}" for file in outdated]
    assert str(script) in refused("uninstall", project)


def test_the_packages_are_for_the_editors_python_and_outlast_an_offline_upgrade(packaged_project):
    assert installer.check(packaged_project) is None
    [libraries] = (plugin_of(packaged_project) / "Lib").iterdir()
    assert {"PySide6", "pyqtgraph", "mcp", "click"} <= {path.name for path in libraries.iterdir()}
    tags = {
        tag for path in libraries.rglob("*") for tag in re.findall(r"\.cpython-(\d+)", path.name)
    }
    assert tags == {"311"}

    edit_receipt(packaged_project, lambda receipt: receipt.update(requirements={}))
    assert "earlier install stay" in install(packaged_project)
    shutil.rmtree(libraries / "click")
    assert "click" in installer.check(packaged_project)
    assert cli("uninstall", packaged_project).returncode == 0
    assert not plugin_of(packaged_project).exists()


def test_another_plugin_of_our_name_is_left_alone(project):
    plugin_of(project).mkdir(parents=True)
    (plugin_of(project) / "CodeExec.uplugin").write_text("{}")
    assert "did not install" in refused("install", project)


@pytest.mark.parametrize("damage", [{"files": ["../../Config/Game.ini"]}, {"files": 3}, {"new": 1}])
def test_a_damaged_receipt_removes_nothing(project, damage):
    install(project)
    edit_receipt(project, lambda receipt: receipt.update(damage))
    assert "installed.json cannot be read" in refused("uninstall", project)


def test_an_old_engine_is_refused_and_a_plugin_that_is_switched_off_is_named(tmp_path):
    assert "needs 5.4 or newer" in refused("install", make_project(tmp_path, "Old", engine="5.3"))
    project = make_project(tmp_path, "Studio")
    descriptor = {
        "EngineAssociation": "{4F1E}",
        "Plugins": [{"Name": "CodeExec", "Enabled": False}],
    }
    (project / "Studio.uproject").write_text(json.dumps(descriptor), encoding="utf-16")
    assert "CodeExec switched off" in install(project)


OLD = '{\n\t"Description": "Café",\n\t"EngineAssociation": "5.3"\n}'


@pytest.mark.parametrize(
    "saved",
    [
        OLD.replace("\n", "\r\n").encode("utf-8-sig"),
        OLD.encode("utf-16"),
        OLD.encode("cp1252"),
        OLD.replace('"5.3"', '"5.3.2", "Plugins": [{"Name": "Water"},],').encode(),
        OLD.replace('"5.3"', '"4.27", "Plugins": null').encode(),
    ],
    ids=["BOM and CRLF", "UTF-16", "cp1252", "trailing commas", "null"],
)
def test_a_uproject_is_read_however_it_was_saved(project, saved):
    next(project.glob("*.uproject")).write_bytes(saved)
    with pytest.raises(Refusal, match=r"needs 5\.4 or newer"):
        installer.install(project)


@pytest.mark.parametrize("saved", ["", f"// mine\n{OLD}", '{"Plugins": ["Water"]}'])
def test_one_that_cannot_be_read_is_named_and_stops_nothing(project, saved):
    next(project.glob("*.uproject")).write_text(saved, "utf-8")
    assert ".uproject cannot be read (" in install(project)


def test_nothing_is_changed_in_a_folder_that_cannot_be_written(project):
    make_read_only(project)
    assert f"may not write in {project}." in bound_by_permissions(
        lambda: refused("install", project)
    )
    project.chmod(0o755)
    install(project)
    (plugin_of(project) / "Content" / "Python").chmod(0o555)
    assert "may not write" in bound_by_permissions(lambda: refused("uninstall", project))


def test_uninstall_waits_for_the_editor_to_close(project, start_editor):
    install(project)
    editor = start_editor(project)
    assert "Close the editor" in cli("uninstall", project).stderr
    editor.close()
    assert cli("uninstall", project).returncode == 0
    assert list((project / "Saved" / "CodeExec").glob("history*"))


def test_a_zip_whose_packages_cannot_be_fetched_is_not_written(tmp_path):
    done = cli("plugin-zip", tmp_path / "CodeExec.zip", "--platform", "win64", env=offline())
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "packages for Win64" in done.stderr
