"""What the editor has loaded of a file follows that file through a run and its undo."""

import random
import stat

import pytest

from tests.godot.level import FILES

WRITE = 'FileAccess.open("res://%s", FileAccess.WRITE).store_string(text)'
BUFFER = "EditorInterface.get_script_editor().get_current_editor().get_base_editor()"
REWRITES = {
    "emptied": ("", WRITE % "mob.gd"),
    "with other exports": (FILES["mob.gd"].replace("speed", "rate"), WRITE % "mob.gd"),
    "compiled by the run": (
        FILES["mob.gd"].replace("speed", "rate"),
        'var mob = load("res://mob.gd")\nmob.source_code = text\nmob.reload(true)\n'
        "ResourceSaver.save(mob)",
    ),
}


def new_file(level, suffix, text):
    path = level.project / f"file_{random.getrandbits(48)}{suffix}"
    path.write_text(text)
    level.run("null")
    return path


def take_back(level, code, is_rollback, **fields):
    """Returns the run's record."""
    record = level.run(code, rollback=is_rollback, **fields)
    if not is_rollback:
        level.run("null")
        level.agent.call("undo", index=record["index"])
    return record


@pytest.mark.parametrize("is_rollback", [False, True])
@pytest.mark.parametrize(("text", "code"), REWRITES.values(), ids=REWRITES)
def test_values_that_a_rewritten_script_drops_are_reported_and_come_back(
    level, text, code, is_rollback
):
    record = take_back(level, code, is_rollback, parameters={"text": text})
    changed = [(each["path"], each["property"]) for each in record["changes"]["changed"]]
    assert ("A", "speed") in changed
    assert not record["changes"].get("unreverted")
    assert (level.project / "mob.gd").read_text() == FILES["mob.gd"]
    assert level.saved() == level.before


def test_a_value_in_a_variable_that_a_run_added_is_later_work(level):
    script = new_file(level, ".gd", "extends Node3D\n@export var size := 1\n")
    level.run(f'$B.set_script(load("res://{script.name}"))\n$B.size = 2')
    before = level.saved()
    text = f"{script.read_text()}@export_range(0, 9) var height := 1\n"
    first = level.run(WRITE % script.name, parameters={"text": text})["index"]
    second = level.run("$B.height = 7")["index"]
    refusal = level.refusal_of_undo(index=first)
    assert ("height of B" in refusal, f"run {second}" in refusal) == (True, True)
    level.agent.call("undo", since=first)
    assert level.saved() == before
    level.agent.call("redo", since=first)
    assert level.value("$B.height") == 7


def test_a_rewritten_script_may_preload_what_the_same_run_made(level):
    script = new_file(level, ".gd", "extends Node3D\n@export var size := 1\n")
    level.run(f'$B.set_script(load("res://{script.name}"))')
    text = f'{script.read_text()}const ICON = preload("res://{script.stem}.png")\n'
    image = f'Image.create(4, 4, false, Image.FORMAT_RGB8).save_png("res://{script.stem}.png")'
    level.run(f"{image}\n{WRITE % script.name}", parameters={"text": text})
    assert level.value("$B.get_script().ICON.get_width()") == 4


@pytest.mark.parametrize("is_rollback", [False, True])
@pytest.mark.parametrize("save", ["", "ResourceSaver.save(other)"], ids=["unsaved", "saved"])
def test_a_resource_that_another_took_over_from_comes_back(level, save, is_rollback):
    paint = new_file(level, ".tres", FILES["paint.tres"])
    level.run(f'$A/Box.material_override = load("res://{paint.name}")')
    scene, before = level.saved(), paint.read_text()
    code = "var other = StandardMaterial3D.new()\nother.roughness = 0.25\n"
    take_back(level, f'{code}other.take_over_path("res://{paint.name}")\n{save}', is_rollback)
    loaded = f'var paint = load("res://{paint.name}")\n[paint.metallic, paint.roughness]'
    assert level.value(loaded) == [0.5, 1]
    assert level.saved() == scene
    assert paint.read_text() == before


def test_a_value_that_a_resources_restored_text_lacks_is_gone_in_the_editor_too(level):
    path = new_file(level, ".tres", FILES["paint.tres"])
    level.run(f'$A/Box.material_override = load("res://{path.name}")')
    text = FILES["paint.tres"] + "\nroughness = 0.25"
    take_back(level, WRITE % path.name, False, parameters={"text": text})
    assert level.value("$A/Box.material_override.roughness") == 1


