"""Setters of what no snapshot holds are named, undone and rolled back all the same."""

import ast

import pytest

from code_exec_unreal.setters import announce_setters
from tests.unreal.editor import WITH_ACTORS

INSTANCE = "/Game/Materials/MI_Rock"
STATE = f"level_state(), things['{INSTANCE}.MI_Rock'].properties"
DIRTY = "[path for path, thing in things.items() if thing.dirty]"
SET_ROUGHNESS = "MaterialEditingLibrary.set_material_instance_scalar_parameter_value"


@pytest.fixture
def editor(editor):
    editor.hand(f"""
        editor.level.spawn("PointLight", label="Lamp")
        editor.level.package.dirty = False
        add_asset("MaterialInstanceConstant", "{INSTANCE}")
        None""")
    return editor


def notes(record):
    return " ".join(record["changes"]["notes"])


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("cubes[-1].root_component.set_intensity(2)", "set_intensity on /Game/Maps/Start"),
        ("cubes[0].tags = ['Rock']", "tags on /Game/Maps/Start"),
        (f"{SET_ROUGHNESS}(load_asset('{INSTANCE}'), 'Roughness', 1)", f"value on {INSTANCE}"),
        (
            "cubes[0].set_actor_location(Vector(5), False, False)\n"
            "cubes[0].root_component.set_visibility(False)",
            "set_visibility on ",
        ),
        (
            "cubes[1].set_actor_location(Vector(5), False, False)\n"
            "cubes[2].root_component.set_visibility(False)",
            "set_visibility on ",
        ),
    ],
)
def test_a_plain_setter_is_rolled_back_named_marked_as_unsaved_and_undone(editor, code, named):
    editor.hand("actor('Cube2').attach_to_actor(actor('Cube1'), '', None, None, None)")
    before = editor.hand(STATE)
    assert editor.succeed(code, rollback=True)["changes"]["unreverted"] == []
    assert editor.hand(f"[{STATE}], {DIRTY}") == [before, []]

    record = editor.succeed(code)
    assert editor.hand(STATE) != before
    assert named in notes(record)
    assert record["changes"]["packages"]["dirtied"] == editor.hand(DIRTY) != []
    assert editor.hand(f"undo_buffer.undo()\n{STATE}") == before  # Ctrl+Z
    editor.hand("undo_buffer.redo()")
    assert editor.agent.call("undo", index=record["index"])["notes"] == []
    assert editor.hand(STATE) == before


@pytest.mark.parametrize(("include", "start"), [("dim.py", ""), (".", "from dim import dim\n")])
def test_an_includes_setters_are_seen_too(editor, include, start):
    file = editor.project / ".code-exec" / "snippets" / "dim.py"
    file.write_text("def dim(lamp):\n    lamp.root_component.set_intensity(2)\n")
    before = editor.hand(STATE)
    record = editor.succeed(f"{start}dim(cubes[-1])", rollback=True, include=[include])
    assert "set_intensity" in notes(record)
    assert editor.hand(STATE) == before


def test_an_endless_loop_of_setters_is_stopped_and_rolled_back(editor):
    before = editor.hand(STATE)
    code = "lamp = cubes[-1].root_component\nwhile True:\n    lamp.set_intensity(2)"
    record = editor.execute(WITH_ACTORS + code, timeoutMs=300, rollback=True)
    assert (record["errorKind"], record["changes"]["unreverted"]) == ("Timeout", [])
    assert editor.hand(STATE) == before


def test_what_the_editor_cannot_record_fails_a_rollback(editor):
    assets = "get_editor_subsystem(EditorAssetSubsystem)"
    code = f"{assets}.set_metadata_tag(load_asset('{INSTANCE}'), 'Owner', 'Ann')"
    record = editor.execute(code, rollback=True)
    assert f"did not revert set_metadata_tag on {INSTANCE}" in record["error"]
    assert f"cannot undo set_metadata_tag on {INSTANCE}" in notes(editor.succeed(code))


def test_moving_a_parent_lists_its_children(editor):
    editor.hand("actor('Cube2').attach_to_actor(actor('Cube1'), '', None, None, None)")
    record = editor.succeed("Actor.set_actor_location(cubes[1], Vector(5), False, False)")
    assert [row["label"] for row in record["changes"]["changed"]] == ["Cube1", "Cube2"]


def test_moving_an_actor_that_the_editor_does_not_list_is_named_and_undone(editor):
    path = editor.hand("""
        unlisted = type(editor.level)("/Game/Maps/Instance").spawn("StaticMeshActor")
        unlisted.path""")
    record = editor.succeed(f"load_object(None, {path!r}).set_actor_location(Vector(5), 0, 0)")
    assert f"set_actor_location on {path}" in notes(record)
    editor.agent.call("undo")
    assert editor.hand("wrap(unlisted).get_actor_location().x") == 0


def test_waiting_between_two_moves_adds_nothing_to_the_output_log(editor):
    editor.succeed("""
        for x in 5, 6:
            cubes[0].set_actor_location(Vector(x), False, False)
            for _ in range(5):
                await next_frame()""")
    assert editor.hand("engine.lines") == []


def test_setters_that_edit_nothing_leave_no_step(editor):
    record = editor.succeed("""
        class Box:
            def set_size(self, size):
                self.sizes = [size]
                self.sizes.append(size)
        Box().set_size(2)
        cubes[0].set_actor_location(cubes[0].get_actor_location(), False, False)""")
    assert not record["changes"]["undoable"]
    assert editor.hand(f"undo_titles(), {DIRTY}") == [[], []]


def test_a_setters_error_reads_as_it_was_written(editor):
    record = editor.execute(WITH_ACTORS + "cubes[-1].root_component.set_intensty(2)")
    assert "set_intensity" in record["error"]
    assert "watch" not in record["error"]
    wrong = editor.execute(f"{SET_ROUGHNESS}()")
    assert "stretch.py" not in wrong["error"]
    assert editor.hand("undo_titles()") == []


@pytest.mark.parametrize(
    ("code", "announced"),
    [
        ("a.tags.append(1)", "__watch__(a, 'tags').tags.append(1)"),
        ("a.tags[0] = 1", "__watch__(a, 'tags').tags[0] = 1"),
        ("a.color.r += 1", "__watch__(__watch__(a, 'color').color, 'r').r += 1"),
        ("rows.append(a.get_name())", "rows.append(a.get_name())"),
        ("s.set_actor_selection_state(a, True)", "s.set_actor_selection_state(a, True)"),
    ],
)
def test_writes_to_live_arrays_and_structs_are_announced(code, announced):
    tree = ast.parse(code)
    announce_setters(tree)
    assert ast.unparse(tree) == announced
