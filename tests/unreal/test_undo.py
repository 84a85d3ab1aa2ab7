"""Undo and rollback take back a whole run, and nothing of the designer's."""

import random
import re

import pytest

from code_exec_service.rpc import CallError
from tests.support import wait_for
from tests.unreal.editor import WITH_ACTORS

MOVE = "cubes[0].set_actor_location(Vector(1), False, False)\n"
KEEP = "*[AttachmentRule.KEEP_WORLD] * 3"
EDITS = [
    "a.set_actor_location(Vector({n}, 2, 3), False, False)",
    "a.set_actor_rotation(Rotator(10, 20, {n}), False)",
    "a.set_actor_scale3d(Vector({n}, 1, 1))",
    "a.set_actor_label('Label{n}')",
    "a.set_folder_path('Folder{n}')",
    "a.root_component.set_static_mesh(load_asset('/Game/Meshes/Rock'))",
    "a.root_component.set_material(0, load_asset('/Game/Materials/M_Red'))",
    "a.root_component.set_editor_property('static_mesh', None)",
    f"a is not cubes[0] and a.attach_to_actor(cubes[0], 'None', {KEEP})",
    "a.detach_from_actor(*[DetachmentRule.KEEP_WORLD] * 3)",
    "cubes.append(actors.spawn_actor_from_class(StaticMeshActor, Vector({n})))",
    "len(cubes) > 3 and a is not cubes[0] and actors.destroy_actor(cubes.pop(cubes.index(a)))",
    "await next_frame()",
]


UNTRACKED = ["a.root_component.set_visibility({n})", "a.tags = ['Tag{n}']"]
UNTRACKED += ["a.tags.append('Tag{n}')", "a.root_component.deactivate()"]
# With these alone, only the actors that a snippet sets are read.
NARROW = [*EDITS[:7], EDITS[-1]]


def random_snippet(chance, edits):
    lines = ["cubes = list(cubes)"]
    for _ in range(chance.randint(1, 8)):
        lines.append(f"a = cubes[{chance.randrange(99)} % len(cubes)]")
        lines.append(chance.choice(edits).format(n=chance.randint(2, 80)))
    return "\n".join(lines)


def refusal(editor, record=None):
    before = editor.hand("level_state(), undo_titles(), len(undo_buffer.undone)")
    with pytest.raises(CallError) as raised:
        editor.agent.call("undo", index=record and record["index"])
    assert editor.hand("level_state(), undo_titles(), len(undo_buffer.undone)") == before
    return raised.value.message


@pytest.mark.parametrize("seed", [*range(10), 22, 169, 186])
def test_any_mix_of_edits_is_undone_and_rolled_back_exactly(editor, seed):
    undo_random_runs(editor, seed, EDITS)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("edits", [NARROW, EDITS + UNTRACKED * 3], ids=["narrow", "untracked"])
def test_so_is_a_mix_on_actors_that_hang_from_each_other(editor, seed, edits):
    editor.succeed(f"for n in 1, 2:\n    cubes[n].attach_to_actor(cubes[n - 1], 'None', {KEEP})")
    undo_random_runs(editor, seed, edits)


def undo_random_runs(editor, seed, edits):
    chance, history = random.Random(seed), []
    for _ in range(3):
        code, before = random_snippet(chance, edits), editor.hand("level_state()")
        assert editor.succeed(code, rollback=True)["changes"]["unreverted"] == []
        assert editor.hand("level_state()") == before, code
        record = editor.succeed(code)
        assert record["changes"]["undoable"] or editor.hand("level_state()") == before, code
        history.append((record, before, code))
    for record, before, code in reversed(history):
        undo = editor.agent.request("undo", index=record["index"])
        if undo.exception():
            assert re.search("left no changes|changed nothing after all", str(undo.exception()))
        else:
            assert undo.result()["notes"] == []
        assert editor.hand("level_state()") == before, code


def test_plain_setters_in_a_run_that_fails_are_undone(editor):
    before = editor.hand("xs()")
    code = "for cube in cubes[:3]:\n    cube.set_actor_location(Vector(9), False, False)\n1 / 0"
    record = editor.execute(WITH_ACTORS + code)
    assert (record["errorKind"], len(record["changes"]["changed"])) == ("Runtime", 3)
    editor.agent.call("undo")
    assert editor.hand("xs(), editor.level.package.dirty") == [before, False]


def test_a_range_goes_back_newest_first_and_says_how_far_it_came(editor):
    first = editor.succeed(MOVE, task="Move")
    assert first["changes"]["changed"][0]["file"] == first["level"]
    editor.succeed("cubes[0].set_actor_label('In the way')", task="Another")
    second = editor.succeed(MOVE.replace("cubes[0]", "cubes[1]"), task="Move")["index"]
    third = editor.succeed(MOVE.replace("cubes[0]", "cubes[2]"))["index"]
    assert len(editor.agent.call("changes", since=second)["changed"]) == 2
    with pytest.raises(CallError, match="only whole runs"):
        editor.agent.call("undo", index=third, only=["cube"])
    stopped = f"Only run {third}, run {second} went back. Run {first['index']} refused"
    with pytest.raises(CallError, match=stopped):
        editor.agent.call("undo", task=first["task"]["id"])
    runs = editor.agent.call("history", limit=4)["entries"]
    assert [run["undone"] for run in runs] == [False, False, True, True]
    with pytest.raises(CallError, match=r"Ctrl\+Y"):
        editor.designer().call("redo")


