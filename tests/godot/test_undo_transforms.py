"""Position, rotation and scale are separate properties, though Godot saves them as one."""

import pytest

from tests.godot.hand import set_by_hand
from tests.godot.test_undo_content import open_files, rows_of
from tests.support import wait_for

FILES = {
    "hero.tscn": """[gd_scene format=3]
[node name="Hero" type="Node3D"]
transform = Transform3D(2, 0, 0, 0, 2, 0, 0, 0, 2, 0, 1, 0)
""",
    "coin.tscn": """[gd_scene format=3]
[sub_resource type="Animation" id="a"]
tracks/0/type = "value"
tracks/0/path = NodePath("Circle:rotation")
tracks/0/keys = {"times": PackedFloat32Array(0), "transitions": PackedFloat32Array(1), "update": 0,
"values": [Vector3(1.5708, 0, 0)]}
[sub_resource type="AnimationLibrary" id="l"]
_data = {&"RESET": SubResource("a")}
[node name="Coin" type="Node3D"]
[node name="Circle" type="Node3D" parent="."]
transform = Transform3D(1, 0, 0, 0, -3.6199901e-06, -1, 0, 1, -3.6199901e-06, 0, 0.5, 0)
[node name="Animation" type="AnimationPlayer" parent="."]
libraries/ = SubResource("l")
""",
    "level.tscn": """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://hero.tscn" id="1"]
[ext_resource type="PackedScene" path="res://coin.tscn" id="2"]
[node name="Level" type="Node3D"]
[node name="Plain" type="Node3D" parent="."]
[node name="Hero" parent="." instance=ExtResource("1")]
[node name="Coin" parent="." instance=ExtResource("2")]
""",
}
PARTS = {"position": [3, 4, 5], "rotation_degrees": [10, 45, 0], "scale": [1, 3, 0.5]}


def parts_of(editor, node):
    values = {part: editor.value(f"${node}.{part}").values() for part in PARTS}
    return {part: [round(number, 3) for number in values[part]] for part in PARTS}


@pytest.mark.parametrize("node", ["Plain", "Hero"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("rotation_degrees", "position"), ("position", "scale"), ("scale", "rotation_degrees")],
)
def test_a_hand_edit_of_another_part_is_kept(editor, node, ours, theirs):
    open_files(editor, FILES)
    first = parts_of(editor, node)
    editor.run(f"${node}.{ours} = Vector3{(*PARTS[ours],)}")
    editor.by_hand(set_by_hand(f'scene.get_node("{node}")', theirs, f"Vector3{(*PARTS[theirs],)}"))
    editor.agent.call("undo")
    assert parts_of(editor, node) == first | {theirs: PARTS[theirs]}
    editor.agent.call("redo")
    assert parts_of(editor, node) == first | {theirs: PARTS[theirs], ours: PARTS[ours]}


def test_a_merge_may_end_at_the_default(editor):
    open_files(editor, FILES)
    before = editor.saved()
    editor.run("$Plain.position.x = 1\n$Hero.position.x = 1")
    turn = editor.run("$Plain.rotation.y = 1\n$Hero.rotation.y = 1")
    editor.run("$Plain.position.x = 0\n$Hero.position.x = 0")
    editor.agent.call("undo", index=turn["index"])
    assert editor.saved() == before


def test_a_conflict_names_the_part_that_both_changed(editor):
    open_files(editor, FILES)
    editor.run("$Plain.rotation_degrees.y = 45")
    editor.by_hand('scene.get_node("Plain").position.x = 1\nscene.get_node("Plain").rotate_x(1)')
    assert "rotation_degrees of Plain" in editor.refusal_of_undo()


@pytest.mark.parametrize("last", ["level.tscn", "coin.tscn"])
def test_the_rounding_that_a_save_leaves_is_not_reported(editor, last):
    open_files(editor, {last: FILES[last]} if last == "coin.tscn" else FILES)
    changes = editor.run("scene.position.y = 5\nEditorInterface.save_scene()")["changes"]
    assert [row[0] for row in rows_of(changes)] == ["position"]
    assert changes["notes"] == []


def test_a_previewed_animation_does_not_block_the_undo_of_its_run(editor):
    editor.run("""
        var animation = Animation.new()
        animation.length = 1000
        for path in ["Rig", "Rig:hip"]:
            var track = animation.add_track(Animation.TYPE_POSITION_3D)
            animation.track_set_path(track, path)
            for time in [0, 1000]: animation.track_insert_key(track, time, Vector3(time, 0, 0))
        var rig = Skeleton3D.new()
        rig.name = "Rig"
        rig.add_bone("hip")
        scene.add_child(rig)
        scene.add_child(AnimationPlayer.new(), true)
        $AnimationPlayer.add_animation_library("", AnimationLibrary.new())
        $AnimationPlayer.get_animation_library("").add_animation("go", animation)
    """)
    before = editor.saved()
    preview = '$AnimationPlayer.play("go")\n$AnimationPlayer.seek(3, true)\nawait next_frame()'
    index = editor.run(preview)["index"]
    wait_for(lambda: editor.by_hand('return scene.get_node("Rig").position.x') > 3.5)
    editor.agent.call("undo", index=index)
    assert editor.saved() == before
