"""Random C# programs that end."""

import random
import re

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
    "((Func<int, bool>)Task.CompletedTask.Wait)(E * 0).GetHashCode()",
    "new[] { 1, 2 }.Aggregate(E, (a#, b#) => a# + b#)",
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
    "new List<int> { E * 0 }.ForEach(Thread.Sleep);",
    "{ int F#(int d#) { if (d# == 0) return E; S return F#(d# - 1); } n += F#(2); }",
    "foreach (var v# in new Box(E).Items()) { if (v# % 3 == 0) break; S }",
    "#region r#\nS\n#endregion\n",
]
# These stand only at the top level. `T` is another of them.
TOP_LEVEL = [
    "S",
    "S",
    "n += await Task.FromResult(E);",
    "{ await Task.Yield(); T }",
    "for (int i# = 0; i# < 2; i#++) T",
    "try { T } finally { await Task.Delay(1); S }",
    "using (new Box(E)) T",
    "{ async ValueTask<int> F#() { await Task.Delay(1); S return E; } n += await F#(); }",
    "{ async IAsyncEnumerable<int> F#() { yield return E; await Task.Yield(); S } "
    "await foreach (var v# in F#()) T }",
]
ENDINGS = [
    "n",
    "n;",
    "return n;",
    "(n, E)",
    "for (int i# = 0; ; i#++) try { if (i# == 1) return E; } finally { S }",
]
TYPES = """
record Pair(int First, Pair Next);
class Box(int size) : IDisposable {
    public int Twice => size * 2;
    public IEnumerable<int> Items() {
        try { yield return size; yield return 1; } finally { Dispose(); }
    }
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
        form = chance.choice(
            {"E": EXPRESSIONS, "S": STATEMENTS, "T": TOP_LEVEL, "R": ENDINGS}[hole]
        )
        form = re.sub(r"(?<=\w)#", str(next(numbers)), form)
        if form.startswith("#"):
            form = f"\n{form}"
        elif '$"' in form:
            depth = 0
        else:
            form = re.sub(" ", lambda _: chance.choice(GAPS), form)
        return re.sub(r"\b[EST]\b", lambda inner: expand(inner[0], depth - 1), form)

    parts = [expand(hole, 3) for hole in "SSSTT"] + [TYPES, "\nusing System.Text;\n", MARK]
    chance.shuffle(parts)
    usings = "using System.Collections.Concurrent; using System.Runtime.CompilerServices;"
    return f"{usings}\nint n = 1; var gate = new object(); {' '.join(parts)}\n{expand('R', 2)}"


def as_pasted(code, seed):
    """Return the code with some line ends and some margin, and the margin's width."""
    chance = random.Random(seed)
    margin, line_end = (
        chance.choice(["", "\t", "    "]),
        chance.choice(["\n", "\r\n", "\r", "\u2029"]),
    )
    return chance.choice(["", "\ufeff"]) + margin + code.replace("\n", line_end + margin), len(
        margin
    )


def mistype(code, seed):
    """Drop a word, or put another of the program's in its place."""
    chance, words = random.Random(seed), list(re.finditer(r"\w+|[^\w\s]", code))
    victim, other = chance.sample(words, 2)
    return code[: victim.start()] + chance.choice(["", other[0]]) + code[victim.end() :]


def place_of_mark(code):
    before = code.partition(MARK)[0].split("\n")
    return len(before), len(before[-1]) + 1
