"""What C# snippets do to files is heard, and can be taken back."""

import shutil

import pytest

from tests.dotnet.hosts import value
from tests.files.disk import TOO_LARGE, fill, listed, sparse, state

NAMES = 'string P(string name) => Path.Combine(root, name); var (a, b) = (P("a"), P("b"));\n'
CHANGED, MOVED = {"a": "changed"}, {"b": "moved"}
WRITES = {
    'File.WriteAllText(contents: "x", path: a);': CHANGED,
    'await NextFrame(); await File.AppendAllTextAsync(a, "x");': CHANGED,
    "await Task.Run(() => File.Create(a).Dispose());": CHANGED,
    "File.Copy(b, a, true);": CHANGED,
    'File.Replace(a, b, P("old"));': {"b": "moved", "old": "moved"},
    "new[] { a }.ToList().ForEach(File.Delete);": {"a": "removed"},
    "using static System.IO.File; Delete(a);": {"a": "removed"},
    'Directory.Move(P("dir"), P("x"));': {"x/c": "moved"},
    'Directory.CreateDirectory(P("x/y"));': {"x/y": "added"},
    'new DirectoryInfo(P("dir")).Delete(recursive: true);': {"dir/c": "removed"},
    'new FileInfo(a)?.MoveTo(P("n"));': {"n": "moved"},
    "FileSystemInfo info = new FileInfo(a); info.Delete();": {"a": "removed"},
    'using (var w = new StreamWriter(a) { AutoFlush = true }) w.Write("x");': CHANGED,
    'StreamWriter open = new(append: true, path: a); open.Write("buffered");': CHANGED,
    "new FileStream(mode: FileMode.Truncate, path: await Task.FromResult(a)).Close();": CHANGED,
    "File.Open(a, FileMode.Open).WriteByte(1);": CHANGED,
    'typeof(File).GetMethod("Delete").Invoke(null, new object[] { a });': {"a": "removed?"},
}
ON_CORE = {
    "File.Move(a, b, true);": MOVED,
    "File.OpenHandle(b); File.OpenHandle(a, FileMode.Create, FileAccess.Write).Close();": CHANGED,
}


@pytest.fixture
def run(game):
    fill(game.project, {"a": "a\n", "b": "b\n", "dir/c": "c\n"})

    def run(code, **fields):
        return game.execute(NAMES + code, parameters={"root": str(game.project)}, **fields)

    yield run
    shutil.rmtree(game.project / "dir")


def test_each_write_is_reported_undone_redone_and_rolled_back(game, run, runtime):
    before = state(game.project)
    for code, expected in (WRITES | (ON_CORE if runtime == "coreclr" else {})).items():
        assert listed(run(code, safetyChecks=False)) == expected, code
        after = state(game.project)
        for method, outcome in (("undo", before), ("redo", after), ("undo", before)):
            game.agent.call(method)
            assert state(game.project) == outcome, (code, method)
        assert listed(run(code, safetyChecks=False, rollback=True)) == expected, code
        assert state(game.project) == before, code


def test_a_file_that_is_too_large_can_be_read_but_not_destroyed(game, run):
    sparse(game.project / "dir/huge", TOO_LARGE)
    before = state(game.project)
    reading = (
        'using var s = new FileStream(P("dir/huge"), FileMode.Open, FileAccess.Read); s.Length'
    )
    assert run(reading)["result"] == TOO_LARGE
    for code in ('File.WriteAllText(P("dir/huge"), "");', 'new StreamWriter(P("dir/huge"));'):
        record = run(code)
        assert record["errorKind"] == "Blocked"
        assert "dir/huge was left as it is" in record["error"]
    assert state(game.project) == before


def test_a_bad_path_fails_as_it_would_have(game):
    code = (
        'try { File.WriteAllText(null, ""); } catch (ArgumentException e) { return e.ParamName; }'
    )
    assert value(game, code) == "path"
