"""Later work in other files that needs what an undo would take away."""

import random

import pytest

from tests.godot.hand import set_by_hand
from tests.godot.level import heir_of

SAVE = "EditorInterface.save_scene_as(scene.scene_file_path, false)"
ADD = f"scene.add_child(OmniLight3D.new())\n{SAVE}"
BASE = """[gd_scene format=3]
[node name="B" type="Node3D"]
[node name="Old" type="Node3D" parent="."]
[node name="Shelf" type="Node3D" parent="."]
"""
HOLDER = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://%s" id="1"]
[node name="Holder" type="Node3D"]
[node name="B" parent="." instance=ExtResource("1")]
"""
EDITABLE = "scene.set_editable_instance($B, true)"
BUILD = "$'{0}'.add_child(Camera3D.new())\n$'{0}'.light_energy = 3"


def unique(name):
    return name.replace(".", f"_{random.getrandbits(48)}.", 1)


def write(editor, name, text):
    name = unique(name)
    (editor.project / name).write_text(text)
    return name


def show(editor, name):
    editor.run(f'await open_scene("res://{name}")')


def close(editor):
    editor.by_hand("EditorInterface.close_scene()")


@pytest.fixture
def base(editor):
    close(editor)
    name = write(editor, "b.tscn", BASE)
    show(editor, name)
    editor.saved()
    yield name
    while editor.by_hand("return scene != null"):
        close(editor)


def open_user(editor, base, kind="instance"):
    """Returns its file, and the path that the base's nodes have there."""
    if kind == "nested":
        base = write(editor, "between.tscn", HOLDER % base)
    name = write(editor, "lvl.tscn", heir_of(base) if kind == "heir" else HOLDER % base)
    show(editor, name)
    return name, {"instance": "B/", "nested": "B/B/", "heir": ""}[kind]


@pytest.mark.parametrize("state", ["unsaved", "saved", "closed"])
@pytest.mark.parametrize("kind", ["instance", "nested", "heir"])
def test_a_node_that_another_scene_has_built_on_stays(editor, base, kind, state):
    first = editor.run(ADD)["index"]
    user, inside = open_user(editor, base, kind)
    build = BUILD.format(f"{inside}OmniLight3D")
    second = editor.run(build if state == "unsaved" else f"{build}\n{SAVE}")["index"]
    if state == "closed":
        close(editor)
    refusal = editor.refusal_of_undo(index=first)
    for name in ("OmniLight3D", "OmniLight3D/Camera3D"):
        reason = f"has been made to depend on OmniLight3D in {base} since, by run {second}"
        assert f"{inside}{name} in {user} {reason}" in refusal
    editor.agent.call("undo", since=first)
    assert "OmniLight3D" not in (editor.project / base).read_text()


@pytest.mark.parametrize("is_saved_by_hand", [False, True])
def test_it_goes_once_that_work_has_been_undone(editor, base, is_saved_by_hand):
    first = editor.run(ADD)["index"]
    open_user(editor, base)
    build = BUILD.format("B/OmniLight3D")
    second = editor.run(build if is_saved_by_hand else f"{build}\n{SAVE}")["index"]
    if is_saved_by_hand:
        editor.saved()
    editor.agent.call("undo", index=second)
    editor.agent.call("undo", index=first)
    assert "OmniLight3D" not in (editor.project / base).read_text()


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_scene_that_leaves_the_node_alone_is_no_conflict(editor, base, is_closed):
    first = editor.run(ADD)["index"]
    open_user(editor, base)
    editor.run(f"{EDITABLE}\n$B/Old.hide()\nscene.add_child(OmniLight3D.new())")
    editor.saved()
    if is_closed:
        close(editor)
    show(editor, base)
    editor.run(f"$OmniLight3D.light_energy = 2\n{SAVE}")
    editor.agent.call("undo")
    editor.agent.call("undo", index=first)


def test_an_instance_that_is_behind_its_scene_is_no_conflict(editor, base):
    first = editor.run(ADD)["index"]
    user = write(editor, "lvl.tscn", HOLDER % base)
    editor.run("null")
    editor.by_hand(f'EditorInterface.open_scene_from_path("res://{user}")')
    editor.by_hand(f'EditorInterface.open_scene_from_path("res://{base}")')
    editor.run(f"$OmniLight3D.light_energy = 2\n{SAVE}")
    editor.agent.call("undo", since=first)


@pytest.mark.parametrize(
    "later",
    ["$B/OmniLight3D.ready.connect(scene.hide)", "scene.ready.connect($B/OmniLight3D.hide)"],
)
def test_a_connection_in_another_scene_counts(editor, base, later):
    first = editor.run(ADD)["index"]
    user, _ = open_user(editor, base)
    editor.run(f"{later}\n{SAVE}")
    close(editor)
    assert user in editor.refusal_of_undo(index=first)


