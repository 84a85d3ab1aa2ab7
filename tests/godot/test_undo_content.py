"""Undo of nodes and resources whose properties come and go with their content."""

import pytest

from tests.godot.journal_cases import write_files
from tests.support import wait_for

TILE_SET = """n.tile_set = TileSet.new()
n.tile_set.add_physics_layer()
var source = TileSetAtlasSource.new()
source.texture = GradientTexture2D.new()
n.tile_set.add_source(source)
for x in 2:
\tsource.create_tile(Vector2i(x, 0))
\tsource.get_tile_data(Vector2i(x, 0), 0).set_constant_angular_velocity(0, 1)"""
LIBRARY = """var walk = Animation.new()
walk.add_track(Animation.TYPE_POSITION_3D)
walk.track_insert_key(0, 0, Vector3.ONE)
n.add_animation_library("", AnimationLibrary.new())
n.get_animation_library("").add_animation("walk", walk)"""
CASES = {
    "tiles": (
        "TileMapLayer",
        "n.tile_set = TileSet.new()\nn.set_cell(Vector2i.ZERO, 0, Vector2i.ZERO)",
        "n.set_cell(Vector2i.ONE, 0, Vector2i.ZERO)\nn.tile_set.add_physics_layer()",
    ),
    "erased tiles": (
        "TileMapLayer",
        "n.tile_set = TileSet.new()\nfor x in 3: n.set_cell(Vector2i(x, 0), 0, Vector2i.ZERO)",
        "n.erase_cell(Vector2i.ZERO)\nawait next_frame()",
    ),
    "tile source": (
        "TileMapLayer",
        "n.tile_set = TileSet.new()\nvar s = TileSetAtlasSource.new()\n"
        "s.texture = GradientTexture2D.new()\ns.create_tile(Vector2i.ZERO)\n"
        "n.tile_set.add_source(s)",
        "n.tile_set.get_source(0).create_tile(Vector2i.ONE)",
    ),
    "grid cells": (
        "GridMap",
        "n.set_cell_item(Vector3i.ZERO, 1)",
        "n.set_cell_item(Vector3i.ONE, 1)",
    ),
    "mesh library": (
        "GridMap",
        "n.mesh_library = MeshLibrary.new()",
        "n.mesh_library.create_item(1)",
    ),
    "curve": ("Path3D", "n.curve = Curve3D.new()", "n.curve.add_point(Vector3.ONE)"),
    "gradient": ("Line2D", "n.gradient = Gradient.new()", "n.gradient.add_point(0.5, Color.RED)"),
    "points": ("Line2D", "n.add_point(Vector2.ONE)", "n.set_point_position(0, Vector2.UP)"),
    "frames": (
        "AnimatedSprite2D",
        "n.sprite_frames = SpriteFrames.new()",
        "n.sprite_frames.add_animation('run')\nn.animation = 'run'",
    ),
    "theme": (
        "Button",
        "n.theme = Theme.new()",
        "n.theme.set_color('font_color', 'Button', Color.RED)",
    ),
    "options": ("OptionButton", "n.add_item('a')", "n.add_item('b')\nn.select(1)"),
    "bones": ("Skeleton3D", "n.add_bone('a')", "n.add_bone('b')\nn.set_bone_parent(1, 0)"),
    "pose": ("Skeleton3D", "n.add_bone('a')", "n.set_bone_pose_position(0, Vector3.ONE)"),
    "surfaces": (
        "MeshInstance3D",
        "n.mesh = ArrayMesh.new()",
        "var arrays = QuadMesh.new().get_mesh_arrays()\n"
        "n.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)",
    ),
    "instances": (
        "MultiMeshInstance3D",
        "n.multimesh = MultiMesh.new()\nn.multimesh.instance_count = 1",
        "n.multimesh.instance_count = 0\nn.multimesh.use_colors = true\n"
        "n.multimesh.instance_count = 2",
    ),
    "environment": (
        "WorldEnvironment",
        "n.environment = Environment.new()",
        "n.environment.fog_enabled = true",
    ),
    "draw passes": ("GPUParticles3D", "pass", "n.draw_passes = 2\nn.draw_pass_2 = QuadMesh.new()"),
    "state machine": (
        "AnimationTree",
        "n.tree_root = AnimationNodeStateMachine.new()",
        "n.tree_root.add_node('walk', AnimationNodeAnimation.new())",
    ),
    "blend tree": (
        "AnimationTree",
        "n.tree_root = AnimationNodeBlendTree.new()",
        "n.tree_root.add_node('walk', AnimationNodeAnimation.new())",
    ),
    "container": (
        "VBoxContainer",
        "n.add_child(Button.new(), true)\nn.add_child(Label.new(), true)",
        "n.get_child(0).reparent(scene)",
    ),
    "pixels": (
        "Sprite2D",
        "n.texture = ImageTexture.create_from_image(Image.create(2, 2, false, Image.FORMAT_RGB8))",
        "var image = n.texture.get_image()\nimage.fill(Color.RED)\nn.texture.set_image(image)",
    ),
    "image": (
        "Node",
        "n.set_meta('map', Image.create(2, 2, false, Image.FORMAT_L8))",
        "n.get_meta('map').resize(3, 3)",
    ),
    "camera": ("Camera3D", "pass", "n.current = true\nn.projection = 1"),
    "nested resources": (
        "WorldEnvironment",
        "n.environment = Environment.new()\nn.environment.sky = Sky.new()\n"
        "n.environment.sky.sky_material = ProceduralSkyMaterial.new()",
        "n.environment = null",
    ),
    "hidden values": (
        "MeshInstance3D",
        "n.material_override = StandardMaterial3D.new()\nn.material_override.roughness = 0.5\n"
        "n.material_override.metallic_texture = GradientTexture2D.new()\n"
        "n.material_override.metallic_texture.gradient = Gradient.new()",
        "n.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED",
    ),
    "hidden values of a node": (
        "CPUParticles2D",
        "n.emission_shape = CPUParticles2D.EMISSION_SHAPE_SPHERE\nn.emission_sphere_radius = 7",
        "n.emission_shape = CPUParticles2D.EMISSION_SHAPE_POINT",
    ),
    "changed and hidden": (
        "CPUParticles2D",
        "n.emission_shape = CPUParticles2D.EMISSION_SHAPE_SPHERE\nn.emission_sphere_radius = 7",
        "n.emission_sphere_radius = 8\nn.emission_shape = CPUParticles2D.EMISSION_SHAPE_POINT",
    ),
    "terrain": (
        "TileMapLayer",
        TILE_SET,
        "n.tile_set.add_terrain_set()\nn.tile_set.add_terrain(0)\n"
        "var tile = n.tile_set.get_source(0).get_tile_data(Vector2i.ZERO, 0)\n"
        "tile.terrain_set = 0\ntile.terrain = 0",
    ),
    "tile in a file": (
        "TileMapLayer",
        f"{TILE_SET}\nvar file = scene.scene_file_path.replace('.tscn', '.tres')\n"
        "ResourceSaver.save(n.tile_set, file)\nn.tile_set.take_over_path(file)",
        "n.tile_set.get_source(0).remove_tile(Vector2i.ZERO)\nn.z_index = 1",
    ),
    "blend space": (
        "AnimationTree",
        "n.tree_root = AnimationNodeBlendSpace2D.new()",
        "for at in [Vector2.UP, Vector2.ONE, Vector2.LEFT]:\n"
        "\tn.tree_root.add_blend_point(AnimationNodeAnimation.new(), at)\nawait next_frame()",
    ),
    "tree parameters": (
        "AnimationTree",
        "n.tree_root = AnimationNodeBlendTree.new()\n"
        "n.tree_root.add_node('speed', AnimationNodeTimeScale.new())\n"
        "await next_frame()\nn.set('parameters/speed/scale', 2.0)",
        "n.tree_root.add_node('walk', AnimationNodeAnimation.new())",
    ),
    "transition": (
        "AnimationTree",
        "n.tree_root = AnimationNodeBlendTree.new()\nvar t = AnimationNodeTransition.new()\n"
        "t.input_count = 2\nn.tree_root.add_node('state', t)\n"
        "n.tree_root.add_node('walk', AnimationNodeAnimation.new())\n"
        "n.tree_root.connect_node('state', 1, 'walk')",
        "n.tree_root.get_node('state').add_input('more')",
    ),
    "state of a transition": (
        "AnimationTree",
        "n.tree_root = AnimationNodeBlendTree.new()\nvar t = AnimationNodeTransition.new()\n"
        "t.input_count = 2\nn.tree_root.add_node('state', t)\nscene.remove_child(n)\n"
        "n.active = false\nn.set('parameters/state/current_index', 1)\nscene.add_child(n)",
        "n.tree_root = AnimationNodeBlendTree.new()",
    ),
    "blend times": (
        "AnimationPlayer",
        LIBRARY,
        "n.set_blend_time('walk', 'walk', 0.5)\nn.animation_set_next('walk', 'walk')",
    ),
    "first track": (
        "AnimationPlayer",
        LIBRARY,
        "var walk = n.get_animation('walk')\nwalk.add_track(Animation.TYPE_METHOD, 0)\n"
        "walk.track_insert_key(0, 0, {'method': &'hide', 'args': []})",
    ),
    "list items": (
        "ItemList",
        "for text in 'abc': n.add_item(text)\nn.set_item_disabled(1, true)",
        "n.move_item(2, 0)",
    ),
    "tabs": (
        "TabContainer",
        "for tab in 2: n.add_child(Control.new(), true)",
        "n.get_child(0).free()",
    ),
    "empty theme item": (
        "Button",
        "n.theme = Theme.new()\nn.theme.set_stylebox('normal', 'Button', null)\n"
        "n.theme.set_constant('a', 'Button', 1)",
        "n.theme.set_color('font_color', 'Button', Color.RED)",
    ),
    "gradient in use": (
        "Sprite2D",
        "n.texture = GradientTexture2D.new()\nn.texture.gradient = Gradient.new()",
        "n.texture.gradient.add_point(0.5, Color.RED)",
    ),
    "shader": (
        "Sprite2D",
        "n.material = ShaderMaterial.new()\nn.material.shader = Shader.new()\n"
        "n.material.shader.code = 'shader_type canvas_item;'",
        "n.material.shader = null",
    ),
    "visual shader": (
        "Sprite2D",
        "n.material = ShaderMaterial.new()\nn.material.shader = VisualShader.new()",
        "n.material.shader.add_node(1, VisualShaderNodeFloatConstant.new(), Vector2.ONE, 2)\n"
        "n.material.shader.connect_nodes(1, 2, 0, 0, 1)",
    ),
}
NESTED = {
    "rig.tscn": """[gd_scene format=3]
[sub_resource type="BoxMesh" id="1"]
[node name="Rig" type="Node3D"]
[node name="Bones" type="Skeleton3D" parent="."]
bones/0/name = "hip"
bones/0/parent = -1
bones/0/rest = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 2, 0)
bones/0/enabled = true
bones/0/position = Vector3(0, 2, 0)
bones/0/rotation = Quaternion(0, 0, 0, 1)
bones/0/scale = Vector3(1, 1, 1)
[node name="Skin" type="MeshInstance3D" parent="Bones"]
mesh = SubResource("1")
""",
    "actor.tscn": """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://rig.tscn" id="1"]
[node name="Actor" type="Node3D"]
[node name="Rig" parent="." instance=ExtResource("1")]
[editable path="Rig"]
""",
    "level.tscn": """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://rig.tscn" id="1"]
[ext_resource type="PackedScene" path="res://actor.tscn" id="2"]
[sub_resource type="SphereMesh" id="1"]
[node name="Level" type="Node3D"]
[node name="Ball" type="MeshInstance3D" parent="."]
mesh = SubResource("1")
[node name="Rig" parent="." instance=ExtResource("1")]
[node name="Actor" parent="." instance=ExtResource("2")]
[editable path="Rig"]
""",
}
HEIR = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://rig.tscn" id="1"]
[node name="Heir" instance=ExtResource("1")]
[node name="Bones" parent="." index="0"]
visible = false
"""
FREE_INDIRECTLY = """
for node in scene.get_children():
    # The second logs an error whenever it enters a tree.
    if node.get_class() not in ["GraphEdit", "OpenXRRenderModel"]: Callable(node, "free").call()
