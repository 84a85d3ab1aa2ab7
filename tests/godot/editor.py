"""A real Godot editor on a project of a test's own.

project = create_project(folder)      # with main.tscn, and the addon installed
editor = GodotEditor(project)         # headless; pass display=":5" for a window
editor.execute("scene.name")
editor.close()
"""

import os
import re
import subprocess
from pathlib import Path

import psutil
import pytest

from code_exec_service.discovery import running_editors
from code_exec_service.rpc import CallError
from tests.godot.hand import MENU_CHOICE, Hand
from tests.provision import godot
from tests.support import CODE_EXEC, HostProcess, wait_for

SCENE = '[gd_scene format=3]\n\n[node name="Main" type="Node3D"]\n'
SETTINGS = 'config_version=5\n\n[application]\n\nconfig/name="Test"\n'
_SEED_SCRIPT_DOCS = """extends SceneTree
func _init():
\tquit(ResourceSaver.save(Resource.new(), "res://.godot/editor/editor_script_doc_cache.res"))"""
# A script error in the addon's own code, or an engine error while it tracks edits.
_ADDON_ERROR = re.compile(
    r"^SCRIPT ERROR: .*\n(?!.*_make_deferred_calls)"
    r".*res://addons/code_exec/(?!snippet|run/helpers|run/support).*"
    r"|^ERROR: .*\n.*\n.*\n\s*\[0\] .*res://addons/code_exec/(?:state/|watch/|journal/|read_).*",
    re.MULTILINE,
)


def find_godot():
    return godot.find() or pytest.skip("Godot is missing.")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def panel_of(editor):
    def started():
        children = psutil.Process(editor.editor.pid).children()
        return next(
            (child for child in children if "code_exec_godot.panel" in child.cmdline()), None
        )

    return wait_for(started)


def create_project(folder, command=CODE_EXEC):
    """`command` is the `code-exec` that installs the addon, and whose Python the addon starts."""
    Path(folder, ".code-exec", "snippets").mkdir(parents=True, exist_ok=True)
    Path(folder, "project.godot").write_text(SETTINGS)
    Path(folder, "main.tscn").write_text(SCENE)
    subprocess.run([command, "install", folder], check=True, capture_output=True)
    return Path(folder)


def godot_environment(project):
    """The editor's own settings and caches stay out of the user's home."""
    folder = str(Path(project, ".code-exec", "godot-home"))
    folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), folder)
    # Under Xvfb, Mesa can die of SIGBUS in its shader cache, and take the editor along.
    return os.environ | folders | {"MESA_SHADER_CACHE_DISABLE": "true"}


def editor_command(project, display=None):
    window = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy"]
    return [find_godot(), "--editor", "--path", project, *(window if display else ["--headless"])]


def seed_script_docs(project):
    """Without this cache, a windowed Godot 4.6 starts two threads to make it. On a busy machine the
    second can join the first before that is registered, and the editor aborts: `std::system_error`.
    """
    script = Path(project, ".godot", "editor", "seed.gd")
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(_SEED_SCRIPT_DOCS)
    command = [find_godot(), "--headless", "--path", project, "--script", script]
    subprocess.run(command, env=godot_environment(project), capture_output=True, check=True)


class GodotEditor(HostProcess):
    def __init__(self, project, scene="res://main.tscn", display=None):
        self.log = Path(project, ".code-exec", "godot.log")
        self.include_root = Path(project, ".code-exec", "snippets")
        environment = godot_environment(project) | ({"DISPLAY": display} if display else {})
        environment.pop("QT_QPA_PLATFORM", None)
        if display:
            seed_script_docs(project)
        with self.log.open("wb") as log:
            command = editor_command(project, display)
            super().__init__(command, project, env=environment, stdout=log, stderr=log)
        self._scenes, self._hand = 0, None
        if scene:
            self.run(f'await open_scene("{scene}")')

    def reconnect(self):
        """Wait for the companion that the editor starts in place of the last one."""

        def successor():
            others = (editor for editor in running_editors() if editor != self.editor)
            return next((editor for editor in others if Path(editor.project) == self.project), None)

        self.editor = wait_for(successor)
        self.agent = self.client()
        self.execute = self.agent.execute

    def run(self, code, **fields):
        """The record of a run that must succeed."""
        record = self.execute(code, **fields)
        assert record["success"], f"{record['error']}\n{code}"
        return record

    def value(self, code, **fields):
        return self.run(code, **fields)["result"]

    def new_scene(self, root_type="Node3D"):
        """Go on in a new, empty scene, and return its file."""
        self._scenes += 1
        name = f"scene_{self._scenes}.tscn"
        close = "if EditorInterface.get_edited_scene_root(): EditorInterface.close_scene()"
        self.run(f'{close}\nawait open_scene("res://{name}", "{root_type}")', safetyChecks=False)
        return self.project / name

    def saved(self):
        """Save the open scene by hand, and return its file's text."""
        self.run("null")  # the editor catches up with the disk, and the service with Ctrl+Z
        save = "EditorInterface.save_scene_as(scene.scene_file_path, false)"
        path = self.by_hand(f"{save}\nreturn scene.scene_file_path")
        return (self.project / path.removeprefix("res://")).read_text(encoding="utf-8")

    def is_unsaved(self):
        """The safety check refuses this snippet only over unsaved work."""
        code = "EditorInterface.close_scene if false else null"
        return self.execute(code)["errorKind"] == "Blocked"

    def refusal_of_undo(self, **params):
        with pytest.raises(CallError) as refused:
            self.agent.call("undo", **params)
        return refused.value.message

    def choose(self, action, then=""):
        """Pick `undo` or `redo` in the editor's Scene menu, as a designer does, between runs."""
        self.by_hand(f"{MENU_CHOICE % action}\n{then}")

    def by_hand(self, code):
        """Have the editor carry out statements outside of any run, and return their value."""
        self._hand = self._hand or Hand(self)
        return self._hand.act(code)

    def close(self):
        super().close()
        if self._hand:
            self._hand.close()

    def addon_errors(self, start=0):
        log = self.log.read_bytes()[start:].decode(errors="replace")
        return _ADDON_ERROR.findall(log)
