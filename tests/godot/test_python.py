import psutil
import pytest

from tests.godot.editor import is_gone
from tests.support import cli, wait_for


@pytest.fixture
def python(editor):
    return lambda code, **fields: editor.execute(code, language="python", **fields)


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("scene.add_child(Node3D())\n[n.get_class() for n in scene.get_children()]", ["Node3D"]),
        ("scene.add_child(Timer(name='T', wait_time=2))\nscene.get_node('T').wait_time", 2),
        (
            "n = Node.new()\nscene.add_child(n)\n[n, scene, n == scene.get_child(0)]",
            ["Node", ".", True],
        ),
        ("scene.position.x = 2\nscene.transform.origin.y = 3\nlist(scene.position)", [2, 3, 0]),
        ("(Vector3(3, 0, 0) + 4 * Vector3.UP).length()", 5),
        ("Color.RED", {"r": 1, "g": 0, "b": 0, "a": 1}),
        (
            "[isinstance(scene, Node), isinstance(scene, Control), isinstance(1, Node)]",
            [True, False, False],
        ),
        ("EditorInterface.get_edited_scene_root() == scene", True),
        ("[Node.PROCESS_MODE_ALWAYS, KEY_A, deg_to_rad(0), math.floor(1.5)]", [3, 65, 0, 1]),
        ("FileAccess.file_exists('res://main.tscn')", True),
        ("load('res://main.tscn').instantiate().name", "Main"),
        (
            "v = {'a': [2**62 + 1, 0.1, 2.0, None, '바위']}\n"
            "scene.set_meta('v', v)\nrepr(scene.get_meta('v')) == repr(v)",
            True,
        ),
        ("scene.set_meta('v', float('inf'))\nscene.get_meta('v') > 1e308", True),
        ("scene.set_meta('v', -0.0)\nrepr(scene.get_meta('v'))", "-0.0"),
        ("f = Engine.get_process_frames\na = f()\nawait next_frame()\nf() > a", True),
        ("await get_tree().create_timer(0.01).timeout\n1", 1),
        ("scene.renamed.connect(scene.hide)\nscene.name = 'B'\nscene.visible", False),
        ("await open_scene('res://from_python.tscn', 'Node2D')\nscene.get_class()", "Node2D"),
        ("import godot\ngodot.OS.get_process_id() > 0", True),
    ],
)
def test_proxies(python, code, result):
    record = python(code)
    assert (record["error"], record["result"]) == (None, result)


def test_from_the_command_line(editor):
    done = cli("execute", "--language", "python", "scene.get_class()", cwd=editor.project)
    assert done.stdout == "Node3D\n"


def test_edits_are_one_step_and_one_report(editor, python):
    editor.run("scene.add_child(Timer.new())")
    before = editor.saved()
    code = "scene.get_node('Timer').free()\nscene.add_child(Label())\nscene.visible = False"
    python(code, rollback=True)
    assert editor.saved() == before
    changes = python(code)["changes"]
    assert [len(changes[kind]) for kind in ("added", "removed", "changed")] == [1, 1, 1]
    assert 'name="Label"' in editor.saved()
    editor.agent.call("undo")
    assert editor.saved() == before


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        ("scene.postion", ["AttributeError", "Did you mean 'position'?"]),
        ("scene.postion = 1", ["AttributeError", "Did you mean 'position'?"]),
        ("Node3d()", ["NameError", "Node3D"]),
        ("scene.move_child()", ["GodotError", "move_child"]),
        ("scene.position = 'far'", ["GodotError", "position"]),
        ("scene.set_meta('a', object())", ["TypeError", "object"]),
    ],
)
def test_errors_name_the_authors_line(python, code, parts):
    record = python(f"print('pre')\n{code}\nprint('post')")
    assert [entry["message"] for entry in record["logs"]] == ["pre"]
    assert all(part in record["error"] for part in [*parts, "line 2"]), record["error"]
    assert "proxies" not in record["error"]


def test_engine_messages_come_in_order(python):
    logs = python("print('a')\npush_warning('b')\nprint('c')")["logs"]
    assert [entry["message"] for entry in logs] == ["a", "b (snippet.py, line 2)", "c"]


@pytest.mark.slow
def test_the_first_run_on_a_new_engine_has_its_whole_budget(start_editor, home):
    for dump in home.glob("godot-4*.json"):
        dump.unlink()
    assert start_editor().value("Color.RED.r + KEY_A", language="python", timeoutMs=1500) == 66


