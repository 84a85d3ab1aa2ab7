"""Files that agents write, what the editor tells about itself, and the examples."""

import time
from pathlib import Path

import pytest

import code_exec_godot
from tests.godot.editor import SCENE
from tests.godot.level import heir_of
from tests.support import wait_for

EXAMPLES = sorted(Path(code_exec_godot.__file__).parent.glob("addon/examples/*.gd"))
CHILD = '\n[node name="%s" type="Node" parent="."]\n'


def names(entries):
    return [entry["name"] for entry in entries]


def complete(editor, code, **params):
    return names(editor.agent.call("complete", code=code, **params)["items"])


def test_a_script_that_changed_on_disk_is_never_stale(editor):
    folder = editor.project / "fresh" / "code"
    folder.mkdir(parents=True)
    (folder / "user.gd").write_text("@tool\nextends Node\nfunc ask(): return Dice.roll()")
    for number in (1, 2, 3):
        source = f"@tool\nclass_name Dice\nstatic func roll(): return {number}"
        (folder / "dice.gd").write_text(source)
        if number == 1:
            editor.run('scene.add_child(load("res://fresh/code/user.gd").new())')
        assert editor.value("[Dice.roll(), $Node.ask()]") == [number, number]


def test_a_script_follows_the_constants_of_one_that_changed(editor):
    (editor.project / "derived.gd").write_text("class_name Derived\nconst TWICE = Tuning.SPEED * 2")
    reader = 'static func read(): return [Tuning.SPEED, preload("derived.gd").TWICE]'
    (editor.project / "a_reader.gd").write_text(f"class_name Reader\n{reader}")
    for speed in (1, 2, 3):
        (editor.project / "tuning.gd").write_text(f"class_name Tuning\nconst SPEED = {speed}")
        assert editor.value("Reader.read()") == [speed, speed * 2]


def test_a_script_follows_the_members_of_its_base(editor):
    base, own = editor.project / "base.gd", "var own = 'own'\nfunc read(): return [first, own]"
    base.write_text("@tool\nextends Node3D\nvar first = 1")
    (editor.project / "heir.gd").write_text(f'@tool\nextends "base.gd"\n{own}')
    editor.run('scene.set_script(load("res://heir.gd"))')
    base.write_text("@tool\nextends Node3D\nvar added = 2\nvar first = 1\nvar more = 3")
    assert editor.value("[scene.read(), scene.get_script().new().read()]") == [[1, "own"]] * 2


def test_a_resource_that_the_editor_saved_has_not_changed_on_both_sides(editor):
    (editor.project / "sky.tres").write_text('[gd_resource type="Sky" format=3]\n[resource]\n')
    editor.run('scene.set_meta("sky", load("res://sky.tres"))')
    editor.run(
        'var sky = scene.get_meta("sky")\n'
        "sky.radiance_size = 1\nEditorInterface.save_scene()\nsky.radiance_size = 2"
    )
    assert editor.run("EditorInterface.save_scene()")["notes"] == []
    assert "radiance_size = 2" in (editor.project / "sky.tres").read_text()


def test_a_script_that_is_open_in_the_script_editor_is_neither_stale_nor_overwritten(editor):
    script, source = editor.project / "shown.gd", "@tool\nstatic func number():\n\treturn %d\n"
    number = 'load("res://shown.gd").number()'
    script.write_text(source % 1)
    editor.run('EditorInterface.edit_script(load("res://shown.gd"))')
    script.write_text(source % 2)
    assert editor.value(f"EditorInterface.save_scene()\n{number}") == 2
    assert script.read_text() == source % 2

    buffer = "EditorInterface.get_script_editor().get_current_editor().get_base_editor()"
    editor.run(f'{buffer}.insert_text_at_caret("# typed\\n")')
    script.write_text(source % 3)
    record = editor.run(f"{buffer}.text")
    assert ("# typed" in record["result"], "shown.gd" in record["notes"][0]) == (True, True)
    assert editor.execute("EditorInterface.save_scene()")["errorKind"] == "Blocked"
    editor.run(f"{buffer}.undo()")
    assert editor.value(number) == 3