def test_the_editors_own_undo_and_redo_cover_plain_setters_and_reach_the_timeline(editor):
    before = editor.hand("level_state()")
    red = "cubes[1].root_component.set_material(0, load_asset('/Game/Materials/M_Red'))"
    record = editor.succeed(MOVE + red)
    after = editor.hand("level_state()")

    def is_undone():
        return editor.agent.call("get", index=record["index"])["undone"]

    assert editor.hand("undo_buffer.undo()\nlevel_state()") == before
    wait_for(is_undone)
    assert editor.hand("undo_buffer.redo()\nlevel_state()") == after
    wait_for(lambda: not is_undone())
    editor.agent.call("undo", index=record["index"])
    assert editor.hand("level_state()") == before


@pytest.mark.parametrize("seed", range(4))
def test_one_ctrl_z_takes_back_any_run_and_one_ctrl_y_brings_it_back(editor, seed):
    editor.hand("move('Cube4', 44)")
    before, chance = editor.hand("level_state()"), random.Random(seed)
    frames = [random_snippet(chance, EDITS + UNTRACKED) for _ in range(3)]
    attach = f"cubes[2].attach_to_actor(cubes[1], 'None', {KEEP})"
    record = editor.succeed("\nawait next_frame()\n".join([attach, *frames]))
    after = editor.hand("level_state(), undo_titles()")
    editor.hand("undo_buffer.undo()")
    wait_for(lambda: editor.agent.call("get", index=record["index"])["undone"])
    assert editor.hand("level_state(), undo_titles()") == [before, ["Move Elements"]]
    editor.hand("undo_buffer.redo()")
    wait_for(lambda: editor.hand("level_state(), undo_titles()") == after)


def test_a_click_right_after_ctrl_z_keeps_its_selection(editor):
    editor.succeed(f"{MOVE}await next_frame()\ncubes[1].set_actor_label('Second')")
    editor.hand("undo_buffer.undo()\nselect('Cube4')")
    wait_for(lambda: editor.hand("xs()['Cube0']") == 0)
    assert editor.hand("selected()") == ["Cube4"]


def test_ctrl_z_stops_at_a_hand_edit_between_two_frames(editor):
    code = f"""{MOVE}while cubes[1].get_actor_location().x != 7:
    await next_frame()
for cube in cubes[2:4]:
    cube.set_actor_location(Vector(1), False, False)
    await next_frame()"""
    answer = editor.agent.request("execute", code=WITH_ACTORS + code)
    wait_for(lambda: editor.hand("undo_titles()"))
    editor.hand("move('Cube1', 7)")
    assert answer.result()["success"]
    editor.hand("undo_buffer.undo()")
    wait_for(lambda: editor.hand("xs()['Cube2']") == 200)
    assert list(editor.hand("xs()").values()) == [1, 7, 200, 300, 400]


def test_a_hand_edit_of_the_same_actor_is_seen_before_anything_is_touched(editor):
    editor.succeed(MOVE)
    editor.hand("move('Cube0', 50)")
    assert "the transform of Cube0 has changed since" in refusal(editor)
    assert not any("TRANSACTION" in line for line in editor.hand("engine.lines"))


@pytest.mark.parametrize("muted", [[], ["LogEditorTransaction"]])
def test_a_hand_edit_that_nothing_tracks_stays_and_is_named(editor, muted):
    editor.succeed(MOVE)
    editor.hand(f"""
        engine.muted.update({muted})
        with edit("Edit Two Sided"):
            unreal.load_asset("/Game/Materials/M_Blue").set_editor_property("two_sided", {muted})
        select("Cube2")""")
    assert "a later edit is in the way (Edit Two Sided)" in refusal(editor)
    assert editor.hand("things['/Game/Materials/M_Blue.M_Blue']['two_sided'] is not False")


def test_a_hand_edit_is_redone_even_if_a_flood_hides_its_name(editor):
    editor.succeed(MOVE)
    editor.hand("""
        move("Cube4", 44)
        step = undo_buffer.done[-1]
        flip = step.flip
        step.flip = lambda: (flip(), [engine.log("LogNoise", "x" * 1000) for _ in range(2200)])
        None""")
    assert "a step that the log does not name" in refusal(editor)


def test_a_hand_edit_that_the_editor_does_not_redo_is_named(editor):
    editor.succeed(MOVE)
    editor.hand("""
        move("Cube4", 44)
        undo_buffer.done[-1].flip = undo_buffer.undone.clear
        None""")
    with pytest.raises(CallError, match=r"undid Move Elements on the way, and did not redo it.$"):
        editor.agent.call("undo")


