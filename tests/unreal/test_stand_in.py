"""The stand-in is as hostile as the editor. Were it not, the other tests would prove little."""

import subprocess

import pytest

from tests.support import wait_for
from tests.unreal.editor import Hand, make_project, stand_in_command


@pytest.fixture
def bare(tmp_path):
    """With no plugin."""
    hand = Hand()
    with subprocess.Popen(stand_in_command(make_project(tmp_path), hand, "-ticker")) as process:
        hand.process = process
        yield hand
        hand.close()


def test_its_python_is_not_its_program_and_its_paths_are_relative(bare):
    assert bare("sys.version_info[:2], sys.executable.endswith('UnrealEditor')") == [[3, 11], True]
    assert bare("unreal.Paths.project_saved_dir()").startswith("../../../")
    assert bare("print('a\\n\\nb')\nengine.lines") == ["LogPython: a", "LogPython: b"]
    assert (
        bare("engine.log_file.name and open(engine.log_file.name, 'rb').read(3).hex()") == "efbbbf"
    )
    assert bare("str(unreal.Vector()).split()[:2], str(unreal.AppMsgType.OK)") == [
        ["<Struct", "'Vector'"],
        "<AppMsgType.OK: 0>",
    ]


def test_its_types_cannot_be_patched_and_an_array_edits_its_object_unrecorded(bare):
    with pytest.raises(AssertionError, match="immutable type"):
        bare("setattr(unreal.Actor, 'set_actor_label', None)")
    bare("with edit('Tag'):\n    actor('Cube0').tags.append('Rock')\nNone")
    assert bare("list(actor('Cube0').tags), undo_titles()") == [["Rock"], []]


def test_ticks_nest_are_muted_and_outlive_their_errors(bare):
    bare("""
        deltas, ticked = [], []
        unreal.register_slate_post_tick_callback(lambda delta: deltas.append(delta) or 1 / 0)
        unreal.register_ticker_callback(lambda delta: bool(ticked.append(delta)))
        setattr(engine, "in_foreground", False)""")
    wait_for(lambda: bare("len(deltas)") > 2)
    assert bare("deltas[-1], len(ticked), engine.lines[-1]") == [
        0.125,
        1,
        "LogPython: Error: ZeroDivisionError: division by zero",
    ]
    more_ticks = "count = len(deltas)\n{}\nlen(deltas) > count".format
    assert bare(more_ticks("unreal.ScopedSlowTask(1).enter_progress_frame()"))
    assert not bare(
        more_ticks("engine.run_command('unreal.ScopedSlowTask(1).enter_progress_frame()')")
    )
    assert not bare(more_ticks("unreal.LevelEditorSubsystem().save_current_level()"))


def test_a_blind_undo_takes_the_designers_edit_and_a_cancel_takes_nothing(bare):
    positions = bare("""
        move("Cube0", 5)
        with unreal.ScopedEditorTransaction("Plain setter"):
            actor("Cube1").set_actor_location((6, 0, 0), False, False)
        with unreal.ScopedEditorTransaction("Cancelled") as cancelled:
            move("Cube2", 7)
            cancelled.cancel()
        unreal.SystemLibrary.execute_console_command(None, "TRANSACTION UNDO")
        list(xs().values())""")
    assert positions[:3] == [0, 6, 7]


def test_a_level_load_empties_wrappers_and_dies_of_a_held_package(bare):
    bare("cube = actor('Cube0')\neditor.open_level('/Game/B')")
    with pytest.raises(AssertionError, match="ObjectInstance is null"):
        bare("str(cube)")
    bare.send("package = actor('Cube0').get_package()\neditor.open_level('/Game/C')")
    assert bare.process.wait(30) == 3
