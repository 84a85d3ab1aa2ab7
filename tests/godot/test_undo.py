import random
import re

import pytest

from tests.godot.hand import hand_script
from tests.godot.level import EDITS, PICK, RANDOM_EDITS
from tests.support import wait_for


@pytest.mark.parametrize("code", EDITS.values(), ids=EDITS)
def test_an_edit_is_rolled_back_undone_and_redone_exactly(level, code):
    rolled_back = level.run(code, rollback=True)["changes"]
    assert not level.is_unsaved()
    assert level.saved() == level.before
    changes = level.run(code)["changes"]
    assert changes["undoable"]
    assert level.is_unsaved()
    for kind in ("added", "removed", "changed"):
        assert len(rolled_back[kind]) == len(changes[kind])
    after = level.saved()
    assert after != level.before
    assert level.agent.call("undo")["notes"] == []
    assert level.saved() == level.before
    level.agent.call("redo")
    assert level.saved() == after
    for expected in (level.before, after, level.before):  # the redo, the undo and the run
        level.choose("undo")
        assert level.saved() == expected
    level.choose("redo")
    assert level.saved() == after


@pytest.mark.parametrize("level", ["plain", "inherited"], indirect=True)
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 100))]
)
def test_generated_edits_are_undone_and_redone_exactly(level, seed):
    chance, states = random.Random(seed), [level.before]
    for _ in range(4):
        lines = chance.choices(RANDOM_EDITS, k=chance.randint(1, 12))
        edits = "\n".join(re.sub(r"\bN\b", str(chance.randrange(99)), line) for line in lines)
        code = f"{PICK}seed({chance.randrange(1000)})\n{edits}\nscene.process_physics_priority += 1"
        level.run(code, rollback=True)
        assert level.saved() == states[-1], code
        assert level.run(code)["changes"]["undoable"], code
        states.append(level.saved())
    for state in reversed(states[:-1]):
        assert level.agent.call("undo")["notes"] == []
        assert level.saved() == state
    for state in states[1:]:
        level.choose("undo")
        assert level.saved() == state


def test_the_report_names_what_changed(level):
    code = """
        $B.position.y = 2
        %Box.mesh.size.x = 3
        $A/Timer.free()
        $B.add_child(Camera3D.new())
        $A.name = "Orc"
    """
    changes = level.run(code)["changes"]
    file = level.value("scene.scene_file_path.get_file()")
    assert changes["added"] == [{"path": "B/Camera3D", "type": "Camera3D", "file": file}]
    assert changes["removed"] == [{"path": "A/Timer", "type": "Timer", "file": file}]
    assert {(c["path"], c["property"]): (c["old"], c["new"]) for c in changes["changed"]} == {
        ("B", "position"): ({"x": 0, "y": 0, "z": 0}, {"x": 0, "y": 2, "z": 0}),
        ("Orc/Box", "mesh:size"): ({"x": 1, "y": 1, "z": 1}, {"x": 3, "y": 1, "z": 1}),
        ("Orc", "name"): ("A", "Orc"),
        ("Orc", "connection"): ("A/Timer.timeout -> hit", None),
    }
    assert (changes["notes"], changes["untracked"]) == ([], [])


def test_a_long_report_is_counted(editor):
    changes = editor.run("for i in 700: scene.add_child(Node.new())")["changes"]
    assert (len(changes["added"]), changes["counts"]) == (500, {"added": 700})


def test_what_a_snippet_adds_is_saved_as_the_editor_would_save_it(level):
    level.run("""
        var prop = load("res://prop.tscn").instantiate()
        prop.name = "Second"
        scene.add_child(prop)
        var timer = Timer.new()
        timer.add_to_group("clocks")
        prop.add_child(timer)
        timer.timeout.connect($B.hide)
        $Fence.posts = 3
    """)
    added = [line for line in level.saved().splitlines() if line not in level.before.splitlines()]
    assert len(added) == 4, added
    assert added[0] == "posts = 3"
    assert added[1].startswith('[node name="Second" parent="."')
    assert 'name="Timer"' in added[2]
    assert 'groups=["clocks"]' in added[2]
    assert 'from="Second/Timer" to="B" method="hide"' in added[3]
    assert level.saved().count("visible = false") == 0


def test_a_node_without_a_name_has_its_own_at_once(editor):
    code = "for i in 2: scene.add_child(Timer.new())\nstr($Timer.name, ' ', $Timer2.name)"
    assert editor.value(code) == "Timer Timer2"


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("var node = $B.duplicate()\nscene.add_child(node)", "B2"),
        ("var node = $B.duplicate()\n$B.queue_free()\nscene.add_child(node)", "B"),
        ("var node = $A/Timer\nnode.name = 'B'\nawait next_frame()\nnode.reparent(scene)", "B2"),
    ],
)
def test_a_node_whose_name_is_taken_has_its_last_one_at_once(level, code, name):
    assert level.value(f"{code}\n[str(node.name), node]") == [name, name]
    level.agent.call("undo")
    assert level.saved() == level.before