def test_the_designers_work_counts_and_skipping_keeps_the_save_that_it_needs(editor, base):
    first = editor.run(ADD)["index"]
    user, _ = open_user(editor, base, "heir")
    editor.by_hand(set_by_hand('scene.get_node("OmniLight3D")', "light_energy", 3))
    before = editor.saved()
    refusal = editor.refusal_of_undo(index=first)
    assert f"OmniLight3D in {user}" in refusal
    assert "by run" not in refusal
    editor.designer().call("undo", index=first, onConflict="skip")
    assert "OmniLight3D" in (editor.project / base).read_text()
    assert editor.saved() == before


@pytest.mark.parametrize("is_saved_by_hand", [False, True])
def test_going_on_regardless_keeps_that_work_for_a_redo(editor, base, is_saved_by_hand):
    first = editor.run("scene.add_child(OmniLight3D.new())" if is_saved_by_hand else ADD)["index"]
    if is_saved_by_hand:
        editor.saved()
    user, _ = open_user(editor, base)
    editor.run(BUILD.format("B/OmniLight3D"))
    before = editor.saved()
    editor.designer().call("undo", index=first, onConflict="overwrite")
    assert "Camera3D" not in editor.saved()
    editor.designer().call("redo", index=first)
    show(editor, user)
    assert editor.saved() == before


@pytest.mark.parametrize(
    ("change", "path"), [("$Old.name = 'New'", "New"), ("$Old.reparent($Shelf)", "Shelf/Old")]
)
def test_a_node_keeps_the_path_that_another_scene_knows_it_by(editor, base, change, path):
    first = editor.run(f"{change}\n{SAVE}")["index"]
    user, _ = open_user(editor, base)
    editor.run(f"{EDITABLE}\n$B/{path}.hide()\n{SAVE}")
    close(editor)
    assert f"B/{path} in {user}" in editor.refusal_of_undo(index=first)
    editor.agent.call("undo", since=first)


def test_work_from_before_a_rename_does_not_hold_its_undo_up(editor, base):
    user, _ = open_user(editor, base)
    editor.run(f"$B/Old.hide()\n$B/Old.add_child(Timer.new())\n{SAVE}")
    show(editor, base)
    index = editor.run(f"$Old.name = 'New'\n{SAVE}")["index"]
    show(editor, user)
    editor.agent.call("undo", index=index)


@pytest.mark.parametrize("state", ["unsaved", "saved", "closed"])
def test_a_node_that_a_run_wrote_as_text_stays_too(editor, base, state):
    before = editor.saved()
    first = write_in_a_run(
        editor, base, before + '[node name="Lamp" type="OmniLight3D" parent="."]'
    )
    user, _ = open_user(editor, base)
    editor.run(f"{EDITABLE}\n$B/Old.hide()\n{SAVE}")
    assert editor.agent.call("get", index=first)["changes"]["undoable"]
    build = BUILD.format("B/Lamp")
    second = editor.run(build if state == "unsaved" else f"{build}\n{SAVE}")["index"]

    if state == "closed":
        close(editor)
    reason = f"has been made to depend on a part of {base} since, by run {second}"
    assert f"B/Lamp/Camera3D in {user} {reason}" in editor.refusal_of_undo(index=first)
    editor.agent.call("undo", since=first)
    assert (editor.project / base).read_text() == before
    show(editor, user)
    assert "Lamp" not in editor.saved()


WRITE = 'FileAccess.open("res://" + name, FileAccess.WRITE).store_string(text)'
MOVE = """for suffix in ["", ".uid"]:
\tDirAccess.rename_absolute("res://" + old + suffix, "res://" + new + suffix)"""
BUILT_IN = """[gd_resource type="Resource" format=3]
[sub_resource type="GDScript" id="s"]
script/source = "extends Resource
const Used = preload(\\"{name}\\")"
[resource]
script = SubResource("s")
"""
LINK = """[gd_resource type="Resource" format=3]
[ext_resource type="Script" {} id="1"]
[resource]
metadata/used = ExtResource("1")
"""
# The user's name, its text, and whether that still finds the script after a move.
USES = {
    "class": ("user.gd", "var used: {title}", True),
    "uid": ("user.gd", 'const Used = preload("{uid}")', True),
    "path": ("user.gd", "const Used = preload('res://{name}')", False),
    "relative preload": ("user.gd", 'const Used = preload("{name}")', False),
    "relative extends": ("inner/user.gd", 'extends "../{name}"', False),
    "built-in script": ("user.tres", BUILT_IN, False),
    "link": ("user.tres", LINK.format('path="res://{name}"'), False),
    "link with a uid": ("user.tres", LINK.format('uid="{uid}" path="res://{name}"'), True),
}


def write_in_a_run(editor, name, text):
    (editor.project / name).parent.mkdir(exist_ok=True)
    return editor.run(WRITE, parameters={"name": name, "text": text})["index"]


