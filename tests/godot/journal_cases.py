"""The files of test_journal_cases.py. Each case has its own copies, in a folder of its own."""

import base64
import json
import struct

MATERIAL = '[gd_resource type="StandardMaterial3D" format=3]\n\n[resource]\nmetallic = 0.5\n'
_SQUARE = "PackedVector2Array(-8, -8, 8, -8, 8, 8, -8, 8)"
_TILE_SET = f"""[sub_resource type="GradientTexture2D" id="texture"]
[sub_resource type="TileSetAtlasSource" id="atlas"]
texture = SubResource("texture")
0:0/0 = 0
0:0/0/physics_layer_0/polygon_0/points = {_SQUARE}
1:0/0 = 0
1:0/0/physics_layer_0/polygon_0/points = {_SQUARE}
%s
physics_layer_0/collision_layer = 1
sources/0 = SubResource("atlas")
"""


def _scene(*parts):
    return "\n".join(["[gd_scene format=3]", *parts, ""])


_ROOT = '[node name="Level" type="Node3D"]'
_CRATE = _scene(
    '[node name="Crate" type="Node3D"]',
    '[node name="Lid" type="Node3D" parent="."]\nvisible = false',
)

# In each, `level.tscn` is the scene that is open.
PLAIN = {
    "enemy.gd": "extends Node3D\n\nvar health := 3\n",
    "spare.gd": "extends Node\n",
    "unused.tres": MATERIAL,
    "other.tscn": _scene('[node name="Other" type="Node3D"]'),
    "level.tscn": _scene(
        _ROOT,
        '[node name="Crate" type="Node3D" parent="."]\n[node name="Lamp" type="Node3D" parent="."]',
    ),
}
TILES = {
    "tiles.tres": '[gd_resource type="TileSet" format=3]\n' + _TILE_SET % "[resource]",
    "level.tscn": _scene(
        '[ext_resource type="TileSet" path="res://tiles.tres" id="1"]',
        '[node name="Level" type="Node2D"]',
        '[node name="Tiles" type="TileMapLayer" parent="."]\ntile_set = ExtResource("1")',
    ),
}
EMBEDDED_TILES = {
    "level.tscn": _scene(
        _TILE_SET % '[sub_resource type="TileSet" id="set"]',
        '[node name="Level" type="Node2D"]',
        '[node name="Tiles" type="TileMapLayer" parent="."]\ntile_set = SubResource("set")',
    ),
}
GRID = {
    "level.tscn": _scene(
        '[sub_resource type="BoxMesh" id="box"]',
        '[sub_resource type="MeshLibrary" id="blocks"]\nitem/0/mesh = SubResource("box")',
        _ROOT,
        '[node name="Grid" type="GridMap" parent="."]\nmesh_library = SubResource("blocks")',
    ),
}
PROPS = {
    "crate.tscn": _CRATE,
    "paint.tres": MATERIAL,
    "card.gd": "@tool\nextends Node3D\nfunc front(): position.z += 1\n",
    "level.tscn": _scene(
        '[ext_resource type="PackedScene" path="res://crate.tscn" id="1"]',
        '[ext_resource type="Material" path="res://paint.tres" id="2"]',
        '[ext_resource type="Script" path="res://card.gd" id="3"]',
        '[sub_resource type="GDScript" id="s"]\nscript/source = "extends Node3D\nvar a = 1\n"',
        _ROOT,
        '[node name="Crate" parent="." instance=ExtResource("1")]',
        '[node name="Box" type="MeshInstance3D" parent="."]\nmaterial_override = ExtResource("2")',
        '[node name="Card" type="Node3D" parent="."]\nscript = ExtResource("3")',
        '[node name="Door" type="Node3D" parent="."]\nscript = SubResource("s")',
    ),
}
BLEND_TREE = {
    "level.tscn": _scene(
        '[sub_resource type="AnimationNodeAnimation" id="walk"]',
        '[sub_resource type="AnimationNodeTimeScale" id="speed"]',
        '[sub_resource type="AnimationNodeTimeSeek" id="start"]',
        '[sub_resource type="AnimationNodeBlendTree" id="tree"]',
        *(f'nodes/{name}/node = SubResource("{name}")' for name in ("speed", "start", "walk")),
        'node_connections = [&"output", 0, &"start", &"start", 0, &"speed", &"speed", 0, &"walk"]',
        _ROOT,
        '[node name="Tree" type="AnimationTree" parent="."]\nactive = false',
        'tree_root = SubResource("tree")\nparameters/speed/scale = 2.0',
    ),
}
NESTED = {
    "leaf.tscn": _CRATE,
    "level.tscn": _scene(
        '[ext_resource type="PackedScene" path="res://leaf.tscn" id="1"]',
        _ROOT,
        '[node name="Leaf" parent="." instance=ExtResource("1")]',
        '[node name="Lamp" type="Node3D" parent="."]',
    ),
}

_TRIANGLE = base64.b64encode(struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)).decode()
_MODEL = {
    "asset": {"version": "2.0"},
    "scene": 0,
    "scenes": [{"nodes": [0]}],
    "nodes": [{"name": "Rock", "mesh": 0}],
    "materials": [{"name": "Stone"}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}
        | {"min": [0, 0, 0], "max": [1, 1, 0]}
    ],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"byteLength": 36, "uri": f"data:application/octet-stream;base64,{_TRIANGLE}"}],
}
IMPORTED = {
    "stone.tres": MATERIAL,
    "rock.gltf": json.dumps(_MODEL),
    "rock.gltf.import": '[remap]\nimporter="scene"\n[params]\n_subresources={"materials": {"Stone":'
    ' {"use_external/enabled": true, "use_external/path": "res://stone.tres"}}}\n',
    "level.tscn": _scene(
        '[ext_resource type="PackedScene" path="res://rock.gltf" id="1"]',
        _ROOT,
        '[node name="Model" parent="." instance=ExtResource("1")]',
    ),
}


def write_files(project, folder, files):
    (project / folder).mkdir()
    for name, text in files.items():
        (project / folder / name).write_text(text.replace("res://", f"res://{folder}/"))
