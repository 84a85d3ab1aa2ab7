import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

from code_exec_godot import installer
from code_exec_service.discovery import running_editors
from tests.godot.editor import editor_command, find_godot, godot_environment, is_gone
from tests.support import cli, cli_json, wait_for

OTHER = '"res://addons/other/plugin.cfg"'
PRESET = """[preset.0]
name="Pack"
platform="Linux"
export_filter="all_resources"
include_filter="*.gd, *.cfg, *.py"
exclude_filter=""
[preset.0.options]
"""


def announced(project):
    return [editor for editor in running_editors() if editor.project == str(project)]


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "config_version=5",
        'config_version=5\r\n\r\n[application]\r\n\r\nconfig/name="바위"\r\n',
        f"[editor_plugins]\n\nenabled=PackedStringArray({OTHER})\n\n[input]\n\nenabled=1\n",
        f"[editor_plugins] ; ours\n\nenabled=PackedStringArray({OTHER})\n",
        '; [editor_plugins]\n[a]\n\nenabled=PackedStringArray("x")\n',
    ],
)
def test_install_and_uninstall_touch_only_our_lines(tmp_path, settings):
    file = tmp_path / "project.godot"
    file.write_bytes(settings.encode())
    assert "not in this project" in installer.check(tmp_path)
    for _ in range(2):
        installer.install(tmp_path)
    assert installer.check(tmp_path) is None
    assert file.read_bytes().count(b"res://addons/code_exec/plugin.cfg") == 1
    assert sum(line.startswith(b"[editor_") for line in file.read_bytes().splitlines()) == 1
    installer.uninstall(tmp_path)
    assert file.read_bytes() == settings.encode()
    assert [path.name for path in tmp_path.iterdir()] == ["project.godot"]


def test_the_addon_holds_no_path_of_this_machine(start_editor):
    for path in (start_editor.project / "addons").rglob("*.*"):
        text = path.read_text(encoding="utf-8")
        assert os.path.dirname(sys.executable) not in text
        assert str(start_editor.project) not in text


def test_check_sees_an_addon_of_another_version(start_editor):
    (start_editor.project / "addons/code_exec/plugin.gd").write_text("@tool")
    assert "code-exec install" in installer.check(start_editor.project)


def test_the_life_of_the_companion(start_editor):
    editor = start_editor(scene=None)
    assert "No scene is open" in editor.execute("scene.name")["error"]
    assert editor.run("1")["changes"]["undoable"] is False
    editor.run('DirAccess.make_dir_absolute("res://trial")', rollback=True)
    assert not (editor.project / "trial").exists()
    editor.run('await open_scene("res://main.tscn")')

    # Killed during a busy loop, it frees the editor and comes back. The edit can still be undone.
    code = 'scene.name = "Edited"\nprint("in")\nwhile true: pass'
    editor.agent.request("execute", code=code, timeoutMs=600_000)
    index = wait_for(lambda: editor.agent.status()["running"])["index"]
    wait_for(lambda: editor.agent.call("get", index=index)["logs"])
    psutil.Process(editor.editor.pid).kill()
    editor.reconnect()
    assert editor.agent.call("get", index=index)["state"] == "interrupted"
    editor.choose("undo")
    assert editor.value("scene.name") == "Main"

    # Reloading the plugin leaves one companion and one dock.
    for _ in range(2):
        toggle = 'EditorInterface.set_plugin_enabled.call_deferred("code_exec", %s)'
        old = psutil.Process(editor.editor.pid)
        editor.agent.request("execute", code=f"{toggle % 'false'}\n{toggle % 'true'}")
        wait_for(lambda old=old: is_gone(old))
        editor.reconnect()
    assert len(announced(editor.project)) == 1
    docks = 'EditorInterface.get_base_control().find_children("*", "EditorDock", true, false)'
    assert editor.value(f"{docks}.map(func(dock): return dock.title).count('Code Exec')") == 1
    assert not editor.addon_errors()

    # An editor that is killed takes it along, and the caller hears so at once.
    companion = psutil.Process(editor.editor.pid)
    running = editor.agent.request("execute", code="OS.delay_msec(60000)", purpose="last")
    wait_for(lambda: editor.agent.status()["running"])
    editor.kill()
    assert "exited during this run" in running.result(30)["error"]
    wait_for(lambda: is_gone(companion))

    # The history is still there, and an editor that quits does so cleanly.
    editor = start_editor(scene=None)
    (last,) = cli_json("history", "-n", 1, cwd=editor.project)["entries"]
    assert (last["purpose"], last["state"]) == ("last", "interrupted")
    editor.run('await open_scene("res://main.tscn")\nscene.renamed.connect(func(): pass)')
    editor.agent.request("execute", code="get_tree().quit()", safetyChecks=False)
    assert editor.process.wait(60) == 0
    wait_for(lambda: not announced(editor.project))


def test_without_a_recorded_python_the_editor_says_what_to_install(start_editor, tmp_path):
    environment = godot_environment(start_editor.project) | {"CODE_EXEC_HOME": str(tmp_path)}
    with subprocess.Popen(
        editor_command(start_editor.project),
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as godot:
        try:
            assert any("pip install ." in line for line in godot.stderr)
        finally:
            godot.kill()


@pytest.mark.skipif(os.name == "nt", reason="The stand-in for Python is a shell script.")
def test_the_link_answers_only_its_token(start_editor, tmp_path):
    told, python = tmp_path / "link.txt", tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\necho "$CODE_EXEC_LINK" > "{told}"\nexec tail --pid=$PPID -f /dev/null'
    )
    python.chmod(0o700)
    (tmp_path / "godot-python.txt").write_text(str(python))
    environment = godot_environment(start_editor.project) | {"CODE_EXEC_HOME": str(tmp_path)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def answer_to(opening):
        with socket.create_connection(("127.0.0.1", int(port)), timeout=60) as connection:
            connection.sendall(opening.encode() + b"\n")
            return connection.recv(100)

    def call(method, token):
        return json.dumps({"id": 1, "method": method, "params": {"token": token}})

    with subprocess.Popen(editor_command(start_editor.project), env=environment, **quiet) as godot:
        try:
            port, token = wait_for(lambda: told.exists() and told.read_text().strip()).split(":")
            for opening in (call("hello", "wrong"), call("ping", token), "POST / HTTP/1.1", "[1]"):
                assert answer_to(opening) == b""
            assert b'"jsonrpc"' in answer_to(call("hello", token))
        finally:
            godot.kill()


def test_nothing_of_ours_is_in_an_exported_game(start_editor, tmp_path):
    project, pack = start_editor.project, tmp_path / "game.pck"
    (project / "export_presets.cfg").write_text(PRESET)
    before = (project / "project.godot").read_text()
    command = [find_godot(), "--headless", "--path", project, "--export-pack", "Pack", pack]
    subprocess.run(command, env=godot_environment(project), capture_output=True, check=True)
    content = pack.read_bytes()
    assert b"main.tscn" in content
    assert b"code_exec" not in content
    assert b"code-exec" not in content
    assert "code_exec" in before
    assert "code_exec" in (project / "project.godot").read_text()


def test_doctor_finds_every_link_sound(shared_editor):
    done = cli("doctor", cwd=shared_editor.project)
    assert done.returncode == 0, done.stdout
