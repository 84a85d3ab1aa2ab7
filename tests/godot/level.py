"""A small level with some of everything, and edits to it."""

FILES = {
    "mob.gd": """extends Node3D
signal died
@export var speed := 1.0
@export var loot: Array[String] = []
@export var stats := {}
@export var friend: Node
func hit(): pass
""",
    "fence.gd": """@tool
extends Node3D
@export var posts := 0:
\tset(value):
\t\tposts = value
\t\tfor child in get_children(): child.free()
\t\tfor i in value: add_child(Node3D.new())
""",
    "crew.gd": """@tool
extends Node3D
@export var size := 0:
\tset(value):
\t\tsize = value
\t\tif is_node_ready(): hire()
@export var shifts := 0:
\tset(value):
\t\tshifts = value
\t\tif is_node_ready(): hire.call_deferred()
func hire():
\tfor child in get_children(): child.queue_free()
\tfor i in size + shifts:
\t\tadd_child(Marker3D.new(), true)
\t\tget_child(-1).owner = owner
func dismiss(node): node.free()
func evict(node):
\tnode.get_parent().remove_child(node)
\tnode.free()
func retire(node): node.queue_free()
static func doom(node, way): Callable(node, "free" if way % 2 else "queue_free").call()
func later(node): (func(): node.free()).call_deferred()
""",
    "paint.tres": '[gd_resource type="StandardMaterial3D" format=3]\n\n[resource]\nmetallic = 0.5',
    "prop.tscn": """[gd_scene format=3]
[node name="Prop" type="Node3D" groups=["props"]]
visible = false
[node name="Inner" type="Timer" parent="."]
[connection signal="timeout" from="Inner" to="." method="show"]
""",
    "level.tscn": """[gd_scene format=3]
[ext_resource type="Script" path="res://mob.gd" id="1"]
[ext_resource type="Script" path="res://fence.gd" id="2"]
[ext_resource type="Material" path="res://paint.tres" id="3"]
[ext_resource type="PackedScene" path="res://prop.tscn" id="4"]
[ext_resource type="Script" path="res://crew.gd" id="5"]
[sub_resource type="StandardMaterial3D" id="m"]
roughness = 0.5
[sub_resource type="BoxMesh" id="b"]
material = SubResource("m")
[sub_resource type="Shader" id="s"]
code = "shader_type canvas_item; uniform float glow = 1.0;"
[sub_resource type="ShaderMaterial" id="sm"]
shader = SubResource("s")
shader_parameter/glow = 1.0
[sub_resource type="Animation" id="a"]
tracks/0/type = "value"
tracks/0/path = NodePath("A:visible")
[sub_resource type="AnimationLibrary" id="l"]
_data = {&"idle": SubResource("a")}
[node name="Level" type="Node3D"]
[node name="A" type="Node3D" parent="." groups=["enemies"]]
script = ExtResource("1")
speed = 2.0
loot = Array[String](["key"])
stats = {"mp": 1}
metadata/first = 1
metadata/second = [2]
[node name="Box" type="MeshInstance3D" parent="A"]
unique_name_in_owner = true
material_overlay = ExtResource("3")
mesh = SubResource("b")
[node name="Timer" type="Timer" parent="A"]
[node name="B" type="Node3D" parent="."]
[node name="Crew" type="Node3D" parent="."]
script = ExtResource("5")
size = 1
[node name="Marker3D" type="Marker3D" parent="Crew"]
[node name="Fence" type="Node3D" parent="."]
script = ExtResource("2")
posts = 2
[node name="Prop" parent="." instance=ExtResource("4")]
[node name="UI" type="Control" parent="."]
[node name="Label" type="Label" parent="UI"]
material = SubResource("sm")
offset_right = 40.0
offset_bottom = 23.0
[node name="List" type="ItemList" parent="UI"]
[node name="Player" type="AnimationPlayer" parent="."]
libraries/ = SubResource("l")
[connection signal="timeout" from="A/Timer" to="A" method="hit"]
""",
}
EDITS = {
    "property": "$B.position.x = 2",
    "script variable": "$A.speed = 5.0",
    "array in place": '$A.loot.append("gem")',
    "dictionary in place": '$A.stats["hp"] = [1]',
    "node reference": "$A.friend = $B",
    "script": '$B.set_script(load("res://mob.gd"))\n$B.speed = 3.0',
    "script removed": "$A.set_script(null)",
    "metadata": '$A.remove_meta("first")\n$A.set_meta("third", 3)',
    "metadata in place": '$A.get_meta("second").append(3)',
    "groups": '$A.remove_from_group("enemies")\n$B.add_to_group("walls")',
    "connect": "$A/Timer.timeout.connect($B.hide)",
    "connect with arguments": "$A/Timer.timeout.connect($B.rotate_x.bind(1.5), CONNECT_PERSIST)",
    "disconnect": '$A/Timer.disconnect("timeout", Callable($A, "hit"))',
    "embedded resource": "%Box.mesh.size.x = 4",
    "resource in a resource": "%Box.mesh.material.albedo_color = Color.RED",
    "resource edited and replaced": "%Box.mesh.size.x = 4\n%Box.mesh = SphereMesh.new()",
    "surface material": "%Box.set_surface_override_material(0, StandardMaterial3D.new())",
    "shader parameter": '$UI/Label.material.set_shader_parameter("glow", 2.0)',
    "animation track": '$Player.get_animation("idle").add_track(Animation.TYPE_METHOD)',
    "animation key": '$Player.get_animation("idle").track_insert_key(0, 0.5, true)',
    "animation library": '$Player.add_animation_library("more", AnimationLibrary.new())',
    "theme override": '$UI/Label.add_theme_color_override("font_color", Color.RED)',
    "anchors": "$UI/Label.set_anchors_and_offsets_preset(Control.PRESET_FULL_RECT)",
    "list items": '$UI/List.add_item("one")',
    "add": "var n = Node3D.new()\nn.add_child(Timer.new())\n$B.add_child(n)",
    "add a control with inner parts": "$UI.add_child(ScrollContainer.new())",
    "duplicate": "scene.add_child($A.duplicate())",
    "instance": 'scene.add_child(load("res://prop.tscn").instantiate())',
    "add inside an instance": "$Prop/Inner.add_child(Node.new())",
    "remove": "scene.remove_child($A)",
    "free": "$A.free()",
    "queue_free": "for child in $A.get_children(): child.queue_free()",
    "free by name": '$Prop.call_deferred("free")',
    "free a group": 'get_tree().call_group("enemies", "queue_free")',
    "free through a Callable": 'Callable($UI, "free").call()',
    "queue_free through a Callable": "var doomed = $A.queue_free\ndoomed.call()",
    "free by a tool script": "$Crew.dismiss($Prop)\n$Crew.evict($A)",
    "queue_free by a tool script": "$Crew.retire($UI)\n$Crew.retire($UI/Label)\n$Crew.retire($UI)",
    "a tool script's deferred call": "$Crew.later($A)",
    "a tool script that builds saved nodes": "$Crew.size = 2",
    "a tool script that builds them later": "$Crew.shifts = 1",
    "free a frame later": "var a = $A\nscene.remove_child(a)\nawait next_frame()\na.free()",
    "tween": 'await scene.create_tween().tween_property($B, "position:x", 2, 0.05).finished',
    "tween that outlasts the run": """var tween = scene.create_tween()
tween.tween_property($B, "position:x", 2, 60)
tween.tween_callback($A.queue_free)""",
    "connect inside an instance": "$Prop/Inner.timeout.connect($B.hide)",
    "editable instance": "scene.set_editable_instance($Prop, true)\n$Prop/Inner.wait_time = 2",
    "unique name": "%Box.unique_name_in_owner = false\n$B.unique_name_in_owner = true",
    "shader uniform": '$UI/Label.material.shader.code += " uniform float more;"',
    "deferred": """var n = Node.new()
$B.add_child.call_deferred(n)
n.set_deferred("owner", scene)
$B.call_deferred("hide")""",
    "undo code of its own": """var history := EditorInterface.get_editor_undo_redo()
var n = Node.new()
history.create_action("Mine")
history.add_do_method(scene, "add_child", n)
history.add_do_reference(n)
history.add_undo_method(scene, "remove_child", n)
history.add_do_property($B, "visible", false)
history.commit_action()""",
    "rename": '$A.name = "Z"',
    "swap names": 'var a = $A\na.name = "T"\n$B.name = "A"\na.name = "B"',
    "reparent": "%Box.reparent($B)",
    "move by remove and add": "var a = $A\nscene.remove_child(a)\n$B.add_child(a)",
    "swap parent and child": "var a = $A\nvar box = %Box\nbox.reparent(scene)\na.reparent(box)",
    "wrap in a new node": "var n = Node3D.new()\nscene.add_child(n)\n$A.reparent(n)",
    "into a container": "$UI.add_child(VBoxContainer.new())\n$UI/Label.reparent($UI.get_child(-1))",
    "replace": "var old = $B\nold.replace_by(Marker3D.new())\nold.free()",
    "reorder": "scene.move_child($A, 3)",
    "tool script": "$Fence.posts = 5",
    "across frames": '$B.name = "C"\nawait next_frame()\n$C.position.y = 1\n$A.free()',
}
RANDOM_EDITS = [
    "pick().add_child([Node3D, Node2D, Label, Timer, MeshInstance3D][N % 5].new())",
    "pick().add_child(load('res://prop.tscn').instantiate())",
    "pick().name = 'Name%d' % (N % 4)",
    "pick().process_priority = N",
    "pick().set_meta('m%d' % (N % 3), [N] if N % 2 else null)",
    "pick().add_to_group('g%d' % (N % 3))",
    "n = pick()\nif n is Node3D: n.rotate_y(N)",
    "n = pick()\nif n is Control: n.set_anchors_preset(N % 16)",
    "n = pick()\nif n is MeshInstance3D: n.mesh = BoxMesh.new()",
    "n = pick()\nif n is MeshInstance3D and n.mesh: n.mesh.size.y = N",
    "n = pick()\nif n != scene: n.free()",
    "n = pick()\nif n != scene: n.queue_free()",
    "n = pick()\nif n != scene: n.get_parent().move_child(n, 0)",
    "n = pick()\nif n != scene: n.add_sibling(n.duplicate())",
    "n = pick()\nm = pick()\nif n != m and not n.is_ancestor_of(m): n.reparent(m, false)",
    "n = pick()\nm = pick()\nif not n.ready.is_connected(m.get_name): n.ready.connect(m.get_name)",
    "n = pick()\nif n != scene: load('res://crew.gd').doom(n, N)",
    "n = pick()\nif n != scene: n.unique_name_in_owner = N % 2",
    "n = pick()\nif n != scene and n.scene_file_path: scene.set_editable_instance(n, true)",
    "n = pick()\nif n is Control: n.add_theme_constant_override('outline_size', N)",
    "await next_frame()",
]
PICK = """
var n
var m
func pick():
\tvar all = scene.find_children("*").filter(func(x): return x.owner == scene and x.name != "Fence")
\treturn (all + [scene])[randi() % (all.size() + 1)]
"""


def heir_of(base):
    """The text of a scene that inherits from the file `base`."""
    return f"""[gd_scene format=3]
[ext_resource type="PackedScene" path="res://{base}" id="1"]
[node name="Heir" instance=ExtResource("1")]
"""
