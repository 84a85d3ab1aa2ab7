"""Properties of the GDScript front end and of values on the link, on seeded random input.

For a longer search, set SEEDS to a larger number.
"""

import os
import random
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.godot.programs import generate

SEEDS = range(int(os.environ.get("SEEDS", 12)))
UNGUARDED = """var script = GDScript.new()
script.source_code = source
script.set_path_cache("res://addons/code_exec/snippet_plain_%d.gd" % source.hash())
assert(script.reload() == OK)
script.new().main()"""
PIECES = (
    *("func", "func f():", "class A:", "var", "x", "=", ":=", ":", ";", ",", ".", "(", ")", "["),
    *("]", "{", "}", "\n", "\n\t", "\n  ", "\\", '"', "'", '"""', "#", "@", "$", "%", "await"),
    *("if", "else", "for", "in", "match", "return", "static", "const", "enum", "signal", "get"),
    *("set", "extends", "scene", "free()", "print(", "self", "super", "->", "1", "é", "\0", "\r"),
)
quick = settings(max_examples=3 * len(SEEDS), derandomize=True, deadline=None, database=None)


def traced(editor, code, failing=-1, **fields):
    """A run's record and its trace. The trace's first item counts assignments."""
    editor.run('Engine.set_meta("trace", [0])')
    parameters = {"failing": failing, **fields.pop("parameters", {})}
    record = editor.execute(code, parameters=parameters, **fields)
    return record, editor.value('Engine.get_meta("trace")', maxValueChars=0)


def as_files(program, seed):
    """With an include or not, with tabs or spaces."""
    indent = "\t" if seed % 3 else "    "
    functions, statements = (
        part.replace("\t", indent) for part in (program.functions, program.statements)
    )
    if seed % 2:
        return {"snippet.gd": functions + statements}
    return {"generated.gd": functions, "snippet.gd": statements}


def run_files(editor, files, failing=-1):
    *includes, _ = files
    for name in includes:
        (editor.include_root / name).write_text(files[name], encoding="utf-8")
    return traced(editor, files["snippet.gd"], failing, include=includes)


def place_of(files, pattern):
    name, text = next(file for file in files.items() if re.search(pattern, file[1]))
    return name, text.count("\n", 0, re.search(pattern, text).start()) + 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_guarded_program_does_what_the_unguarded_one_does(shared_editor, seed):
    program = generate(seed)
    plain, plain_trace = traced(shared_editor, UNGUARDED, parameters={"source": program.script})
    record, trace = run_files(shared_editor, as_files(program, seed))
    assert (plain["error"], record["error"]) == (None, None)
    assert (record["result"], trace) == (plain["result"], plain_trace)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_happens_after_an_error_and_its_line_is_named(shared_editor, seed):
    files = as_files(generate(seed), seed)
    _, whole = run_files(shared_editor, files)
    marks = sorted({item for item in whole if str(item).startswith("mark ")})
    for mark in random.Random(seed).sample(marks, min(4, len(marks))):
        number = int(mark.split()[1])
        record, trace = run_files(shared_editor, files, number)
        assert record["errorKind"] == "Runtime"
        assert trace[1:] == whole[1 : whole.index(mark) + 1]
        for pattern in (rf"(mark|holder)\({number}\)", r"\[\]\[number\]"):
            # Godot knows only the line on which a statement starts.
            place = place_of(files, rf"(.*(\(|\\|two)\n)?.*{pattern}")
            assert '"{}", line {},'.format(*place) in record["error"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mistake", ["mark(undeclared)", "mark(1 +* 2)"])
def test_a_compile_error_is_on_its_line(shared_editor, seed, mistake):
    files = as_files(generate(seed), seed)
    call = random.Random(seed).choice(re.findall(r"mark\(\d+\)", "".join(files.values())))
    place = place_of(files, re.escape(call))
    planted = {name: text.replace(call, mistake) for name, text in files.items()}
    record, trace = run_files(shared_editor, planted)
    assert (record["errorKind"], trace) == ("Compile", [0])
    assert (record["diagnostics"][0]["file"], record["diagnostics"][0]["line"]) == place


@st.composite
def damaged_programs(draw):
    code = generate(draw(st.integers(0, 50))).snippet
    start = draw(st.integers(0, len(code)))
    return code[:start] + draw(st.sampled_from(PIECES)) + code[start + draw(st.integers(0, 9)) :]


@settings(quick, max_examples=10 * len(SEEDS))
@given(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join) | damaged_programs())
@example("func():")
def test_any_text_gets_a_response(shared_editor, code):
    start = shared_editor.log.stat().st_size
    record, _ = traced(shared_editor, f"pass\n{code}", timeoutMs=300)
    assert record["errorKind"] in ("None", "Compile", "Runtime", "Timeout"), record["error"]
    assert not shared_editor.addon_errors(start)


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
DATA = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False).map(lambda number: number + 0.0)  # no -0.0
    | TEXT,
    lambda items: st.lists(items) | st.dictionaries(TEXT, items),
    max_leaves=12,
)


@quick
@given(DATA)
@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("gdscript", "[data]"),
        ("python", "Engine.set_meta('data', [data])\nEngine.get_meta('data')"),
    ],
    ids=["gdscript", "python"],
)
def test_data_comes_back_from_the_engine_as_it_went(shared_editor, language, code, data):
    result = shared_editor.value(code, language=language, parameters={"data": data})
    assert repr(result) == repr([data])
