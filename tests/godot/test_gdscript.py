import re
from functools import partial

import pytest

from code_exec.contract import failure
from code_exec_service.rpc import CallError
from tests import golden
from tests.support import cli, wait_for


@pytest.mark.parametrize("case", golden.cases("gdscript"), ids=str)
def test_golden(case, shared_editor):
    def execute(request):
        try:
            return shared_editor.agent.call("execute", **request)
        except CallError as error:
            return failure(error.kind, error.message)

    case.check(execute, shared_editor.include_root)


def test_a_snippet_adds_a_node_and_the_next_finds_it(editor):
    add = 'var node = Node3D.new()\nnode.name = "Crate"\nscene.add_child(node)'
    assert cli("execute", add, cwd=editor.project).returncode == 0
    assert cli("execute", 'scene.get_node("Crate")', cwd=editor.project).stdout == "Crate\n"


def test_a_snippet_that_calls_none_of_its_functions_is_told_so(shared_editor):
    assert "calls none" in shared_editor.run("func main(): return 1")["notes"][0]
    assert shared_editor.run("func main(): return 1\nmain()")["notes"] == []


@pytest.mark.parametrize(
    "statement",
    [
        "scene.editor_description = str(broken())",
        "scene.set_meta('a', [1].map(func(x): return broken()))",
        "scene.set_meta('a', faulty)",
        "scene.set_meta('a', load('res://faulty_tool.gd').new().broken())",
        "scene.set_meta('a', str(await broken()))",
        "[scene][broken()].hide()",
        "broken() or scene.set_indexed.call('visible', false)",
        "func deep(n): scene.set_meta('a', str(deep(n + 1)))\ndeep(0)",
    ],
)
def test_the_rest_of_a_failing_statement_does_not_run(editor, statement):
    broken = "func broken() -> int: return [][randi()]\n"
    (editor.project / "faulty_tool.gd").write_text(f"@tool\n{broken}")
    record = editor.execute(f"{broken}var faulty:\n\tget: return broken()\n{statement}")
    assert record["errorKind"] == "Runtime"
    assert "has stopped" not in f"{record['error']}{record['logs']}"
    assert record["changes"]["changed"] == []
    assert editor.run("push_error('heard')")["logs"]


def test_a_helper_is_awaited_even_if_the_author_forgets(editor):
    assert editor.value('open_scene("res://unawaited.tscn", "Node2D")\nscene.name') == "Unawaited"


def test_an_awaited_call_in_brackets_stays_awaited(editor):
    code = "func one():\n\tawait next_frame()\n\treturn 1\nscene.set_meta('a', await (one()))"
    assert editor.run(code)["changes"]["changed"][0]["new"] == 1


def test_only_the_first_prints_reach_godots_output(editor):
    record = editor.run("for i in 30: print('line ', i)")
    assert [entry["message"] for entry in record["logs"]] == [f"line {i}" for i in range(30)]
    assert re.findall(r"^line (\d+)", editor.log.read_text("utf-8"), re.MULTILINE)[-1] == "19"


def test_results_are_typed(editor):
    code = (
        "[Vector3(1, 0.1, 3), Color.RED, Vector2i(1, 2), scene, 1 << 62, true, Rect2(0, 0, 1, 2)]"
    )
    assert editor.value(code) == [
        {"x": 1, "y": 0.1, "z": 3},
        {"r": 1, "g": 0, "b": 0, "a": 1},
        {"x": 1, "y": 2},
        ".",
        1 << 62,
        True,
        "Rect2(0, 0, 1, 2)",
    ]


def test_node_paths_start_at_the_scene(editor):
    editor.run(
        'var n = Node.new()\nn.name = "A"\nscene.add_child(n)\nn.unique_name_in_owner = true'
    )
    assert editor.value('[$A, $"A", %A]') == ["A"] * 3


def test_stop_ends_a_busy_loop_whose_logs_are_live(editor):
    running = editor.agent.request("execute", code='print("in")\nwhile true: pass')
    index = wait_for(lambda: editor.agent.status()["running"])["index"]
    wait_for(lambda: editor.agent.call("get", index=index)["logs"])
    assert editor.agent.status()["activity"]["state"] == "busy"
    editor.agent.call("stop")
    record = running.result(30)
    assert record["errorKind"] == "Cancelled"
    assert "line 2" in record["error"]
    assert editor.value("1 + 1") == 2


def test_stop_ends_an_await_and_the_snippet_never_resumes(editor):
    code = 'progress(1, 2, "waiting")\nscene.editor_description = str(await scene.renamed)'
    running = editor.agent.request("execute", code=code)
    index = wait_for(lambda: editor.agent.status()["running"])["index"]
    assert (
        wait_for(lambda: editor.agent.call("get", index=index)["progress"])["message"] == "waiting"
    )
    editor.agent.call("stop")
    assert running.result(30)["errorKind"] == "Cancelled"
    assert editor.value('scene.name = "B"\nawait next_frame()\nscene.editor_description') == ""


def test_callers_hear_that_a_call_blocks_the_editor(editor):
    running = editor.agent.request("execute", code="OS.delay_msec(3000)\n1", timeoutMs=100)
    wait_for(lambda: editor.agent.status()["activity"]["state"] == "blocked")
    assert running.result(30)["errorKind"] == "Timeout"


def test_status_says_that_something_else_stalls_the_editor(editor):
    editor.run("get_tree().create_timer(1.5).timeout.connect(OS.delay_msec.bind(4000))")
    for state in ("stalled", "idle"):
        wait_for(lambda state=state: editor.agent.status()["activity"]["state"] == state)