def test_a_new_export_of_an_attached_script_can_be_set(editor):
    script = editor.project / "door.gd"
    script.write_text("extends Node3D\n@export var width := 1")
    editor.run('scene.set_script(load("res://door.gd"))')
    script.write_text("extends Node3D\n@export var width := 1\n@export var height := 2")
    assert editor.value("scene.height += 1\nscene.height") == 3
    assert "height = 3" in editor.saved()


def test_a_loaded_resource_or_scene_is_never_stale(editor):
    style = '[gd_resource type="StyleBoxLine" format=3]\n[resource]\nthickness = %d\n'
    code = """
        Engine.set_meta("loaded", [load("res://line.tres"), load("res://part.tscn")])
        var loaded = Engine.get_meta("loaded")
        [loaded[0].thickness, loaded[1].get_state().get_node_name(1)]
    """
    for number in (2, 3):
        (editor.project / "line.tres").write_text(style % number)
        (editor.project / "part.tscn").write_text(SCENE + CHILD % f"N{number}")
        assert editor.value(code) == [number, f"N{number}"]


def test_a_loaded_shader_is_never_stale(editor):
    code = 'Engine.set_meta("shader", load("res://a.gdshader"))\nEngine.get_meta("shader").code'
    for kind in ("spatial", "sky"):
        (editor.project / "a.gdshader").write_text(source := f"shader_type {kind};")
        assert editor.value(code) == source


def test_a_new_image_can_be_loaded(editor):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>'
    (editor.project / "dot.svg").write_text(svg)
    assert editor.value('load("res://dot.svg").get_width()') == 8


def test_a_clean_open_scene_follows_its_file(editor):
    path = editor.new_scene()
    for name in ("One", "Two"):
        path.write_text(SCENE + CHILD % name)
        assert editor.value("scene.get_children()") == [name]


def test_the_instances_in_a_clean_scene_follow_their_file(editor):
    part = editor.project / "instanced.tscn"
    part.write_text(SCENE + CHILD % "Old")
    editor.run('scene.add_child(load("res://instanced.tscn").instantiate())')
    editor.saved()
    part.write_text(SCENE + CHILD % "New")
    assert editor.value("$Main.get_children()") == ["Main/New"]


def test_an_unsaved_scene_keeps_its_edits_and_history_and_follows_once_it_is_saved(editor):
    part = editor.project / "remade.tscn"
    part.write_text(SCENE + "visible = false\n" + CHILD % "Old")
    editor.run('scene.add_child(load("res://remade.tscn").instantiate())\n$Main.set_meta("k", 1)')
    editor.run("$Main.position.x = 2")
    part.write_text(SCENE + CHILD % "New")
    assert "still shows the old state" in editor.run("1")["notes"][0]
    editor.agent.call("undo")
    editor.saved()
    record = editor.run("[$Main.get_children(), $Main.get_meta('k'), $Main.visible]")
    assert (record["result"], record["notes"]) == ([["Main/New"], 1, True], [])


@pytest.mark.parametrize("is_edited", [False, True])
def test_an_inherited_scene_follows_its_base(editor, is_edited):
    base = editor.project / f"base_{is_edited}.tscn"
    base.write_text(SCENE + CHILD % "Old")
    (editor.project / f"heir_{is_edited}.tscn").write_text(heir_of(base.name))
    editor.run(f'EditorInterface.close_scene()\nawait open_scene("res://heir_{is_edited}.tscn")')
    editor.run(f"scene.position.x = {int(is_edited)}")
    base.write_text(SCENE + CHILD % "New")
    if is_edited:
        editor.saved()
    assert editor.value("[scene.get_children(), scene.position.x]") == [["New"], is_edited]


