"""The plugin's zip for Windows, unzipped and run on Windows CPython under Wine."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from code_exec_unreal.bundle import own_files
from tests.agent import connect_agent
from tests.provision import unreal as provision
from tests.provision import windows
from tests.support import PATIENCE_SECONDS, virtual_screen, wait_for
from tests.unreal.editor import (
    IS_THROTTLED,
    MAIN,
    PANEL,
    WITH_ACTORS,
    Hand,
    lend_plugin,
    make_project,
    plugin_of,
)

WIDGET = f"{PANEL}.window.widget"
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
HOLD_ESCAPE = (
    "import ctypes, os; key = ctypes.windll.user32.keybd_event; "
    "key(27, 0, 0, 0); os.read(0, 1); key(27, 0, 2, 0)"
)


@pytest.fixture(scope="module")
def on_windows(tmp_path_factory):
    if not windows.python():
        pytest.skip("Wine or Windows CPython is missing.")
    project, hand = make_project(tmp_path_factory.mktemp("windows")), Hand()
    lend_plugin(provision.unzipped_for_windows(), project)
    for name, data in own_files().items():  # The zip is cached, and our code may be newer.
        (plugin_of(project) / name).parent.mkdir(parents=True, exist_ok=True)
        (plugin_of(project) / name).write_bytes(data)
    folder = tmp_path_factory.mktemp("wine")
    with virtual_screen() as display, windows.own_session(folder, display) as env:
        env["CODE_EXEC_HOME"] = windows.path(folder / "home")
        launcher = [*windows.python(), "-I", windows.path(plugin_of(project) / "launch.py")]

        def command(*arguments):
            done = subprocess.run(
                [*launcher, *arguments, "--json", "--wait", "60"],
                env=env,
                cwd=project,
                input="",
                capture_output=True,
                encoding="utf-8",
                timeout=2 * PATIENCE_SECONDS,
            )
            assert done.stdout, done.stderr
            return json.loads(done.stdout)

        script = [windows.path(MAIN), windows.path(project), str(hand.port)]
        with subprocess.Popen(
            [*windows.python(), "-I", "-S", *script], env=env, **QUIET
        ) as process:
            try:
                wait_for(lambda: hand("menu_entries()"))
                yield SimpleNamespace(hand=hand, command=command, env=env, project=project)
                hand.close()
                assert process.wait(PATIENCE_SECONDS) == 0
            finally:
                process.kill()


def test_a_run_logs_edits_times_out_and_is_undone(on_windows):
    code = (
        "print('바위🌲')\nload_asset('/Game/No')\n"
        "cubes[0].set_actor_location(Vector(9), False, False)\ntime.sleep(60)"
    )
    record = on_windows.command("execute", WITH_ACTORS + code, "--timeout-ms", "1500")
    assert record["errorKind"] == "Timeout"
    assert [entry["message"][:17] for entry in record["logs"]] == ["바위🌲", "LogUObjectGlobals"]
    assert on_windows.hand("xs()")["Cube0"] == 9
    on_windows.command("undo")
    assert on_windows.hand("xs()")["Cube0"] == 0


def test_the_panel_opens_and_lives_on_the_editors_message_loop(on_windows):
    hand = on_windows.hand
    hand("click('Code Exec')")
    wait_for(lambda: hand(f"bool({PANEL}.window) or engine.dialogs"))
    assert hand("engine.dialogs") == []
    assert hand(f"{PANEL}.window._application.platformName()") == "windows"
    hand("from stand_in.windows import owner_of\nNone")
    assert hand(f"owner_of({WIDGET}.winId())") == hand("engine.main_window")
    hand("""
        from PySide6.QtCore import QTimer
        fired = []
        QTimer.singleShot(10, lambda: fired.append(True))""")
    wait_for(lambda: hand("fired"))


def test_holding_escape_stops_a_synchronous_run_that_was_typed_into_the_panel(on_windows):
    hand, options = on_windows.hand, {"env": on_windows.env, "timeout": PATIENCE_SECONDS}
    hand("click('Code Exec')")
    wait_for(lambda: hand(f"bool({PANEL}.window) and {WIDGET}.isActiveWindow()"))
    hand(f"{WIDGET}.context.workspace.new() and None")
    code = "open(Paths.convert_relative_path_to_full(Paths.project_dir())+'on','w');time.sleep(60)"
    subprocess.run(["xdotool", "type", code], **options)
    subprocess.run(["xdotool", "key", "ctrl+Return"], **options)
    wait_for((on_windows.project / "on").exists)
    # Unlike Windows, Wine learns of X11's keys only while the window's thread is free.
    keyboard = [windows.python()[0], windows.PYTHON / "pythonw.exe", "-c", HOLD_ESCAPE]
    with subprocess.Popen(keyboard, env=on_windows.env, **QUIET | {"stdin": subprocess.PIPE}):
        hand("'the editor is back'")
    index = on_windows.command("history")["entries"][-1]["index"]
    record = on_windows.command("show", str(index))
    assert (record["code"], record["errorKind"]) == (code, "Cancelled")
    assert "Stopped by the designer." in record["notes"]


def test_the_throttle_is_lifted_only_while_the_designer_is_elsewhere(on_windows):
    """In the editor they could change a preference beside it, which saves both."""
    hand, is_on = on_windows.hand, IS_THROTTLED
    on_windows.command("execute", "1")
    hand("from stand_in.windows import put_in_front\nNone")
    wait_for(lambda: not hand(f"put_in_front(None)\n{is_on}"))
    wait_for(lambda: hand(f"put_in_front(engine.main_window)\n{is_on}"))


def test_the_self_test_passes(on_windows):
    on_windows.hand("engine.dialogs.clear()\nclick('Self-test')")
    [report] = wait_for(lambda: on_windows.hand("engine.dialogs"))
    assert len(report.splitlines()) > 15
    assert [line for line in report.splitlines() if not line.startswith("pass")] == []


def test_the_entry_that_connect_an_agent_shows_runs_our_server(on_windows):
    said = on_windows.hand("engine.dialogs.clear()\nclick('Connect an agent')\nengine.dialogs[0]")
    entry = json.loads(said[said.index("{") :])["mcpServers"]["code-exec"]
    variables = map("=".join, on_windows.env.items())
    command = ["env", *variables, windows.python()[0], entry["command"], *entry["args"]]
    with connect_agent(command=command) as agent:
        reply = agent.call(code="print('바위🌲')\nsys.platform")
    assert (reply["data"]["result"], reply["data"]["logs"][0]["message"]) == ("win32", "바위🌲")


def test_the_zip_has_what_only_windows_needs_and_no_path_that_is_too_long():
    plugin = plugin_of(provision.unzipped_for_windows())
    assert (plugin / "CodeExec.uplugin").is_file()
    assert {"colorama", "win32"} <= {path.name for path in (plugin / "Lib" / "Win64").iterdir()}
    assert not list(plugin.rglob("*.so"))
    assert max(len(str(path.relative_to(plugin))) for path in plugin.rglob("*")) < 120
