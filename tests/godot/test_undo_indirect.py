"""Undo of what a run only sets off: tweens, and the project's tool scripts."""

import random

import pytest

from tests.godot.hand import hand_script


def test_a_node_in_a_tool_scripts_undo_action_is_not_freed(level):
    source = hand_script(
        'history.create_action("Tool")\nEngine.set_meta("made", Node.new())\n'
        'history.add_do_method(scene, "add_child", Engine.get_meta("made"))\n'
        "history.commit_action()"
    )
    code = "var tool = GDScript.new()\ntool.source_code = source\ntool.reload()\ntool.new().act()"
    level.run(code, parameters={"source": source}, rollback=True)
    assert level.value('is_instance_valid(Engine.get_meta("made"))')


def test_a_variable_that_contains_itself_is_undone(editor):
    source = "@tool\nextends Node3D\nvar cell = {}\nfunc _init(): cell.neighbours = [cell, cell]"
    (editor.project / "graph.gd").write_text(source)
    editor.run('scene.set_script(load("res://graph.gd"))')
    editor.run("scene.cell.neighbours.pop_back()\nscene.cell.wall = true")
    assert editor.agent.call("undo")["notes"] == []
    assert editor.value("scene.cell.keys()") == ["neighbours"]
    assert editor.value("is_same(scene.cell, scene.cell.neighbours[1])")


def test_an_endless_tween_is_stopped(level):
    code = 'scene.create_tween().set_loops().tween_property($B, "position:x", 1, 1).as_relative()'
    assert "tween outlasted" in level.run(code, rollback=True)["changes"]["notes"][0]
    assert level.value("await next_frame()\n$B.position.x") == 0


def test_a_tween_of_countless_loops_does_not_hold_the_editor(level):
    code = 'scene.create_tween().set_loops(10 ** 9).tween_property($B, "position:x", 1, 1)'
    assert "tween outlasted" in level.run(code)["changes"]["notes"][0]


@pytest.fixture
def scripted(editor):
    """Gives the scene's root a tool script, and saves the scene."""

    def attach(source):
        name = f"tool_{random.getrandbits(48)}.gd"
        (editor.project / name).write_text(f"@tool\nextends Node3D\n{source}")
        editor.run(f'scene.set_script(load("res://{name}"))')
        editor.saved()

    return attach


def test_a_tween_that_something_else_starts_during_a_run_goes_on(editor, scripted):
    scripted("var tween\nfunc pulse():\n\ttween = create_tween()\n\ttween.tween_interval(600)")
    code = "get_tree().create_timer(0).timeout.connect(scene.pulse)\nawait next_frame()"
    assert "tween outlasted" not in str(editor.run(code)["changes"]["notes"])
    assert editor.value("scene.tween.is_running()")


def test_what_a_coroutine_changes_between_frames_is_the_runs(editor, scripted):
    scripted("func slow():\n\tfor i in 3: await get_tree().process_frame\n\t$Timer.wait_time = 7")
    editor.run("scene.add_child(Timer.new())")
    [change] = editor.run("await scene.slow()", rollback=True)["changes"]["changed"]
    assert (change["property"], change["new"]) == ("wait_time", 7)
    assert editor.value("$Timer.wait_time") == 1


def test_undo_refuses_as_a_whole_when_a_property_does_not_take_its_old_value(editor, scripted):
    scripted("@export var best := 0:\n\tset(value): best = maxi(best, value)")
    index = editor.run("scene.best = 3\nscene.add_child(Timer.new())")["index"]
    after = editor.saved()
    assert "not accept the value for best of the root" in editor.refusal_of_undo()
    assert editor.saved() == after
    assert not editor.agent.call("get", index=index)["undone"]


def test_a_scripts_method_that_is_named_like_a_reader_is_tracked(editor, scripted):
    scripted("func split(): position.x += 1")
    assert editor.run("scene.split()")["changes"]["undoable"]
    assert editor.run("' '.join(scene.name.split('e').slice(1))")["changes"]["notes"] == []


def test_a_computed_variable_is_no_edit(editor, scripted):
    scripted("var helper:\n\tget: return RefCounted.new()")
    assert editor.run("scene.get_viewport()")["changes"]["changed"] == []
    assert not editor.is_unsaved()


def test_a_node_that_came_back_from_a_queue_free_stays_and_can_be_freed_again(level):
    for _ in range(2):
        assert level.run("$Crew.retire($B)")["changes"]["removed"][0]["path"] == "B"
        level.agent.call("undo")
        level.run("await next_frame()")
        assert level.saved() == level.before


def test_a_hand_edit_in_the_frame_of_an_undo_stays(level):
    level.run("$Crew.size = 2")
    level.choose(
        "undo",
        then="""var node = Camera3D.new()
history.create_action("Add")
history.add_do_method(scene, "add_child", node, true)
history.add_do_property(node, "owner", scene)
history.commit_action()""",
    )
    assert level.value("scene.has_node('Camera3D')")