@pytest.fixture
def tabs(editor):
    """Opens a scene in a tab of its own, by a name that is the test's, and closes it afterwards."""
    first, opened = editor.value("scene.scene_file_path"), []

    def open_tab(name, before=""):
        path = f"{first.removesuffix('.tscn')}_{name}.tscn"
        editor.run(f'{before}\nawait open_scene("{path}", "Node3D")')
        opened.append(path)
        return editor.project / path.removeprefix("res://")

    yield open_tab
    for path in set(opened):
        editor.run(f'await open_scene("{path}")\nEditorInterface.close_scene()', safetyChecks=False)


def test_scenes_in_other_tabs_follow_their_files_and_the_edited_one_stays(editor, tabs):
    files = [tabs(name) for name in "abc"]
    editor.run("scene.add_child(Timer.new())")
    for file in files[:2]:
        file.write_text(SCENE + CHILD % "New")
    record = editor.run("scene.get_children()")
    assert (record["result"], record["notes"]) == (["Timer"], [])
    editor.agent.call("undo")
    others = (
        "EditorInterface.get_open_scene_roots().filter(func(root): return root.has_node('New'))"
    )
    assert editor.value(f"{others}.size()") == 2


def test_a_scene_that_a_run_has_edited_and_left_is_not_reloaded(editor, tabs):
    left = tabs("left")
    tabs("next", before="scene.add_child(Timer.new())")
    left.write_text(SCENE + CHILD % "Theirs")
    assert "changed on disk" in editor.run("1")["notes"][0]


@pytest.mark.parametrize("way", ["saved in its tab", "written", "in one run"])
def test_edits_stay_unsaved_when_godot_rebuilds_a_scene_for_its_instances(editor, tabs, way):
    part, level = tabs("part"), tabs("level")
    editor.run(f'scene.add_child(load("res://{part.name}").instantiate())')
    editor.saved()
    # Godot tells a change by the whole seconds.
    wait_for(lambda: time.time() > int(part.stat().st_mtime) + 1.05)
    edit = "scene.get_child(0).set_meta('k', 1)"
    detour = f"""await open_scene("res://{part.name}")
scene.add_child(Timer.new())
EditorInterface.save_scene()
await open_scene("res://{level.name}")"""
    editor.run(f"{edit}\n{detour}" if way == "in one run" else edit)
    if way == "written":
        part.write_text(SCENE + CHILD % "Timer")
    elif way == "saved in its tab":
        editor.run(detour)
    read = "[scene.get_child(0).has_node('Timer'), scene.get_child(0).get_meta('k')]"
    assert editor.value(read) == [True, 1]
    level.write_text(SCENE)
    record = editor.run(read)
    assert (record["result"], "changed on disk" in record["notes"][0]) == ([True, 1], True)


def test_the_editors_own_save_reloads_nothing(editor):
    editor.run("scene.add_child(Node.new())")
    editor.saved()
    assert editor.run("scene.add_child(Node.new())")["notes"] == []
    editor.agent.call("undo")
    editor.agent.call("undo")


def test_saving_writes_nothing_into_the_addon(editor):
    def files():
        return {path: path.stat().st_mtime_ns for path in editor.project.glob("addons/**/*.*")}

    before = files()
    editor.run("scene.add_child(Node.new())")
    editor.run("EditorInterface.save_scene()")
    assert files() == before


def test_a_scene_that_changed_on_both_sides_is_named_and_never_overwritten(editor):
    path = editor.new_scene()
    editor.run("scene.add_child(Timer.new())")
    path.write_text(theirs := SCENE + CHILD % "Theirs")
    record = editor.run("scene.get_children()")
    assert record["result"] == ["Timer"]
    assert path.name in record["notes"][0]
    for code in ("EditorInterface.save_scene()", "await play()"):
        assert editor.execute(code, safetyChecks=False)["errorKind"] == "Blocked"
    assert path.read_text() == theirs
    editor.choose("undo")
    assert editor.value("scene.get_children()") == ["Theirs"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ('"res://none.tscn"', "does not exist"),
        ('"res://none.tscn", "Resource"', "not a type of node"),
        ('"res://../outside.tscn", "Node"', "inside the project"),
        ('"res://broken.tscn"', "could not open"),
    ],
)
def test_open_scene_says_why_it_cannot(editor, arguments, reason):
    (editor.project / "broken.tscn").write_text("[gd_scene format=3]\n[node")
    error = editor.execute(f"\nawait open_scene({arguments})")["error"]
    (editor.project / "broken.tscn").unlink()
    assert reason in error
    assert "line 2" in error


