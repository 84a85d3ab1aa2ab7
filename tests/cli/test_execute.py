"""`code-exec execute`, as a person or an agent with a shell uses it."""

import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support import CODE_EXEC, cli, cli_json, wait_for


def spawn(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(
        [CODE_EXEC, *arguments], cwd=os.environ["CODE_EXEC_HOME"], encoding="utf-8", **options
    )


def test_a_file_with_a_coding_line_runs(host, tmp_path):
    (tmp_path / "other.py").write_text("# coding: cp1252\n'é'", encoding="cp1252")
    assert cli("execute", "-f", tmp_path / "other.py").stdout == "é\n"


@pytest.mark.parametrize("code_page", ["cp936", "cp1252"])
def test_a_windows_code_page_loses_nothing(start_host, code_page):
    env = os.environ | {"PYTHONIOENCODING": code_page}
    start_host(env=env)
    done = cli("execute", 'print("바위🌲")\n"바위🌲"', env=env)
    assert (done.stdout, done.stderr) == ("바위🌲\n", "바위🌲\n")
    assert cli_json("show", 0, env=env)["logs"][0]["message"] == "바위🌲"
    assert "바위🌲" in cli("history", env=env).stdout


def test_options_reach_the_run(toy):
    (toy.project / ".code-exec" / "snippets" / "helper.py").write_text("def twice(x): return x * 2")
    record = cli_json(
        *("execute", "editor.actors['a'] = 1\n[twice(n), name, on, places]", "--rollback"),
        *("--include", "helper.py", "--purpose", "Try", "--timeout-ms", 5000),
        *("--param", "n=2.5", "--param", "name=a=b", "--param", "on=True", "--param", "places=[1]"),
    )
    assert record["result"] == [5.0, "a=b", True, [1]]
    assert (record["author"], record["purpose"], record["rollback"]) == ("CLI", "Try", True)
    assert record["request"]["timeoutMs"] == 5000


@pytest.mark.parametrize(
    ("arguments", "status", "kind", "words"),
    [
        (["1 / 0"], 1, "Runtime", "line 1"),
        (["x = 1\nif"], 1, "Compile", "line 2"),
        (["while True: pass", "--timeout-ms", "50"], 1, "Timeout", "line 1"),
        (["os.remove('x')"], 1, "Blocked", "--no-safety-checks"),
        (["1", "--language", "gdscript"], 1, "NotAvailable", "runs python"),
        (["  "], 2, "InvalidRequest", "blank"),
        ([], 2, "InvalidRequest", "blank"),
        (["1", "--include", "gone.py"], 2, "InvalidRequest", "gone.py"),
        (["-f", "gone.py"], 2, "InvalidRequest", "gone.py"),
        (["1", "-f", "gone.py"], 2, "InvalidRequest", "not both"),
        (["1", "--param", "n"], 2, "InvalidRequest", "NAME=VALUE"),
        (["1", "--timeout-ms", "soon"], 2, "InvalidRequest", "--timeout-ms"),
        (["1", "--editor", "~nobody_x"], 3, "NotAvailable", "nobody"),
        (["1", "--editor", "nobody" * 60], 3, "NotAvailable", "nobody"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_has_a_cause_and_an_exit_status(host, arguments, status, kind, words):
    done = cli("execute", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    done = cli("execute", *arguments, "--json")
    assert (done.returncode, json.loads(done.stdout)["errorKind"]) == (status, kind)


def test_a_wrong_token_is_a_refusal(host):
    host.editor._replace(token="wrong").announce()
    done = cli("execute", "1")
    assert done.returncode == 1
    assert "token" in done.stderr


def test_logs_are_live_and_ctrl_c_stops_the_run(host):
    with spawn("execute", "print('started')\nwhile True: pass") as command:
        assert command.stderr.readline() == "started\n"
        command.send_signal(signal.SIGINT)
        rest = command.stderr.read()
    assert command.returncode == 1
    assert "started" not in rest
    assert host.agent.call("get", index=0)["errorKind"] == "Cancelled"


def test_the_caller_hears_at_once_that_the_editor_died(host, gate):
    with spawn("execute", gate.code()) as command:
        gate.wait_entered()
        host.kill()
        assert "exited during this run" in command.stderr.read()
    assert command.returncode == 1


def test_the_caller_is_told_what_it_waits_for(host):
    designer = host.designer()
    designer.call("setMode", mode="ask")
    with spawn("execute", "1") as command:
        assert "approve" in command.stderr.readline()
        designer.call("approve", id=designer.call("status")["waiting"][0])
        assert command.stdout.read() == "1\n"


def test_a_terminal_gets_a_progress_bar_and_no_escape_codes(host, gate):
    screen, terminal = pty.openpty()
    code = f"print('\\x1b[2J')\nprogress(1, 4, 'rocks')\n{gate.code()}"
    seen = bytearray()
    with spawn("execute", code, stderr=terminal):
        wait_for(lambda: seen.extend(os.read(screen, 1000)) or b"rocks" in seen)
        gate.open()
    os.close(screen), os.close(terminal)
    assert b"[######------------------] 1/4 rocks" in seen
    assert b"\\x1b[2J" in seen
    assert b"\x1b" not in seen


def test_local_needs_no_editor_and_keeps_the_checks(project):
    (project / ".code-exec" / "snippets" / "helper.py").write_text("n = 21")
    done = cli(
        "execute", "--local", "--include", "helper.py", "await next_frame()\nn * 2", cwd=project
    )
    assert (done.returncode, done.stdout) == (0, "42\n")
    assert cli_json("execute", "--local", "os.remove('x')")["errorKind"] == "Blocked"
    assert not (project / ".code-exec" / "local").exists()


def test_local_json_is_one_value_whatever_the_snippet_writes():
    code = "os.write(1, b'raw')\nsubprocess.run(['echo', 'child'])\n1"
    assert cli_json("execute", "--local", "--no-safety-checks", code)["result"] == 1


def test_execute_loads_nothing_heavy(host):
    imports = cli("execute", "1", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"PySide6", "mcp", "tree_sitter", "asyncio", "sqlite3"}


def test_a_parameter_declared_as_text_stays_text(host):
    code = "version: str = '1'\nscale: float = 1\n[version, scale]"
    params = ("--param", "version=1.10", "--param", "scale=1.10")
    assert cli_json("execute", code, *params)["result"] == ["1.10", 1.1]
    assert cli_json("replay", 0, "--param", "version=2")["result"] == ["2", 1.1]
