"""The plugin's zip for Windows, unzipped and run on Windows CPython under Wine."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from code_exec_unreal.bundle import own_files
from tests.provision import unreal as provision
from tests.provision import windows
from tests.support import PATIENCE_SECONDS, virtual_screen, wait_for
from tests.unreal.editor import MAIN, PANEL, WITH_ACTORS, Hand, lend_plugin, make_project, plugin_of

WIDGET = f"{PANEL}.window.widget"
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture(scope="module")
def on_windows(tmp_path_factory):
    if not windows.python():
        pytest.skip("Wine or Windows CPython is missing.")
    project, hand = make_project(tmp_path_factory.mktemp("windows")), Hand()
    lend_plugin(provision.unzipped_for_windows(), project)
    for name, data in own_files().items():  # The zip is cached, and our code may be newer.
        (plugin_of(project) / name).parent.mkdir(parents=True, exist_ok=True)
        (plugin_of(project) / name).write_bytes(data)
    with virtual_screen() as display:
        home = windows.path(tmp_path_factory.mktemp("home"))
        env = windows.environment() | {"DISPLAY": display, "CODE_EXEC_HOME": home}
        # Qt's Windows plugin needs more than Wine 8 has. Wine drops QT_ variables without a prefix.
        env["WINEQT_QPA_PLATFORM"] = "offscreen"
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
                yield SimpleNamespace(hand=hand, command=command)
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
    assert hand("engine.owned_windows") == [[hand(f"{WIDGET}.winId()"), "MAIN_WINDOW"]]
    hand("""
        from PySide6.QtCore import QTimer
        fired = []
        QTimer.singleShot(10, lambda: fired.append(True))""")
    wait_for(lambda: hand("fired"))


def test_holding_escape_stops_a_synchronous_run(on_windows):
    code = f"""
        user = ctypes.WinDLL("user32")
        try:
            while True:  # Wine gives the focus to each console that opens.
                user.SetForegroundWindow({on_windows.hand("engine.main_window")})
                user.keybd_event(0x1B, 0, 0, 0)
                time.sleep(0.02)
        finally:
            user.keybd_event(0x1B, 0, 2, 0)"""
    record = on_windows.command("execute", code)
    assert record["errorKind"] == "Cancelled"
    assert "Stopped by the designer." in record["notes"]


def test_the_throttle_is_lifted_only_while_the_designer_is_elsewhere(on_windows):
    """In the editor they could change a preference beside it, which saves both."""
    hand, is_on = on_windows.hand, "PERFORMANCE['bThrottleCPUWhenNotForeground']"
    on_windows.command("execute", "1")
    hand("from stand_in.windows import put_in_front\nNone")
    wait_for(lambda: not hand(f"put_in_front(None)\n{is_on}"))
    wait_for(lambda: hand(f"put_in_front(engine.main_window)\n{is_on}"))


def test_the_self_test_passes(on_windows):
    """But for the MCP server: its pydantic needs bcryptprimitives.dll, which Wine 8 lacks."""
    on_windows.hand("engine.dialogs.clear()\nclick('Self-test')")
    [report] = wait_for(lambda: on_windows.hand("engine.dialogs"))
    others = [line for line in report.splitlines() if "MCP server" not in line]
    assert len(others) > 15
    assert [line for line in others if not line.startswith("pass")] == []


def test_the_zip_has_what_only_windows_needs_and_no_path_that_is_too_long():
    plugin = plugin_of(provision.unzipped_for_windows())
    assert (plugin / "CodeExec.uplugin").is_file()
    assert {"colorama", "win32"} <= {path.name for path in (plugin / "Lib" / "Win64").iterdir()}
    assert not list(plugin.rglob("*.so"))
    assert max(len(str(path.relative_to(plugin))) for path in plugin.rglob("*")) < 120