def make_script(editor):
    """Returns the run, and the ways to name the script."""
    name = unique("used.gd")
    title = name.removesuffix(".gd").title()
    index = write_in_a_run(editor, name, f"class_name {title}\nextends Node")
    uid = editor.value(f'ResourceUID.path_to_uid("res://{name}")')
    assert uid.startswith("uid://")
    return index, {"name": name, "title": title, "uid": uid}


@pytest.mark.parametrize("way", USES)
def test_a_file_stays_however_its_user_names_it(editor, way):
    first, names = make_script(editor)
    user = unique(USES[way][0])
    second = write_in_a_run(editor, user, USES[way][1].format(**names))
    assert f"put to use in {user}, by run {second}" in editor.refusal_of_undo(index=first)
    editor.agent.call("undo", since=first)
    assert not (editor.project / names["name"]).exists()


@pytest.mark.parametrize("way", USES)
def test_a_move_stays_for_the_users_that_would_not_follow(editor, way):
    user, text, follows = USES[way]
    _, names = make_script(editor)
    old, new, user = names["name"], unique("moved.gd"), unique(user)
    move = editor.run(MOVE, parameters={"old": old, "new": new}, safetyChecks=False)["index"]
    write_in_a_run(editor, user, text.format(**names | {"name": new}))
    where = f'ResourceUID.uid_to_path("{names["uid"]}")'
    assert editor.value(where) == f"res://{new}"
    if follows:
        editor.agent.call("undo", index=move)
    else:
        assert f"{new} has been put to use in {user}" in editor.refusal_of_undo(index=move)
        editor.agent.call("undo", since=move)
    assert editor.value(where) == f"res://{old}"


def test_what_only_looks_like_a_use_is_none(editor):
    first, names = make_script(editor)
    text = """extends Node
# {title} is in "res://{name}"
var label = "{title}"
func find(): return [${title}, $A/{title}, load("{name}"), load("res://other_{name}")]"""
    write_in_a_run(editor, unique("inner/user.gd"), text.format(**names))
    editor.agent.call("undo", index=first)
    assert not (editor.project / names["name"]).exists()


def test_a_user_that_is_older_than_the_file_is_no_conflict(editor):
    name = unique("late.txt")
    write_in_a_run(editor, unique("user.gd"), f'var path = "res://{name}"')
    editor.agent.call("undo", index=write_in_a_run(editor, name, "text"))
    assert not (editor.project / name).exists()


@pytest.mark.parametrize("folder", ["res://", "../"])
def test_a_file_that_a_shader_includes_stays(editor, folder):
    name, user = unique("used.gdshaderinc"), unique("inner/user.gdshader")
    first = write_in_a_run(editor, name, "const float GLOW = 1.0;")
    write_in_a_run(editor, user, f'shader_type spatial;\n#include "{folder}{name}"\n')
    assert f"put to use in {user}" in editor.refusal_of_undo(index=first)


def test_a_class_that_an_unsaved_built_in_script_uses_stays(editor):
    first, names = make_script(editor)
    second = editor.run(f"""var script = GDScript.new()
script.source_code = "extends Node3D\\nvar used: {names["title"]}"
script.reload()
scene.set_script(script)""")["index"]
    assert f"by run {second}" in editor.refusal_of_undo(index=first)
    editor.agent.call("undo", since=first)


@pytest.mark.parametrize("saver", ["designer", "run", None])
def test_an_undo_says_to_save_a_scene_whose_file_still_uses_what_it_removed(editor, base, saver):
    name = unique("paint.tres")
    editor.run(f"""ResourceSaver.save(StandardMaterial3D.new(), "res://{name}")
scene.set_meta("paint", load("res://{name}"))
{SAVE if saver == "run" else ""}""")
    if saver == "designer":
        editor.saved()
    notes = [note for note in editor.agent.call("undo")["notes"] if note.startswith("Save ")]
    wanted = f"Save {base}: its file still refers to {name}, which is gone."
    assert notes == [wanted] * (saver == "designer")
    assert name not in editor.saved()


@pytest.mark.parametrize("is_used_by_hand", [False, True])
def test_a_runs_own_use_of_its_file_is_no_conflict_in_a_closed_scene(editor, base, is_used_by_hand):
    name, before = unique("paint.tres"), editor.saved()
    index = editor.run(f"""ResourceSaver.save(StandardMaterial3D.new(), "res://{name}")
scene.set_meta("paint", load("res://{name}"))""")["index"]
    if is_used_by_hand:
        editor.by_hand(f'scene.set_meta("mine", load("res://{name}"))')
    editor.saved()
    editor.by_hand("EditorInterface.close_scene()")
    if is_used_by_hand:
        assert f"{name} has been put to use" in editor.refusal_of_undo(index=index)
    else:
        assert any(base in note for note in editor.agent.call("undo", index=index)["notes"])
        editor.run(f'await open_scene("res://{base}")')
        assert editor.saved() == before
