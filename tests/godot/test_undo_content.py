"""Undo of nodes and resources whose properties come and go with their content."""

import pytest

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
}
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
    before = editor.saved()
    editor.run(f"var n = scene.get_child(0)\n{edit}")
    after = editor.saved()
    assert after != before
    assert editor.agent.call("undo")["notes"] == []
    assert editor.saved() == before
    editor.agent.call("redo")
    assert editor.saved() == after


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
