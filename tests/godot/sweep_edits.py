"""The edits of sweep.py. Each suits an object `n` of its class for which its condition holds."""

from typing import NamedTuple


class Edit(NamedTuple):
    kind: str
    name: str
    code: str
    condition: str = "true"


OWN = "n.owner == scene and (n.get_parent() == scene or n.get_parent().owner == scene)"
INSTANCE = f"{OWN} and n.scene_file_path"
TREE = f"{OWN} and n.get_child_count() and not n.scene_file_path"
FREE = "n.get_parent() is not Container"
SENDS = (
    "n.get_signal_list().any(func(s): return n.get_signal_connection_list(s.name)"
    ".any(func(c): return c.flags & CONNECT_PERSIST))"
)
RECEIVES = "n.get_incoming_connections().any(func(c): return c.flags == CONNECT_PERSIST)"
_EACH = """for p in n.get_property_list():
\tif p.usage & 6 != 6 or p.name in ["own_world_3d", "resource_local_to_scene"]: continue
\tvar v = n.get(p.name)
\t"""
_SCALARS = _EACH + (
    "if v is float: n.set(p.name, v * 0.5 + 0.125)\n"
    "\telif v is Color: n.set(p.name, Color(0.1, 0.7, 0.3, 0.9))\n"
    "\telif v is Vector2 or v is Vector3 or v is Vector4: n.set(p.name, v * 0.9)\n"
    "\telif v is Rect2 or v is AABB: n.set(p.name, v.grow(1.5))"
)
_SWITCHES = _EACH + "if v is bool: n.set(p.name, not v)"
_CHOICES = _EACH + (
    "if v is int and p.hint == PROPERTY_HINT_ENUM and ':' not in p.hint_string:\n"
    "\t\tn.set(p.name, (v + 1) % p.hint_string.get_slice_count(','))"
)
_CLEARED = _EACH + "if v is Resource and p.name != 'script': n.set(p.name, null)"
_UNIQUE = _EACH + "if v is Resource and v is not Script: n.set(p.name, v.duplicate())"
_HOLDS = "n.get_property_list().any(func(p): return p.usage & 6 == 6 and p.type == TYPE_OBJECT \
and p.name != 'script' and n.get(p.name) is Resource)"
_ANY_VALUES = """var values = [1, 0.1, "é\\n\\"", &"a", ^"b:c", Vector2i.ONE, Vector4.ONE,
\tPlane.PLANE_XY, {"a": [Curve.new()]},
\tQuaternion(Vector3.UP, 1), Projection(), Transform2D(1, Vector2.ONE), Basis(Vector3.UP, 2), INF,
\tPackedByteArray([1]), PackedInt64Array([1 << 60]), PackedFloat64Array([0.1]),
\tPackedStringArray(["a"]), PackedColorArray([Color.RED]), Array([1], TYPE_INT, "", null)]
for i in values.size(): n.set_meta("value_%d" % i, values[i])"""
_ADD = """var top = Node2D.new()
var body = StaticBody3D.new()
var shape = CollisionShape3D.new()
shape.shape = BoxShape3D.new()
body.add_child(shape, true)
top.add_child(body, true)
n.add_child(top, true)
n.move_child(top, 0)
top.add_to_group("added", true)
top.renamed.connect(body.hide, CONNECT_PERSIST)"""
_WRAP = """var holder = Node.new()
n.add_sibling(holder, true)
holder.owner = scene
n.reparent(holder)"""
_DUPLICATE = "n.add_sibling(n.duplicate(), true)"
_SOURCE = "var s = n.get_source(n.get_source_id(0))\n"
_TILE = "var at = n.get_tile_id(0)\nvar tile = n.get_tile_data(at, 0)\n"
_CELLS = "var cells = n.get_used_cells()\n"
_TRACKS = "n.get_track_count() and n.track_get_key_count(0)"
_FIRST = "var first = n.get_animation_list()[-1]\n"
_INNER = "var inner = Array(n.get_node_list()).filter(func(a): return a not in \
[&'output', &'Start', &'End'])[0]\n"
_FRAMES = "var first = n.get_animation_names()[0]\n"
_HAS_FRAMES = "n.get_animation_names() and n.get_frame_count(n.get_animation_names()[0])"
_SET_UNIFORMS = """for u in n.shader.get_shader_uniform_list():
\tif u.type == TYPE_FLOAT: n.set_shader_parameter(u.name, 0.375)"""

