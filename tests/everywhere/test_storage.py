"""A history that cannot be written: runs go on, the user is told, and nothing stored is lost."""

import contextlib
import resource

import pytest

from code_exec_service.processes import is_alive
from tests.support import bound_by_permissions, cli, wait_for

from .stages import ONE_PER_HOST

ENGINES_OWN = {".godot", "godot-home", "godot.log", "Logs"}


def assert_runs_unrecorded(host, dialect):
    done = cli("execute", "6 * 7", "--language", dialect.language)
    assert (done.returncode, done.stdout) == (0, "42\n")
    assert "not being recorded" in done.stderr
    assert "history.sqlite" in " ".join(host.agent.status()["problems"])


@contextlib.contextmanager
def read_only(project):
    paths = [path for path in (project, *project.rglob("*")) if ENGINES_OWN.isdisjoint(path.parts)]
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("stage", ONE_PER_HOST, ids=str)
def test_a_full_disk_and_then_a_read_only_project(stage, dialect, tmp_path):
    start, unlimited = stage.set_up(tmp_path), resource.RLIM_INFINITY
    with contextlib.closing(start()) as host:
        stored = host.execute('"stored"', language=dialect.language)["index"]
        resource.prlimit(host.editor.pid, resource.RLIMIT_FSIZE, (0, unlimited))
        assert_runs_unrecorded(host, dialect)
        assert host.agent.call("get", index=stored)["result"] == "stored"
        resource.prlimit(host.editor.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert host.execute("1")["index"] == stored + 1
        assert host.agent.status()["problems"] == []
    wait_for(lambda: not is_alive(host.editor.pid, host.editor.birth))

    with read_only(host.project), contextlib.closing(bound_by_permissions(start)) as host:
        assert_runs_unrecorded(host, dialect)
    wait_for(lambda: not is_alive(host.editor.pid, host.editor.birth))
    with contextlib.closing(start()) as host:
        assert host.agent.call("get", index=stored)["result"] == "stored"
