"""Files that a run overwrites come back, and a bare undo takes the right run, on every host that
keeps a journal of files."""

import contextlib
import functools

import pytest

from .dialects import quoted
from .stages import BUILTIN, DOTNET, GODOT_PYTHON
from .users import USERS

WRITE = {"python": "open(%s, 'w').close()", "csharp": 'File.WriteAllText(%s, "");'}
MOVE = {"python": "shutil.move(%s, %s)", "csharp": "File.Move(%s, %s, true);"}
FIRST = {"a.txt": b"the first\n", "b.txt": b"the second\n"}


@pytest.fixture(scope="module", params=[BUILTIN, GODOT_PYTHON, DOTNET], ids=str)
def stage(request):
    return request.param


@pytest.fixture(scope="module")
def its_home(stage, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(folder := tmp_path_factory.mktemp("home")))
        yield folder


@pytest.fixture(autouse=True)
def home(its_home):
    """One for all the tests of a host, because they share its editor."""
    return its_home


@pytest.fixture(scope="module")
def host(stage, its_home, tmp_path_factory):
    with contextlib.closing(stage.set_up(tmp_path_factory.mktemp("stage"))()) as host:
        yield host


@pytest.fixture(scope="module")
def opened(stage, host):
    with contextlib.ExitStack() as stack:
        language = stage.dialect.language
        yield functools.cache(lambda name: stack.enter_context(USERS[name](host, language)))


@pytest.fixture(params=USERS)
def user(request, opened):
    return opened(request.param)


@pytest.fixture
def folder(host, tmp_path):
    (folder := host.project / tmp_path.name).mkdir()
    for name, content in FIRST.items():
        (folder / name).write_bytes(content)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def emptying(dialect, file):
    return WRITE[dialect.language] % quoted(file)


def check_undo_redo_and_rollback(user, folder, code, files, afterwards):
    files = {f"{folder.name}/{name}": change for name, change in files.items()}
    assert user.run(code, rollback=True).files() == files
    assert contents(folder) == FIRST
    run = user.run(code)
    assert (run.files(), run.changes["undoable"], contents(folder)) == (files, True, afterwards)
    user.undo(run.index)
    assert contents(folder) == FIRST
    user.redo(run.index)
    assert contents(folder) == afterwards


def test_a_file_that_is_emptied(user, dialect, folder):
    code = emptying(dialect, folder / "a.txt")
    check_undo_redo_and_rollback(user, folder, code, {"a.txt": "changed"}, FIRST | {"a.txt": b""})


def test_a_move_onto_another_file(user, dialect, folder):
    code = MOVE[dialect.language] % (quoted(folder / "a.txt"), quoted(folder / "b.txt"))
    check_undo_redo_and_rollback(user, folder, code, {"b.txt": "moved"}, {"b.txt": FIRST["a.txt"]})


def test_a_bare_undo_takes_the_newest_run_with_changes(user, dialect, folder):
    user.run(emptying(dialect, folder / "a.txt"))
    user.run(emptying(dialect, folder / "b.txt"))
    user.undo()
    assert contents(folder) == FIRST | {"a.txt": b""}


def test_a_bare_undo_leaves_another_agents_run(user, host, dialect, folder):
    user.run(emptying(dialect, folder / "a.txt"))
    assert host.execute(emptying(dialect, folder / "b.txt"), language=dialect.language)["success"]
    user.undo()
    assert contents(folder) == FIRST | {"b.txt": b""}
