"""Generated programs: the guards change no result and move no line or column.

CODE_EXEC_EXAMPLES sets how many programs each test tries.
"""

import contextlib
import json
import os
import random
import re

import pytest

from code_exec.limits import Limits
from code_exec.logs import LogBuffer
from code_exec.values import VALUE_HINT
from tests.dotnet import hosts
from tests.dotnet.generated import MARK, as_pasted, generate, mistype, place_of_mark
from tests.dotnet.hosts import messages, value
from tests.golden import check_shape

EXAMPLES = int(os.environ.get("CODE_EXEC_EXAMPLES", "12"))
KEYWORDS = (
    "class record using namespace static async await return new var int void for do goto lock try "
    "catch finally from in /* // => Thread.Sleep F() {} .Result"
)
WORDS = [
    *"{}()[];,.<>=?:\"'@$#*&\\\n\0\u2028 1x🌲",
    *("\n#if A\n", "\n#endif\n"),
    *(f" {word} " for word in KEYWORDS.split()),
]


@pytest.fixture(scope="module")
def unguarded(shared_game, runtime, tmp_path_factory):
    project = tmp_path_factory.mktemp("unguarded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(shared_game.project.parent))
        host = hosts.start_game(runtime, project, GAME_GUARDS="0")
    with contextlib.closing(host):
        yield host


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_guards_change_no_result(game, unguarded, seed):
    code = generate(seed).replace(MARK, "")
    expected, guarded = unguarded.execute(code), game.execute(code)
    assert expected["success"], expected["error"]
    assert (guarded["result"], messages(guarded)) == (expected["result"], messages(expected))


@pytest.mark.parametrize("seed", range(1000, 1000 + EXAMPLES // 2))
def test_a_planted_error_is_reported_in_its_place(game, seed):
    code = generate(seed)
    line, column = place_of_mark(code)
    pasted, margin = as_pasted(code, seed)
    file = "planted [1].cs" if seed % 2 else "snippet.cs"

    def execute(statement):
        text = pasted.replace(MARK, statement)
        if file == "snippet.cs":
            return game.execute(text)
        (game.project / ".code-exec/snippets" / file).write_bytes(text.encode())
        return game.execute("1", include=[file])

    (found,) = execute("nope();")["diagnostics"]
    place = found["file"], found["line"], found["column"] - margin, found["id"]
    assert place == (file, line, column, "CS0103")
    assert execute("n = ;")["diagnostics"][0]["line"] == line
    error = execute('int.Parse("x");')["error"]
    assert re.findall(r'File "(.*)", line (\d+)', error) == [(file, str(line))]


@pytest.mark.parametrize("runtime", ["coreclr"], indirect=True)
@pytest.mark.parametrize("seed", range(2000, 2000 + EXAMPLES))
def test_a_typing_mistake_is_explained_in_the_authors_terms(game, seed):
    record = game.execute(mistype(generate(seed).replace(MARK, ""), seed), timeoutMs=200)
    assert not re.search(r"__|Guard|<generated>", record["error"] or "")
    assert all(found["column"] for found in record["diagnostics"] if found["id"].startswith("CS"))


@pytest.mark.parametrize("runtime", ["coreclr"], indirect=True)
def test_any_text_is_answered_in_the_authors_terms(game):
    chance = random.Random(1)
    for _ in range(EXAMPLES * 5):
        code = "".join(chance.choices(WORDS, k=chance.randint(1, 7))) + chance.choice(";})1")
        record = game.execute(code, timeoutMs=200)
        check_shape(record)
        assert record["errorKind"] in ("None", "Compile", "Runtime", "Timeout"), code
        assert not re.search(r"__|Guard|<generated>", record["error"] or ""), code


def test_values_and_logs_keep_their_limits(game):
    chance = random.Random(2)
    for _ in range(EXAMPLES):
        sizes = chance.choices([0, 1, 3, 40], k=chance.randint(1, 30))
        rows = [{"é": "".join(chance.choices('ab"\\바🌲', k=size))} for size in sizes]
        limit, whole = chance.randint(1, 400), json.dumps(rows, ensure_ascii=False)
        record = game.execute(
            'foreach (var row in rows) Console.WriteLine(row["é"]);\nrows',
            parameters={"rows": rows},
            maxValueChars=limit,
            maxLogChars=400,
            maxLogLineChars=9,
        )
        note = f"... [truncated: {limit} of {len(whole)} characters shown; {VALUE_HINT}]"
        assert record["value"] == whole[:limit] + note * (len(whole) > limit)
        expected = LogBuffer(Limits(log=400, log_line=9))
        expected.add("info", "".join(f"{row['é']}\n" for row in rows))
        assert record["logs"] == expected.finish()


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
