"""Reports say what changed in a designer's terms, and not as Godot saves it."""

import pytest

from code_exec_service.wording import old_and_new
from tests.godot.test_undo_content import NESTED, open_files, rows_of

ANIMATION = """var walk = Animation.new()
for path in [".:visible", ".:position:x", ".:position:y"]:
    walk.track_set_path(walk.add_track(Animation.TYPE_VALUE), path)
    walk.track_insert_key(walk.get_track_count() - 1, 0, 1)
walk.track_set_path(walk.add_track(Animation.TYPE_POSITION_3D), ".")
var player = AnimationPlayer.new()
player.add_animation_library("", AnimationLibrary.new())
player.get_animation_library("").add_animation("walk", walk)
scene.add_child(player, true)"""
MESH = """var mesh = ArrayMesh.new()
mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, QuadMesh.new().get_mesh_arrays())
mesh.surface_set_material(0, StandardMaterial3D.new())
scene.set_meta("m", mesh)"""


@pytest.mark.parametrize(
    ("edit", "rows"),
    [
        ("remove_track(0)", [("track", ".:visible", None)]),
        ("remove_track(3)", [("track", ". (position)", None)]),
        ("add_track(Animation.TYPE_METHOD, 1)", [("track", None, "without a path (method)")]),
        ("track_insert_key(1, 0.5, 7)", [("track .:position:x key at 0.5", None, 7)]),
        ("track_set_enabled(2, false)", [("track .:position:y enabled", True, False)]),
        ("track_set_path(0, 'A:b')", [("track .:visible path", ".:visible", "A:b")]),
        (
            "track_insert_key(3, 1, Vector3.UP)",
            [("track . (position) key at 1", None, {"x": 0, "y": 1, "z": 0})],
        ),
        (
            "track_set_key_value(2, 0, 5)\nwalk.remove_track(0)",
            [("track", ".:visible", None), ("track .:position:y key at 0", 1, 5)],
        ),
    ],
)
def test_tracks_are_named_by_what_they_animate(editor, edit, rows):
    editor.run(ANIMATION)
    record = editor.run(f'var walk = $AnimationPlayer.get_animation("walk")\nwalk.{edit}')
    assert rows_of(record["changes"]) == [(f"animation walk:{n}", *values) for n, *values in rows]


def test_a_mesh_is_reported_by_its_surfaces(editor):
    editor.run(MESH)
    changes = editor.run("""
        var mesh = scene.get_meta("m")
        mesh.surface_set_material(0, StandardMaterial3D.new())
        mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, BoxMesh.new().get_mesh_arrays())
    """)["changes"]
    assert rows_of(changes) == [
        ("metadata/m:surface 0 material", "StandardMaterial3D", "another StandardMaterial3D"),
        ("metadata/m:surface 1", None, "24 vertices"),
    ]


@pytest.mark.parametrize(
    ("text", "place"),
    [("'line\\n'.repeat(60)", "line 61"), ("'a'.repeat(900)", "line 1, column 901")],
)
def test_what_is_appended_to_a_text_is_shown(editor, text, place):
    editor.run(f"scene.editor_description = {text}")
    changes = editor.run("scene.editor_description += 'more'")["changes"]
    assert rows_of(changes) == [(f"editor_description from {place}", "", "more")]


def test_long_texts_are_worded_from_where_they_differ():
    old, new = old_and_new("a" * 400, "a" * 400 + "more")
    assert "more" in new
    assert "more" not in old


def test_an_action_is_reported_by_the_names_of_its_keys(editor):
    record = editor.run(
        """
        var events = [InputEventKey.new(), InputEventKey.new(), InputEventJoypadButton.new()]
        events[1].keycode = KEY_F1
        events[1].ctrl_pressed = true
        ProjectSettings.set_setting("input/dash", {"deadzone": 0.2, "events": events})
        """,
        rollback=True,
    )
    (setting,) = record["changes"]["settings"]
    assert setting["new"] == ["Key (unset)", "Key Ctrl+F1", "JoypadButton 0"]


def test_the_children_of_a_replaced_node_are_not_listed(editor):
    editor.run("scene.add_child(Node3D.new(), true)\n$Node3D.add_child(Timer.new())")
    changes = editor.run("""
        var old = $Node3D
        var successor = Marker3D.new()
        successor.name = old.name
        old.replace_by(successor)
        old.free()
    """)["changes"]
    assert (len(changes["added"]), len(changes["removed"]), changes["changed"]) == (1, 1, [])


def test_what_goes_with_an_instance_is_not_listed(editor):
    open_files(editor, NESTED)
    editor.run("$Rig/Bones.visible = false")
    changes = editor.run("$Rig.free()")["changes"]
    assert ([item["path"] for item in changes["removed"]], changes["changed"]) == (["Rig"], [])