"""
CHANGE_EVERY_PROPERTY = """
for node in scene.get_children():
    for property in node.get_property_list():
        var value = node.get(property.name)
        var is_noisy = property.name in ["visible", "own_world_3d"]
        if property.usage & PROPERTY_USAGE_STORAGE and not is_noisy:
            if value is bool: node.set(property.name, not value)
            elif value is float: node.set(property.name, value * 0.5 + 0.125)
            elif value is Color: node.set(property.name, Color.TEAL)
            elif value is Vector2 or value is Vector3: node.set(property.name, value * 2)
"""


def check_undo_and_redo(editor, kind, setup, edit):
    editor.run(f"var n = {kind}.new()\nscene.add_child(n)\n{setup}\nawait next_frame()")
    check_edit(editor, f"var n = scene.get_child(0)\n{edit}")


def check_edit(editor, code):
    """Also with the scene closed, when nothing but the journal knows what was there."""
    before, path = editor.saved(), editor.value("scene.scene_file_path")
    record = editor.run(code)
    after = editor.saved()
    assert after != before
    assert editor.agent.call("undo")["notes"] == []
    assert editor.saved() == before
    editor.agent.call("redo")
    assert editor.saved() == after
    for method, expected in ("undo", before), ("redo", after):
        editor.by_hand("EditorInterface.close_scene()\nhistory.clear_history()")
        editor.agent.call(method, index=record["index"])
        editor.run(f'await open_scene("{path}")')
        assert editor.saved() == expected
    return record["changes"]


def open_files(editor, files):
    """In a folder of their own. The last one is opened."""
    folder = editor.value("scene.scene_file_path").removeprefix("res://").removesuffix(".tscn")
    write_files(editor.project, folder, files)
    editor.by_hand("EditorInterface.close_scene()")
    editor.run(f'await open_scene("res://{folder}/{[*files][-1]}")')


def rows_of(changes):
    return [(row["property"], row["old"], row["new"]) for row in changes["changed"]]


@pytest.mark.parametrize(("kind", "setup", "edit"), CASES.values(), ids=CASES)
def test_content_is_undone_and_redone_exactly(editor, kind, setup, edit):
    check_undo_and_redo(editor, kind, setup, edit)


@pytest.mark.parametrize("edit", [CHANGE_EVERY_PROPERTY, FREE_INDIRECTLY], ids=["changed", "freed"])
def test_every_kind_of_node_is_undone_exactly(editor, edit):
    editor.run("""
        for type in ClassDB.get_inheriters_from_class("Node"):
            if ClassDB.can_instantiate(type) and ClassDB.class_get_api_type(type) == 0:
                var node = ClassDB.instantiate(type)
                if node is Window: node.visible = false
                scene.add_child(node)
        await next_frame()
    """)
    before = editor.saved()
    record = editor.run("scene.set_meta('a', null)")
    assert (record["logs"], record["changes"]["changed"]) == ([], [])
    editor.run(edit)
    assert editor.agent.call("undo")["notes"] == []
    assert editor.saved() == before


def test_the_bones_that_an_instance_brings_outlast_an_undo(editor):
    open_files(editor, NESTED)
    check_edit(editor, "$Rig/Bones.add_bone('tail')")
    editor.agent.call("undo")
    bones = "[$Rig/Bones.get_concatenated_bone_names(), $Rig/Bones.get_bone_rest(0).origin.y]"
    assert editor.value(bones) == ["hip", 2]


def test_a_resource_is_not_taken_for_an_instances_with_the_same_id(editor):
    open_files(editor, NESTED)
    assert rows_of(check_edit(editor, "$Ball.mesh = null")) == [("mesh", "SphereMesh", None)]


def test_a_report_has_the_resource_that_an_instance_brought(editor):
    open_files(editor, NESTED)
    changes = check_edit(editor, "$Rig/Bones/Skin.mesh = BoxMesh.new()")
    assert rows_of(changes) == [("mesh", "BoxMesh", "another BoxMesh")]


def test_an_editable_instance_inside_a_sealed_one_is_sealed(editor):
    open_files(editor, NESTED)
    before = editor.saved()
    (note,) = editor.run("$Actor/Rig/Bones.position.x = 1")["changes"]["notes"]
    assert "not saved" in note
    assert editor.saved() == before


def test_a_report_names_the_animation_and_the_part_of_a_long_value(editor):
    editor.run(f"""var n = AnimationPlayer.new()\nscene.add_child(n, true)\n{LIBRARY}
