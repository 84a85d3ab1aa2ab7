"""The contract in C#, in a real program on .NET and on Mono."""

import base64
import json
from pathlib import Path

import pytest

from code_exec.contract import failure
from code_exec_service.rpc import CallError
from tests import golden
from tests.dotnet import hosts
from tests.dotnet.hosts import messages, value
from tests.support import PATIENCE_SECONDS


@pytest.mark.parametrize("case", golden.cases("csharp"), ids=str)
def test_golden(case, game):
    def execute(request):
        try:
            return game.agent.call("execute", **request)
        except CallError as refusal:
            return failure(refusal.kind, refusal.message)

    case.check(execute, game.project / ".code-exec" / "snippets")


@pytest.mark.parametrize("runtime", ["coreclr"], indirect=True)
def test_a_json_document_keeps_its_numbers(game):
    assert json.loads(value(game, 'JsonNode.Parse("""{"a": [1, "1"]}""")')) == {"a": [1, "1"]}


def test_the_examples_run(game):
    examples = list(Path(game.agent.status()["examples"]).glob("*.cs"))
    assert examples
    for example in examples:
        assert value(game, example.read_text(encoding="utf-8"))


def test_every_run_starts_fresh(game):
    code = "static class Tally { public static int Runs; }\n++Tally.Runs"
    records = [game.execute(code) for _ in range(3)]
    assert [record["result"] for record in records] == [1, 1, 1]
    assert [record["cacheHit"] for record in records] == [False, True, True]


def test_the_surroundings_are_put_back(game, tmp_path):
    read = "(Environment.CurrentDirectory, CultureInfo.CurrentCulture.Name)"
    before = value(game, read)
    change = """
        Environment.CurrentDirectory = folder;
        CultureInfo.CurrentCulture = new CultureInfo("de-DE");
        Console.SetOut(TextWriter.Null);
        new[] { 1.5 }
    """
    assert value(game, change, parameters={"folder": str(tmp_path)}) == [1.5]
    assert value(game, read) == before
    assert messages(game.execute('Console.WriteLine("heard")')) == ["heard"]


def test_a_line_that_is_written_slowly_stays_whole(game):
    code = 'Console.Write("Working... "); Thread.Sleep(100); Console.WriteLine("done");'
    assert messages(game.execute(code)) == ["Working... done"]


def test_an_edited_include_is_never_stale(game):
    for size in (1, 2):
        (game.project / ".code-exec/snippets/size.cs").write_text(f"int Size() => {size};")
        assert value(game, "Size()", include=["size.cs"]) == size


def test_files_from_other_editors_run_and_keep_their_lines(game):
    (folder := game.project / ".code-exec/snippets/工具 [a-z] (2)").mkdir()
    text = (
        '#region Words\nstring Word(int n) {\n    return "é".Substring(n); // 🌲\n}\n#endregion\n'
    )
    for data in golden.saved_forms(text):
        (folder / "Saved.CS").write_bytes(data)
        assert value(game, "Word(0)", include=[folder.name]) == "é"
        error = game.execute("Word(2)", include=[f"{folder.name}/Saved.CS"])["error"]
        assert f'File "{folder.name}/Saved.CS", line 3, in Word' in error
        assert value(game, data.decode() + "\nWord(0)") == "é"


def test_names_that_the_compiler_cannot_take_are_refused(game):
    (game.project / '.code-exec/snippets/a "b".cs').write_text("class A { }")
    endless = "List<" * 9_000 + "int" + ">" * 9_000
    for fields, cause in (
        ({"include": ['a "b".cs']}, "has a quote"),
        ({"usings": [f"A = {endless}"]}, "not a namespace"),
        ({"parameters": [{"name": "a", "type": endless, "value": []}]}, "is not C#"),
    ):
        record = game.execute("1", **fields)
        assert (record["errorKind"], cause in record["error"]) == ("InvalidRequest", True)


