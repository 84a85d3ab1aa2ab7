import pytest

from tests.dotnet import hosts


@pytest.fixture(scope="module", params=hosts.RUNTIMES)
def runtime(request):
    return request.param


@pytest.fixture(scope="module")
def shared_game(runtime, tmp_path_factory):
    project = tmp_path_factory.mktemp("game") / "关卡 一 [a-z]"
    (project / ".code-exec" / "snippets").mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(project.parent))
        game = hosts.start_game(runtime, project)
    yield game
    game.close()


@pytest.fixture
def game(shared_game, monkeypatch):
    """One process serves a whole file, and must outlive each test."""
    monkeypatch.setenv("CODE_EXEC_HOME", str(shared_game.project.parent))
    yield shared_game
    assert hosts.value(shared_game, "World.Marks.Clear(); 6 * 7") == 42