scene.editor_description = "line\\n".repeat(200)
scene.set_meta("path", PackedVector2Array(range(200).map(func(x): return Vector2(x, 0))))""")
    changes = editor.run("""
        $AnimationPlayer.get_animation("walk").length = 2
        scene.editor_description += "last"
        var path = scene.get_meta("path").duplicate()
        path[7].y = 1
        scene.set_meta("path", path)
    """)["changes"]
    assert sorted(rows_of(changes)) == [
        ("animation walk:length", 1, 2),
        ("editor_description from line 201", "", "last"),
        ("metadata/path from item 7", ["7, 0"], ["7, 1"]),
    ]


def test_a_value_that_was_hidden_for_a_time_outlasts_undo_and_redo(editor):
    kind, setup, hide = CASES["hidden values"]
    editor.run(f"var n = {kind}.new()\nscene.add_child(n)\n{setup}")
    material = "scene.get_child(0).material_override"
    first = editor.run(f"var n = scene.get_child(0)\n{hide}")
    assert rows_of(first["changes"]) == [("material_override:shading_mode", 1, 0)]
    editor.run(f"{material}.shading_mode = 2")
    editor.run(f"{material}.metallic_texture.width = 8")
    last = editor.saved()
    editor.agent.call("undo", since=first["index"] - 1)
    editor.agent.call("redo", since=first["index"] - 1)
    assert editor.saved() == last
    editor.agent.call("undo")
    assert editor.value(f"{material}.metallic_texture.width") == 64


def test_a_part_of_another_file_can_be_borrowed(editor):
    open_files(editor, NESTED)
    borrowed = "$Rig/Bones/Skin.mesh"
    code = f"var n = MeshInstance3D.new()\nn.mesh = {borrowed}\nscene.add_child(n)"
    editor.run(code, rollback=True)
    assert editor.value(f"{borrowed}.resource_scene_unique_id") == "1"
    check_edit(editor, code)


def test_what_an_animation_tree_keeps_writing_is_no_conflict(editor):
    editor.run("""
        var animation = Animation.new()
        animation.length = 1000
        animation.add_track(Animation.TYPE_POSITION_3D)
        animation.track_set_path(0, "Mover")
        for time in [0, 1000]: animation.track_insert_key(0, time, Vector3(time, 0, 0))
        var tree = AnimationTree.new()
        tree.add_animation_library("", AnimationLibrary.new())
        tree.get_animation_library("").add_animation("go", animation)
        tree.tree_root = AnimationNodeAnimation.new()
        tree.tree_root.animation = "go"
        var mover = Node3D.new()
        mover.name = "Mover"
        scene.add_child(mover)
        scene.add_child(tree)
    """)
    wait_for(lambda: editor.value("$Mover.position.x") > 0.1)
    editor.agent.call("undo")
    assert editor.value("scene.get_child_count()") == 0


def test_an_inherited_node_that_a_reload_brought_back_gets_its_overrides(editor):
    open_files(editor, {"rig.tscn": NESTED["rig.tscn"], "heir.tscn": HEIR})
    check_edit(editor, "$Bones.free()")


def test_a_copy_of_a_resource_leaves_the_ids_in_its_file_alone(editor):
    paint = """[gd_resource type="StandardMaterial3D" format=3]
