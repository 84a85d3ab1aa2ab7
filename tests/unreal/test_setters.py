"""Setters of what no snapshot holds are named, undone and rolled back all the same."""

import pytest

from tests.support import wait_for
from tests.unreal.editor import WITH_ACTORS

INSTANCE = "/Game/Materials/MI_Rock"
STATE = f"level_state(), things['{INSTANCE}.MI_Rock'].properties"
DIRTY = "[path for path, thing in things.items() if thing.dirty]"
LAMP = "cubes[-1].root_component"
SET_ROUGHNESS = "MaterialEditingLibrary.set_material_instance_scalar_parameter_value"


@pytest.fixture
def editor(editor):
    editor.hand(f"""
        editor.level.spawn("PointLight", label="Lamp")
        editor.level.package.dirty = False
        add_asset("MaterialInstanceConstant", "{INSTANCE}")
        if "studio" not in sys.modules:
            studio = sys.modules["studio"] = type(sys)("studio")
            studio.dim = lambda lamp: lamp.set_intensity(2)
            studio.kept = unreal.{SET_ROUGHNESS}
        None""")
    return editor


def notes(record):
    return " ".join(record["changes"]["notes"])


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("cubes[-1].root_component.set_intensity(2)", "set_intensity on /Game/Maps/Start"),
        ("cubes[0].tags = ['Rock']", "tags on /Game/Maps/Start"),
        ("setattr(cubes[0], 'ta' + 'gs', ['Rock'])", "tags on /Game/Maps/Start"),
        (f"getattr({LAMP}, 'set_' + 'intensity')(2)", "set_intensity on "),
        (f"operator.methodcaller('set_intensity', 2)({LAMP})", "set_intensity on "),
        (f"list(map(PointLightComponent.set_intensity, [{LAMP}], [2]))", "set_intensity on "),
        (f"exec('lamp.set_intensity(2)', {{'lamp': {LAMP}}})", "set_intensity on "),
        (f"{LAMP}.call_method('SetIntensity', (2,))", "set_intensity on "),
        (f"{LAMP}.set_editor_property(value=2, name='intensity')", "intensity on "),
        ("cubes[1].root_component.set_visibility(False, True)", "set_visibility on "),
        (f"{LAMP}.deactivate()", "deactivate on "),
        ("cubes[-1].set_brightness(2)", "set_brightness on "),
        (f"import studio\nstudio.dim({LAMP})", "set_intensity on "),
        (f"import studio\nstudio.kept(load_asset('{INSTANCE}'), 'R', 1)", f"value on {INSTANCE}"),
        ("tags = cubes[0].get_editor_property('tags')\ntags.append('Rock')", "tags on "),
        ("tags = cubes[0].tags\nawait next_frame()\ntags.append('Rock')", "tags on "),
        ("cubes[0].tags.append('Rock')\ncubes[0].set_actor_label('Rock')", "tags on "),
        ("cubes[0].set_actor_label('Rock')\ncubes[0].tags.append('Rock')", "tags on "),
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
    after_ctrl_z = f"undo_buffer.undo()\nseen = copy.deepcopy([{STATE}])\nundo_buffer.redo()\nseen"
    assert editor.hand(f"import copy\n{after_ctrl_z}") == before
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
    editor.succeed("import studio\nid(cubes)")
    assert editor.hand("engine.lines") == []


def test_calls_that_edit_nothing_leave_no_step(editor):
    record = editor.succeed("""
        class Box:
            def set_size(self, size):
                self.sizes = [size]
                self.sizes.append(size)
        Box().set_size(2)
        cubes[0].set_actor_location(cubes[0].get_actor_location(), False, False)
        cubes[-1].root_component.set_editor_property("intensity", 5000)
        new_object(AssetImportTask).set_editor_property("filename", "rock.fbx")
        SystemLibrary.execute_console_command(None, "stat fps")
        actors.set_selected_level_actors(cubes)
        [len(cube.tags) for cube in cubes]""")
    assert not record["changes"]["undoable"]
    assert notes(record).startswith("Tracked: ")
    assert editor.hand(f"undo_titles(), {DIRTY}") == [[], []]


