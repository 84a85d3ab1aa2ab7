import pytest

from tests.provision import unreal as provision
from tests.unreal.editor import UnrealEditor, install, make_project


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


@pytest.fixture
def packaged_project(project):
    """With the plugin, and the panel's and the MCP server's packages."""
    install(project, packages_from=provision.installed_project())
    return project


@pytest.fixture
def start_editor():
    editors = []

    def start(project, *switches, **options):
        editors.append(UnrealEditor(project, *switches, **options))
        return editors[-1]

    yield start
    for editor in editors:
        editor.close()


@pytest.fixture(scope="module")
def shared_editor(tmp_path_factory):
    home, project = tmp_path_factory.mktemp("home"), make_project(tmp_path_factory.mktemp("unreal"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(home))
        install(project)
        editor = UnrealEditor(project)
    yield editor, home
    editor.close()


@pytest.fixture
def editor(shared_editor, home, monkeypatch):
    """One process for a whole file of tests, each of which gets a fresh level."""
    editor, its_home = shared_editor
    monkeypatch.setenv("CODE_EXEC_HOME", str(its_home))
    editor.hand("start_afresh()")
    yield editor
    # No feature has turned itself off, and nothing of ours has raised into the engine.
    assert not [
        line for line in editor.hand("engine.lines") if "is off" in line or "Traceback" in line
    ]
