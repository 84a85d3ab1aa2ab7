"""The service and the command on Windows CPython, under Wine."""

import contextlib
import json
import subprocess

import pytest

from tests.files.disk import fill, listed, state
from tests.provision import CHECKOUT, windows
from tests.support import PATIENCE_SECONDS


class WindowsCommand:
    def __init__(self, project, home):
        self._words = [*windows.python(), "-m", "code_exec_cli"]
        wheels = windows.wheels("click", "colorama", "watchdog>=7.1.1")
        env = windows.environment(CHECKOUT, CHECKOUT / "plugin", wheels)
        env["CODE_EXEC_HOME"] = windows.path(home)
        self._options = {"cwd": project, "env": env, "stdin": subprocess.PIPE}

    def __call__(self, *arguments):
        done = subprocess.run(
            [*self._words, *arguments],
            capture_output=True,
            encoding="utf-8",
            timeout=2 * PATIENCE_SECONDS,
            **self._options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, done.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json", "--wait", "60")[1])

    @contextlib.contextmanager
    def serving(self):
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*self._words, "serve"], **quiet, **self._options) as host:
            try:
                yield host
            finally:
                host.kill()


@pytest.fixture
def command(project, home):
    if not windows.python():
        pytest.skip("Wine or Windows CPython is missing.")
    # The first program starts Wine's services, which would keep that program's pipes open.
    holder = [windows.python()[0], "cmd", "/c", "echo ready & pause"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(holder, env=windows.environment(), **pipes) as session:
        session.stdout.readline()
        yield WindowsCommand(project, home)
        session.kill()


def test_runs_stops_a_crash_and_a_restart(command):
    with command.serving() as host:
        record = command.json("execute", "print('바위🌲')\n[sys.platform, '*', '%PATH%']")
        assert (record["index"], record["result"]) == (0, ["win32", "*", "%PATH%"])
        assert record["project"].endswith("关卡 一 [test]")
        assert command("execute", "'바위🌲'") == (0, "바위🌲\n")
        timed_out = command.json("execute", "while True: pass", "--timeout-ms", "200")
        assert timed_out["errorKind"] == "Timeout"
        assert command.json("history", "--search", "바위")["total"] == 2

        crash = "ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(-1), 1)"
        assert "exited during this run" in command.json("execute", crash)["error"]
        host.wait(PATIENCE_SECONDS)
    assert command("execute", "1")[0] == 3
    with command.serving():
        assert command.json("show", "3")["state"] == "interrupted"
        assert command.json("show", "0")["logs"][0]["message"] == "바위🌲"


def test_files_are_recorded_and_put_back(command, project):
    fill(project, {"heard.txt": "a", "found.txt": "b", "case.txt": "c", "dir/inner.txt": "d"})
    before = state(project)
    code = (
        "open('HEARD.txt', 'w').close(); open('NUL', 'w').close()\n"
        "os.rename('case.txt', 't'); os.rename('t', 'Case.txt'); shutil.move('dir', 'moved')\n"
        "ctypes.windll.kernel32.DeleteFileW('found.txt')"
    )
    with command.serving():
        assert listed(command.json("execute", code)) == {
            "heard.txt": "changed",
            "Case.txt": "moved",
            "moved/inner.txt": "moved",
            "found.txt": "removed?",
        }
        after = state(project)
        for verb, outcome in (("undo", before), ("redo", after)):
            assert command(verb)[0] == 0
            assert state(project) == outcome
        command.json("execute", "ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(-1), 1)")