def test_the_view_has_the_level_the_selection_and_errors_between_runs(editor):
    editor.run("scene.add_child(Timer.new())\npush_error('in a run')")
    editor.designer().call("select", paths=["Timer", "Gone"])
    editor.by_hand("push_error('between runs')")
    info = wait_for(lambda: (info := editor.agent.call("info")).get("errors") and info)
    assert info["level"] == editor.value("scene.scene_file_path")
    assert info["selection"] == [{"path": "Timer", "type": "Timer"}]
    assert info["playing"] is False
    assert info["errors"][-1].startswith("between runs")
    assert not any("in a run" in error for error in info["errors"])


def test_lookup_knows_the_engine_and_the_project(editor):
    def first(query):
        return editor.agent.call("lookup", query=query)[0]

    source = "class_name Turret\nextends Node3D\nfunc fire_at(target: Node3D) -> bool: return true"
    (editor.project / "turret.gd").write_text(source)
    assert first("fire at")["signature"] == "fire_at(target: Node3D) -> bool"
    assert first("CharacterBody3D.move_and_slide")["doc"].startswith("Moves the body")
    assert first("Sprite2D")["signature"] == "Sprite2D extends Node2D"
    assert first("Sprite2D.add_child")["signature"].startswith("add_child(node: Node")
    assert first("Vector3 cross")["signature"] == "cross(with: Vector3) -> Vector3"
    assert first("open_scene")["kind"] == "function"


def test_completion_follows_types(editor):
    assert "rotation_degrees" in complete(editor, "scene.rot")
    assert complete(editor, "var t = Timer.new()\nt.wait_") == ["wait_time"]
    assert "normalized" in complete(editor, "scene.position.norm")
    assert "get_selected_nodes" in complete(editor, "EditorInterface.get_selection().get_s")
    assert "MeshInstance3D" in complete(editor, "meshinst")
    assert complete(editor, "var spacing = 1\nspaci") == ["spacing"]
    assert "add_child" in complete(editor, "scene.add_c", language="python")


def test_there_are_ten_examples_in_the_projects_addon(shared_editor):
    assert len([*Path(shared_editor.agent.status()["examples"]).glob("*.gd")]) == 10


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_changes_or_finds_something(editor, example):
    missing = '[gd_scene format=3]\n[ext_resource type="Script" path="res://gone.gd" id="1"]\n'
    (editor.project / "orphan.tscn").write_text(missing + '[node name="A" type="Node"]\n')
    editor.run("""
        var box = MeshInstance3D.new()
        box.mesh = BoxMesh.new()
        box.position.x = 0.3
        scene.add_child(box)
        scene.add_child(Sprite2D.new())
        EditorInterface.get_selection().add_node(box)
    """)
    record = editor.run(example.read_text())
    assert record["logs"] == []
    assert record["changes"]["undoable"] or record["result"]


def test_the_renaming_example_renumbers_nodes_that_have_its_names(editor):
    editor.run("for n in [2, 1]:\n\tscene.add_child(Node.new())\n\t$Node.name = 'Prop0%d' % n")
    editor.designer().call("select", paths=["Prop01", "Prop02"])
    editor.run(next(path for path in EXAMPLES if path.stem == "rename_selection").read_text())
    assert editor.value("scene.get_children()") == ["Prop01", "Prop02"]
