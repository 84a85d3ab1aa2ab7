"""The change report: what it lists, what it owns up to, and what it costs."""

import pytest

from tests.support import wait_for
from tests.unreal.editor import WITH_ACTORS

LEVELS = "get_editor_subsystem(LevelEditorSubsystem)"
START = "/Game/Maps/Start"


def rows(record):
    changed = record["changes"]["changed"]
    return {(row["label"], row["property"]): (row["old"], row["new"]) for row in changed}


def notes(record):
    return " ".join(record["changes"]["notes"])


def test_each_kind_of_edit_is_listed_in_one_named_step(editor):
    record = editor.succeed(
        """
        actors.spawn_actor_from_class(PointLight, Vector()).set_actor_label("Lamp")
        actors.destroy_actor(cubes[0])
        cubes[1].set_actor_location(Vector(1, 2, 3), False, False)
        cubes[1].set_actor_rotation(Rotator(yaw=90), False)
        cubes[2].set_actor_label("Crate")
        cubes[2].set_folder_path("Props")
        keep = AttachmentRule.KEEP_WORLD
        cubes[3].attach_to_actor(cubes[2], "None", keep, keep, keep)
        cubes[4].root_component.set_static_mesh(load_asset("/Game/Meshes/Rock"))
        cubes[4].root_component.set_material(0, load_asset("/Game/Materials/M_Red"))
        cubes[2]""",
        purpose="Dress the set",
    )
    changes = record["changes"]
    assert [(item["label"], item["type"]) for item in changes["added"]] == [("Lamp", "PointLight")]
    assert [item["label"] for item in changes["removed"]] == ["Cube0"]
    assert rows(record) == {
        ("Cube1", "location"): ({"x": 100, "y": 0, "z": 0}, {"x": 1, "y": 2, "z": 3}),
        ("Cube1", "rotation"): (
            {"roll": 0, "pitch": 0, "yaw": 0},
            {"roll": 0, "pitch": 0, "yaw": 90},
        ),
        ("Crate", "label"): ("Cube2", "Crate"),
        ("Crate", "folder"): (None, "Props"),
        ("Cube3", "parent"): (None, record["result"]),
        ("Cube4", "mesh"): ("/Engine/BasicShapes/Cube.Cube", "/Game/Meshes/Rock.Rock"),
        ("Cube4", "material[0]"): (None, "/Game/Materials/M_Red.M_Red"),
    }
    assert changes["packages"] == {"dirtied": [START], "saved": [], "readOnly": []}
    assert editor.hand("undo_titles()") == [f"Code Exec: Dress the set (run {record['index']})"]


@pytest.mark.parametrize(
    "code",
    ["1 + 1", "[cube.get_actor_label() for cube in cubes]", "getattr(cubes[0], 'get_name')()"],
)
def test_a_read_leaves_no_step_dirties_nothing_and_keeps_the_designers_redo(editor, code):
    editor.hand("move('Cube0', 9)\nundo_buffer.undo()")
    changes = editor.succeed(code)["changes"]
    assert not any(changes[name] for name in ("added", "removed", "changed", "undoable"))
    assert editor.hand("undo_titles(), editor.level.package.dirty") == [[], False]
    assert editor.hand("undo_buffer.redo()\nxs()")["Cube0"] == 9


def test_an_edit_that_is_not_tracked_is_not_shown_as_no_change(editor):
    editor.succeed("actors.spawn_actor_from_class(PointLight, Vector())")
    record = editor.succeed("cubes[-1].root_component.set_editor_property('intensity', 1.0)")
    assert record["changes"]["undoable"]
    assert "not listed: intensity on /Game/Maps/Start.Start:PersistentLevel.PointLight" in notes(
        record
    )
    beside_a_tracked_one = editor.succeed("""
        cubes[0].set_actor_label("New")
        load_asset("/Game/Materials/M_Blue").set_editor_property("two_sided", "yes")""")
    assert "not listed: two_sided on /Game/Materials/M_Blue.M_Blue." in notes(beside_a_tracked_one)


@pytest.mark.parametrize(
    "code",
    [
        "cubes[0].set_actor_location(Vector(1), False, False)",
        "cubes[0].attach_to_actor(cubes[1], '', *[AttachmentRule.KEEP_WORLD] * 3)",
    ],
)
def test_an_edit_with_a_plain_setter_marks_the_level_as_unsaved(editor, code):
    assert editor.succeed(code)["changes"]["packages"]["dirtied"] == [START]