def test_the_signal_of_a_script_that_does_not_run_in_the_editor(editor, python):
    (editor.project / "door.gd").write_text("extends Node3D\nsignal opened")
    code = "scene.set_script(load('res://door.gd'))\nscene.opened.connect(scene.hide)"
    assert python(code)["error"] is None
    assert '[connection signal="opened" from="." to="." method="hide"]' in editor.saved()


@pytest.mark.parametrize("rest", ["", "await next_frame()\nprint('post')"])
def test_a_deferred_call_that_fails_fails_the_run(python, rest):
    record = python(f"print('pre')\nscene.call_deferred('move_child')\n{rest}")
    assert (record["errorKind"], record["value"]) == ("Runtime", None)
    assert "move_child" in record["error"]
    assert "line 2" in record["error"]
    assert [entry["message"] for entry in record["logs"]] == ["pre"]


def test_nothing_of_a_run_outlives_it(editor, python):
    code = "kept = Resource()\nprint(kept.get_instance_id())\ndef f(): return kept\n1 / 0"
    record = python(code)
    assert "ZeroDivisionError" in record["error"]
    assert not editor.value(f"is_instance_id_valid({record['logs'][0]['message']})")


def test_a_read_leaves_the_scene_clean(editor, python):
    version = "EditorInterface.get_editor_undo_redo().get_history_undo_redo(%s).get_version()"
    version %= "EditorInterface.get_editor_undo_redo().get_object_history_id(scene)"
    before = editor.value(version)
    assert not python("[scene.name, scene.get_children()]")["changes"]["undoable"]
    assert editor.value(version) == before


def test_a_run_that_creates_a_scene_reports_its_file(python):
    record = python("await open_scene('res://elsewhere.tscn', 'Node')\nscene.name")
    assert record["result"] == "Elsewhere"
    assert [file["path"] for file in record["changes"]["files"]] == ["elsewhere.tscn"]


def test_a_child_process_does_not_outlive_the_budget(editor, python):
    code = "subprocess.run([sys.executable, '-c', 'import time; time.sleep(60)'])"
    record = python(code, timeoutMs=300, safetyChecks=False)
    assert (record["errorKind"], "line 1" in record["error"]) == ("Timeout", True)
    wait_for(lambda: all(map(is_gone, psutil.Process(editor.editor.pid).children())))


def test_undo_takes_back_what_a_run_moved_before_it_raised(editor, python):
    editor.run("for i in 5: scene.add_child(Node3D.new())")
    record = python("for n in scene.get_children()[:3]: n.position.x = 1\nraise ValueError")
    assert (record["errorKind"], len(record["changes"]["changed"])) == ("Runtime", 3)
    editor.agent.call("undo")
    assert python("[n.position.x for n in scene.get_children()]")["result"] == [0] * 5


def test_undo_passes_a_hand_edit_which_stays(editor, python):
    python("scene.position.x = 1")
    editor.by_hand("""history.create_action("Hide")
history.add_do_property(scene, "visible", false)
history.commit_action()""")
    editor.agent.call("undo")
    assert python("scene.position.x, scene.visible")["result"] == [0, False]


def test_an_edit_while_the_game_plays_says_so_and_can_be_undone(editor, python):
    python("scene.add_child(Node3D())\nawait play()")
    try:
        record = python("scene.get_child(0).position.x = 1\nscene.get_children()")
        assert (record["result"], record["changes"]["undoable"]) == (["Node3D"], True)
        assert "The game is playing" in record["notes"][0]
        editor.agent.call("undo")
        assert python("scene.get_child(0).position.x")["result"] == 0
    finally:
        python("stop_play()")


def test_an_endless_loop_lets_the_editor_go(editor, python):
    record = python("while True: scene.position.x += 1", timeoutMs=500)
    assert record["errorKind"] == "Timeout"
    editor.agent.call("undo")
    assert editor.value("scene.position.x") == 0


def test_an_await_that_never_ends_times_out_and_cleans_up(python):
    code = "try:\n    await scene.renamed\nfinally:\n    print(scene.get_class())"
    record = python(code, timeoutMs=500)
    assert (record["errorKind"], record["logs"][0]["message"]) == ("Timeout", "Node3D")


@pytest.mark.slow
def test_a_call_that_nothing_interrupts_does_not_keep_the_editor(start_editor):
    editor = start_editor()
    code = "scene.visible = False\nsum(range(10**13))"
    editor.agent.request("execute", code=code, language="python", timeoutMs=500)
    editor.reconnect()
    assert editor.value("scene.visible") is False


@pytest.mark.parametrize(
    "code",
    ["False and OS.kill(0)", "DirAccess.open('res://').remove('none')", "os.remove('none')"],
)
def test_destructive_calls_are_blocked(python, code):
    assert python(code)["errorKind"] == "Blocked"