def test_a_node_whose_name_is_taken_keeps_what_it_can_of_it(level):
    code = """
        $B.queue_free()
        for name in ["B", "A", "A"]:
            var node = Node.new()
            node.name = name
            scene.add_child(node)
        scene.add_child(load("res://prop.tscn").instantiate())
    """
    added = level.run(code)["changes"]["added"]
    assert [node["path"] for node in added] == ["B", "A2", "A3", "Prop2"]


@pytest.mark.parametrize("edit", ["wait_time = 2", "free()", "reparent($B)"])
def test_an_edit_inside_an_instance_is_said_not_to_be_saved(level, edit):
    assert "not saved" in level.run(f"$Prop/Inner.{edit}")["changes"]["notes"][0]
    assert "not saved" not in str(level.run("$Prop.free()")["changes"]["notes"])


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_a_deferred_call_comes_after_the_statements_and_is_tracked(level, language):
    code = """
        scene.add_child.call_deferred(Timer.new())
        scene.get_node("B").set_deferred("visible", 0)
        get_tree().call_group("enemies", "queue_free")
        scene.get_node("B").visible
    """
    record = level.run(code, language=language, rollback=True)
    assert record["result"] is True
    assert [node["path"] for node in record["changes"]["added"]] == ["Timer"]
    assert [change["property"] for change in record["changes"]["changed"]] == ["visible"]
    assert level.saved() == level.before


def test_a_deferred_call_that_fails_is_no_success(shared_editor):
    shared_editor.new_scene()
    assert "In a deferred call" in shared_editor.execute("scene.rotate_x.call_deferred()")["error"]


def test_a_root_that_is_moved_is_put_back(level):
    notes = level.run("scene.reparent(Node3D.new())")["changes"]["notes"]
    assert "put back" in notes[0]
    assert level.value("scene.is_inside_tree()")
    assert level.saved() == level.before


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_a_snippets_own_undo_action_makes_no_second_step(level, language):
    level.run("$B.hide()")
    history = "EditorInterface.get_editor_undo_redo()"
    calls = ('create_action("Mine")', 'add_do_property(scene, "name", "Z")', "commit_action()")
    level.run("\n".join(f"{history}.{call}" for call in calls), language=language)
    assert level.value("scene.name") == "Z"
    level.agent.call("undo")
    level.agent.call("undo")
    assert level.saved() == level.before


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_edits_are_tracked_after_the_snippet_has_switched_scenes_itself(level, language):
    code = """
        EditorInterface.open_scene_from_path("res://prop.tscn")
        EditorInterface.get_edited_scene_root().show()
    """
    changes = level.run(code, language=language, rollback=True)["changes"]
    assert [change["property"] for change in changes["changed"]] == ["visible"]
    assert level.value("[scene.name, scene.visible]") == ["Prop", False]


def test_python_changes_a_collection_in_place(level):
    code = """
        import copy
        mob = scene.get_node("A")
        mob.loot.append("gem")
        mob.stats["bag"] = []
        mob.stats["bag"].append(1)
        copy.deepcopy(mob.loot).clear()
        mob.loot, mob.stats
    """
    assert level.value(code, language="python") == [["key", "gem"], {"mp": 1, "bag": [1]}]
    level.agent.call("undo")
    assert level.saved() == level.before


def test_a_run_that_saves_leaves_the_scene_saved_and_can_be_undone(editor):
    before = editor.saved()
    record = editor.run("scene.add_child(Timer.new())\nEditorInterface.save_scene()")
    assert 'name="Timer"' in (editor.project / record["level"].removeprefix("res://")).read_text()
    assert not editor.is_unsaved()
    editor.agent.call("undo")
    assert editor.saved() == before


def test_a_resource_in_its_own_file_is_tracked(level):
    level.run("%Box.material_overlay.metallic = 1.0", rollback=True)
    assert not level.value("EditorInterface.is_object_edited(%Box.material_overlay)")
    changes = level.run("%Box.material_overlay.metallic = 1.0")["changes"]
    assert [(c["file"], c["property"]) for c in changes["changed"]] == [("paint.tres", "metallic")]
    level.agent.call("undo")
    assert level.value('load("res://paint.tres").metallic') == 0.5


@pytest.mark.parametrize("code", ["1 + 1", "scene.find_children('*')", "$B.position = $B.position"])
def test_a_read_leaves_the_scene_clean(level, code):
    changes = level.run(code)["changes"]
    assert changes["changed"] == []
    assert not changes["undoable"]
    assert not level.is_unsaved()


@pytest.mark.parametrize(
    "code",
    [
        "var list = []\nlist = $A.loot\nlist.append('x')",
        "func add(list): list.append('x')\nvar list = []\nadd($A.loot)",
        "[$B].map(scene.remove_child)",
        "var stats = $A.stats\nstats['x'] = 1",
        "var hide = $B.hide\nhide.call()",
    ],
)
def test_an_edit_that_looks_like_a_read_is_tracked(level, code):
    assert level.run(code)["changes"]["undoable"]


