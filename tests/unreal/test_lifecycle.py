"""Starting, reloading and quitting, beside other plugins and on editors that lack something."""

import subprocess
import sys
import textwrap

import psutil
import pytest

from code_exec_service.client import EditorExited
from code_exec_service.discovery import running_editors
from tests.support import wait_for
from tests.unreal.editor import (
    IS_THROTTLED,
    PLUGIN,
    WITH_ACTORS,
    Hand,
    add_plugin,
    files_of,
    install,
    plugin_of,
    stand_in_command,
)

RENAME = "cubes[0].set_actor_label('Renamed')"


@pytest.fixture
def project(project):
    install(project)
    return project


def our_warnings(editor):
    return [line for line in editor.hand("engine.lines") if "Warning: Code Exec" in line]


def test_the_editor_writes_only_under_saved_and_its_history_survives(project, start_editor):
    before = files_of(project)
    editor = start_editor(project)
    editor.succeed(RENAME)
    editor.close()
    assert editor.process.returncode == 0
    assert running_editors() == []
    after = files_of(project)
    assert {name: after[name] for name in after if not name.startswith("Saved/")} == before

    editor = start_editor(project)
    doomed = editor.agent.request("execute", code="time.sleep(60)")
    wait_for(lambda: editor.agent.status()["activity"]["state"] == "busy")
    editor.kill()
    assert isinstance(doomed.exception(), EditorExited)
    entries = start_editor(project).agent.call("history")["entries"]
    assert [entry["outcome"] for entry in entries] == ["success", "interrupted"]


def test_another_plugins_code_exec_is_neither_shadowed_nor_used(project, start_editor):
    for name in ("Aardvark", "Zebra"):
        packages = {"code_exec/__init__.py": f"OWNER = {name!r}", "code_exec_service.py": "1 / 0"}
        add_plugin(project, name, packages | {"init_unreal.py": f"import code_exec as {name}"})
    editor = start_editor(project)
    assert editor.execute("import code_exec\ncode_exec.OWNER")["result"] == "Aardvark"
    assert editor.hand("engine.console['Zebra'].OWNER") == "Aardvark"
    names = editor.hand("sorted(engine.console)")
    assert names == ["Aardvark", "Zebra", "__builtins__", "__name__", "unreal"]
    ours = [path for path in editor.hand("sys.path") if "CodeExec" in path]
    assert ours == [str(plugin_of(project) / "Content" / "Python")]
    assert not editor.hand("[name for name in sys.modules if name.startswith(('PySide', 'mcp'))]")


@pytest.mark.parametrize("switch", ["-run=cook", "-game"])
def test_commandlets_and_games_start_nothing(project, switch):
    hand = Hand()
    with subprocess.Popen(stand_in_command(project, hand, switch)):
        try:
            state = "len(engine.post_tick), engine.menus, engine.lines, threading.active_count()"
            assert hand(state) == [0, {}, [], 2]  # the main thread and the hand's
        finally:
            hand.close()
    assert not (project / "Saved" / "CodeExec").exists()


def test_twenty_reloads_leave_one_of_everything(project, start_editor):
    editor = start_editor(project, "-ticker")
    script = plugin_of(project) / "Content" / "Python" / "init_unreal.py"
    for number in range(20):
        [old] = running_editors()
        editor.hand(f"""
            for name in [*sys.modules] if {number == 10} else ():
                name.startswith("code_exec") and sys.modules.pop(name)
            engine.run_command({script.read_text()!r}, {str(script)!r})""")
        wait_for(lambda old=old: set(running_editors()) - {old})
    [editor.editor] = running_editors()
    assert editor.client().execute("6 * 7")["result"] == 42
    hooks = "len(engine.post_tick), len(engine.at_shutdown), len(menu_entries())"
    assert editor.hand(hooks) == [1, 1, 4]
    sockets = psutil.Process(editor.process.pid).net_connections()
    assert [each.laddr.port for each in sockets if each.status == "LISTEN"] == [editor.editor.port]
    wait_for(lambda: editor.hand("threading.active_count()") < 15)
    assert not [line for line in editor.hand("engine.lines") if "Error" in line or "Warn" in line]


def test_quitting_stops_a_run_that_awaits_and_puts_the_throttle_back(project, start_editor):
    editor = start_editor(project)
    code = "try:\n    await asyncio.Event().wait()\nfinally:\n    print('tidy')"
    answer = editor.agent.request("execute", code=code)
    wait_for(lambda: editor.agent.status()["activity"]["state"] == "awaiting")
    editor.hand.close()
    assert editor.process.wait(30) == 0
    assert (answer.result()["errorKind"], len(answer.result()["logs"])) == ("Cancelled", 1)
    log = next((project / "Saved" / "Logs").iterdir()).read_text("utf-8")
    assert log.endswith("Throttle True. Exiting.\n")
    assert "Error" not in log


