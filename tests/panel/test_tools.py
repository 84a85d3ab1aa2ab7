import pytest

import code_exec
from code_exec_ui.models.constants import find_constants
from code_exec_ui.models.messages import Problem
from code_exec_ui.models.tools import ToolMaker, read_header


def maker(code, language="python", **request):
    return ToolMaker({"code": code, "language": language, "purpose": "", "request": request})


def everything(tool):
    return tool.make({literal: literal.name for literal in tool.literals})


@pytest.mark.parametrize(
    ("language", "code"),
    [
        (
            "python",
            'a: int = -2\nb: float = 3  # m\nc: str = "x#"\nd: bool = True\n'
            '"""\ne: int = 1\n"""\nif a:\n    f: int = 1\ng: int = 1 + a',
        ),
        (
            "gdscript",
            'var a: int = -2\nconst b: float = 3\nvar c := "x#"\n'
            "const d := true\nvar e = 1\n# var f := 1",
        ),
        (
            "csharp",
            'int a = -2;\nconst float b = 3f;\nstring c = "x#"; // m\n'
            "var d = true;\n/*\nint e = 1;\n*/",
        ),
    ],
)
def test_typed_top_level_constants_are_found(language, code):
    found = {constant.name: repr(constant.value) for constant in find_constants(code, language)}
    assert found == {"a": "-2", "b": "3.0", "c": "'x#'", "d": "True"}


@pytest.mark.parametrize(
    "code",
    [
        '"""Doc."""\nfrom __future__ import annotations\nsize = 3\n'
        "[size * 2.5, -1, 2 - 1, -2 ** 2]",
        'x = "a" "b"\nvalue = 1\n[x, f"{value:>3}", b"c", "🌲", dict(value=4), 1j.imag]',
        'match 2:\n    case 1: r = "one"\n    case _: r = "other"\nr',
        '    n = 1\n    n += 2\n    [n, """a\n    b"""]',
    ],
)
def test_a_tool_gives_what_its_run_gave(code):
    tool = everything(maker(code))
    assert find_constants(tool, "python")
    assert code_exec.run(tool)["value"] == code_exec.run(code)["value"] is not None


def test_a_tool_keeps_the_runs_values_and_includes():
    tool = maker("n: int = 1\n[n, at]", include=["a.py"], parameters={"n": 5, "at": [1]}).make({})
    assert tool.startswith("n: int = 5\n")
    assert read_header(tool) == {"include": ["a.py"], "parameters": {"at": [1]}}


def test_other_languages_get_their_own_declarations():
    assert (
        everything(maker('grow(2.5, &"a")', "gdscript"))
        == 'const grow_2: float = 2.5\n\ngrow(grow_2, &"a")\n'
    )
    code = "using System;\nGrow(2f);\nclass A { int b = 1; }"
    assert everything(maker(code, "csharp")) == (
        "using System;\nfloat grow = 2f;\n\nGrow(grow);\nclass A { int b = 1; }\n"
    )


@pytest.mark.parametrize("name", ["size", "class", "two words"])
def test_a_name_that_would_break_the_tool_is_refused(name):
    tool = maker("size = len('abc')")
    with pytest.raises(Problem, match=name):
        tool.make({tool.literals[0]: name})
