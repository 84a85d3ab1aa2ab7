"""Whatever is sent gets a response, and the response keeps its limits.

CODE_EXEC_EXAMPLES scales how many examples each test tries.
"""

import base64
import json
import os
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

import code_exec
from tests.golden import check_shape

EXAMPLES = 4 * int(os.environ.get("CODE_EXEC_EXAMPLES", "12"))
quick = settings(derandomize=True, max_examples=EXAMPLES, deadline=None, database=None)
NOTE = re.compile(r"(?s)(.*)\.\.\. \[truncated: (\d+) of (\d+) characters shown; [\w ]+\]")

texts = st.text(st.characters() | st.sampled_from("\ud800\0\r\n\ufeff\u2029🌲"), max_size=40)
KEYWORDS = "return |await |yield |def f|class |if |lambda|global |del |break|try:|finally:|import "
words = st.sampled_from([*"()[]{}:;,.=*@#'\"\\\n\t\0\f 1xé", "\n ", "f'{", *KEYWORDS.split("|")])
code = texts | st.lists(words, max_size=12).map("".join)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "type", "value", "method"]) | texts, inner)
    ),
    max_leaves=6,
)
names = st.sampled_from(["x", "class", "__builtins__", "__name__", "__debug__", "ﬁ"]) | texts
types = st.sampled_from(["int", "float", "bool", "str"]) | data
counts = st.integers(-1, 300) | st.integers() | data
requests = st.fixed_dictionaries(
    {"code": code},
    optional={
        "include": st.lists(texts, max_size=2) | data,
        "imports": st.lists(st.sampled_from(["math", "os.path", "os.", ".", "no.such", "\ud800"])),
        "parameters": st.dictionaries(names, data, max_size=2)
        | st.lists(st.fixed_dictionaries({"name": names, "type": types, "value": data}), max_size=2)
        | data,
        "entry": data,
        **dict.fromkeys(["timeoutMs", "maxValueChars", "maxLogChars", "maxErrorChars"], counts),
    },
)


def spelt_out(text):
    return text.encode(errors="backslashreplace").decode()


def assert_kept(shown, whole, limit):
    """Return whether it was cut."""
    if len(whole) <= limit:
        assert shown == whole
    else:
        assert NOTE.fullmatch(shown).groups() == (whole[:limit], str(limit), str(len(whole)))
    return len(whole) > limit


@quick
@given(request=requests)
def test_any_request_is_answered(tmp_path_factory, request):
    root = tmp_path_factory.getbasetemp() / "no includes"
    root.mkdir(exist_ok=True)
    text = json.dumps({**request, "includeRoot": str(root)})
    for answer in (code_exec.run_json(text), code_exec.run_b64(base64.b64encode(text.encode()))):
        check_shape(json.loads(answer))


@quick
@given(code)
def test_any_code_is_answered_in_its_own_lines(code):
    response = code_exec.run(code)
    check_shape(response)
    if response["errorKind"] in ("Compile", "Runtime"):
        assert 'File "snippet.py", line ' in response["error"]


@quick
@given(texts | st.binary() | data, st.integers(0, 60))
def test_anything_in_place_of_a_request_is_answered(garbage, position):
    request = '{"code": "6 * 7", "timeoutMs": 5000, "imports": ["math"]}'
    for text in (garbage, f"{request[:position]}{garbage}{request[position:]}"):
        check_shape(json.loads(code_exec.run_json(text)))
        check_shape(json.loads(code_exec.run_b64(text)))
    check_shape(code_exec.run(garbage, imports=garbage, timeout_ms=garbage))


@quick
@given(texts, st.integers(1, 60))
def test_a_value_and_an_error_keep_their_start(text, limit):
    options = {"parameters": {"text": text}, "max_value_chars": limit}
    response = code_exec.run("text", **options)
    assert response["truncated"] == ["value"] * assert_kept(
        response["value"], spelt_out(text), limit
    )
    whole = code_exec.run("raise OSError(text)", **options)["error"]
    response = code_exec.run("raise OSError(text)", **options, max_error_chars=limit)
    assert response["truncated"] == ["error"] * assert_kept(response["error"], whole, limit)


@quick
@example(["\ud800", "long\r", "\n"], 3, "stderr")
@given(st.lists(texts, max_size=8), st.integers(1, 30), st.sampled_from(["stdout", "stderr"]))
def test_each_log_line_keeps_its_start_however_it_is_written(pieces, limit, stream):
    response = code_exec.run(
        f"for piece in pieces: sys.{stream}.write(piece)\nprint(file=sys.{stream})",
        parameters={"pieces": pieces},
        max_log_line_chars=limit,
    )
    lines = [spelt_out(line.removesuffix("\r")) for line in "".join(pieces).split("\n")]
    pairs = zip(response["logs"], lines, strict=True)
    cuts = [assert_kept(entry["message"], line, limit) for entry, line in pairs]
    assert response["truncated"] == ["logs"] * any(cuts)


@quick
@given(st.lists(st.tuples(texts, st.integers(0, 50))), st.integers(1, 900), st.integers(0, 400))
def test_a_log_stays_within_its_room_and_counts_what_it_leaves_out(pieces, room, line_limit):
    response = code_exec.run(
        "for text, times in pieces: print(text * times, file=sys.stderr if times % 2 else None)",
        parameters={"pieces": pieces},
        max_log_chars=room,
        max_log_line_chars=line_limit,
    )
    kept = [entry["message"] for entry in response["logs"] if entry["level"] != "warning"]
    notes = [entry["message"] for entry in response["logs"] if entry["level"] == "warning"]
    assert sum(len(message) + 12 for message in kept) <= room
    left_out = sum(int(re.search(r"\d+", note)[0]) for note in notes)
    assert len(kept) + left_out == sum(text.count("\n") * times + 1 for text, times in pieces)
    assert len(notes) == bool(left_out) <= ("logs" in response["truncated"])
