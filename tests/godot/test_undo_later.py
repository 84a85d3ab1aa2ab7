"""Undo after other work: what is a conflict and what is not, saves, reloads and restarts."""

import random
import re
import stat

import pytest

from tests.godot.hand import set_by_hand
from tests.godot.level import FILES
from tests.support import wait_for

ADD = 'var lamp = OmniLight3D.new()\nlamp.name = "Lamp"\nscene.add_child(lamp)'
TRACK = """var idle = $Player.get_animation("idle")
idle.track_set_path(idle.add_track(Animation.TYPE_VALUE), "%s:visible")"""
BUILDS_ON_THE_LAMP = {
    "a property": ("$Lamp.light_energy = 3", "light_energy of Lamp"),
    "a child": ("$Lamp.add_child(Timer.new())", "Lamp/Timer"),
    "a node moved into it": ("$B.reparent($Lamp)", "Lamp/B"),
    "a connection from it": ("$Lamp.ready.connect($B.hide)", "B in"),
    "a connection to it": ("$B.ready.connect($Lamp.hide)", "connection of Lamp"),
    "an exported node": ("$A.friend = $Lamp", "A in"),
    "a path": (
        "var follower = RemoteTransform3D.new()\n$B.add_child(follower)\n"
        'follower.remote_path = "../../Lamp"',
        "B/RemoteTransform3D",
    ),
    "a track": (TRACK % "Lamp", "Player"),
}


def unique(name):
    return name.replace(".", f"_{random.getrandbits(48)}.", 1)


def file_of(level):
    return level.project / level.value("scene.scene_file_path").removeprefix("res://")


def close(level):
    path = file_of(level)
    level.by_hand("EditorInterface.close_scene()")
    return f'await open_scene("res://{path.name}")'


@pytest.mark.parametrize(("later", "named"), BUILDS_ON_THE_LAMP.values(), ids=BUILDS_ON_THE_LAMP)
def test_later_work_that_hangs_from_a_run_is_named_and_can_be_gone_over(level, later, named):
    first = level.run(ADD)["index"]
    second = level.run(later)["index"]
    both = level.saved()
    refusal = level.refusal_of_undo(index=first)
    assert named in refusal
    assert f"by run {second}" in refusal
    changes = level.agent.call("get", index=first)["changes"]
    assert (changes["undoable"], named in changes["obstacle"]) == (False, True)
    assert level.saved() == both
    designer = level.designer()
    designer.call("undo", index=first, onConflict="overwrite")
    assert 'name="Lamp"' not in level.saved()
    designer.call("redo", index=first)
    assert level.saved() == both
    level.agent.call("undo", since=first)
    assert level.saved() == level.before


def test_a_path_that_dangled_before_a_run_does_not_hang_from_it(level):
    level.run(TRACK % "Lamp")
    before = level.saved()
    level.run(ADD)
    level.agent.call("undo")
    assert level.saved() == before


def test_a_hand_edit_of_the_same_property_is_a_conflict_that_the_designer_may_skip(level):
    index = level.run("$A.speed = 5\n$B.hide()")["index"]
    level.by_hand(set_by_hand('scene.get_node("A")', "speed", 9))
    assert "speed of A" in level.refusal_of_undo()
    reply = level.designer().call("undo", index=index, onConflict="skip")
    assert [conflict["path"] for conflict in reply["skipped"]] == ["A"]
    assert level.value("[$A.speed, $B.visible]") == [9, True]


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("$B.free()", "$A.name = 'B'", "another node has taken"),
        ("%Box.free()", "$A.free()", "no longer there"),
        ("%Box.reparent(scene)", "$A.reparent(%Box)", "moved into it"),
        (TRACK % "B", TRACK % "Crew", "more tracks"),
    ],
)
def test_an_undo_that_cannot_be_made_is_known_beforehand(level, first, second, reason):
    index = level.run(first)["index"]
    later = level.run(second)["index"]
    obstacle = level.agent.call("get", index=index)["changes"]["obstacle"]
    assert reason in obstacle
    assert f"run {later}" in obstacle
    level.agent.call("undo", since=index)
    assert level.saved() == level.before


