"""Snippets in the installed plugin: threads, ticks, values and logs."""

import base64

import psutil
import pytest

from tests.support import PATIENCE_SECONDS, cli, wait_for
from tests.unreal.editor import WITH_ACTORS

LEVELS = "get_editor_subsystem(LevelEditorSubsystem)"


def logged(record):
    return [(entry["level"], entry["message"]) for entry in record["logs"]]


def test_the_command_runs_a_snippet_on_the_main_thread(editor):
    assert cli("execute", "x = 21\nx * 2").stdout == "42\n"
    on_main = editor.execute("threading.current_thread() is threading.main_thread()")
    assert on_main["result"] is True


def test_an_endless_loop_times_out_and_an_error_names_its_line(editor):
    assert editor.execute("while True: pass", timeoutMs=200)["errorKind"] == "Timeout"
    error = editor.execute("x = 1\nunreal.Vector().nothing")["error"]
    assert 'File "snippet.py", line 2' in error
    assert "code_exec" not in error


def test_a_stop_ends_a_loop_of_engine_calls_and_leaves_no_transaction_open(editor):
    code = "while True:\n    cubes[0].set_actor_location(Vector(7), False, False)\n    log('x')"
    record = editor.execute(WITH_ACTORS + code, timeoutMs=300)
    assert record["errorKind"] == "Timeout"
    assert "its edits were kept" in record["notes"][-1]
    assert editor.hand("undo_buffer.depth") == 0
    assert editor.hand("unreal.log.__module__") == "stand_in.functions"


def test_unreal_is_bound_and_its_names_are_imported(editor):
    record = editor.execute("unreal.Vector(1).x + Vector(2).x")
    assert (record["result"], record["autoImported"]) == (3, ["unreal.Vector"])
    assert "Vector" in editor.execute("Vectr()")["error"]


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("Vector(1, 2, 3)", {"x": 1, "y": 2, "z": 3}),
        (
            "[Name('Rock'), Text('Hi'), ComponentMobility.STATIC]",
            ["Rock", "Hi", "ComponentMobility.STATIC"],
        ),
        ("load_asset('/Game/Meshes/Rock')", "/Game/Meshes/Rock.Rock"),
        ("a = Array(Vector); a.append(Vector(1)); a", [{"x": 1, "y": 0, "z": 0}]),
        ("s = Set(Name); s.add(Name('a')); s", ["a"]),
        (
            "m = Map(Name, Object); m[Name('k')] = load_asset('/Game/Meshes/Rock'); m",
            {"k": "/Game/Meshes/Rock.Rock"},
        ),
        (
            "AssetRegistryHelpers.get_asset_registry().get_assets_by_path('/Game/Meshes')",
            ["/Game/Meshes/Rock.Rock"],
        ),
        ("Vector(float('nan')).x, {'id': 2**63 + 1}", ["NaN", {"id": 2**63 + 1}]),
    ],
)
def test_values_are_typed(editor, code, result):
    assert editor.execute(code)["result"] == result


def test_a_transform_reads_as_in_the_details_panel(editor):
    record = editor.execute("Transform([1, 2, 3], Rotator(yaw=90))")
    assert record["returnType"] == "Transform"
    assert record["result"]["location"] == {"x": 1, "y": 2, "z": 3}
    assert record["result"]["rotation"]["yaw"] == pytest.approx(90)


def test_objects_of_a_world_that_is_gone_still_convert(editor):
    record = editor.succeed(f"{LEVELS}.load_level('/Game/Maps/Other')\n[cubes[0], 1]")
    assert record["result"] == ["<StaticMeshActor that is no longer loaded>", 1]


def test_engine_messages_keep_their_place_among_prints(editor):
    record = editor.execute(
        "print('a')\nunreal.log_warning('b')\nprint('c')\nload_asset('/Game/No')\n"
        "print('d')\nlog_error('e\\nf')\nlog('바위🌲')"
    )
    assert logged(record) == [
        ("info", "a"),
        ("warning", "b"),
        ("info", "c"),
        ("warning", "LogUObjectGlobals: Failed to find object 'Object /Game/No.No'"),
        ("info", "d"),
        ("error", "e"),
        ("error", "f"),
        ("info", "바위🌲"),
    ]
    assert "LogPython: Warning: b" in editor.hand("engine.lines")


def test_a_message_that_looks_like_an_error_is_logged_once(editor):
    assert logged(editor.execute("log('Error: none')")) == [("info", "Error: none")]


def test_a_child_process_does_not_outlive_the_timeout(editor):
    sleeper = "[get_interpreter_executable_path(), '-c', 'import time; time.sleep(60)']"
    record = editor.execute(f"\nsubprocess.run({sleeper})", timeoutMs=500, safetyChecks=False)
    assert record["errorKind"] == "Timeout"
    assert "line 2" in record["error"]
    assert psutil.Process(editor.process.pid).children() == []


