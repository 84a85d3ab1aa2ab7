"""The product as users get it: installed outside the checkout, from a wheel or a git URL."""

import contextlib
import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from code_exec_service.discovery import running_editors
from tests.everywhere import stages
from tests.godot import editor as godot
from tests.provision import CHECKOUT
from tests.support import cli, wait_for

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
ON_MAIN_THREAD = {
    "python": "threading.current_thread() is threading.main_thread()",
    "gdscript": "OS.get_thread_caller_id() == OS.get_main_thread_id()",
}


def install(folder, source):
    """Into a new virtual environment. Returns its `code-exec`."""
    venv.create(folder / "venv", symlinks=True)
    # It borrows our third-party packages. That folder's own .pth files, which lead to the
    # checkout, are not followed from here.
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "venv" / "bin" / "python"
    subprocess.run([*PIP, "--python", python, "install", "-I", *OFFLINE, source], check=True)
    return str(python.with_name("code-exec"))


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, CHECKOUT], check=True)
    return install(folder, *folder.glob("*.whl"))


@pytest.fixture(scope="module")
def command_from_git(tmp_path_factory):
    """From a repository of its own, which has the checkout as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("git")
    git = ["git", f"--git-dir={folder / 'origin.git'}", f"--work-tree={CHECKOUT}"]
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "init", "-q", "--bare", folder / "origin.git"], check=True)
    for words in (["add", "-A"], [*author, "commit", "-q", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *words], check=True)
    return install(folder, f"git+{(folder / 'origin.git').as_uri()}")


@pytest.mark.parametrize("source", ["command", "command_from_git"])
@pytest.mark.parametrize("stage", [stages.BUILTIN, stages.UNREAL, stages.GODOT], ids=str)
def test_snippets_run_and_outlive_the_editor(request, tmp_path, stage, source):
    command, dialect = request.getfixturevalue(source), stage.dialect
    start = stage.set_up(tmp_path, command)

    def execute(name, code, *options):
        return cli("execute", code, "--purpose", name, *options, command=command)

    with contextlib.closing(start()):
        assert execute("thread", ON_MAIN_THREAD[dialect.language]).stdout.lower() == "true\n"
        endless = execute("endless", dialect.spin, "--timeout-ms", 200)
        assert (endless.returncode, endless.stderr.split(":")[0]) == (1, "Timeout")
        assert execute("answer", f"{dialect.declare % ('x', 21)}\nx * 2").stdout == "42\n"
        assert ", line 2, " in execute("failing", dialect.fail).stderr
    wait_for(lambda: not running_editors())
    with contextlib.closing(start()):
        entries = json.loads(cli("history", "--json", command=command).stdout)["entries"]
    assert {entry["purpose"]: entry["outcome"] for entry in entries if entry["purpose"]} == {
        "thread": "success",
        "endless": "Timeout",
        "answer": "success",
        "failing": "Runtime",
    }


def test_in_godot_one_snippet_finds_the_node_that_another_added(command, tmp_path):
    with contextlib.closing(godot.GodotEditor(godot.create_project(tmp_path, command))):
        add = 'var lamp = OmniLight3D.new()\nlamp.name = "Lamp"\nscene.add_child(lamp)'
        assert cli("execute", add, command=command).returncode == 0
        found = cli("execute", 'scene.get_node("Lamp").get_class()', command=command)
        assert found.stdout == "OmniLight3D\n"


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_panel_brings_the_built_in_host_and_takes_it_along(command, tmp_path, ending):
    with subprocess.Popen([command, "panel"], cwd=tmp_path) as panel:
        try:
            wait_for(running_editors)
            (status,) = json.loads(cli("status", "--json", command=command).stdout)
            examples = Path(status["examples"])
            assert not examples.is_relative_to(CHECKOUT)
            files = list(examples.glob("*.py"))
            assert len(files) >= 3
            for file in files:
                assert (
                    cli("execute", "-f", file, "--param", "frames=3", command=command).returncode
                    == 0
                )
            assert panel.poll() is None
        finally:
            getattr(panel, ending)()
    wait_for(lambda: not running_editors())
    assert list(tmp_path.iterdir()) == []