def test_what_a_run_wrote_over_its_own_save_leaves_the_editor_too(level):
    code = """EditorInterface.save_scene_as(scene.scene_file_path, false)
var text = FileAccess.get_file_as_string(scene.scene_file_path).replace("Fence", "Hedge")
FileAccess.open(scene.scene_file_path, FileAccess.WRITE).store_string(text)"""
    take_back(level, code, False)
    assert level.saved() == level.before


@pytest.mark.parametrize("save", ["EditorInterface.save_scene()", "await play()\nstop_play()"])
def test_typing_whose_save_is_taken_back_is_unsaved_again(level, save):
    script = new_file(level, ".gd", "extends Node\n")
    level.by_hand(f'EditorInterface.edit_script(load("res://{script.name}"))')
    level.by_hand(f'{BUFFER}.insert_text_at_caret("# mine\\n")')
    record = take_back(level, save, False)
    assert script.name in [file["path"] for file in record["changes"]["files"]]
    assert script.read_text() == "extends Node\n"
    assert level.by_hand(f"return {BUFFER}.get_version() != {BUFFER}.get_saved_version()")
    level.saved()
    assert script.read_text() == "# mine\nextends Node\n"


def test_a_script_that_undo_removes_leaves_the_script_editor(level):
    index = level.run(WRITE % "brief.gd", parameters={"text": "extends Node\n"})["index"]
    level.run("null")
    level.by_hand('EditorInterface.edit_script(load("res://brief.gd"))')
    shown = "return EditorInterface.get_script_editor().get_open_scripts().size()"
    before = level.by_hand(shown)
    level.agent.call("undo", index=index)
    assert level.by_hand(shown) == before - 1


def test_an_asset_that_was_imported_meanwhile_is_imported_again(level):
    save = 'Image.create(%d, 4, false, Image.FORMAT_RGB8).save_png("res://strip.png")'
    level.run(save % 4)
    level.run('$B.set_meta("strip", load("res://strip.png"))')
    index = level.run(save % 8)["index"]
    level.by_hand('EditorInterface.get_resource_filesystem().reimport_files(["res://strip.png"])')
    width = '$B.get_meta("strip").get_width()'
    assert level.value(width) == 8
    level.agent.call("undo", index=index)
    assert level.value(width) == 4


def test_unsaved_edits_that_go_with_a_tab_are_listed_as_untracked(level):
    reload = "EditorInterface.reload_scene_from_path(scene.scene_file_path)"
    assert not level.run(reload, safetyChecks=False)["changes"]["untracked"]
    level.run("$B.hide()")
    [lost] = level.run(reload, safetyChecks=False)["changes"]["untracked"]
    assert "unsaved edits" in lost["what"]


def test_what_an_instance_loses_with_its_editable_children_comes_back_after_a_reload(level):
    level.run("$Prop/Inner.add_child(Marker3D.new())\n$Prop/Inner.wait_time = 2")
    before = level.saved()
    record = level.run("scene.set_editable_instance($Prop, false)")
    assert [each["path"] for each in record["changes"]["removed"]] == ["Prop/Inner/Marker3D"]
    sealed = level.saved()
    level.by_hand("EditorInterface.reload_scene_from_path(scene.scene_file_path)")
    level.agent.call("undo", index=record["index"])
    assert level.saved() == before
    level.agent.call("redo", index=record["index"])
    assert level.saved() == sealed


def test_an_input_event_that_is_edited_in_place_is_recorded(level):
    event = 'ProjectSettings.get_setting("input/ui_accept").events[0].keycode'
    before = level.value(event)
    take_back(level, f"{event} = KEY_F7", False)
    assert level.value(event) == before


def test_undoing_a_saved_setting_spares_what_another_program_put_in_the_file(level):
    settings = level.project / "project.godot"
    index = level.run('ProjectSettings.set_setting("game/lives", 3)')["index"]
    level.by_hand("ProjectSettings.save()")
    settings.write_text(settings.read_text() + "\n[pulled]\n\nvalue=1\n")
    settings.chmod(stat.S_IREAD)
    assert "project.godot could not be saved" in level.refusal_of_undo(index=index)
    assert level.value('ProjectSettings.get_setting("game/lives")') == 3
    settings.chmod(stat.S_IREAD | stat.S_IWRITE)
    level.agent.call("undo", index=index)
    assert ("lives" in settings.read_text(), "[pulled]" in settings.read_text()) == (False, True)