def test_saved_and_read_only_packages_are_named(editor):
    edit = "red = load_asset('/Game/Materials/M_Red')\nred.set_editor_property('two_sided', {})\n"
    save = "get_editor_subsystem(EditorAssetSubsystem).save_loaded_asset(red)"
    saved = editor.succeed(edit.format(True) + save)
    assert saved["changes"]["packages"]["saved"] == ["/Game/Materials/M_Red"]
    assert "Saved, which undo does not take back: /Game/Materials/M_Red." in notes(saved)

    file = editor.project / "Content" / "Materials" / "M_Red.uasset"
    file.chmod(0o444)
    refused = editor.succeed(edit.format(False) + save)
    again = editor.succeed("red = load_asset('/Game/Materials/M_Red')\n" + save)
    file.unlink()
    for record in (refused, again):
        assert record["changes"]["packages"]["readOnly"] == ["/Game/Materials/M_Red"]
        assert record["changes"]["packages"]["saved"] == []


def test_hand_edits_between_frames_are_not_the_runs(editor):
    code = """\
cubes[0].set_actor_location(Vector(1), False, False)
while cubes[0].get_actor_label() == "Cube0":
    await next_frame()
cubes[0].set_actor_location(Vector(2), False, False)"""
    answer = editor.agent.request("execute", code=WITH_ACTORS + code)
    wait_for(lambda: editor.hand("xs()")["Cube0"] == 1)
    editor.hand("""
        move("Cube1", 7)
        with edit("Rename"):
            actor("Cube0").set_actor_label("Mine")
        None""")
    location = ({"x": 0, "y": 0, "z": 0}, {"x": 2, "y": 0, "z": 0})
    assert rows(answer.result()) == {("Mine", "location"): location}
    assert editor.hand("undo_titles()")[1:3] == ["Move Elements", "Rename"]


@pytest.mark.parametrize("level", ["/Game/Maps/Other", START])
def test_a_run_that_loads_a_level_returns_its_name_and_cannot_be_undone(editor, level):
    world = "get_editor_subsystem(UnrealEditorSubsystem).get_editor_world()"
    record = editor.succeed(f"{LEVELS}.load_level({level!r})\n{world}.get_name()")
    assert record["result"] == level.rpartition("/")[2]
    assert not record["changes"]["undoable"]
    assert notes(record).startswith("This cannot be undone: ")
    assert editor.hand("undo_buffer.depth") == 0


def test_a_transaction_that_the_snippet_left_open_is_closed(editor):
    code = "SystemLibrary.begin_transaction('', 'Mine', None)\ncubes[0].set_actor_label('New')"
    assert editor.succeed(code)["changes"]["undoable"]
    assert editor.hand("undo_buffer.depth, len(undo_titles())") == [0, 1]


def engine_calls(editor, code):
    count = "engine.calls_at_work"
    editor.execute("None")
    before = editor.hand(count)
    record = editor.execute(code)
    assert record["success"], record["error"]
    return record, editor.hand(count) - before


def test_five_thousand_actors_are_tracked_in_full_at_ten_calls_each(editor):
    editor.hand("start_afresh(5000)")
    hidden = "cubes[0].root_component.deactivate()\ncubes[-1].set_actor_label('Last')"
    record, calls = engine_calls(editor, WITH_ACTORS + hidden)
    assert rows(record) == {("Last", "label"): ("Cube4999", "Last")}
    assert 2 * 5000 < calls <= 2 * 5000 * 10
    assert engine_calls(editor, WITH_ACTORS + "len(cubes)")[1] < 100
    record, few = engine_calls(editor, WITH_ACTORS + "cubes[-1].set_actor_label('Named')")
    assert (rows(record), few < 150) == ({("Named", "label"): ("Last", "Named")}, True)
    spawn = "import random\nactors.spawn_actor_from_class(PointLight, Vector()).destroy_actor()"
    for code in (spawn, "actors.destroy_actor(cubes[1])", "await screenshot()\nprint(id(0))"):
        assert engine_calls(editor, WITH_ACTORS + code)[1] < 1000


def test_a_larger_level_is_tracked_less_and_the_report_says_so(editor):
    editor.hand("start_afresh(5001)")
    record = editor.succeed("cubes[0].set_actor_location(Vector(1), False, False)")
    assert [row["property"] for row in record["changes"]["changed"]] == ["location"]
    assert "over 5,000 actors" in notes(record)
    editor.agent.call("undo")
    assert editor.hand("actor('Cube0').get_actor_location().x") == 0


def test_many_edits_cost_a_few_calls_each(editor):
    editor.hand("start_afresh(400)")
    attach = (
        "for cube in list(cubes)[1:]:\n    cube.attach_to_actor(cubes[0], '', None, None, None)"
    )
    assert engine_calls(editor, WITH_ACTORS + attach)[1] < 400 * 60
    again = "root = cubes[1].root_component\nfor n in range(1000):\n    root.set_visibility(n % 2)"
    assert engine_calls(editor, WITH_ACTORS + again)[1] < 1000 * 3


def test_an_edit_after_a_save_leaves_its_package_unsaved(editor):
    hide = "cubes[0].root_component.set_visibility({})\n"
    editor.succeed(f"{hide.format(False)}{LEVELS}.save_current_level()\n{hide.format(True)}")
    assert editor.hand("editor.level.package.dirty")
