"""Undo where Godot itself changes a value, as it saves, loads or sets another."""

import random

import pytest

from tests.godot.hand import set_by_hand

CONNECTED = """[node name="Root" type="Node2D"]
[node name="First" type="Node2D" parent="."]
[node name="Second" type="Node2D" parent="."]
[connection signal="renamed" from="." to="First" method="hide"]
[connection signal="renamed" from="." to="Second" method="hide"]"""
WITH_RESET = """[sub_resource type="Animation" id="a"]
tracks/0/type = "value"
tracks/0/path = NodePath("Body:position")
tracks/0/keys = {"times": PackedFloat32Array(0), "transitions": PackedFloat32Array(1),
"update": 0, "values": [Vector2(0, -4)]}
[sub_resource type="AnimationLibrary" id="l"]
_data = {&"RESET": SubResource("a")}
[node name="Root" type="Node2D"]
[node name="Body" type="Node2D" parent="."]
position = Vector2(0, -4)
[node name="Player" type="AnimationPlayer" parent="."]
libraries/ = SubResource("l")"""
PARTICLES = """[sub_resource type="Curve" id="c"]
_data = [Vector2(0, 0.5), 0.0, 0.0, 0, 0]
point_count = 1
[sub_resource type="CurveTexture" id="t"]
curve = SubResource("c")
[sub_resource type="ParticleProcessMaterial" id="m"]
scale_curve = SubResource("t")
[node name="Root" type="GPUParticles2D"]
process_material = SubResource("m")"""
PROCESSING = """[node name="Root" type="Node2D"]
[node name="Child" type="Node2D" parent="."]
[node name="Sparks" type="CPUParticles2D" parent="Child"]
[node name="Smoke" type="CPUParticles2D" parent="."]"""
FULL_RECT = """[node name="Root" type="ColorRect"]
anchors_preset = 15
anchor_right = 1.0
anchor_bottom = 1.0"""
CYCLE_CHOICES = """for p in scene.get_property_list():
\tvar v = scene.get(p.name)
\tif p.usage & 6 == 6 and v is int and p.hint == PROPERTY_HINT_ENUM and ":" not in p.hint_string:
\t\tscene.set(p.name, (v + 1) % p.hint_string.get_slice_count(","))"""
SPRITE = """[sub_resource type="SpriteFrames" id="f"]
animations = [{"frames": [], "loop": true, "name": &"idle", "speed": 5.0},
{"frames": [], "loop": true, "name": &"walk", "speed": 5.0}]
[node name="Root" type="AnimatedSprite2D"]
sprite_frames = SubResource("f")
animation = &"walk\""""
BASE = """[node name="Root" type="Node2D"]
[node name="A" type="Node2D" parent="."]
[node name="B" type="Node2D" parent="."]"""
HEIR = """[ext_resource type="PackedScene" path="res://%s" id="1"]
[node name="Heir" instance=ExtResource("1")]"""
WITH_DIALOG = """[ext_resource type="PackedScene" path="res://%s" id="1"]
[node name="Root" type="Node"]
[node name="Dialog" parent="." instance=ExtResource("1")]
visible = false"""
BADGE = """[node name="Badge" type="Panel"]
offset_left = 5.0
offset_top = 5.0
offset_right = 100.0
offset_bottom = 45.0"""


def known_miss(reason):
    return pytest.mark.xfail(strict=True, reason=reason)


def write_scene(editor, text):
    name = f"scene_{random.getrandbits(48)}.tscn"
    (editor.project / name).write_text(f"[gd_scene format=3]\n{text}\n")
    return name


def reload(editor, name=None):
    """Save and close the open scene, and open it or another."""
    if name is None:
        editor.saved()
        name = editor.value("scene.scene_file_path").removeprefix("res://")
    editor.by_hand("EditorInterface.close_scene()")
    editor.run(f'await open_scene("res://{name}")')


def open_scene(editor, text):
    """Returns the text that the editor saves it as."""
    reload(editor, write_scene(editor, text))
    reload(editor)
    return editor.saved()


def check_undo_after_a_reload(editor, text, code):
    before = open_scene(editor, text)
    index = editor.run(code)["index"]
    reload(editor)
    editor.agent.call("undo", index=index)
    assert editor.saved() == before
    editor.agent.call("redo", index=index)
    assert editor.saved() != before
    editor.agent.call("undo", index=index)
    assert editor.saved() == before


@known_miss("Godot saves a signal's connections in the order of their receivers' object ids.")
def test_connections_keep_their_order_when_a_receiver_is_rebuilt(editor):
    check_undo_after_a_reload(editor, CONNECTED, "$First.free()")


def test_a_value_that_the_save_has_reset_is_no_conflict(editor):
    open_scene(editor, WITH_RESET)
    editor.run("$Body.position = Vector2(1, 1)")
    index = editor.run("$Body.position = Vector2(3, 3)")["index"]
    reload(editor)
    editor.agent.call("undo", index=index)
    assert editor.value("$Body.position.x") == 1


def test_a_hand_edit_of_a_value_with_a_reset_track_is_a_conflict(editor):
    open_scene(editor, WITH_RESET)
    index = editor.run("$Body.position = Vector2(3, 3)")["index"]
    editor.by_hand(set_by_hand('scene.get_node("Body")', "position", "Vector2(9, 9)"))
    assert "position of Body" in editor.refusal_of_undo(index=index)