def test_an_assembly_that_is_loaded_from_memory_later(game, runtime, tmp_path):
    library, program = tmp_path / "Mod.dll", hosts.build(runtime)[1]
    references = [*hosts.framework(runtime), program]
    hosts.sdk().compile(library, [hosts.PROGRAMS / "Mod.cs"], references, "-target:library")
    code = "Node node = new Dragon();\n(node, Dragon.Hatched)"
    assert game.execute(code)["errorKind"] == "Compile"
    value(game, "World.LoadFromMemory(path).FullName", parameters={"path": str(library)})
    library.unlink()
    assert [value(game, code) for _ in range(2)] == [["/World/Dragon", 1], ["/World/Dragon", 2]]


def test_runs_leave_no_assemblies_behind(game, runtime):
    count = """
        for (int i = 0; i < 5; i++) { GC.Collect(); GC.WaitForPendingFinalizers(); }
        AppDomain.CurrentDomain.GetAssemblies().Count(a => a.FullName.Contains("Snippet"))
    """
    before = value(game, count)
    for number in range(12):
        value(game, f"await Task.Delay(1); new {{ Size = {number % 3} }}")
    # Mono cannot unload, and keeps one for each different request.
    assert value(game, count) <= before + (3 if runtime == "mono" else 0)


def test_a_failed_run_pins_nothing(game, runtime):
    code = """
        var node = new Node("Ghost");
        World.Watched = new WeakReference(node);
        Node Get() => node;
        await NextFrame();
        throw new ArgumentException(Get().Name);
    """
    assert game.execute(code)["errorKind"] == "Runtime"
    check = "await NextFrame(); GC.Collect(); GC.WaitForPendingFinalizers(); World.Watched.IsAlive"
    assert any(value(game, check) is False for _ in range(5))


@pytest.mark.parametrize("twice", ["new[] { a, a }", "(a, a)", "KeyValuePair.Create(a, a)"])
def test_a_value_that_doubles_at_every_level_is_copied_only_as_far_as_it_is_shown(game, twice):
    record = game.execute(f"object a = 1; for (int i = 0; i < 90; i++) a = {twice};\na")
    assert (record["value"][:9], record["truncated"]) == ("[" * 9, ["value"])


def test_a_grid_without_cells_is_copied_only_as_far_as_it_is_shown(game):
    assert game.execute("new int[1_000_000_000, 0]")["truncated"] == ["value"]


def test_wide_characters_cross_the_link_whole(game):
    text = "바위🌲" * 3000
    assert value(game, f'var text = "{text}";\n(text.Length, text)') == [12_000, text]


@pytest.mark.parametrize("opening", ["(", "a<", "if (a) ", '$"{', "a."])
def test_code_that_nests_too_deep_is_a_compile_error(game, opening):
    assert "CS8078" in game.execute(opening * 7_000 + "a;")["error"]


@pytest.mark.parametrize("runtime", ["coreclr"], indirect=True)
@pytest.mark.parametrize(("overloaded", "levels"), [("Sum", 12), ("Select", 40)])
def test_lambdas_that_would_bind_for_hours_are_a_compile_error(game, overloaded, levels):
    def nested(method, depth):
        lambdas = "".join(f"xs.{method}(n{level} => " for level in range(depth))
        return f"var xs = new List<int> {{ 1 }};\n{lambdas}xs.Any(){')' * depth}"

    code = nested(overloaded, levels).replace("Any", "Count")
    (found,) = game.execute(code)["diagnostics"]
    assert (found["id"], found["line"]) == ("CS8078", 2)
    completion = game.agent.request("complete", code=code, offset=code.index("Count"))
    assert completion.result(PATIENCE_SECONDS)["start"] == code.index("Count")
    assert value(game, nested("All", 12)) is True