def test_selecting_is_no_edit_in_any_language(editor):
    editor.hand("move('Cube4', 44)")
    record = editor.succeed(MOVE)
    editor.hand("""
        translations["ClickingOnActors"] = "Clic sur les acteurs"
        select("Cube1")
        select("Cube2", title="Clic sur les acteurs")""")
    selecting = editor.succeed("actors.set_selected_level_actors([cubes[3]])")
    assert not selecting["changes"]["undoable"]
    assert editor.agent.call("undo")["index"] == record["index"]
    assert editor.hand("xs()['Cube0'], xs()['Cube4'], selected()") == [0, 44, ["Cube3"]]


def test_runs_are_undone_newest_first(editor):
    first = editor.succeed(MOVE)
    second = editor.succeed("cubes[1].set_actor_label('Second')")
    assert f"(run {second['index']})" in refusal(editor, first)
    for record in (second, first):
        assert editor.agent.call("undo")["index"] == record["index"]


def test_a_step_that_the_editor_has_dropped_does_not_undo_the_designers_instead(editor):
    editor.hand("move('Cube4', 44)")
    record = editor.succeed(code := "SystemLibrary.execute_console_command(None, 'Nothing')")
    assert "Move Elements" in refusal(editor, record)
    assert not editor.execute(code, rollback=True)["success"]
    assert editor.hand("xs()")["Cube4"] == 44


def test_a_hand_edit_between_two_frames_of_untracked_edits_is_in_the_way(editor):
    code = """\
red, blue = load_asset("/Game/Materials/M_Red"), load_asset("/Game/Materials/M_Blue")
red.set_editor_property("two_sided", "first")
while cubes[1].get_actor_location().x != 7:
    await next_frame()
blue.set_editor_property("two_sided", "second")"""
    answer = editor.agent.request("execute", code=WITH_ACTORS + code)
    wait_for(lambda: editor.hand("undo_titles()"))
    editor.hand("move('Cube1', 7)")
    assert "(Move Elements)" in refusal(editor, answer.result())


def test_undo_is_refused_once_the_history_is_wiped_or_the_game_plays(editor):
    record = editor.succeed(MOVE)
    editor.hand("editor.begin_play()")
    assert "the game is playing" in refusal(editor, record)
    editor.hand("editor.end_play()\nundo_buffer.reset()")
    assert "no longer in the editor's undo history" in refusal(editor, record)
    editor.hand("editor.open_level('/Game/Maps/Other')")
    assert "/Game/Maps/Start, which is no longer open" in refusal(editor, record)


def test_a_cancelled_transaction_is_owned_up_to(editor):
    editor.hand("move('Cube4', 44)")
    code = f"with ScopedEditorTransaction('Mine') as mine:\n    {MOVE}    mine.cancel()"
    rolled_back = editor.execute(WITH_ACTORS + code, rollback=True)
    assert "did not revert the edits that are not tracked" in rolled_back["error"]
    assert editor.hand("xs()['Cube0'], xs()['Cube4']") == [0, 44]
    record = editor.succeed(code)
    assert "dropped its undo step" in refusal(editor, record)


def test_a_rollback_reports_its_changes_and_leaves_the_level_clean(editor):
    before = editor.hand("level_state()")
    record = editor.succeed(MOVE + "actors.destroy_actor(cubes[1])", rollback=True)
    assert (len(record["changes"]["changed"]), len(record["changes"]["removed"])) == (1, 1)
    assert editor.hand("level_state(), undo_titles()") == [before, []]
    assert not editor.hand("editor.level.package.dirty")


def test_a_rollback_spares_hand_edits_between_its_frames_and_names_what_is_left(editor):
    code = f"""\
{MOVE}cubes[1].set_actor_location(Vector(1), False, False)
actors.spawn_actor_from_class(PointLight, Vector()).set_actor_label("Lamp")
while cubes[1].get_actor_location().x == 1:
    await next_frame()"""
    answer = editor.agent.request("execute", code=WITH_ACTORS + code, rollback=True)
    wait_for(lambda: "Lamp" in editor.hand("xs()"))
    editor.hand("move('Cube1', 7)")
    record = answer.result()
    assert not record["success"]
    assert record["changes"]["unreverted"][1:] == ["the adding of Lamp", "the transform of Cube1"]
    assert editor.hand("xs()['Cube0'], xs()['Cube1']") == [0, 7]


def test_a_rollback_that_would_save_is_blocked(editor):
    code = "get_editor_subsystem(LevelEditorSubsystem).save_current_level()"
    assert editor.execute(code, rollback=True)["errorKind"] == "Blocked"
    hidden = editor.execute(
        code.replace(".save_current_level", ".__getattribute__('save_' + 'current_level')"),
        rollback=True,
    )
    assert f"the saving of {editor.hand('START')}" in hidden["error"]