def test_the_background_throttle_is_lifted_only_while_agents_are_active(project, start_editor):
    editor = start_editor(project)
    editor.hand(f"""
        engine.in_foreground = False
        setattr(sys.modules[{PLUGIN}.__module__], "ACTIVE_SECONDS", 1)""")
    look = f"find_object(None, {editor.hand('PERFORMANCE.path')!r}).get_editor_property"
    code = f"await next_frame()\n{look}('bThrottleCPUWhenNotForeground')"
    assert editor.execute(code)["result"] is False
    wait_for(lambda: editor.hand(IS_THROTTLED))
    assert editor.hand("undo_titles(), PERFORMANCE.package.dirty") == [[], False]

    editor.hand("PERFORMANCE.properties.update(bThrottleCPUWhenNotForeground=False)")
    editor.execute("1")
    editor.hand("sys.modules['code_exec_unreal.editor.startup'].stop()")
    assert editor.hand(IS_THROTTLED) is False  # the user's own choice


def test_each_editor_of_a_project_reads_its_own_log(project, start_editor, tmp_path):
    elsewhere = f'-ABSLOG="{tmp_path / "my logs" / "editor.txt"}"'
    editors = [start_editor(project), start_editor(project), start_editor(project, elsewhere)]
    for number, editor in enumerate(editors):
        [entry] = editor.execute(f"load_asset('/Game/No{number}')")["logs"]
        assert f"No{number}" in entry["message"]


@pytest.mark.parametrize(
    ("damage", "feature", "undoable"),
    [
        ("engine.broken.add('get_frame_count')", "Waiting for dialogs", True),
        ("engine.broken.add('is_in_play_in_editor')", "Reading the play state", True),
        ("engine.broken.add('get_dirty_map_packages')", "Listing unsaved packages", True),
        ("things.pop(PERFORMANCE.path) and None", "Lifting the background throttle", True),
        ("engine.broken.add('get_attach_parent_actor')", "The change report", None),
        ("engine.broken.add('begin_transaction')", "Undo", False),
        (
            "setattr(sys.modules['code_exec_unreal.tracking.hooks'], 'gc', None)",
            "Watching calls into the engine",
            True,
        ),
    ],
)
def test_a_feature_that_fails_turns_itself_off_with_one_line(
    project, start_editor, damage, feature, undoable
):
    editor = start_editor(project)
    editor.hand(damage)
    for _ in range(2):
        assert editor.succeed("id(cubes)")["logs"][1:] == []
    record = editor.succeed(RENAME)
    assert (record["changes"] and record["changes"]["undoable"]) is undoable
    [warning] = our_warnings(editor)
    assert f"{feature} is off" in warning
    if not undoable:
        assert f"{feature.lower()} is off" in " ".join((record["changes"] or record)["notes"])
        assert editor.execute(WITH_ACTORS + RENAME, rollback=True)["errorKind"] == "InvalidRequest"
    assert editor.hand("undo_buffer.depth") == 0


def test_a_fault_in_finishing_ctrl_z_keeps_no_run_from_starting(project, start_editor):
    editor = start_editor(project)
    editor.succeed(f"{RENAME}\nawait next_frame()\ncubes[1].set_actor_label('Second')")
    editor.hand("engine.broken.add('execute_console_command')\nundo_buffer.undo()")
    [warning] = wait_for(lambda: our_warnings(editor))
    assert "Finishing Ctrl+Z for a run of several frames is off" in warning
    assert editor.execute("6 * 7")["result"] == 42


def test_without_a_log_file_snippets_log_and_undo_does_not_guess(project, start_editor):
    editor = start_editor(project, "-nolog")
    record = editor.succeed(f"log_warning('heard')\n{RENAME}")
    assert record["logs"] == [{"level": "warning", "message": "heard"}]
    assert not record["changes"]["undoable"]
    assert len(editor.hand("undo_titles()")) == len(our_warnings(editor)) == 1


def test_a_screenshot_that_cannot_be_taken_says_why(project, start_editor):
    editor = start_editor(project)
    editor.hand("setattr(engine, 'has_viewport', False)")
    assert "no level viewport" in editor.execute("await screenshot()")["error"]
    editor.hand("""
        engine.has_viewport = engine.minimised = True
        setattr(sys.modules["code_exec_unreal.editor.screenshot"], "PATIENCE_SECONDS", 0.5)""")
    assert "minimised" in editor.execute("await screenshot()")["error"]


def test_a_plugin_that_cannot_start_says_so_once_and_lets_go(project):
    (plugin_of(project) / "Python" / "code_exec_service" / "server.py").unlink()
    hand = Hand()
    with subprocess.Popen(stand_in_command(project, hand)):
        try:
            [line] = wait_for(lambda: hand("engine.lines"))
            assert "Error: Code Exec: it could not start: ModuleNotFoundError" in line
            assert hand("len(engine.post_tick), len(engine.at_shutdown)") == [0, 0]
        finally:
            hand.close()


def test_an_older_python_gets_one_line(project):
    script = plugin_of(project) / "Content" / "Python" / "init_unreal.py"
    code = f"""
        import sys, types
        sys.modules["unreal"] = types.SimpleNamespace(log_warning=print)
        sys.version_info = (3, 9, 7)
        exec(open({str(script)!r}).read(), {{"__file__": "init_unreal.py"}})"""
    said = subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], text=True)
    assert said == "Code Exec: it needs Unreal 5.4 or newer, and has not started.\n"
