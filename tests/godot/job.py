"""An agent's afternoon on a small platformer: some thirty runs over scenes, files and settings.

The project here is ours. It has the layout of Godot's 2D platformer demo, so the same job runs on
a copy of that too:

    python -m tests.godot.job path/to/a/copy/of/2d/platformer
"""

import contextlib
import subprocess
import sys
from pathlib import Path

from tests.godot.editor import GodotEditor
from tests.support import CODE_EXEC, cli_json

_SCENE = "[gd_scene format=3]\n"
_BODY = """[ext_resource type="Script" path="res://{0}/{0}.gd" id="1"]
[sub_resource type="RectangleShape2D" id="shape"]
[sub_resource type="Animation" id="idle"]
tracks/0/type = "value"
tracks/0/path = NodePath("Sprite2D:frame")
[sub_resource type="AnimationLibrary" id="library"]
_data = {{&"idle": SubResource("idle")}}
[node name="{1}" type="CharacterBody2D"]
script = ExtResource("1")
[node name="Sprite2D" type="Sprite2D" parent="."]
[node name="AnimationPlayer" type="AnimationPlayer" parent="."]
libraries/ = SubResource("library")
[node name="CollisionShape2D" type="CollisionShape2D" parent="."]
shape = SubResource("shape")
[node name="{2}" type="AudioStreamPlayer2D" parent="."]
"""
FILES = {
    "player/player.gd": "extends CharacterBody2D\n",
    "player/player.tscn": _SCENE + _BODY.format("player", "Player", "Jump"),
    "enemy/enemy.gd": "extends CharacterBody2D\n",
    "enemy/enemy.tscn": _SCENE + _BODY.format("enemy", "Enemy", "Hit"),
    "level/tiles.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64"/>',
    "level/tileset.tres": """[gd_resource type="TileSet" format=3]
[ext_resource type="Texture2D" path="res://level/tiles.svg" id="1"]
[sub_resource type="TileSetAtlasSource" id="atlas"]
texture = ExtResource("1")
0:0/0 = 0
0:0/0/physics_layer_0/polygon_0/points = PackedVector2Array(-8, -8, 8, -8, 8, 8)
1:0/0 = 0
1:0/0/physics_layer_0/polygon_0/points = PackedVector2Array(-8, -8, 8, -8, -8, 8)
[resource]
physics_layer_0/collision_layer = 1
sources/0 = SubResource("atlas")
""",
    "level/props/wind_sway.tres": """[gd_resource type="ShaderMaterial" format=3]
[sub_resource type="Shader" id="sway"]
code = "shader_type canvas_item; uniform float speed = 1.0;"
[resource]
shader = SubResource("sway")
shader_parameter/speed = 1.0
""",
    "level/level.tscn": _SCENE
    + """[ext_resource type="TileSet" path="res://level/tileset.tres" id="1"]
[ext_resource type="Material" path="res://level/props/wind_sway.tres" id="2"]
[ext_resource type="PackedScene" path="res://enemy/enemy.tscn" id="3"]
[node name="Level" type="Node2D"]
[node name="TileMapLayer" type="TileMapLayer" parent="."]
tile_map_data = PackedByteArray("AAAAAAAAAAAAAAAAAAABAAAAAAABAAAAAAA=")
tile_set = ExtResource("1")
[node name="Grass" type="Node" parent="."]
[node name="g1" type="Sprite2D" parent="Grass"]
material = ExtResource("2")
[node name="g58" type="Sprite2D" parent="Grass"]
[node name="Enemies" type="Node" parent="."]
[node name="Enemy" parent="Enemies" instance=ExtResource("3")]
position = Vector2(40, 8)
""",
    "game_singleplayer.tscn": _SCENE
    + """[ext_resource type="PackedScene" path="res://level/level.tscn" id="1"]
[ext_resource type="PackedScene" path="res://player/player.tscn" id="2"]
[node name="Game" type="Node"]
[node name="Level" parent="." instance=ExtResource("1")]
[node name="Player" parent="Level" instance=ExtResource("2")]
""",
}