@pytest.mark.parametrize(
    ("setup", "edit"),
    [
        ("pass", "$Player.get_animation_library('').add_animation('a%d', Animation.new())"),
        ("scene.add_child(GridMap.new())", "$GridMap.set_cell_item(Vector3i(%d, 0, 0), 1)"),
        (
            "scene.add_child(TileMapLayer.new())",
            "$TileMapLayer.set_cell(Vector2i(%d, 0), 0, Vector2i.ZERO)",
        ),
        ("pass", "$A.stats['key%d'] = true"),
    ],
)
def test_runs_that_change_different_parts_of_one_value_do_not_conflict(level, setup, edit):
    level.run(setup)
    level.run(edit % 2)
    only_second = level.saved()
    level.agent.call("undo")
    first = level.run(edit % 1)["index"]
    level.run(edit % 2)
    level.agent.call("undo", index=first)
    without_ids = re.compile(r"Animation_\w+")
    assert without_ids.sub("", level.saved()) == without_ids.sub("", only_second)


def test_an_object_is_followed_through_a_rename_a_move_and_a_reload(level):
    index = level.run("%Box.position.x = 3\n%Box.mesh.size.y = 2")["index"]
    level.by_hand('scene.get_node("A/Box").reparent(scene.get_node("B"), false)')
    level.by_hand('scene.get_node("B/Box").name = "Crate"')
    level.saved()
    level.run(close(level))
    level.agent.call("undo", index=index)
    assert level.value("[$B/Crate.position.x, $B/Crate.mesh.size.y]") == [0, 1]


def test_one_object_of_a_run_is_undone_and_redone_in_its_place(level):
    index = level.run("$A.free()\n$B.free()\n$Prop.free()")["index"]
    level.agent.call("undo", index=index, only=["B"])
    assert level.value("scene.get_children()")[:2] == ["B", "Crew"]
    assert not level.agent.call("get", index=index)["undone"]
    level.agent.call("undo", index=index)
    assert level.saved() == level.before


def test_a_closed_scene_is_opened_for_an_undo_and_not_for_a_refusal(level, editor):
    index = level.run("$A.free()\n$B.position.x = 1")["index"]
    later = level.run("$B.position.x = 2")["index"]
    path, saved = file_of(level), level.saved()
    reopen = close(level)
    assert f"run {later}" in level.refusal_of_undo(index=index)
    assert path.name not in str(level.value("EditorInterface.get_open_scenes()"))
    level.agent.call("undo", since=index)
    assert path.read_text() == saved
    level.run(reopen)
    assert level.is_unsaved()
    assert level.saved() == level.before


def test_taking_back_a_save_restores_the_file_and_keeps_the_other_edits_as_unsaved(level):
    level.by_hand(set_by_hand('scene.get_node("B")', "visible", "false"))
    level.run("$A.speed = 7\nEditorInterface.save_scene()")
    assert not level.is_unsaved()
    level.agent.call("undo")
    assert file_of(level).read_text() == level.before
    assert level.value("[$B.visible, $A.speed]") == [False, 2]
    assert level.is_unsaved()


def test_a_run_that_saved_is_undone_past_a_later_save(level):
    index = level.run("$A.speed = 7\nEditorInterface.save_scene()")["index"]
    level.run("$B.hide()\nEditorInterface.save_scene()")
    assert "written again" in level.agent.call("undo", index=index)["notes"][0]
    assert level.value("[$B.visible, $A.speed]") == [False, 2]


def test_a_read_only_file_is_a_conflict(level):
    level.run("$A.speed = 7\nEditorInterface.save_scene()")
    file_of(level).chmod(stat.S_IRUSR)
    assert "read-only" in level.refusal_of_undo()
    assert level.value("$A.speed") == 7


@pytest.mark.parametrize("is_unsaved", [False, True])
def test_a_rollback_takes_back_its_save_and_leaves_the_mark_as_it_was(level, is_unsaved):
    level.run(f"$B.position.x = {int(is_unsaved)}")
    level.run("$A.free()\nEditorInterface.save_all_scenes()", rollback=True)
    assert file_of(level).read_text() == level.before
    assert level.value("[scene.has_node('A'), $B.position.x]") == [True, is_unsaved]
    assert level.is_unsaved() == is_unsaved


def test_ctrl_z_takes_back_files_resources_and_settings_too(level):
    script = level.project / unique("made.gd")
    level.run(f"""var file = FileAccess.open("res://{script.name}", FileAccess.WRITE)
file.store_string("extends Node")
$B.hide()
%Box.material_overlay.metallic = 1
ProjectSettings.set_setting("game/lives", 3)""")
    read = "[$B.visible, %Box.material_overlay.metallic, ProjectSettings.get('game/lives')]"
    level.choose("undo")
    assert (level.value(read), script.exists()) == ([True, 0.5, None], False)
    assert not level.is_unsaved()
    level.choose("redo")
    assert (level.value(read), script.exists()) == ([False, 1, 3], True)
    level.agent.call("undo")