[sub_resource type="GradientTexture2D" id="1"]
[resource]
albedo_texture = SubResource("1")
"""
    open_files(editor, {"paint.tres": paint, **NESTED})
    editor.run(
        "$Ball.material_override = load(scene.scene_file_path.get_base_dir() + '/paint.tres')"
    )
    editor.run("$Ball.material_override = $Ball.material_override.duplicate()", rollback=True)
    assert editor.value("$Ball.material_override.albedo_texture.resource_scene_unique_id") == "1"


def test_an_instance_that_leaves_keeps_its_bones(editor):
    open_files(editor, NESTED)
    editor.run("$Rig/Bones.visible = false")
    check_edit(editor, "$Rig.free()")
    editor.agent.call("undo")
    assert editor.value("$Rig/Bones.get_bone_count()") == 1


def test_moving_an_inherited_node_with_new_children_is_rolled_back(editor):
    open_files(editor, {"rig.tscn": NESTED["rig.tscn"], "heir.tscn": HEIR})
    editor.run("$Bones.add_child(Node.new())")
    before = editor.saved()
    code = "var holder = Node3D.new()\nscene.add_child(holder)\n$Bones.reparent(holder)"
    assert not editor.run(code, rollback=True)["changes"].get("unreverted")
    assert editor.saved() == before


def test_a_rebuilt_instance_has_its_scripts_signals_at_once(editor):
    bell = """[gd_scene format=3]
