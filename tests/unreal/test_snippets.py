"""The safety check and the examples."""

import re
from pathlib import Path

import pytest

import code_exec_unreal
from code_exec_service.safety import check_python
from code_exec_unreal.rules import UNREAL_RULES
from tests.manual import example

EXAMPLES = Path(code_exec_unreal.__file__).with_name("examples")
CONSOLE = "unreal.SystemLibrary.execute_console_command(None, {!r})"


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("unreal.EditorAssetLibrary.delete_asset('/Game/A')", {"destructive"}),
        (
            "from unreal import EditorAssetLibrary as E\nd = E.delete_directory\nd('/Game')",
            {"destructive"},
        ),
        ("get_editor_subsystem(EditorAssetSubsystem).consolidate_assets(a, b)", {"destructive"}),
        ("SourceControl.revert_files(files)", {"destructive"}),
        ("SourceControl.mark_file_for_delete(file)", {"destructive"}),
        ("SourceControl.sync_file(file)", {"destructive"}),
        ("SourceControl.check_in_files(files, 'done')", {"destructive"}),
        ("SystemLibrary.quit_editor()", {"destructive"}),
        (CONSOLE.format("QUIT_EDITOR"), {"destructive"}),
        (CONSOLE.format("stat fps | quit"), {"destructive"}),
        (CONSOLE.format(" exit"), {"destructive"}),
        (CONSOLE.format("debug crash"), {"destructive"}),
        ("SystemLibrary.execute_console_command(None, command='Quit')", {"destructive"}),
        ("assets.call_method('DeleteAsset', ('/Game/A',))", {"destructive"}),
        ("os.remove(path)", {"destructive"}),
        ("levels.load_level('/Game/B')", {"leaves_level"}),
        (CONSOLE.format("MAP LOAD FILE=B"), {"leaves_level"}),
        ("levels.new_level('/Game/B')", {"leaves_level", "saves"}),
        ("levels.save_current_level()", {"saves"}),
        ("EditorAssetLibrary.rename_asset('/Game/A', '/Game/B')", {"saves"}),
        ("actors.destroy_actor(a)  # not delete_asset\nprint('quit_editor')", set()),
        ("SourceControl.check_out_file(file)", set()),
        (CONSOLE.format("stat fps"), set()),
        (CONSOLE.format("ExitVR"), set()),
        ("door.call_method('Open')", set()),
    ],
)
def test_the_safety_check_knows_unreals_calls(code, kinds):
    assert {finding["kind"] for finding in check_python(code, [], UNREAL_RULES)} == kinds


def test_quitting_is_blocked_and_a_level_load_only_over_unsaved_work(editor):
    blocked = editor.execute("x = 1\n" + CONSOLE.format("QUIT_EDITOR"))
    assert blocked["errorKind"] == "Blocked"
    assert "line 2) quits the editor" in blocked["error"]
    levels = "get_editor_subsystem(LevelEditorSubsystem)"
    editor.hand("move('Cube0', 5)")
    assert "unsaved work" in editor.execute(f"{levels}.load_level('/Game/Maps/B')")["error"]
    editor.succeed(f"{levels}.save_current_level()")
    editor.succeed(f"{levels}.load_level('/Game/Maps/B')")


def run_example(editor, name, /, **parameters):
    """From the folder that the panel's include tree shows, with the checks on."""
    folder = Path(editor.agent.status()["examples"])
    assert folder.is_relative_to(editor.project / "Plugins")
    record = editor.execute((folder / f"{name}.py").read_text("utf-8"), parameters=parameters)
    assert record["success"], record["error"]
    return record


@pytest.mark.parametrize("name", sorted(file.stem for file in EXAMPLES.glob("*.py")))
def test_each_example_runs_as_it_is_and_can_be_taken_back(editor, name):
    editor.hand("""
        actor("Cube1").set_actor_location((130, 0, 40), False, False)
        actor("Cube1").root_component.set_static_mesh(unreal.load_asset("/Game/Meshes/Rock"))
        select("Cube0", "Cube1", "Cube2")""")
    before = editor.hand("level_state()")
    record = run_example(editor, name)
    assert record["result"]
    assert record["changes"]["undoable"] != name.startswith(("audit", "find"))
    assert not re.search("not listed|May have|cannot|Not known", str(record["changes"]["notes"]))
    if record["changes"]["undoable"]:
        assert editor.agent.call("undo")["notes"] == []
    assert editor.hand("level_state()") == before


def test_the_manuals_example_runs(editor):
    editor.hand("select('Cube1', 'Cube3')")
    record = editor.execute(example("unreal.md", "python"))
    assert (len(record["images"]), list(editor.hand("xs()").values())) == (1, [0, 0, 200, 200, 400])


def test_the_examples_do_what_they_say(editor):
    assert len(list(EXAMPLES.glob("*.py"))) == 10
    editor.hand("select('Cube2', 'Cube0', 'Cube1')")
    run_example(editor, "distribute", spacing=30)
    assert list(editor.hand("xs()").values()) == [0, 30, 60, 300, 400]
    run_example(editor, "align", axis="x")
    run_example(editor, "rename", name="Wall")
    assert editor.hand("xs()") == {
        "Wall_01": 60,
        "Wall_02": 60,
        "Wall_03": 60,
        "Cube3": 300,
        "Cube4": 400,
    }
    run_example(editor, "drop_to_ground")
    assert editor.hand("actor('Wall_01').get_actor_location().z") == -150

    scattered = run_example(editor, "scatter", mesh_path="/Game/Meshes/Rock", count=2)
    assert [item["label"] for item in scattered["changes"]["added"]] == ["Rock_01", "Rock_02"]
    missing = run_example(editor, "find_missing_materials")["result"]
    assert [row["actor"] for row in missing] == ["Rock_01", "Rock_02"]
    editor.hand("select()")
    run_example(editor, "replace_material", new_path="/Game/Materials/M_Red")
    assert run_example(editor, "find_missing_materials")["result"] == []
    assert {
        (row["asset"], row["problem"]) for row in run_example(editor, "audit_assets")["result"]
    } == {
        ("/Game/Meshes/Rock", "no SM_ prefix"),
        ("/Game/Materials/M_Blue", "not referenced"),
    }
    assert run_example(editor, "sort_into_folders")["result"] == {"StaticMeshActor": 5}
