"""The product as users get it: a wheel, installed outside the checkout, against each host."""

import contextlib
import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from code_exec_service.discovery import running_editors
from tests.godot import editor as godot
from tests.provision import CHECKOUT
from tests.support import HostProcess, cli, wait_for
from tests.unreal import editor as unreal

PYTHON = {
    "answer": "x = 21\nx * 2",
    "on main thread": "threading.current_thread() is threading.main_thread()",
    "endless": "while True: pass",
    "fails on line 2": "x = None\nx.name",
}
GDSCRIPT = {
    "answer": "var x = 21\nx * 2",
    "on main thread": "OS.get_thread_caller_id() == OS.get_main_thread_id()",
    "endless": "while true: pass",
    "fails on line 2": "var x = null\nx.get_name()",
}


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index"]
    build = ["wheel", *offline, "--no-build-isolation", "--wheel-dir", folder, CHECKOUT]
    subprocess.run([*pip, *build], check=True)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    subprocess.run(
        [*pip, "--python", python, "install", *offline, *folder.glob("*.whl")], check=True
    )
    # It borrows our third-party packages. That folder's own .pth files, which lead to the
    # checkout, are not followed from here.
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return str(python.with_name("code-exec"))


def builtin(folder, command):
    return PYTHON, lambda: HostProcess.builtin(folder, command)


def unreal_stand_in(folder, command):
    unreal.install(project := unreal.make_project(folder), command=command)
    return PYTHON, lambda: unreal.UnrealEditor(project)


def real_godot(folder, command):
    project = godot.create_project(folder, command)
    return GDSCRIPT, lambda: godot.GodotEditor(project)


@pytest.mark.parametrize("set_up", [builtin, unreal_stand_in, real_godot])
def test_snippets_run_and_outlive_the_editor(command, tmp_path, set_up):
    snippets, start = set_up(tmp_path, command)

    def execute(name, *options):
        return cli("execute", snippets[name], "--purpose", name, *options, command=command)

    with contextlib.closing(start()):
        assert execute("on main thread").stdout.lower() == "true\n"
        endless = execute("endless", "--timeout-ms", 200)
        assert (endless.returncode, endless.stderr.split(":")[0]) == (1, "Timeout")
        assert execute("answer").stdout == "42\n"
        assert ", line 2, " in execute("fails on line 2").stderr
    wait_for(lambda: not running_editors())
    with contextlib.closing(start()):
        entries = json.loads(cli("history", "--json", command=command).stdout)["entries"]
    assert {entry["purpose"]: entry["outcome"] for entry in entries if entry["purpose"]} == {
        "on main thread": "success",
        "endless": "Timeout",
        "answer": "success",
        "fails on line 2": "Runtime",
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
