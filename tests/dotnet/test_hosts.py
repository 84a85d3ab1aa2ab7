"""The life of a .NET host: `serve --dotnet`, embedding, missing tools, stalls and exits."""

import contextlib
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from code_exec_dotnet.sdk import HOST_SOURCE
from code_exec_service.client import EditorExited
from code_exec_service.discovery import running_editors
from tests.agent import connect_agent
from tests.dotnet import hosts
from tests.dotnet.hosts import messages, value
from tests.manual import example
from tests.support import HostProcess, cli, cli_json, wait_for

EMBEDDING, SNIPPET = example("dotnet.md", "host.Tick()"), example("dotnet.md", "record Row")
FIRST_COMMAND = shlex.split(example("dotnet.md", "sh").splitlines()[-1])[1:]


def has_exited(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_the_examples_in_the_docs(runtime, project, tmp_path):
    assert len(EMBEDDING.splitlines()) <= 10
    (source := tmp_path / "Example.cs").write_text(EMBEDDING, encoding="utf-8")
    command, env = [*hosts.build(runtime, source), project], os.environ | hosts.environment()
    with contextlib.closing(HostProcess(command, project, env=env)) as host:
        first = int(cli("execute", "Game.Frame", cwd=project).stdout)
        assert value(host, SNIPPET) == ["f", "1e", "2d"]
        assert value(host, "Game.Frame") >= first + 3


def test_the_class_is_csharp_8(runtime, tmp_path):
    options = "-target:library", "-langversion:8", "-nullable:enable", "-warnaserror"
    hosts.sdk().compile(tmp_path / "Host.dll", [HOST_SOURCE], hosts.framework(runtime), *options)
    assert (tmp_path / "Host.dll").stat().st_size


def test_serve_is_an_editor_like_any_other(project, tmp_path, monkeypatch, capfd):
    (home := tmp_path / "用户 [a-z] (1), #2").mkdir()
    (sdk := home / "net [10]").symlink_to(hosts.sdk().root)
    monkeypatch.setenv("CODE_EXEC_HOME", str(home))
    monkeypatch.setattr(hosts, "environment", lambda: {"DOTNET_ROOT": str(sdk)})
    with contextlib.closing(hosts.start_console(project, start_new_session=True)) as host:
        (script := tmp_path / "job.cs").write_bytes(
            '\ufeffint n = 1;\r\nConsole.WriteLine("바위🌲");\r\nn * 2'.encode()
        )
        done = cli("execute", "-f", script, "--param", "n=21", cwd=project)
        assert (done.returncode, done.stdout.strip()) == (0, "42")
        assert "바위🌲" in done.stderr
        assert cli_json("replay", 0, cwd=project)["cacheHit"]
        assert cli(*FIRST_COMMAND, cwd=project).stdout == "10\n"

        with connect_agent(project) as agent:
            data = agent.call(code="return 1 + 1;")["data"]
            assert (data["result"], data["compiler"]) == (2, "roslyn")
            assert agent.call(code="\nnope")["data"]["errors"][0].startswith("Line 2: ")
            assert agent.call(code='int.Parse("x")')["data"]["exceptionType"] == "FormatException"
        assert cli("doctor", cwd=project).returncode == 0

        os.killpg(host.process.pid, signal.SIGINT)  # as Ctrl+C does
        wait_for(lambda: has_exited(host.editor.pid))
    assert "Traceback" not in capfd.readouterr().err
    assert running_editors() == []

    (built,) = home.glob("dotnet/*/*.dll")
    built_at = built.stat().st_mtime_ns
    with contextlib.closing(hosts.start_console(project)) as host:
        assert host.execute("1")["index"] > 4
    assert built.stat().st_mtime_ns == built_at


def test_serve_without_an_sdk_says_what_to_install(project, tmp_path):
    env = os.environ | {"DOTNET_ROOT": str(tmp_path)}
    done = cli("serve", "--dotnet", "--project", project, env=env)
    assert done.returncode != 0
    assert "needs the .NET SDK" in done.stderr


@pytest.mark.parametrize("missing", [".NET SDK", "pythonnet"])
def test_without_a_tool_the_companion_says_what_to_install(project, tmp_path, missing):
    if missing == "pythonnet":
        (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pythonnet'] = None")
    variable = "PYTHONPATH" if missing == "pythonnet" else "DOTNET_ROOT"
    with contextlib.closing(hosts.start_game("mono", project, **{variable: str(tmp_path)})) as game:
        record = game.execute("1")
        assert record["errorKind"] == "NotAvailable"
        assert missing in record["error"]
        assert "Install" in record["error"]


def test_a_python_that_is_not_there_is_named(project):
    env = os.environ | {"CODE_EXEC_PYTHON": str(project / "no-python")}
    done = subprocess.run([*hosts.build("mono"), project], env=env, capture_output=True)
    assert b"Set Python or CODE_EXEC_PYTHON" in done.stderr


def test_slow_frames_and_stalls_cost_no_budget(project, tmp_path):
    variables = {"GAME_FRAME_MS": "300", "GAME_GUARDS": "0"}
    with contextlib.closing(hosts.start_game("coreclr", project, **variables)) as game:
        # Without guards, nothing cuts a sleep short.
        unguarded = game.execute("Thread.Sleep(800); 1", timeoutMs=500)
        assert (unguarded["result"], unguarded["errorKind"]) == (1, "None")

        value(game, "World.StallNextFrame(file);", parameters={"file": str(tmp_path / "go")})
        answer = game.agent.request("execute", code="for (;;) return 6 * 7;", timeoutMs=200)
        wait_for(lambda: game.agent.status()["activity"]["state"] == "stalled")
        assert game.agent.call("lookup", query="World.Find")
        (tmp_path / "go").touch()
        assert answer.result(30)["result"] == 42


def test_reloading_leaves_one_companion_and_one_listener(project):
    command = [*hosts.build("coreclr", hosts.PROGRAMS / "Reload.cs"), project]
    env = os.environ | hosts.environment()
    with contextlib.closing(HostProcess(command, project, env=env)) as game:
        program = psutil.Process(game.process.pid)
        wait_for(lambda: [child.pid for child in program.children()] == [game.editor.pid])
        sockets = [s for each in (program, *program.children()) for s in each.net_connections()]
        assert [s.laddr.port for s in sockets if s.status == "LISTEN"] == [game.editor.port]
        assert (running_editors(), value(game, "6 * 7")) == ([game.editor], 42)


def test_a_killed_program_takes_its_companion_along(project):
    with contextlib.closing(hosts.start_game("coreclr", project)) as game:
        code = 'Console.WriteLine("half"); Thread.Sleep(60_000);'
        answer = game.agent.request("execute", code=code)
        wait_for(lambda: game.agent.status()["running"])
        wait_for(lambda: messages(game.agent.call("get", index=0)))
        game.kill()
        # The companion may get its last word in, or exit first.
        error = answer.exception(30)
        assert "editor exited" in str(error or answer.result()["error"])
        wait_for(lambda: has_exited(game.editor.pid), 20)


def test_a_killed_companion_frees_the_main_thread_and_is_replaced(runtime, project):
    with contextlib.closing(hosts.start_game(runtime, project)) as game:
        code = 'World.Counter = 7; Console.WriteLine("on"); while (true) { }'
        answer = game.agent.request("execute", code=code)
        wait_for(lambda: game.agent.status()["running"])
        wait_for(lambda: messages(game.agent.call("get", index=0)))
        os.kill(game.editor.pid, signal.SIGKILL)
        assert isinstance(answer.exception(30), EditorExited)

        (game.editor,) = wait_for(lambda: [e for e in running_editors() if e != game.editor])
        agent = game.client()
        assert agent.call("get", index=0)["state"] == "interrupted"
        record = agent.execute('Console.WriteLine("again"); World.Counter')
        assert (record["result"], messages(record)) == (7, ["again"])
        assert agent.execute("for (;;);", timeoutMs=50)["errorKind"] == "Timeout"


def test_a_companion_that_keeps_exiting_is_given_up(runtime, project):
    env = os.environ | {"CODE_EXEC_PYTHON": "false"}
    command = [*hosts.build(runtime), project]
    done = subprocess.run(command, env=env, capture_output=True, timeout=60)
    assert done.returncode == 0
    assert b"keeps exiting" in done.stderr


def test_the_link_answers_only_its_companion(runtime, project, tmp_path):
    """The test stands in for the companion, and first comes without the token."""
    note, python = tmp_path / "link", tmp_path / "python"
    python.write_text(
        f"#!{sys.executable}\nimport os, pathlib, time\n"
        f"pathlib.Path({str(note)!r}).write_text(os.environ['CODE_EXEC_LINK'])\n"
        "parent = os.getppid()\nwhile os.getppid() == parent: time.sleep(0.05)"
    )
    python.chmod(0o755)

    def first_answer(opening):
        with socket.create_connection(("127.0.0.1", int(port)), timeout=30) as link:
            link.sendall(opening.encode() + b"\n")
            with contextlib.suppress(ConnectionResetError):
                return next((line for line in link.makefile() if '"method"' not in line), "")
        return ""

    def call(method, **params):
        return json.dumps({"id": 1, "method": method, "params": params}, separators=(",", ":"))

    env = os.environ | {"CODE_EXEC_PYTHON": str(python)}
    with subprocess.Popen([*hosts.build(runtime), project], env=env) as program:
        try:
            port, _, token = wait_for(lambda: note.exists() and note.read_text()).partition(":")
            for opening in (call("ping"), call("hello", token="no"), "POST / HTTP/1.1", "x" * 9999):
                assert first_answer(opening) == ""
            facts = json.loads(first_answer(call("hello", token=token)))["result"]
            assert Path(facts["project"]) == project
        finally:
            program.kill()