[ext_resource type="Script" path="res://bell.gd" id="1"]
[node name="Bell" type="Node"]
script = ExtResource("1")
"""
    tower = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://bell.tscn" id="1"]
[node name="Tower" type="Node3D"]
[node name="Bell" parent="." instance=ExtResource("1")]
pitch = 2
[connection signal="rang" from="Bell" to="." method="hide"]
"""
    script = "extends Node\nsignal rang\n@export var pitch := 1\n"
    open_files(editor, {"bell.gd": script, "bell.tscn": bell, "tower.tscn": tower})
    check_edit(editor, "$Bell.free()")


def test_what_a_dialog_lays_out_is_no_conflict(editor):
    popup = """[gd_scene format=3]
[node name="Popup" type="PopupPanel"]
visible = true
[node name="Rows" type="VBoxContainer" parent="."]
[node name="Title" type="Label" parent="Rows"]
[node name="Volume" type="HSlider" parent="Rows"]
"""
    open_files(editor, {"popup.tscn": popup})
    before = editor.saved()
    path = editor.value("$Rows/Volume.reparent(scene)\nscene.scene_file_path")
    editor.saved()
    editor.by_hand("EditorInterface.close_scene()")
    editor.agent.call("undo")
    editor.run(f'await open_scene("{path}")')
    assert editor.saved() == before