def test_a_reset_value_that_the_designer_has_changed_is_a_conflict(editor):
    open_scene(editor, WITH_RESET)
    index = editor.run("$Body.position = Vector2(3, 3)")["index"]
    reset = 'scene.get_node("Player").get_animation("RESET")'
    editor.by_hand(f"{reset}.track_set_key_value(0, 0, Vector2(9, 9))")
    reload(editor)
    assert "position of Body" in editor.refusal_of_undo(index=index)


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_designers_own_curve_is_a_conflict(editor, is_saved):
    open_scene(editor, PARTICLES)
    texture = "scene.process_material.scale_curve"
    index = editor.run(f"{texture}.curve = null")["index"]
    flat = "var flat = Curve.new()\nfor x in 2: flat.add_point(Vector2(x, 1))\n"
    editor.by_hand(flat + set_by_hand(texture, "curve", "flat"))
    if is_saved:
        reload(editor)
    assert "curve of" in editor.refusal_of_undo(index=index)


def test_a_curve_that_loading_has_made_up_is_no_conflict(editor):
    check_undo_after_a_reload(editor, PARTICLES, "scene.process_material.scale_curve.curve = null")


def test_a_thread_group_is_taken_back_without_an_error(editor):
    before = open_scene(editor, PROCESSING)
    start = editor.log.stat().st_size
    editor.run("scene.process_thread_group = Node.PROCESS_THREAD_GROUP_MAIN_THREAD")
    editor.agent.call("undo")
    assert editor.saved() == before
    assert not editor.addon_errors(start)


def test_every_choice_of_a_root_control_is_rolled_back(editor):
    before = open_scene(editor, FULL_RECT)
    editor.execute(CYCLE_CHOICES, rollback=True)
    assert editor.saved() == before


@pytest.mark.parametrize(
    "code", ["$A.reparent($B)", "$B.add_child(Node.new())\n$A.reparent($B/Node)"]
)
def test_an_inherited_node_that_was_saved_as_a_new_one_is_not_called_undone(editor, code):
    reload(editor, base := write_scene(editor, BASE))
    editor.saved()
    open_scene(editor, HEIR % base)
    index = editor.run(code)["index"]
    reload(editor)
    moved = editor.saved()
    assert "was saved as a new node" in editor.refusal_of_undo(index=index)
    assert editor.saved() == moved


@known_miss("Loading brings the inherited node back, and puts the heir's own child before it.")
def test_order_is_kept_when_an_inherited_node_was_removed(editor):
    reload(editor, base := write_scene(editor, BASE))
    editor.saved()
    own = '\n[node name="Own" type="Node" parent="." index="2"]'
    check_undo_after_a_reload(editor, HEIR % base + own, "$B.free()")


@known_miss("Loading the saved preset sets grow directions, which the run itself left alone.")
def test_a_root_controls_grow_directions_come_back(editor):
    root = '[node name="Root" type="Control"]\nlayout_mode = 3\noffset_right = 20.0'
    center = "scene.set_anchors_and_offsets_preset(Control.PRESET_CENTER)"
    check_undo_after_a_reload(editor, root, center)


@known_miss("The duplicate of a dialog has another visibility once it has been saved and loaded.")
def test_a_duplicated_dialog_is_no_conflict_in_a_closed_scene(editor):
    dialog = write_scene(editor, '[node name="Dialog" type="FileDialog"]\nvisible = true')
    open_scene(editor, WITH_DIALOG % dialog)
    index = editor.run("$Dialog.add_sibling($Dialog.duplicate(), true)")["index"]
    editor.saved()
    editor.by_hand("EditorInterface.close_scene()")
    editor.agent.call("undo", index=index)
    assert "Dialog2" not in editor.saved()


@known_miss("Godot leaves the selection past the last item, and takes no such value back.")
def test_removing_an_item_before_the_selected_last_one_is_redone(editor):
    editor.run("""var button = OptionButton.new()
scene.add_child(button)
for text in ["a", "b"]: button.add_item(text)
button.select(1)""")
    index = editor.run("$OptionButton.remove_item(0)")["index"]
    after = editor.saved()
    editor.agent.call("undo", index=index)
    editor.agent.call("redo", index=index)
    assert editor.saved() == after


def test_a_resource_that_gives_way_to_its_instances_own_is_told_apart(editor):
    inner = write_scene(editor, PARTICLES)
    open_scene(editor, WITH_DIALOG % inner)
    editor.run("$Dialog.process_material = ParticleProcessMaterial.new()")
    own = f'load("res://{inner}").get_state().get_node_property_value(0, 0)'
    [change] = editor.run(f"$Dialog.process_material = {own}")["changes"]["changed"]
    assert change["old"] != change["new"]


def test_a_sprite_gets_back_an_animation_that_was_invalid_at_the_save(editor):
    check_undo_after_a_reload(editor, SPRITE, "scene.sprite_frames = null")


def test_offsets_that_loading_gives_an_added_instance_are_no_conflict(editor):
    add = f'scene.add_child(load("res://{write_scene(editor, BADGE)}").instantiate())'
    check_undo_after_a_reload(editor, FULL_RECT, add)


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_added_instance_that_the_designer_has_moved_is_a_conflict(editor, is_saved):
    add = f'scene.add_child(load("res://{write_scene(editor, BADGE)}").instantiate())'
    open_scene(editor, FULL_RECT)
    index = editor.run(add)["index"]
    reload(editor)
    editor.by_hand(set_by_hand('scene.get_node("Badge")', "offset_left", 9))
    if is_saved:
        reload(editor)
    assert "offset_left of Badge" in editor.refusal_of_undo(index=index)