def test_long_flat_code_compiles(game):
    assert value(game, "+".join(["1"] * 3_000)) == 3_000
    assert value(game, "await Task.FromResult(0)" + "+1" * 3_000) == 3_000
    assert value(game, f"var n = 0; {'n++; ' * 3_000} n") == 3_000


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("using F = System.IO.File;\nF.Delete(path);", "System.IO.File.Delete"),
        ("using static System.IO.File;\nDelete(path);", "System.IO.File.Delete"),
        ("var a = 1;\nAction<string> tidy = File.Delete; tidy(path);", "System.IO.File.Delete"),
        ("var file = new FileInfo(path);\nfile?.Delete();", "System.IO.FileInfo.Delete"),
        ("using P = System.Diagnostics.Process;\nP.Start(path);", "Process.Start"),
        ("class Quit {\n void Now() => Environment.Exit(1); }\n1", "Environment.Exit"),
        ("var a = 1;\nWorld.Wipe();", "Game.World.Wipe"),
    ],
)
def test_destructive_calls_are_blocked_by_their_meaning(game, tmp_path, code, call):
    (path := tmp_path / "keep").touch()
    record = game.execute(code, parameters={"path": str(path)})
    assert record["errorKind"] == "Blocked"
    assert f"{call} (snippet.cs, line 2)" in record["error"]
    assert path.exists()


def test_harmless_lookalikes_pass_and_checks_can_be_turned_off(game, tmp_path):
    code = """
        // File.Delete(path)
        static class File { public static int Delete(string name) => name.Length; }
        new Stopwatch().Start();
        File.Delete("Process.Start") + nameof(Environment.Exit).Length
    """
    assert value(game, code) == 17
    (path := tmp_path / "gone").touch()
    value(game, f"File.Delete({json.dumps(str(path))})", safetyChecks=False)
    assert not path.exists()


def test_an_include_is_checked_too(game):
    (game.project / ".code-exec/snippets/tidy.cs").write_text("\nvoid Tidy() => World.Wipe();")
    assert "(tidy.cs, line 2) wipes the world" in game.execute("1", include=["tidy.cs"])["error"]


def test_lookup_finds_the_hosts_members_and_the_frameworks(game):
    own = game.agent.call("lookup", query="world find")[0]
    assert own == {
        "name": "Game.World.Find",
        "kind": "method",
        "signature": "static Node World.Find(string name)",
        "doc": "Finds the Node of that name.",
    }
    assert "file exists" in game.agent.call("lookup", query="File.Exists")[0]["doc"]
    for nested in ("System.Environment.SpecialFolder", "System.Environment.SpecialFolder.Desktop"):
        assert game.agent.call("lookup", query=nested.removeprefix("System."))[0]["name"] == nested
    assert game.agent.call("lookup", query="Guard Shield") == []
    assert game.agent.call("lookup", query="Plumbing Secret") == []


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('var hero = World.Find("🌲");\nhero.He|\nvar next = 1;', ["Health"]),
        ("World.Nodes.FirstOrD|", ["FirstOrDefault"]),
        ("World.Nodes[0]?.Na|", ["Name"]),
        ("World.Wi|", ["Wipe"]),
        ("using Game.Com|", ["Combat"]),
        ("var zebra = 1; Console.Write(zeb|);", ["zebra"]),
        ('"World.Wi|"', []),
    ],
)
def test_completion(game, code, names):
    found = game.agent.call("complete", code=code.replace("|", ""), offset=code.index("|"))
    assert [item["name"] for item in found["items"]] == names


def test_the_view_and_errors_between_runs(game):
    log = 'World.OnFrame = () => { World.OnFrame = null; World.Host.Log("error", "oops"); };'
    value(game, log)
    info = game.agent.call("info")
    assert (info["level"], info["playing"], info["errors"]) == ("Forest", True, ["oops"])
    assert [item["path"] for item in info["selection"]] == ["/World/Hero"]


def test_a_screenshot(game):
    record = game.execute("await Screenshot()")
    assert record["value"] == "<screenshot 1>"
    assert base64.b64decode(record["images"][0]["data"]) == b"\1\2\3"