def test_the_engines_line_after_the_last_print_is_kept(editor):
    record = editor.execute("print('a')\nload_asset('/Game/No').get_name()")
    assert [level for level, _ in logged(record)] == ["info", "warning"]


def test_what_the_engine_logs_while_a_run_awaits_is_the_runs(editor):
    code = "print('a')\nwhile not load_object(None, '/Game/Late.Late'):\n    await next_frame()"
    answer = editor.agent.request("execute", code=code)
    wait_for(lambda: editor.agent.status()["activity"]["state"] == "awaiting")
    editor.hand(
        "engine.log('LogLoad', 'slow', 'Warning')\nbool(add_asset('Material', '/Game/Late'))"
    )
    assert logged(answer.result()) == [("info", "a"), ("warning", "LogLoad: slow")]


def test_a_log_function_that_a_studio_module_imported_earlier_is_heard_once(editor):
    editor.hand("""
        studio = sys.modules["studio"] = type(sys)("studio")
        setattr(studio, "warn", unreal.log_warning)""")
    record = editor.execute("import studio\nstudio.warn('same')\nlog_warning('same')\nprint('end')")
    assert logged(record) == [("warning", "same"), ("warning", "same"), ("info", "end")]


def test_errors_between_runs_go_to_the_editors_view_and_to_no_run(editor):
    editor.hand("engine.log('LogBlueprint', 'Accessed None\\r\\n  in BP_Door', 'Error')")
    assert editor.execute("1")["logs"] == []
    editor.hand("select('Cube1')")
    info = editor.agent.call("info")
    assert [error.partition("] ")[2] for error in info["errors"][-2:]] == [
        "LogBlueprint: Accessed None",
        "LogBlueprint:   in BP_Door",
    ]
    assert (info["level"], info["playing"], info["engineVersion"]) == (
        "/Game/Maps/Start",
        False,
        "5.6.1",
    )
    assert [item["label"] for item in info["selection"]] == ["Cube1"]


def test_a_flood_of_output_is_cut(editor):
    record = editor.execute("for n in range(200_000): print(n)\nlist(range(1_000_000))")
    assert record["truncated"] == ["value", "logs"]
    assert record["logs"][-1]["message"] == "199999"


def test_a_flood_of_prints_is_not_a_flush_each_and_warnings_among_prints_keep_their_place(editor):
    editor.hand("""
        flushes, flush = [], engine.flush_log
        engine.flush_log = lambda: flushes.append(flush())
        None""")
    editor.execute("for n in range(5_000): print(n)")
    assert editor.hand("del engine.flush_log\nlen(flushes)") < 2_500
    code = "for n in range(3):\n    print('.\\n' * 2, *range(40))\n    load_asset(f'/Game/No{n}')"
    levels = [level for level, _ in logged(editor.execute(code))]
    assert levels == ["info", "info", "info", "warning"] * 3


def test_frames_pass_between_awaits(editor):
    code = """
        frames = []
        for _ in range(3):
            await next_frame()
            frames.append(SystemLibrary.get_frame_count())
        frames"""
    first, second, third = editor.succeed(code)["result"]
    assert first < second < third


def test_an_await_that_never_ends_times_out(editor):
    code = "try:\n    await asyncio.Event().wait()\nfinally:\n    print('tidy')"
    record = editor.execute(code, timeoutMs=1000)
    assert (record["errorKind"], logged(record)) == ("Timeout", [("info", "tidy")])
    assert "line 2" in record["error"]


def test_a_screenshot_comes_back_whole_and_leaves_no_file(editor):
    record = editor.execute("await screenshot()")
    picture = base64.b64decode(record["images"][0]["data"])
    assert picture.startswith(b"\x89PNG")
    assert picture.endswith(b"IEND\xaeB`\x82")
    assert not list((editor.project / "Saved" / "Screenshots").rglob("*.png"))


def test_a_run_that_pumps_the_editor_ends_before_the_next_starts(editor):
    slow = """
        with ScopedSlowTask(8) as task:
            for n in range(8):
                task.enter_progress_frame()
                print("a")
        time.monotonic()"""
    first = editor.agent.request("execute", code=slow)
    wait_for(lambda: first.done() or editor.agent.status().get("running"))
    second = editor.execute("print('b')\ntime.monotonic()")
    assert first.result()["result"] <= second["result"]
    assert (logged(first.result()), logged(second)) == ([("info", "a")] * 8, [("info", "b")])


def test_no_run_starts_inside_the_designers_dialog_and_status_says_stalled(editor):
    opened = editor.project / "dialog is open"
    editor.hand.send(f"""
        import time
        open({str(opened)!r}, "w").close()
        engine.hold_dialog(4)
        time.monotonic()""")
    wait_for(opened.exists)
    answer = editor.agent.request("execute", code="time.monotonic()")
    wait_for(lambda: editor.agent.status()["activity"]["state"] == "stalled")
    assert editor.hand.answer() <= answer.result()["result"]


