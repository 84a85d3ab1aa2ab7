"""What tests of every host share: the command, a host's process, and waiting on a condition."""

import contextlib
import ctypes
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from code_exec_service.client import Client
from code_exec_service.discovery import running_editors

CODE_EXEC = str(Path(sys.executable).with_name("code-exec"))
PATIENCE_SECONDS = 60


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.01)
    return value


def cli(*arguments, cwd=None, command=CODE_EXEC, **options):
    """Run the installed command; by default outside any project."""
    options.setdefault("input", "")
    done = subprocess.run(
        [command, *map(str, arguments)],
        cwd=cwd or os.environ["CODE_EXEC_HOME"],
        capture_output=True,
        encoding="utf-8",
        timeout=2 * PATIENCE_SECONDS,
        **options,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def bound_by_permissions(start):
    """Return `start()`. The processes that it starts obey permission bits, even root's."""
    drop_capability, ignore_permissions = 24, 1  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE
    with ThreadPoolExecutor(1) as own_thread:  # the drop lasts for the thread that makes it
        own_thread.submit(ctypes.CDLL(None).prctl, drop_capability, ignore_permissions, 0, 0, 0)
        return own_thread.submit(start).result()


@contextlib.contextmanager
def virtual_screen():
    """Yield the DISPLAY of a new Xvfb with a window manager."""
    if not (shutil.which("Xvfb") and shutil.which("openbox")):
        pytest.skip("Xvfb or openbox is missing.")
    quiet = {"stderr": subprocess.DEVNULL}
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **quiet) as server:
        try:
            display = f":{server.stdout.readline().strip()}"
            env = os.environ | {"DISPLAY": display}
            with subprocess.Popen("openbox", env=env, stdout=subprocess.DEVNULL, **quiet) as wm:
                try:
                    yield display
                finally:
                    wm.kill()
        finally:
            server.terminate()


class HostProcess:
    """Any process that announces an editor for `project`, with an agent's client to it."""

    def __init__(self, command, project, **options):
        self.project = Path(project).resolve()
        self._clients = []
        known = running_editors()
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)

        def announced():
            assert self.process.poll() is None, "The host exited."
            new = (editor for editor in running_editors() if editor not in known)
            return next((editor for editor in new if Path(editor.project) == self.project), None)

        try:
            self.editor = wait_for(announced)
        except BaseException:
            self.kill()
            raise
        self.agent = self.client()
        self.execute = self.agent.execute

    @classmethod
    def builtin(cls, project, command=CODE_EXEC, **options):
        return cls([command, "serve", "--project", project], project, **options)

    @classmethod
    def toy(cls, project):
        return cls([sys.executable, Path(__file__).with_name("toy_host.py"), project], project)

    def client(self, author="tester", **options):
        self._clients.append(Client(self.editor, author, **options))
        return self._clients[-1]

    def designer(self, **options):
        return self.client("panel", designer=True, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        for client in self._clients:
            client.close()
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.kill()
