"""The entry points, their settings, and what a host adds to a run."""

import ast
import base64
import json
import shutil
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest

import code_exec
from code_exec.contract import Refusal
from code_exec.logs import LogBuffer
from code_exec.request import parse_request
from code_exec.sources import read_includes


@pytest.fixture(autouse=True)
def no_converter():
    yield
    code_exec.set_value_converter(None)


def prepare(code, **fields):
    request = parse_request({"code": code, **fields})
    return code_exec.prepare(request, read_includes(request, ".py"))


def test_base64_in_and_plain_json_out():
    request = json.dumps({"code": "'바위' * 40"}, ensure_ascii=False).encode()
    for text in (base64.b64encode(request), base64.encodebytes(request).decode()):
        assert json.loads(code_exec.run_b64(text))["value"] == "바위" * 40


@pytest.mark.parametrize(
    "text", ["", "{", "[]", "null", "é", "[" * 100_000, None, 5, b"\xff"], ids=lambda t: repr(t)[:9]
)
@pytest.mark.parametrize("entry", ["run_json", "run_b64"])
def test_garbage_is_an_invalid_request(entry, text):
    assert json.loads(getattr(code_exec, entry)(text))["errorKind"] == "InvalidRequest"


@pytest.mark.parametrize(
    "options",
    [
        {"code": None},
        {"timeout_ms": False},
        {"timeout_ms": 1.5},
        {"include": [3]},
        {"include": ["a\0b"]},
        {"include_outside_root": 0},
        {"imports": ["not a module"]},
        {"parameters": [{"name": "a"}, {"name": "a"}]},
    ],
    ids=str,
)
def test_a_bad_argument_is_an_invalid_request(options):
    assert code_exec.run(**{"code": "1", **options})["errorKind"] == "InvalidRequest"
    started = code_exec.start(**{"code": "1", **options})
    assert started.step()
    started.stop()
    assert (started.response["errorKind"], started.result) == ("InvalidRequest", None)


@pytest.mark.parametrize("name", [name for name in code_exec.__all__ if name.startswith("set_")])
@pytest.mark.parametrize("value", [-1, "5", 1.5])
def test_a_setter_refuses_a_bad_value(name, value):
    with pytest.raises(ValueError, match="Expected"):
        getattr(code_exec, name)(value)


def test_a_huge_budget_is_no_error():
    assert code_exec.run("1", timeout_ms=10**400)["success"]


def test_the_converter_applies_at_every_depth():
    def convert(value):
        return {"x": value.real} if isinstance(value, complex) else NotImplemented

    code_exec.set_value_converter(convert)
    assert code_exec.run("[{'a': 1 + 0j}]")["value"] == '[{"a": {"x": 1.0}}]'
    assert code_exec.run("1j")["returnType"] == "complex"
    assert prepare("1j").start(convert=lambda _: "own").finish()["value"] == "own"
    code_exec.set_value_converter(lambda _: 1 / 0)
    assert code_exec.run("[1j]")["value"] == '["1j"]'


def test_repeated_code_is_compiled_once():
    code = f"'{id(object())} is compiled once'"
    assert [code_exec.run(code)["cacheHit"] for _ in range(2)] == [False, True]