def test_frames_pass_between_awaits(editor):
    code = """
        var frames = {}
        for i in 3:
            await next_frame()
            frames[Engine.get_process_frames()] = Thread.is_main_thread()
        frames.values()
    """
    assert editor.value(code) == [True] * 3


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_a_slow_tick_is_not_budget(editor, language):
    editor.run("OS.low_processor_usage_mode_sleep_usec = 1_000_000")
    try:
        assert editor.value("6 * 7", timeoutMs=900, language=language) == 42
    finally:
        editor.run("OS.low_processor_usage_mode_sleep_usec = 6900")


def test_a_flood_of_prints_gives_a_valid_reply(editor):
    record = editor.run("for i in 200000: print(i)\nrange(1000000)", timeoutMs=120_000)
    assert record["truncated"] == ["value", "logs"]
    assert record["logs"][-1]["message"] == "199999"


def test_long_text_outside_ascii_arrives_whole(editor):
    text = "바위🌲" * 10_000
    assert editor.value(f'"{text}".length()') == 30_000
    assert editor.value("text", parameters={"text": text}, maxValueChars=0) == text


def test_nothing_of_a_run_outlives_it(editor):
    code = """
        var kept = Resource.new()
        Engine.set_meta("weak", weakref(kept))
        func f(): return kept
        assert(false)
    """
    assert not editor.execute(code)["success"]
    assert editor.value('Engine.get_meta("weak").get_ref() == null')


def test_a_callback_left_behind_cannot_hang_the_editor(editor):
    record = editor.run("scene.renamed.connect(func(): while true: pass)")
    assert "after its run has ended" in record["notes"][0]
    assert editor.value('scene.name = "Other"\n1') == 1


def test_an_edited_include_is_never_stale(editor):
    for number in (1, 2):
        (editor.include_root / "number.gd").write_text(f"class N:\n\tconst VALUE = {number}")
        assert editor.value("N.VALUE", include=["number.gd"]) == number


@pytest.mark.parametrize(
    "code",
    [
        'DirAccess.remove_absolute("res://none")',
        'var folder = DirAccess.open("res://")\nfolder.remove("none")',
        'func f(d: DirAccess): d.remove("none")',
        'DirAccess.open("res://").remove("none")',
        "if false: OS.kill(pid)",
        'var system = OS\nif false: system.execute("true", [])',
        'if false: Engine.get_singleton("OS").call("kill", pid)',
        'Callable(OS, "execute")',
        '["res://none"].map(DirAccess.remove_absolute)',
        "if false: get_tree().quit()",
        "var tree = Engine.get_main_loop()\nif false: tree.quit(1)",
    ],
)
def test_destructive_calls_are_blocked_at_their_line(shared_editor, code):
    record = shared_editor.execute(f"# first\n{code}")
    assert record["errorKind"] == "Blocked"
    assert f"line {code.count(chr(10)) + 2})" in record["error"]


@pytest.mark.parametrize(
    "code",
    [
        "# OS.kill(1)\n'get_tree().quit()'",
        "var e = Expression.new()\ne.parse('1')\ne.execute()",
        "get_tree().create_tween().kill()",
        "class A:\n\tfunc quit(): return 1\nA.new().quit()",
        "while true: break",
    ],
)
def test_harmless_code_passes(shared_editor, code):
    shared_editor.run(code)


def test_includes_are_checked_and_checks_can_be_turned_off(editor):
    (editor.project / "scrap.txt").touch()
    (editor.include_root / "drop.gd").write_text("func drop(p): DirAccess.remove_absolute(p)")
    request = {"code": 'drop("res://scrap.txt")', "include": ["drop.gd"]}
    assert "(drop.gd, line 1)" in editor.execute(**request)["error"]
    editor.run(**request, safetyChecks=False)
    assert not (editor.project / "scrap.txt").exists()


def test_dropping_a_scene_is_blocked_only_over_unsaved_work(editor):
    reload = "EditorInterface.reload_scene_from_path(scene.scene_file_path)"
    editor.run("scene.add_child(Node.new())")
    assert "unsaved work" in editor.execute(reload)["error"]
    editor.saved()
    editor.run(reload)


def test_an_unchanged_include_follows_the_snippet_and_the_parameters(editor):
    (editor.include_root / "kept.gd").write_text("const N = 1\nfunc get_both(): return [N, scene]")
    run = partial(editor.value, include=["kept.gd"])
    assert run("get_both()") == [1, "."]
    assert run("get_both()", parameters={"N": "two"}) == ["two", "."]
    assert run("var scene = 3\nget_both()") == [1, 3]
    assert run("get_both()") == [1, "."]


@pytest.mark.parametrize(
    ("call", "kind"), [("[][n]", "Runtime"), ("while true: pass", "Timeout"), ("pass", "None")]
)
@pytest.mark.parametrize("wait", ["", "await next_frame()"])
def test_a_snippet_with_many_variables_stops_like_any_other(editor, call, kind, wait):
    variables = "\n".join(f"var v{n} := {n}" for n in range(60))
    code = f"func f(n):\n\t{call}\n{variables}\n{wait}\nf(0)\nscene.hide()\nv59"
    record = editor.execute(code, timeoutMs=30_000 if kind != "Timeout" else 500)
    assert (record["errorKind"], record["logs"]) == (kind, [])
    assert record["result"] == 59 if kind == "None" else "line 2" in record["error"]
    assert editor.value("scene.visible") == (kind != "None")
