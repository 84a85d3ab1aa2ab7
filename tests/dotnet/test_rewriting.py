"""Generated programs: the guards change no result and move no line or column."""

import contextlib
import random
import re

import pytest

from tests.dotnet import hosts
from tests.dotnet.hosts import messages, value

# Each `E` is an int expression and each `S` a statement. `#` makes a name unique.
EXPRESSIONS = [
    "(E + E) % 97",
    "(E > 5 ? E : E)",
    "((Func<int>)(() => E))()",
    "((Func<int, int>)(delegate (int v#) { return v# + E; }))(2)",
    "new[] { 1, 2 }.Select(v# => v# * E).Sum() % 97",
    "(from v# in new[] { 1, 2, 3 } where v# != E select v# + E).Sum() % 97",
    "Task.FromResult(E).Result",
    "(Task.FromResult(E)?.Result ?? 0)",
    "new ValueTask<int>(E).GetAwaiter().GetResult()",
    "new { Task.FromResult(E).Result }.Result",
    "Task.WaitAny(Task.FromResult(E))",
    "(new BlockingCollection<int> { 7 }.TryTake(out var v#, 9) ? v# : -1)",
    "((E) switch { < 3 => E, var v# => v# })",
    '$"🌲{(E)}".Length',
    "new Box(E).Twice",
    "new Pair(E, null).ToString().Length",
    "Box.Quote(() => E).Length",
    "n++",
]
STATEMENTS = [
    "n += E;",
    "Console.WriteLine(E);",
    "if (E % 2 == 0) S else S",
    "for (int i# = 0; i# < 2; i#++) S",
    "foreach (var (a#, b#) in new[] { (E, 1) }) { n += a# + b#; S }",
    "{ int i# = 0; do S while (++i# < 2); }",
    "{ int i# = 0; while (i#++ < 3) if (i# == 2) continue; else S }",
    "{ int i# = 0; l#: S if (++i# < 2) goto l#; }",
    "switch (E % 2) { case 0: n++; goto default; default: S break; }",
    "try { S throw new IOException(); } catch (IOException) when (E >= 0) { S } catch { n--; }",
    "try { S } finally { S }",
    "{ int v#; try { S } finally { v# = E; } n += v#; }",
    "lock (gate) S",
    "using (new Box(E)) S",
    "{ void F#() { S } F#(); }",
    "{ IEnumerable<int> F#() { yield return E; S } n += F#().Sum(); }",
    "{ async Task F#() { await Task.CompletedTask; S } F#().Wait(); }",
    "{ Action a# = () => n += E; a#(); }",
    "Thread.Sleep(E * 0);",
    "#region r#\nS\n#endregion\n",
]
TYPES = """
record Pair(int First, Pair Next);
class Box(int size) : IDisposable {
    public int Twice => size * 2;
    public void Dispose() => Console.WriteLine("disposed");
    public static string Quote(Func<int> f, [CallerArgumentExpression("f")] string s = "") => s;
}
"""
GAPS = [" ", " ", " ", "\n", "\n\t", " /* 🌲 */ ", " // note\n"]
MARK = "MARK"


def generate(seed):
    """A program in which the statement MARK is reached once."""
    chance, numbers = random.Random(seed), iter(range(10**6))

    def expand(hole, depth):
        if depth <= 0:
            return chance.choice(["n", "3", "8"] if hole == "E" else ["n++;", ";"])
        form = chance.choice(EXPRESSIONS if hole == "E" else STATEMENTS)
        form = re.sub(r"(?<=\w)#", str(next(numbers)), form)
        if form.startswith("#"):
            form = f"\n{form}"
        elif '$"' in form:
            depth = 0
        else:
            form = re.sub(" ", lambda _: chance.choice(GAPS), form)
        return re.sub(r"\b[ES]\b", lambda inner: expand(inner[0], depth - 1), form)

    parts = [expand("S", 3) for _ in range(5)] + [TYPES, "\nusing System.Text;\n", MARK]
    chance.shuffle(parts)
    usings = "using System.Collections.Concurrent; using System.Runtime.CompilerServices;"
    return f"{usings}\nint n = 1; var gate = new object(); {' '.join(parts)}\nn"


def mistype(code, seed):
    """Drop a word, or put another of the program's in its place."""
    chance, words = random.Random(seed), list(re.finditer(r"\w+|[^\w\s]", code))
    victim, other = chance.sample(words, 2)
    return code[: victim.start()] + chance.choice(["", other[0]]) + code[victim.end() :]


def place_of_mark(code):
    before = code.partition(MARK)[0].split("\n")
    return len(before), len(before[-1]) + 1


@pytest.fixture(scope="module")
def unguarded(shared_game, runtime, tmp_path_factory):
    project = tmp_path_factory.mktemp("unguarded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(shared_game.project.parent))
        host = hosts.start_game(runtime, project, GAME_GUARDS="0")
    with contextlib.closing(host):
        yield host


@pytest.mark.parametrize("seed", range(12))
def test_guards_change_no_result(game, unguarded, seed):
    code = generate(seed).replace(MARK, "")
    expected, guarded = unguarded.execute(code), game.execute(code)
    assert expected["success"], expected["error"]
    assert (guarded["result"], messages(guarded)) == (expected["result"], messages(expected))


@pytest.mark.parametrize("seed", range(100, 106))
def test_a_planted_error_is_reported_in_its_place(game, seed):
    code = generate(seed)
    line, column = place_of_mark(code)
    (found,) = game.execute(code.replace(MARK, "nope();"))["diagnostics"]
    assert (found["line"], found["column"], found["id"]) == (line, column, "CS0103")
    error = game.execute(code.replace(MARK, 'int.Parse("x");'))["error"]
    assert re.findall(r'File "snippet.cs", line (\d+)', error) == [str(line)]


@pytest.mark.parametrize("runtime", ["coreclr"], indirect=True)
@pytest.mark.parametrize("seed", range(200, 215))
def test_a_typing_mistake_is_explained_in_the_authors_terms(game, seed):
    record = game.execute(mistype(generate(seed).replace(MARK, ""), seed), timeoutMs=200)
    assert not re.search(r"__|Guard|<generated>", record["error"] or "")
    assert all(found["column"] for found in record["diagnostics"] if found["id"].startswith("CS"))


def test_waits_for_the_snippets_own_tasks_keep_their_meaning(game):
    code = """
        async Task<int> F() { await Task.Delay(5); return 4; }
        async ValueTask<int> V() => await F();
        int faults = 0;
        var cancelled = Task.FromCanceled(new CancellationToken(true));
        try { Task.WaitAll(Task.FromException(new IOException()), cancelled); }
        catch (AggregateException error) { faults = error.InnerExceptions.Count; }
        new object[] {
            F().Wait(20_000), Task.WaitAll([F()], TimeSpan.FromSeconds(20)), Task.Delay(-1).Wait(5),
            Task.WaitAny(Task.Delay(-1), F()), F()?.Result, V().Result, faults,
        }
    """
    assert value(game, code) == [True, True, False, 1, 4, 4, 2]


def test_a_shielded_handler_can_be_removed(game):
    code = """
        int calls = 0;
        void Count(object sender, int n) => calls++;
        var source = new Progress<int>();
        source.ProgressChanged += Count;
        source.ProgressChanged += Count;
        source.ProgressChanged -= Count;
        ((IProgress<int>)source).Report(1);
        for (int i = 0; i < 3; i++) await NextFrame();
        calls
    """
    assert value(game, code) == 1