@pytest.mark.parametrize("ending", ["assert(false)", "while true: pass"])
def test_the_edits_of_a_failed_run_are_kept_as_one_step(level, ending):
    record = level.execute(f"$A.position.x = 1\n$B.position.x = 1\n{ending}", timeoutMs=1000)
    assert "its edits were kept" in record["notes"][-1]
    level.agent.call("undo")
    assert level.saved() == level.before


HAND_EDIT = """history.create_action("Nudge")
history.add_do_property(scene.get_node("B"), "visible", false)
history.add_undo_property(scene.get_node("B"), "visible", true)
history.commit_action()"""


def test_undo_passes_a_later_hand_edit_and_leaves_it(level):
    index = level.run("$A.position.x = 1")["index"]
    level.by_hand(HAND_EDIT)
    level.agent.call("undo", index=index)
    assert level.value("[$B.visible, $A.position.x]") == [False, 0]
    for _ in ("the undo", "the hand edit", "the run"):
        level.choose("undo")
    assert level.saved() == level.before


def test_the_editors_own_undo_and_redo_are_reported(level):
    index = level.run("$A.position.x = 1")["index"]
    level.choose("undo")
    wait_for(lambda: level.agent.call("get", index=index)["undone"])
    assert not level.is_unsaved()
    level.choose("redo")
    wait_for(lambda: not level.agent.call("get", index=index)["undone"])


@pytest.mark.parametrize("rollback", [False, True])
def test_a_hand_edit_between_frames_is_not_the_runs(level, rollback):
    code = """
        $B.position.x = 1
        var script = GDScript.new()
        script.source_code = source
        script.reload()
        var hand = script.new()
        get_tree().process_frame.connect(hand.act, CONNECT_ONE_SHOT)
        await $B.visibility_changed
        $B.position.y = 1
    """
    record = level.run(code, parameters={"source": hand_script(HAND_EDIT)}, rollback=rollback)
    assert [change["property"] for change in record["changes"]["changed"]] == ["position"]
    if not rollback:
        level.agent.call("undo")
    assert level.value("[$B.visible, $B.position.length()]") == [False, 0]


def test_what_cannot_come_back_is_said(level):
    code = "var node = $%s\nscene.remove_child(node)\nCallable(node, 'free').call()"
    assert "did not revert the node B" in level.execute(code % "B", rollback=True)["error"]
    changes = level.run(code % "A")["changes"]
    assert any("the node A" in item["what"] for item in changes["untracked"])


def test_a_removed_node_comes_back_although_it_has_been_freed_since(level):
    level.run("Engine.set_meta('gone', $A)\nscene.remove_child($A)")
    level.by_hand("Engine.get_meta('gone').free()")
    level.agent.call("undo")
    assert level.saved() == level.before


def test_a_connection_from_inside_an_instance_is_saved(level):
    level.run("$Prop/Inner.timeout.connect($B.hide)")
    assert 'from="Prop/Inner" to="B" method="hide"' in level.saved()


@pytest.mark.parametrize("level", ["inherited"], indirect=True)
@pytest.mark.parametrize(
    "edit",
    [
        "$B.free()",
        "$B.name = 'C'",
        "$A.remove_from_group('enemies')",
        "$Prop.remove_from_group('props')",
        "$A/Timer.disconnect('timeout', Callable($A, 'hit'))",
    ],
)
def test_taking_away_what_is_inherited_is_said_not_to_be_saved(level, edit):
    assert "not saved" in level.run(edit)["changes"]["notes"][0]
    level.agent.call("undo")
    assert level.saved() == level.before


def test_the_scene_keeps_its_root(level):
    assert "cannot be freed" in level.execute("scene.queue_free()")["error"]
    level.run("Callable(scene, 'queue_free').call()")
    changes = level.run("scene.replace_by(Node.new())")["changes"]
    assert "was put back" in changes["notes"][0]
    assert level.saved() == level.before


def test_an_edit_to_a_font_is_not_shown_as_no_change(editor):
    editor.run("scene.set_meta('font', FontFile.new())")
    changes = editor.run("scene.get_meta('font').fixed_size = 9")["changes"]
    assert changes["untracked"] == [{"kind": "resource", "what": "the content of FontFile"}]


def test_a_run_that_opens_another_scene_goes_on_there(level):
    first = level.value("scene.scene_file_path")
    code = """
        $B.name = "C"
        await open_scene("res://new/%s.tscn", "Node2D")
        scene.add_child(Node.new())
        scene.get_class()
    """
    record = level.run(code % random.getrandbits(48))
    assert record["result"] == "Node2D"
    level.agent.call("undo")
    assert level.value("scene.scene_file_path") == first
    assert not (level.project / "new").exists()
    assert level.saved() == level.before
