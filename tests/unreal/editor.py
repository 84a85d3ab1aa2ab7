"""Unreal projects for tests, and the stand-in editor that runs their installed plugin.

project = make_project(tmp_path)
install(project)                      # or `code-exec install`, with env=offline() to be quick
editor = UnrealEditor(project)        # a HostProcess: .execute, .agent, .designer(), .close()
editor.hand("move('Cube0', 50)")      # as the designer; stand_in/hand.py has the names
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import textwrap
from pathlib import Path

import pytest

from tests.provision import pythons
from tests.support import CODE_EXEC, PATIENCE_SECONDS, HostProcess, cli

MAIN = Path(__file__).with_name("stand_in") / "main.py"
# For the hand.
PLUGIN = "sys.modules['code_exec_unreal.editor.startup'].current.plugin"
PANEL = f"{PLUGIN}.panel"
IS_THROTTLED = "PERFORMANCE['bThrottleCPUWhenNotForeground']"
WITH_ACTORS = (
    "actors = get_editor_subsystem(EditorActorSubsystem); cubes = actors.get_all_level_actors()\n"
)


def make_project(parent, name="关卡 一 [test]", engine="5.6"):
    project = parent / name
    (project / ".code-exec" / "snippets").mkdir(parents=True)
    descriptor = {"FileVersion": 3, "EngineAssociation": engine}
    (project / f"{name}.uproject").write_text(json.dumps(descriptor))
    return project.resolve()


def plugin_of(project):
    return project / "Plugins" / "CodeExec"


def add_plugin(project, name, files):
    """Another plugin, with these texts in the folder that Unreal puts on sys.path."""
    for path, text in files.items():
        file = project / "Plugins" / name / "Content" / "Python" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def files_of(project):
    """Each file's size and date."""
    found = ((path, path.stat()) for path in project.rglob("*") if path.is_file())
    return {p.relative_to(project).as_posix(): (s.st_size, s.st_mtime_ns) for p, s in found}


def make_read_only(project):
    """Its folders only: the packages' files are links to the cached ones."""
    for folder in filter(Path.is_dir, (project, *project.rglob("*"))):
        folder.chmod(0o555)


def offline():
    """An environment in which pip finds nothing, so that `install` leaves the packages out."""
    nowhere = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}
    return os.environ | nowhere


def install(project, packages_from=None, command=CODE_EXEC):
    """Without the panel's and the MCP server's packages, unless another project lends its own."""
    if packages_from:
        lend_plugin(packages_from, project)
    done = cli("install", project, env=offline(), command=command)
    assert done.returncode == 0, done.stderr
    return done.stdout


def lend_plugin(lender, project):
    shutil.copytree(plugin_of(lender), plugin_of(project), copy_function=_link_or_copy)


def _link_or_copy(source, target):
    with contextlib.suppress(OSError):
        if "Lib" in Path(source).parts:
            return os.link(source, target)
    return shutil.copy(source, target)


def editor_python():
    """Unreal's is 3.11, and has none of our packages, so this is never a virtual environment's."""
    python = pythons.find("3.11") or pytest.skip("CPython 3.11 is missing.")
    ask = [python, "-c", "import sys; print(sys._base_executable)"]
    return subprocess.run(ask, capture_output=True, text=True, check=True).stdout.strip()


class Hand:
    """Call it with code to run in the stand-in between frames. It returns the last line's value."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE_SECONDS)
        self.port = self._listener.getsockname()[1]
        self._link = self._answers = None

    def __call__(self, code):
        self.send(code)
        return self.answer()

    def send(self, code):
        if self._link is None:
            self._link = self._listener.accept()[0]
            self._link.settimeout(PATIENCE_SECONDS)
            self._answers = self._link.makefile("rb")
        self._link.sendall(f"{json.dumps(textwrap.dedent(code))}\n".encode())

    def answer(self):
        answer = json.loads(self._answers.readline() or '{"error": "The editor has exited."}')
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def close(self):
        """The stand-in then quits as the editor does, through its shutdown callbacks."""
        for part in filter(None, (self._answers, self._link, self._listener)):
            part.close()


def stand_in_command(project, hand, *switches):
    return [editor_python(), "-I", "-S", str(MAIN), str(project), str(hand.port), *switches]


class UnrealEditor(HostProcess):
    """The stand-in, once its plugin has announced itself. Its level has Cube0 to Cube4."""

    def __init__(self, project, *switches, **options):
        self.hand = Hand()
        super().__init__(stand_in_command(project, self.hand, *switches), project, **options)

    def close(self):
        self.hand.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        super().close()

    def succeed(self, code, **fields):
        """Run a snippet that finds `actors`, the subsystem, and `cubes`, the level's actors."""
        record = self.execute(WITH_ACTORS + textwrap.dedent(code), **fields)
        assert record["success"], record["error"]
        return record