_TABLE = {
    "Node": [
        ("numbers", _SCALARS),
        ("switches", _SWITCHES, "n is not Window"),
        ("choices", _CHOICES, "n is not Viewport"),
        ("values of every type", _ANY_VALUES),
        ("clear resources", _CLEARED, _HOLDS),
        ("make resources unique", _UNIQUE, _HOLDS),
        ("add a subtree", _ADD, "n == scene or n.owner == scene"),
        ("remove a subtree", "n.free()", TREE),
        ("remove a leaf", "n.queue_free()", f"{OWN} and not n.get_child_count()"),
        ("remove everything", "for c in n.get_children(): c.free()", "n == scene"),
        ("remove an instance", "n.free()", INSTANCE),
        (
            "remove an editable instance",
            "n.free()",
            f"{INSTANCE} and scene.is_editable_instance(n)",
        ),
        ("remove a sender", "n.free()", f"{OWN} and {SENDS}"),
        ("remove a receiver", "n.free()", f"{OWN} and {RECEIVES}"),
        ("remove a unique name", "n.free()", f"{OWN} and n.unique_name_in_owner"),
        ("duplicate a subtree", _DUPLICATE, TREE),
        ("duplicate an instance", _DUPLICATE, INSTANCE),
        ("instance again", "n.add_sibling(load(n.scene_file_path).instantiate(), true)", INSTANCE),
        ("reparent a subtree", _WRAP, TREE),
        ("reparent an instance", _WRAP, INSTANCE),
        ("rename", "n.name = 'Renamed'", TREE),
        ("rename the root", "n.name = 'Renamed'", "n == scene"),
        ("reorder", "n.get_parent().move_child(n, 0)", f"{OWN} and n.get_index()"),
        ("change type", "n.replace_by(Node.new(), true)\nn.free()", TREE),
        (
            "override a child",
            "scene.set_editable_instance(n, true)\nn.get_child(0).process_priority = 3\n"
            "n.get_child(0).add_child(Timer.new(), true)",
            f"{INSTANCE} and n.get_child_count()",
        ),
        (
            "seal an instance",
            "scene.set_editable_instance(n, false)",
            f"{INSTANCE} and scene.is_editable_instance(n)",
        ),
        ("edit an inner node", _SCALARS, "n != scene and n.owner != scene"),
        ("edit an instance", _SCALARS, INSTANCE),
        ("placeholder", "n.set_scene_instance_load_placeholder(true)", INSTANCE),
        ("group and unique name", "n.add_to_group('g', true)\nn.unique_name_in_owner = true", OWN),
        ("connect", "n.renamed.connect(scene.set_meta.bind('a', 1), CONNECT_PERSIST)", OWN),
        (
            "disconnect",
            "for c in n.get_incoming_connections():\n"
            "\tif c.flags == CONNECT_PERSIST: c.signal.disconnect(c.callable)",
            RECEIVES,
        ),
        ("detach the script", "n.set_script(null)", "n.get_script()"),
        (
            "attach a built-in script",
            "var s = GDScript.new()\ns.source_code = 'extends Node\\n@export var a := 1\\n'\n"
            "s.reload()\nn.set_script(s)\nn.set('a', 2)",
            f"{OWN} and not n.get_script()",
        ),
    ],
    "Resource": [
        ("numbers", _SCALARS, "n.is_built_in() and n is not Script"),
        ("switches", _SWITCHES, "n.is_built_in() and n is not Script"),
        ("choices", _CHOICES, "n.is_built_in() and n is not Script"),
        ("numbers in its own file", _SCALARS, "n.resource_path.ends_with('.tres')"),
        ("clear resources", _CLEARED, _HOLDS),
        ("make local", "n.resource_local_to_scene = true", "n is Material or n is Shape2D"),
        ("local to the scene", f"n.resource_name = 'a'\n{_SCALARS}", "n.resource_local_to_scene"),
    ],
    "Node2D": [("move", "n.position += Vector2(3.3, 1)\nn.rotate(0.3)\nn.skew = 0.1")],
    "Node3D": [("move", "n.translate(Vector3(0.1, 2, 3))\nn.rotate_y(0.3)\nn.scale *= 1.1")],
    "Control": [
        ("anchors", "n.set_anchors_and_offsets_preset(Control.PRESET_CENTER)", FREE),
        ("resize", "n.size += Vector2(31, 7)\nn.position.x += 5", FREE),
        ("style", "n.add_theme_stylebox_override('normal', StyleBoxFlat.new())", "n is Button"),
        ("text", "n.text = 'Größe\\n\"two\"'", "'text' in n"),
        ("leave a container", "n.reparent(scene)", f"{OWN} and n.get_parent() is Container"),
        ("new theme", "n.theme = Theme.new()\nn.theme.default_font_size = 31"),
    ],
    "TabContainer": [
        ("switch", "n.current_tab = (n.current_tab + 1) % n.get_tab_count()", "n.get_tab_count()"),
        ("remove a tab", "n.get_child(0).free()", "n.get_tab_count()"),
    ],
    "Range": [("limits", "n.max_value = n.min_value + 0.5\nn.step = 0.25\nn.value = 0.25")],
    "ItemList": [
        ("add", "n.add_item('new')\nn.move_item(n.item_count - 1, 0)"),
        ("remove", "n.remove_item(0)", "n.item_count"),
    ],
    "OptionButton": [
        ("add", "n.add_item('new', 77)\nn.select(n.item_count - 1)"),
        ("remove", "n.remove_item(0)", "n.item_count"),
        ("clear", "n.clear()", "n.item_count"),
    ],
    "MenuButton": [
        ("add", "n.get_popup().add_check_item('new')"),
        ("remove", "n.get_popup().remove_item(0)", "n.item_count"),
    ],
    "PopupMenu": [("add", "n.add_separator('a')\nn.add_radio_check_item('b')")],
    "TabBar": [("add", "n.add_tab('new')\nn.move_tab(n.tab_count - 1, 0)")],
    "GraphNode": [("slot", "n.set_slot_enabled_left(0, not n.is_slot_enabled_left(0))")],
    "Polygon2D": [
        ("points", "n.polygon = n.polygon.slice(1)"),
        ("bones", "n.erase_bone(0)", "n.get_bone_count()"),
    ],
    "Line2D": [("points", "n.add_point(Vector2(1.5, 2), 0)")],
    "Bone2D": [("rest", "n.rotate(0.2)\nn.rest = n.transform"), ("remove", "n.free()", OWN)],
    "Skeleton3D": [
        (
            "pose",
            "n.set_bone_pose_rotation(1, Quaternion(Vector3.UP, 1))",
            "n.get_bone_count() > 1",
        ),
        ("add a bone", "n.set_bone_parent(n.add_bone('new'), 0)", "n.get_bone_count()"),
        ("remove", "n.free()", OWN),
    ],
    "MeshInstance3D": [
        ("material", "n.set_surface_override_material(0, StandardMaterial3D.new())", "n.mesh"),
        ("other mesh", "n.mesh = TorusMesh.new()"),
        ("collision", "n.create_convex_collision(false)", f"{OWN} and n.mesh is BoxMesh"),
    ],
    "CSGShape3D": [("operation", "n.operation = (n.operation + 1) % 3")],
    "GPUParticles3D": [
        ("passes", "n.draw_passes += 1\nn.draw_pass_2 = QuadMesh.new()"),
        ("remove", "n.free()", OWN),
    ],
    "GPUParticles2D": [("material", "n.process_material = ParticleProcessMaterial.new()")],
    "CPUParticles2D": [("curve", "n.scale_amount_curve = Curve.new()\nn.emission_shape = 1")],
    "CPUParticles3D": [("curve", "n.angle_curve = Curve.new()\nn.emission_shape = 1")],
    "ParticleProcessMaterial": [
        ("ranges", "n.scale_min = 7\nn.emission_shape = 3\nn.turbulence_enabled = true"),
        ("curve", "n.angle_curve = CurveTexture.new()"),
    ],
    "TileMapLayer": [
        (
            "paint",
            f"{_CELLS}for x in 9: n.set_cell(cells[0] + Vector2i(x, -1), "
            "n.get_cell_source_id(cells[0]), n.get_cell_atlas_coords(cells[0]))",
            "n.get_used_cells()",
        ),
        ("erase", f"{_CELLS}for at in cells.slice(0, 5): n.erase_cell(at)", "n.get_used_cells()"),
        ("clear", "n.clear()", "n.get_used_cells()"),
        ("remove", "n.free()", OWN),
    ],
    "TileMap": [("erase", "n.erase_cell(0, n.get_used_cells(0)[0])"), ("layer", "n.add_layer(0)")],
    "TileSet": [
        ("add layers", "n.add_physics_layer(0)\nn.add_navigation_layer()\nn.add_occlusion_layer()"),
        ("remove physics", "n.remove_physics_layer(0)", "n.get_physics_layers_count()"),
        (
            "custom data",
            "n.add_custom_data_layer(0)\nn.set_custom_data_layer_name(0, 'cost')\n"
            f"n.set_custom_data_layer_type(0, TYPE_INT)\n{_SOURCE}"
            "s.get_tile_data(s.get_tile_id(0), 0).set_custom_data('cost', 4)",
            "n.get_source_count()",
        ),
        (
            "terrain",
            f"n.add_terrain_set(0)\nn.add_terrain(0)\n{_SOURCE}"
            "var tile = s.get_tile_data(s.get_tile_id(0), 0)\n"
            "tile.terrain_set = 0\ntile.terrain = 0",
            "n.get_source_count()",
        ),
        ("remove a source", "n.remove_source(n.get_source_id(0))", "n.get_source_count()"),
        ("renumber a source", "n.set_source_id(n.get_source_id(0), 90)", "n.get_source_count()"),
        (
            "add a source",
            "var s = TileSetAtlasSource.new()\ns.texture = GradientTexture2D.new()\n"
            "s.create_tile(Vector2i.ZERO)\nn.add_source(s)",
        ),
        ("proxy", "n.set_source_level_tile_proxy(50, 0)"),
    ],
    "TileSetAtlasSource": [
        ("remove a tile", "n.remove_tile(n.get_tile_id(0))", "n.get_tiles_count()"),
        (
            "alternative",
            f"{_TILE}n.get_tile_data(at, n.create_alternative_tile(at)).flip_h = true",
            "n.get_tiles_count()",
        ),
        (
            "remove an alternative",
            f"{_TILE}n.remove_alternative_tile(at, n.get_alternative_tile_id(at, 1))",
            "n.get_tiles_count() and n.get_alternative_tiles_count(n.get_tile_id(0)) > 1",
        ),
        ("tile data", f"{_TILE}tile.z_index = 3\ntile.modulate = Color.RED", "n.get_tiles_count()"),
        (
            "collision",
            f"{_TILE}tile.remove_collision_polygon(0, 0)",
            "n.get_tiles_count() and n.get('%d:%d/0/physics_layer_0/polygon_0/points' "
            "% [n.get_tile_id(0).x, n.get_tile_id(0).y])",
        ),
    ],
    "GridMap": [
        ("paint", "for x in 5: n.set_cell_item(Vector3i(x, 30, -2), 0, 10)"),
        ("erase", f"{_CELLS}for at in cells.slice(0, 5): n.set_cell_item(at, -1)"),
        ("remove", "n.free()", OWN),
    ],
    "MeshLibrary": [
        ("add", "n.create_item(90)\nn.set_item_mesh(90, BoxMesh.new())"),
        ("remove", "n.remove_item(n.get_item_list()[0])"),
        ("shapes", "n.set_item_shapes(n.get_item_list()[0], [BoxShape3D.new(), Transform3D()])"),
    ],
    "AnimationPlayer": [
        (
            "add a library",
            "var library = AnimationLibrary.new()\nlibrary.add_animation('a', Animation.new())\n"
            "n.add_animation_library('extra', library)",
        ),
        (
            "remove a library",
            "n.remove_animation_library(n.get_animation_library_list()[0])",
            f"{OWN} and n.get_animation_library_list()",
        ),
        (
            "blend time",
            f"{_FIRST}n.set_blend_time(first, first, 0.5)\nn.animation_set_next(first, first)",
            "n.get_animation_list()",
        ),
        ("remove", "n.free()", OWN),
    ],
    "AnimationLibrary": [
        ("add", "n.add_animation('added', Animation.new())"),
        ("remove", f"{_FIRST}n.remove_animation(first)", "n.get_animation_list()"),
        ("rename", f"{_FIRST}n.rename_animation(first, 'another')", "n.get_animation_list()"),
    ],
    "Animation": [
        (
            "add a track",
            "n.add_track(Animation.TYPE_METHOD, 0)\nn.track_set_path(0, '.')\n"
            "n.track_insert_key(0, 0.1, {'method': &'hide', 'args': []})",
        ),
        ("remove a track", "n.remove_track(0)", _TRACKS),
        ("swap tracks", "n.track_swap(0, n.get_track_count() - 1)", "n.get_track_count() > 1"),
        ("add a key", "n.track_insert_key(0, 0.037, n.track_get_key_value(0, 0))", _TRACKS),
        ("remove a key", "n.track_remove_key(0, 0)", _TRACKS),
        ("marker", "n.add_marker('hit', 0.1)\nn.length += 1"),
    ],
    "AnimationTree": [
        ("parameters", _EACH + "if v is float and '/' in p.name: n.set(p.name, v + 0.25)"),
        ("remove", "n.free()", OWN),
        (
            "state machine",
            "var m = AnimationNodeStateMachine.new()\n"
            "m.add_node('a', AnimationNodeBlendSpace1D.new())\n"
            "m.add_transition('Start', 'a', AnimationNodeStateMachineTransition.new())\n"
            "n.tree_root = m",
        ),
    ],
    "AnimationNodeBlendTree": [
        (
            "add a blend space",
            "var s = AnimationNodeBlendSpace2D.new()\n"
            "for at in [Vector2.UP, Vector2.ONE, Vector2.LEFT]:"
            " s.add_blend_point(AnimationNodeAnimation.new(), at)\nn.add_node('space', s)",
        ),
        ("remove", f"{_INNER}n.remove_node(inner)"),
        ("rename", f"{_INNER}n.rename_node(inner, 'another')"),
        ("disconnect", "n.disconnect_node('output', 0)"),
    ],
    "AnimationNodeStateMachine": [
        ("add", "n.add_node('added', AnimationNodeAnimation.new())"),
        ("remove", f"{_INNER}n.remove_node(inner)"),
        ("rename", f"{_INNER}n.rename_node(inner, 'another')"),
        ("cut", "n.remove_transition_by_index(0)", "n.get_transition_count()"),
    ],
    "AnimationNodeTransition": [("input", "n.add_input('added')")],
    "AnimationNodeBlendSpace1D": [("remove", "n.remove_blend_point(0)")],
    "AnimationNodeBlendSpace2D": [("remove", "n.remove_blend_point(0)")],
    "SpriteFrames": [
        ("add", "n.add_animation('added')\nn.add_frame('added', GradientTexture2D.new())"),
        ("remove a frame", f"{_FRAMES}n.remove_frame(first, 0)", _HAS_FRAMES),
        ("rename", f"{_FRAMES}n.rename_animation(first, 'another')", _HAS_FRAMES),
    ],
    "Theme": [
        ("add", "n.set_color('a', 'Added', Color.RED)\nn.set_type_variation('Added', 'Label')"),
        ("remove a type", "n.remove_type(n.get_type_list()[0])", "n.get_type_list()"),
        ("clear", "n.clear()", "n.get_type_list()"),
    ],
    "StyleBoxFlat": [("corners", "n.set_corner_radius_all(9)\nn.bg_color = Color.TEAL")],
    "Curve": [
        ("add", "n.add_point(Vector2(0.37, 0.5))"),
        ("remove", "n.remove_point(0)", "n.point_count"),
        ("range", "n.max_value += 5\nn.min_value = n.max_value - 1"),
    ],
    "Curve2D": [("add", "n.add_point(Vector2.ONE, Vector2.UP, Vector2.DOWN, 0)")],
    "Curve3D": [("remove", "n.remove_point(0)", "n.point_count")],
    "Gradient": [
        ("add", "n.add_point(0.37, Color.RED)"),
        ("remove", "n.remove_point(0)", "n.get_point_count() > 1"),
        ("reverse", "n.reverse()"),
    ],
    "ArrayMesh": [
        ("add a surface", "n.add_surface_from_arrays(3, QuadMesh.new().get_mesh_arrays())"),
        (
            "material",
            "n.surface_set_material(0, StandardMaterial3D.new())",
            "n.get_surface_count()",
        ),
    ],
    "PrimitiveMesh": [("material", "n.material = ORMMaterial3D.new()\nn.flip_faces = true")],
    "MultiMesh": [("count", "n.instance_count += 1")],
    "BaseMaterial3D": [
        ("features", "n.emission_enabled = true\nn.emission = Color.RED\nn.transparency = 2"),
        ("unshaded", "n.shading_mode = 0\nn.albedo_color = Color.TEAL"),
        ("in its own file", "n.albedo_color = Color.TEAL", "not n.is_built_in()"),
    ],
    "ShaderMaterial": [
        ("parameters", _SET_UNIFORMS, "n.shader"),
        ("no shader", "n.shader = null", "n.shader"),
    ],
    "Shader": [("code", "n.code += '\\nuniform float added = 1.0;\\n'", "n is not VisualShader")],
    "VisualShader": [
        (
            "add",
            "n.add_node(1, VisualShaderNodeFloatConstant.new(), Vector2.ONE, 90)\n"
            "n.add_varying('added', 0, 0)",
        ),
        ("remove", "n.remove_node(1, n.get_node_list(1)[-1])", "n.get_node_list(1).size() > 1"),
    ],
    "GDScript": [("source", "n.source_code += '\\n# Added.\\n'", "n.is_built_in()")],
    "Environment": [("effects", "n.fog_enabled = true\nn.background_mode = 1\nn.sky = null")],
    "NavigationPolygon": [("clear", "n.clear_polygons()\nn.clear_outlines()")],
    "NavigationMesh": [("clear", "n.clear()")],
}
EDITS = [Edit(kind, *row) for kind, rows in _TABLE.items() for row in rows]
