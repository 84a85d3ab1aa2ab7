"""Every command but execute, and how an editor is chosen."""

import json
import os
import subprocess

import pytest

from tests.service.helpers import answer
from tests.support import CODE_EXEC, cli, cli_json


@pytest.fixture
def other(tmp_path):
    (tmp_path / "Other" / ".code-exec").mkdir(parents=True)
    return tmp_path / "Other"


def test_without_an_editor_each_command_says_so():
    for command in (["execute", "1"], ["history"], ["show", 0], ["replay", 0], ["undo"], ["stop"]):
        done = cli(*command)
        assert done.returncode == 3
        assert "No editor is running" in done.stderr
    done = cli("status", "--json")
    assert (done.returncode, json.loads(done.stdout)) == (3, [])


def test_the_working_directory_chooses_and_nothing_is_guessed(start_host, project, other):
    start_host()
    done = cli("execute", "1", cwd=other)
    assert done.returncode == 3
    assert str(other) in done.stderr
    start_host(other)
    done = cli("execute", "1")
    assert done.returncode == 2
    assert str(project) in done.stderr
    assert str(other) in done.stderr
    inside = project / ".code-exec" / "snippets"
    assert cli_json("execute", "1", cwd=inside)["project"] == str(project)
    for choice in ("other", other):
        assert cli_json("execute", "1", "--editor", choice, cwd=project)["project"] == str(other)


def test_two_editors_of_one_project_are_told_apart_by_pid(start_host, project):
    start_host()
    second = start_host()
    assert cli("execute", "1", cwd=project).returncode == 2
    choice = f"{project.name}:{second.process.pid}"
    assert cli_json("execute", "os.getpid()", "--editor", choice)["result"] == second.process.pid


def test_wait_waits_for_an_editor_that_starts(start_host, project):
    command = [CODE_EXEC, "execute", "6 * 7", "--wait", "60"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as waiting:
        start_host()
        assert waiting.stdout.read() == b"42\n"


def test_history_show_replay_undo_and_clear(toy):
    cli(
        "execute",
        "print('placing')\neditor.actors[name] = 1",
        "--param",
        "name=Rock",
        "--purpose",
        "岩石",
    )
    cli("execute", "1 / 0")
    header, placed, failed = cli("history").stdout.splitlines()
    assert header.split()[:5] == ["#", "TIME", "AUTHOR", "TASK", "OUTCOME"]
    assert all(word in placed for word in ("CLI", "success", "1 added", "岩石"))
    assert all(word in failed for word in ("Runtime", "1 / 0"))
    page = cli_json("history", "--search", "zerodivision")
    assert (page["total"], page["entries"][0]["index"]) == (1, 1)
    assert len(cli_json("history", "-n", 1)["entries"]) == 1

    shown = cli("show", 0).stdout
    assert all(word in shown for word in ("by CLI", "editor.actors[name]", "placing", "+ Rock"))
    assert "+ Tree (Actor)" in cli("replay", 0, "--param", "name=Tree").stderr
    assert cli("undo").stdout == "Undid run 2.\n"
    assert cli("undo", 2).returncode == 1
    done = cli("replay", 9)
    assert done.returncode == 2
    assert "Valid range: 0-2" in done.stderr

    assert cli("clear-history").stdout == "Cleared 3 history entries.\n"
    assert cli_json("history")["entries"] == []


def test_status_and_stop(host, gate):
    run = host.agent.request("execute", code=gate.code())
    gate.wait_entered()
    assert "busy with run 0" in cli("status").stdout
    (status,) = cli_json("status")
    assert (status["project"], status["host"]) == (str(host.project), "built-in")
    assert cli("stop").stdout == "Stopping run 0.\n"
    assert answer(run)["errorKind"] == "Cancelled"


def test_raw_speaks_the_tools_shapes(host):
    done = cli("raw", "execute_code", '{"action": "execute", "code": "return 2"}')
    assert done.returncode == 0
    assert json.loads(done.stdout) == {
        "success": True,
        "message": "Code executed successfully.",
        "data": {"index": 0, "result": 2, "compiler": "python"},
    }
    assert cli("raw", "execute_code", '{"code": "1 / 0"}').returncode == 1
    assert cli("raw", "execute_code", '{"action": "replay", "index": 9}').returncode == 2
    done = cli("raw", "execute_code", "{code")
    assert (done.returncode, json.loads(done.stdout)["success"]) == (2, False)


def test_every_command_has_help():
    commands = cli("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert len(commands) >= 14
    for command in commands:
        assert f"code-exec {command.split()[0]}" in cli(command.split()[0], "--help").stdout


def test_install_names_what_is_not_a_project(tmp_path):
    done = cli("install", tmp_path)
    assert done.returncode == 2
    assert "no .uproject and no project.godot" in done.stderr


def broken_link(**options):
    done = cli("doctor", "--json", **options)
    *passed, broken = json.loads(done.stdout)["checks"]
    assert done.returncode == (3 if broken["name"] == "Editor" else 1)
    assert all(check["passed"] for check in passed)
    return broken["name"], broken["detail"]


def test_doctor_names_the_first_broken_link_and_its_mend(start_host, project, gate):
    settings = project / ".code-exec" / "settings.toml"
    settings.write_text("timeout_ms = soon")
    name, detail = broken_link(cwd=project)
    assert name == "Settings"
    assert "timeout_ms takes" in detail

    settings.unlink()
    name, detail = broken_link(cwd=project)
    assert name == "Editor"
    assert "code-exec serve" in detail

    host = start_host()
    run = host.agent.request("execute", code=gate.code())
    gate.wait_entered()
    name, detail = broken_link(cwd=project)
    assert name == "Main thread"
    assert "code-exec stop" in detail

    gate.open()
    answer(run)
    done = cli("doctor", cwd=project)
    assert done.returncode == 0
    assert "6 * 7 is 42" in done.stdout

    host.designer().call("setMode", mode="paused")
    assert "paused" in broken_link(cwd=project)[1]


def test_doctor_says_to_install_the_plugin(tmp_path):
    (tmp_path / "project.godot").write_text("config_version=5\n")
    name, detail = broken_link(cwd=tmp_path)
    assert name == "Plugin"
    assert "code-exec install" in detail


def test_a_panel_that_cannot_start_says_why(host):
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in variables}
    done = cli("panel", env=env)
    assert (done.returncode, done.stderr.partition(":")[0]) == (1, "The panel needs a display")
    assert cli("doctor", env=env).returncode == 0

    env["QT_QPA_PLATFORM"] = "missing"
    done = cli("panel", env=env)
    assert done.returncode == 1
    assert 'plugin "missing"' in done.stderr
    assert "apt install" in done.stderr
    assert broken_link(env=env) == ("Panel", done.stderr.strip())