@pytest.mark.parametrize("opening", ["dialog()", "engine.after_frames(2, dialog)"])
def test_no_run_takes_its_turn_in_a_dialogs_first_tick(editor, opening):
    """A click opens one before the world ticks, and an autosave after."""
    editor.hand("""
        sys.dialog, sys.seen = "not yet", set()
        def dialog():
            sys.dialog = "open"
            engine.hold_dialog(0.05)
            sys.dialog = "closed"
        None""")
    code = "while sys.dialog != 'closed':\n    await next_frame()\n    sys.seen.add(sys.dialog)"
    answer = editor.agent.request("execute", code=code)
    wait_for(lambda: editor.hand("len(sys.seen)"))
    editor.hand(opening)
    assert answer.result()["success"]
    assert editor.hand("sorted(sys.seen)") == ["closed", "not yet"]


def test_runs_go_on_beside_a_plugin_that_ticks_slate_in_every_frame(editor):
    editor.hand("""
        import operator
        engine.tickers["redraw"] = lambda delta: operator.call(engine.tick_slate)
        None""")
    try:
        answer = editor.agent.request("execute", code="await next_frame()\n6 * 7")
        assert answer.result(PATIENCE_SECONDS)["result"] == 42
    finally:
        editor.hand("engine.tickers.clear()")


def test_runs_go_on_in_a_world_whose_clock_stands(editor):
    editor.hand("setattr(engine, 'ticks_world', False)")
    try:
        assert editor.execute("await next_frame()\n6 * 7")["result"] == 42
    finally:
        editor.hand("setattr(engine, 'ticks_world', True)")


def test_a_run_waits_for_the_designers_drag(editor):
    editor.hand("undo_buffer.begin('Move Elements')\nactor('Cube0').modify()")
    answer = editor.agent.request("execute", code=WITH_ACTORS + "cubes[1].set_actor_label('Run')")
    wait_for(lambda: editor.agent.status()["queued"])
    editor.hand("actor('Cube0').set_actor_location((5, 0, 0), False, False)")
    assert not answer.done()
    editor.hand("undo_buffer.end()")
    assert answer.result()["changes"]["undoable"]
    assert editor.hand("undo_titles()")[0] == "Move Elements"
    assert len(editor.hand("undo_titles()")) == 2


def test_an_editor_that_crawls_does_not_eat_the_budget(editor):
    editor.hand("setattr(engine, 'minimised', True)")
    try:
        assert editor.execute("6 * 7", timeoutMs=200)["result"] == 42
    finally:
        editor.hand("setattr(engine, 'minimised', False)")


@pytest.mark.parametrize("ending", ["raise ValueError(package)", "package", "await next_frame()"])
def test_a_run_leaves_no_reference_that_makes_the_next_level_load_fatal(editor, ending):
    code = f"package = cubes[0].get_package()\npackage.modify()\ndef f(): return package\n{ending}"
    editor.execute(WITH_ACTORS + code)
    assert editor.hand("editor.open_level('/Game/Maps/Other')\n'alive'") == "alive"


def test_the_engine_refuses_other_threads_and_the_run_says_so(editor):
    error = editor.execute("await asyncio.to_thread(Paths.project_dir)")["error"]
    assert "Paths: Attempted to access Unreal API from outside the main game thread." in error


def test_play_mode_is_reported_and_its_edits_are_not_passed_off_as_undoable(editor):
    editor.succeed(f"""
        {LEVELS}.editor_request_begin_play()
        while not {LEVELS}.is_in_play_in_editor():
            await next_frame()""")
    listing = editor.succeed("len(cubes)")
    assert logged(listing) == [("error", "LogUtils: The Editor is currently in a play mode.")]
    moved = editor.execute("""
        world = get_editor_subsystem(UnrealEditorSubsystem).get_game_world()
        cube = GameplayStatics.get_all_actors_of_class(world, Actor)[0]
        cube.set_actor_location([9, 9, 9], False, False)""")
    assert (moved["success"], moved["changes"], moved["logs"]) == (True, None, [])
    for record in (listing, moved):
        assert "Play is on, so edits are not tracked and cannot be undone" in record["notes"][0]
    assert editor.execute("1", rollback=True)["errorKind"] == "InvalidRequest"
    info = editor.agent.call("info")
    assert (info["playing"], info["level"]) == (True, "/Game/Maps/Start")


def test_the_panel_selects_a_changed_actor_without_an_undo_step(editor):
    record = editor.succeed("cubes[3].set_actor_label('Pick me')")
    designer = editor.designer()
    designer.call("select", paths=[record["changes"]["changed"][0]["path"]])
    designer.call("select", paths=["/Game/Maps/Start.Start:PersistentLevel.Gone"])
    assert editor.hand("selected(), len(undo_titles())") == [["Pick me"], 1]