def test_a_setters_error_reads_as_it_was_written(editor):
    record = editor.execute(WITH_ACTORS + "cubes[-1].root_component.set_intensty(2)")
    assert "set_intensity" in record["error"]
    assert "hook" not in record["error"]
    wrong = editor.execute(f"{SET_ROUGHNESS}()")
    assert "hooks.py" not in wrong["error"]
    assert editor.hand("undo_titles()") == []


def test_a_call_that_may_edit_anything_is_owned_up_to(editor):
    editor.hand("select('Cube0')")
    code = "SystemLibrary.execute_console_command(None, 'ACTOR HIDE SELECTED')"
    record = editor.execute(code, rollback=True)
    assert "did not revert whatever else execute_console_command did" in record["error"]
    earlier = editor.succeed("cubes[1].set_actor_label('Earlier')")
    assert "what else execute_console_command did" in notes(editor.succeed(code))
    [note] = editor.agent.call("undo")["notes"]
    assert note == "Not undone: whatever else execute_console_command did."
    assert editor.agent.call("undo")["index"] == earlier["index"]


def test_a_library_call_of_no_known_kind_has_its_objects_recorded(editor):
    red = "/Game/Materials/M_Red.M_Red"
    code = f"MaterialEditingLibrary.recompile_material(load_asset({red!r}))"
    assert editor.succeed(code, rollback=True)["changes"]["unreverted"] == []
    assert f"May have been edited: recompile_material on {red}." in notes(editor.succeed(code))
    assert editor.agent.call("undo")["notes"] == []
    assert "compiled" not in editor.hand(f"things[{red!r}].properties")


def test_a_hand_edit_of_an_array_that_a_run_holds_is_not_the_runs(editor):
    code = "tags = cubes[0].tags\nwhile not len(cubes[0].tags):\n    await next_frame()"
    answer = editor.agent.request("execute", code=WITH_ACTORS + code)
    wait_for(lambda: editor.agent.status()["activity"]["state"] == "awaiting")
    editor.hand("actor('Cube0').set_editor_property('tags', ['Mine'])")
    assert (answer.result()["changes"]["undoable"], notes(answer.result())) == (False, "")


def test_an_actor_that_the_editor_does_not_list_is_owned_up_to_as_it_comes_and_goes(editor):
    spawn = "actors.spawn_actor_from_class(PointLight, Vector(), transient=True)"
    record = editor.succeed(spawn)
    assert "what else spawn_actor_from_class(transient=True) did" in notes(record)
    removal = editor.succeed(f"load_object(None, {record['result']!r}).destroy_actor()")
    assert "what else destroy_actor did" in notes(removal)
    listed = editor.succeed("actors.spawn_actor_from_class(PointLight, Vector()).destroy_actor()")
    assert notes(listed).count("Not known") == 0


def test_an_array_that_cannot_be_copied_is_owned_up_to_and_turns_nothing_off(editor):
    editor.hand("""
        copy_array = unreal.Array.copy
        unreal.Array.copy = lambda self: 1 / 0
        None""")
    try:
        record = editor.execute(WITH_ACTORS + "cubes[0].tags.append('Rock')", rollback=True)
    finally:
        editor.hand("unreal.Array.copy = copy_array\nNone")
    assert "did not revert whatever else the use of tags did" in record["error"]


@pytest.mark.parametrize("before", ["", "cubes[1].root_component.deactivate()"])
def test_a_move_is_saved_by_its_own_run_and_one_after_the_save_is_unsaved(editor, before):
    move = "cubes[0].set_actor_location(Vector({}), False, False)".format
    save = "get_editor_subsystem(LevelEditorSubsystem).save_all_dirty_levels()"
    record = editor.succeed("\n".join([before, move(5), save]))
    assert record["changes"]["packages"]["saved"] == ["/Game/Maps/Start"]
    assert editor.hand(DIRTY) == []
    editor.succeed("\n".join([before, move(6), save, move(5)]))
    assert editor.hand(DIRTY) == ["/Game/Maps/Start"]
