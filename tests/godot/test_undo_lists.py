"""Undo of lists whose items are properties, which are saved only while they are not the default."""

import pytest

from tests.godot.test_undo_content import check_edit

MENU = """m.add_item("a")
m.add_separator()
m.add_check_item("b")
m.set_item_checked(2, true)
m.add_icon_item(GradientTexture1D.new(), "c")
m.set_item_disabled(3, true)
m.add_item("d")"""
LISTS = {
    "OptionButton": (
        "for text in 'abc': n.add_item(text)\nn.add_separator()\nn.set_item_disabled(2, true)",
        ["n.remove_item(0)", "n.add_separator()", "n.clear()"],
    ),
    "MenuButton": (
        f"var m = n.get_popup()\n{MENU}",
        ["n.get_popup().remove_item(0)", "n.get_popup().add_radio_check_item('e')"],
    ),
    "PopupMenu": (f"var m = n\n{MENU}", ["n.remove_item(0)", "n.set_item_text(1, '')"]),
    "ItemList": (
        "for text in 'abc': n.add_item(text)\nn.set_item_disabled(1, true)\n"
        "n.set_item_selectable(2, false)\nn.set_item_icon(1, GradientTexture1D.new())",
        [
            "n.remove_item(0)",
            "n.add_item('d', null, false)",
            "n.set_item_text(1, '')",
            "n.add_item('')",
        ],
    ),
    "TabBar": (
        "for text in 'abc': n.add_tab(text)\nn.set_tab_disabled(1, true)\n"
        "n.set_tab_tooltip(2, 'tip')\nn.set_tab_icon(1, GradientTexture1D.new())",
        ["n.remove_tab(0)", "n.move_tab(0, 1)", "n.add_tab('d')"],
    ),
    "TabContainer": (
        "for tab in 3: n.add_child(Control.new(), true)",
        [
            "n.set_tab_title(1, 'X')",
            "n.set_tab_disabled(2, true)\nn.set_tab_icon(2, GradientTexture1D.new())",
            "n.set_tab_title(1, 'Y')",
            "n.move_child(n.get_child(1), 2)",
            "n.get_child(1).free()",
        ],
    ),
    "FileDialog": (
        "n.add_option('a', [], 0)\nn.add_option('b', ['x', 'y'], 1)",
        ["n.set_option_values(0, ['z'])", "n.option_count = 1"],
    ),
    "GraphNode": (
        "for row in 2: n.add_child(Label.new(), true)\nn.set_slot_enabled_left(0, true)",
        ["n.set_slot(1, true, 2, Color.RED, true, 3, Color.BLUE)", "n.clear_slot(0)"],
    ),
    "AudioStreamPlayer": (
        "n.stream = AudioStreamRandomizer.new()\nn.stream.add_stream(0, null)\n"
        "n.stream.add_stream(1, AudioStreamGenerator.new(), 2)\nn.stream.add_stream(2, null)",
        ["n.stream.remove_stream(0)", "n.stream.add_stream(0, AudioStreamGenerator.new(), 3)"],
    ),
    "Label": (
        "n.label_settings = LabelSettings.new()\nn.label_settings.stacked_outline_count = 3\n"
        "n.label_settings.set_stacked_outline_size(1, 4)",
        ["n.label_settings.remove_stacked_outline(0)", "n.label_settings.add_stacked_shadow()"],
    ),
    "Line2D": (
        "n.width_curve = Curve.new()\nfor x in 3: n.width_curve.add_point(Vector2(x, x) / 2, x)",
        ["n.width_curve.remove_point(0)", "n.width_curve.add_point(Vector2(0.1, 1))"],
    ),
    "Path2D": (
        "n.curve = Curve2D.new()\nfor x in 3: n.curve.add_point(Vector2(x, 0), Vector2(0, x))",
        ["n.curve.remove_point(0)", "n.curve.clear_points()"],
    ),
    "GridMap": (
        "n.mesh_library = MeshLibrary.new()\nn.mesh_library.create_item(0)\n"
        "n.mesh_library.set_item_mesh(0, QuadMesh.new())\nn.set_cell_item(Vector3i.ZERO, 0)",
        ["n.make_baked_meshes()", "n.clear_baked_meshes()"],
    ),
}


@pytest.mark.parametrize("kind", LISTS)
def test_items_are_taken_back_and_brought_again(editor, kind):
    setup, edits = LISTS[kind]
    editor.run(f"var n = {kind}.new()\nscene.add_child(n)\n{setup}")
    for edit in edits:
        code, before = f"var n = scene.get_child(0)\n{edit}", editor.saved()
        editor.run(code, rollback=True)
        assert editor.saved() == before, edit
        check_edit(editor, code)