def test_ctrl_z_says_in_the_editor_what_stayed(level):
    notes = level.project / unique("notes.txt")
    level.run(f'FileAccess.open("res://{notes.name}", FileAccess.WRITE).store_8(1)\n$B.hide()')
    notes.write_text("mine")
    level.choose("undo")
    wait_for(lambda: f"{notes.name} has been changed" in level.log.read_text(errors="replace"))
    assert (level.value("$B.visible"), notes.read_text()) == (True, "mine")


def test_a_file_that_is_in_use_is_not_taken_away(level):
    name = unique("used.gd")
    write = f'FileAccess.open("res://{name}", FileAccess.WRITE).store_string("extends Node3D")'
    index = level.run(write)["index"]
    later = level.run(f'$B.set_script(load("res://{name}"))')["index"]
    assert f"put to use in B in {file_of(level).name}, by run {later}" in level.refusal_of_undo(
        index=index
    )
    level.saved()
    reopen = close(level)
    assert "put to use in" in level.refusal_of_undo(index=index)
    level.run(reopen)
    level.agent.call("undo", since=index)
    assert not [*level.project.glob(f"{name}*")]


def test_a_new_scene_is_not_taken_away_from_under_the_designers_edits(level):
    index = level.run(f'await open_scene("res://{unique("new.tscn")}", "Node3D")')["index"]
    level.by_hand(set_by_hand("scene", "visible", "false"))
    assert "unsaved edits by the designer" in level.refusal_of_undo(index=index)
    level.by_hand("EditorInterface.close_scene()")
    level.agent.call("undo", index=index)


def test_a_scene_that_a_run_wrote_as_text_is_read_again_after_its_undo(level):
    text = level.before.replace('name="B"', 'name="Written"')
    write = "FileAccess.open(scene.scene_file_path, FileAccess.WRITE).store_string(text)"
    index = level.run(write, parameters={"text": text})["index"]
    level.run("$Written.hide()")
    level.agent.call("undo", since=index)
    assert level.value("$B.visible")
    assert level.saved() == level.before
    level.agent.call("redo")
    assert level.value("$Written.visible") is False


def test_a_resource_that_only_a_projects_script_loads_is_recorded(level):
    paint, painter = unique("spare.tres"), unique("painter.gd")
    (level.project / paint).write_text(FILES["paint.tres"])
    source = (
        "@tool\nstatic var kept\nstatic func paint(path):\n\tkept = load(path)\n\tkept.metallic = 1"
    )
    (level.project / painter).write_text(source)
    record = level.run(
        f'load("res://{painter}").paint("res://" + name)', parameters={"name": paint}
    )
    [change] = record["changes"]["changed"]
    assert (change["file"], change["property"], change["new"]) == (paint, "metallic", 1)
    level.agent.call("undo")
    assert level.value(f'load("res://{painter}").kept.metallic') == 0.5


def test_the_designers_own_save_during_a_run_is_not_the_runs(level):
    level.run("$B.hide()")
    waiting = level.agent.request(
        "execute", code='while not Engine.has_meta("has_saved"): await next_frame()'
    )
    wait_for(lambda: level.agent.status()["running"])
    level.by_hand('EditorInterface.save_scene()\nEngine.set_meta("has_saved", true)')
    assert waiting.result(60)["changes"]["files"] == []
    level.by_hand('Engine.remove_meta("has_saved")')


def test_a_setting_that_was_saved_since_is_taken_out_of_the_file_too(level):
    index = level.run('ProjectSettings.set_setting("game/name", "x")')["index"]
    level.by_hand("ProjectSettings.save()")
    level.agent.call("undo", index=index)
    assert "[game]" not in (level.project / "project.godot").read_text()


def test_edits_that_ended_with_the_editor_are_no_conflict_and_can_be_redone(start_editor):
    editor = start_editor()
    editor.run("scene.add_child(Timer.new())\nEditorInterface.save_scene()")
    editor.run("$Timer.wait_time = 3\n$Timer.add_child(Node.new())")
    editor.kill()
    editor = start_editor()
    editor.agent.call("undo")
    editor.agent.call("redo")
    assert editor.value("[$Timer.wait_time, $Timer.get_children()]") == [3, ["Timer/Node"]]
