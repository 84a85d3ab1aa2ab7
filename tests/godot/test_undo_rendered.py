"""Undo of content that a real renderer holds, and the headless one does not."""

from tests.godot.test_undo_content import check_undo_and_redo
from tests.support import virtual_screen

IMAGE = "Image.create(2, 2, false, Image.FORMAT_RGBA8)"
SETUP = f"""
n.texture = ImageTexture.create_from_image({IMAGE})
n.multimesh = MultiMesh.new()
n.multimesh.instance_count = 2
n.material = ShaderMaterial.new()
n.material.shader = Shader.new()
n.material.shader.code = "shader_type canvas_item; uniform float glow = 1.0;"
n.set_meta("layers", Texture2DArray.new())
n.get_meta("layers").create_from_images([{IMAGE}])
# A layer gets a new id at each save, which depends on what else is new.
EditorInterface.save_scene_as(scene.scene_file_path, false)
"""
EDIT = f"""
var red = {IMAGE}
red.fill(Color.RED)
n.texture.update(red)
n.get_meta("layers").update_layer(red, 0)
n.multimesh.set_instance_transform_2d(1, Transform2D(1, Vector2.ONE))
n.material.shader.code += " uniform float more = 2.0;"
n.material.set_shader_parameter("more", 3.0)
"""


def test_pixels_instances_and_uniforms_are_undone_and_redone_exactly(start_editor):
    with virtual_screen() as display:
        editor = start_editor(display=display)
        check_undo_and_redo(editor, "MultiMeshInstance2D", SETUP, EDIT)
        editor.close()