def test_preparing_runs_nothing_and_a_program_starts_fresh(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/counter.py").write_text("note('imported')\nseen = []")
    code = "    import counter\r\n    counter.seen.append(1)\r\n    counter.seen"
    program = prepare(code, include=["lib"], includeRoot=str(tmp_path))
    assert program.source == "import counter\ncounter.seen.append(1)\ncounter.seen"
    (tmp_path / "lib/counter.py").write_text("raise SystemExit('edited after approval')")
    notes = []
    for _ in range(2):
        started = program.start(names={"note": notes.append})
        assert started.step()
        assert started.result == [1]
    assert notes == ["imported", "imported"]
    assert "counter" not in sys.modules


def test_a_compile_error_is_a_refusal():
    with pytest.raises(Refusal) as refused:
        prepare("def (")
    assert (refused.value.kind, refused.value.diagnostics[0]["line"]) == ("Compile", 1)


def test_the_compilers_warnings_stay_out_of_the_host(recwarn):
    assert code_exec.run("x = 1\n['\\d', x is 1]")["success"]
    assert not recwarn


def test_a_stop_before_the_first_step_runs_nothing():
    started = code_exec.start("print('ran')")
    started.stop()
    assert started.step()
    assert (started.response["errorKind"], started.response["logs"]) == ("Cancelled", [])


def test_a_stop_after_the_end_changes_nothing():
    started = code_exec.start("1")
    started.step()
    started.stop()
    assert started.response["success"]


def test_a_hosts_lines_join_the_log_in_order_and_can_be_read_meanwhile():
    program = prepare("print('a')\nlog('warning', 'b')\nprint('c')\nlook()")
    logs, live = LogBuffer(program.request.limits), []

    def look():
        reader = threading.Thread(target=lambda: live.extend(logs.since(1)[0]))
        reader.start()
        reader.join()

    response = program.start(logs=logs, names={"log": logs.add, "look": look}).finish()
    assert [tuple(entry.values()) for entry in response["logs"]] == [
        ("info", "a"),
        ("warning", "b"),
        ("info", "c"),
    ]
    assert live == response["logs"][1:]


def test_a_host_offers_lazy_names_through_imports(monkeypatch):
    asked = []

    class Engine(types.ModuleType):
        def __getattr__(self, name):
            if not name.startswith("_"):
                asked.append(name)
            if name != "Node3D":
                raise AttributeError(name)
            return str

        def __dir__(self):
            return ["Node3D"]

    monkeypatch.setitem(sys.modules, "engine", Engine("engine"))
    response = code_exec.run("size = len('ab')\nNode3D(size)", imports=["engine"])
    assert (response["value"], response["autoImported"], asked) == (
        "2",
        ["engine.Node3D"],
        ["Node3D"],
    )
    assert "Did you mean 'Node3D'?" in code_exec.run("Node3d()", imports=["engine"])["error"]


def test_the_hosts_own_exception_is_no_cause():
    try:
        raise KeyError("the host's")
    except KeyError:
        assert "KeyError" not in code_exec.run("1 / 0")["error"]


ALONE = """
import sys, threading, time
sys.path.insert(0, sys.argv[1])
before = set(sys.modules), time.sleep, sys.stdout, len(sys._current_frames())
from studio.vendor import runtime
runtime.shielded
assert (time.sleep, sys.stdout, len(sys._current_frames())) == before[1:]
runtime.run
heavy = {"asyncio", "difflib", "logging", "socket", "subprocess"}
assert not heavy & (set(sys.modules) - before[0])
response = runtime.run("await asyncio.sleep(0)\\nwhile True: pass", timeout_ms=500)
assert "code_exec" not in sys.modules
print(response["errorKind"])
"""


def test_it_works_copied_alone_under_any_parent(tmp_path):
    shutil.copytree(Path(code_exec.__file__).parent, tmp_path / "studio/vendor/runtime")
    command = [sys.executable, "-I", "-S", "-c", ALONE, tmp_path]
    assert subprocess.check_output(command, text=True, timeout=100) == "Timeout\n"


def test_a_hosts_transform_reaches_the_snippet_and_all_includes(tmp_path):
    def double(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant):
                node.value *= 2

    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "helper.py").write_text("b = 2")
    (tmp_path / "first.py").write_text("a = 1")
    fields = {"code": "import helper\n[a, helper.b, 3]", "include": ["first.py", "lib"]}
    request = parse_request({**fields, "includeRoot": tmp_path})
    for transform, value in ((double, "[2, 4, 6]"), (None, "[1, 2, 3]")):
        program = code_exec.prepare(request, read_includes(request, ".py"), transform)
        assert program.start().finish()["value"] == value
