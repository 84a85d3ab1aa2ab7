import os
import random
import shutil
import subprocess

import pytest

from tests.godot.editor import GodotEditor, create_project
from tests.godot.level import FILES, heir_of
from tests.support import virtual_screen


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("godot-home")


@pytest.fixture(autouse=True)
def home(shared_home, monkeypatch):
    """One for all of these tests, because they share an editor."""
    monkeypatch.setenv("CODE_EXEC_HOME", str(shared_home))
    return shared_home


@pytest.fixture(scope="session")
def shared_editor(shared_home, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(shared_home))
        editor = GodotEditor(create_project(tmp_path_factory.mktemp("shared") / "关卡 一"))
    yield editor
    editor.close()


@pytest.fixture
def editor(shared_editor):
    """The shared headless editor, on a new and empty scene. The addon must log no error."""
    shared_editor.new_scene()
    start = shared_editor.log.stat().st_size
    yield shared_editor
    assert not shared_editor.addon_errors(start)


@pytest.fixture
def level(editor, request):
    """The level in a file of its own, or for the parameter "inherited" a scene derived from it."""
    for name, text in FILES.items():
        if name != "level.tscn" and not (editor.project / name).exists():
            (editor.project / name).write_text(text)
    path = editor.project / f"level_{random.getrandbits(48)}.tscn"
    path.write_text(FILES["level.tscn"])
    files = [path]
    if getattr(request, "param", None) == "inherited":
        files.append(path.with_stem(f"{path.stem}_heir"))
        files[-1].write_text(heir_of(path.name))
    for file in files:
        code = f'EditorInterface.close_scene()\nawait open_scene("res://{file.name}")'
        editor.run(code, safetyChecks=False)
        editor.before = editor.saved()
    return editor


@pytest.fixture
def start_editor(tmp_path):
    """Starts editors of the test's own, all on one project."""
    project, editors = create_project(tmp_path / "game"), []

    def start(**options):
        editors.append(GodotEditor(project, **options))
        return editors[-1]

    start.project = project
    yield start
    for editor in editors:
        editor.close()


@pytest.fixture(scope="module")
def display():
    if not shutil.which("xdotool"):
        pytest.skip("xdotool is missing.")
    with virtual_screen() as name:
        yield name


@pytest.fixture
def xdotool(display):
    def run(*arguments):
        command, environment = ["xdotool", *map(str, arguments)], os.environ | {"DISPLAY": display}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    return run