_WRITE = 'FileAccess.open("res://%s", FileAccess.WRITE).store_string(%r)'
_GEM = (
    "extends Area2D\n@export var worth := 1\nfunc collect(_body: Node) -> void:\n\tqueue_free()\n"
)
_LEVEL = 'await open_scene("res://level/level.tscn")\n'
_PLAYER = 'await open_scene("res://player/player.tscn")\n'
_ENEMY = 'await open_scene("res://enemy/enemy.tscn")\n'
_SOURCE = (
    "var tiles = $TileMapLayer.tile_set\nvar source = tiles.get_source(tiles.get_source_id(0))\n"
)
_PLAY = 'await play("res://game_singleplayer.tscn")\nstop_play()'
SAVE = "EditorInterface.save_all_scenes()"
RESTART = None
JOB = [
    'DirAccess.make_dir_absolute("res://gem")\n' + _WRITE % ("gem/gem.gd", _GEM),
    'await open_scene("res://gem/gem.tscn", "Area2D")\nscene.set_script(load("res://gem/gem.gd"))',
    """var shape = CollisionShape2D.new()
shape.shape = CircleShape2D.new()
scene.add_child(shape)
scene.add_child(Sprite2D.new())""",
    'scene.body_entered.connect(Callable(scene, "collect"))\nscene.add_to_group("gems")',
    "$CollisionShape2D.shape.radius = 6\nEditorInterface.save_scene()",
    _LEVEL + 'var gems = Node2D.new()\ngems.name = "Gems"\nscene.add_child(gems)',
    """for i in 5:
    var gem = load("res://gem/gem.tscn").instantiate()
    gem.position = Vector2(i * 20, -10)
    gem.worth = i
    $Gems.add_child(gem)""",
    "var id = $TileMapLayer.tile_set.get_source_id(0)\n"
    "for x in 4: $TileMapLayer.set_cell(Vector2i(x, -3), id, Vector2i.ZERO)",
    "$TileMapLayer.erase_cell($TileMapLayer.get_used_cells()[0])",
    _SOURCE + "source.get_tile_data(Vector2i.ZERO, 0).z_index = 3",
    _SOURCE + 'tiles.add_custom_data_layer()\ntiles.set_custom_data_layer_name(0, "damage")',
    _PLAY,
    """var key = InputEventKey.new()
key.physical_keycode = KEY_Q
ProjectSettings.set_setting("input/dash", {"deadzone": 0.2, "events": [key]})
ProjectSettings.save()""",
    _WRITE % ("score.gd", "extends Node\nvar total := 0\n"),
    'ProjectSettings.set_setting("autoload/Score", "*res://score.gd")\nProjectSettings.save()',
    _PLAYER
    + """var spin = Animation.new()
spin.track_set_path(spin.add_track(Animation.TYPE_VALUE), "Sprite2D:rotation")
spin.track_insert_key(0, 0.5, PI)
$AnimationPlayer.get_animation_library("").add_animation("spin", spin)""",
    'load("res://level/props/wind_sway.tres").set_shader_parameter("speed", 2.5)',
    _LEVEL + "$Grass/g58.free()\n$Enemies.get_child(0).free()",
    SAVE,
    RESTART,
    _LEVEL + "$Gems.get_child(1).position.y = -40\n$Gems.get_child(3).free()",
    _PLAYER + '$Jump.name = "Sound"\n' + _ENEMY + '$Hit.name = "Sound"',
    _ENEMY + "$CollisionShape2D.shape = CircleShape2D.new()\nscene.move_child($Sprite2D, -1)",
    _PLAYER
    + '$AnimationPlayer.get_animation("spin").length = 2\n$CollisionShape2D.position.y += 1',
    SAVE,
    """for suffix in ["", ".uid"]:
    DirAccess.rename_absolute("res://enemy/enemy.gd" + suffix, "res://gem/thief.gd" + suffix)
"""
    + _ENEMY
    + 'scene.get_script().take_over_path("res://gem/thief.gd")\nEditorInterface.save_scene()',
    _WRITE % ("gem/gem.gd", _GEM.replace(":= 1", ":= 2")),
    'await open_scene("res://gem/gem.tscn")\n$Sprite2D.modulate = Color.GOLD',
    _LEVEL + _SOURCE + "source.create_alternative_tile(Vector2i.ZERO)\n$Grass/g1.reparent($Gems)",
    _PLAY,
    _LEVEL + "$Gems.position.x = 12\n" + SAVE,
]


def files_in(project):
    """Without the editor's caches, and without ours."""
    names = (path.relative_to(project) for path in project.rglob("*"))
    kept = (name for name in names if name.parts[0] not in (".godot", ".code-exec"))
    return {name: (project / name).is_dir() or (project / name).read_bytes() for name in kept}


def differences(first, second):
    return [str(name) for name in {**first, **second} if first.get(name) != second.get(name)]


def undo_and_redo_the_job(project):
    """Return the files that differ after `undo --since 0`, and those that do after `redo`."""

    def call(*arguments):
        reply = cli_json(*arguments, "--editor", project)
        assert reply["success"], f"{reply['error']}\n{arguments}"
        return reply

    def saved(editor):
        editor.by_hand(SAVE)
        return files_in(project)

    with contextlib.ExitStack() as editors:
        editor = editors.enter_context(contextlib.closing(GodotEditor(project, scene=None)))
        # As the demo's main scene is, it stays open behind the others, with outdated instances.
        editor.run('await open_scene("res://game_singleplayer.tscn")')
        first = saved(editor)
        for code in JOB:
            if code is RESTART:
                assert not editor.addon_errors()
                editor.close()
                editor = editors.enter_context(contextlib.closing(GodotEditor(project, scene=None)))
            else:
                changes = call("execute", code)["changes"]
                assert changes["undoable"], (code, changes)
                assert not changes["untracked"], (code, changes)
        last = saved(editor)
        assert len(differences(first, last)) > 10
        call("undo", "--since", 0)
        after_undo = differences(first, saved(editor))
        call("redo", "--since", 0)
        after_redo = differences(last, saved(editor))
        assert not editor.addon_errors()
        return after_undo, after_redo


if __name__ == "__main__":
    copy = Path(sys.argv[1]).resolve()
    (copy / ".code-exec").mkdir(exist_ok=True)
    subprocess.run([CODE_EXEC, "install", copy], check=True)
    print("After undo, these differ: {}\nAfter redo: {}".format(*undo_and_redo_the_job(copy)))
