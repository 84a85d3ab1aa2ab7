"""Logs, values and diagnostics, as every language uses them."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from code_exec.errors import compile_refusal
from code_exec.limits import Limits
from code_exec.logs import LogBuffer
from code_exec.values import MAX_NESTING, convert_value

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
plain_data = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=20,
)


def left_out(entries):
    notes = (re.search(r"(\d+) log lines? left out", entry["message"]) for entry in entries)
    return sum(int(note[1]) for note in notes if note)


@quick
@given(st.lists(st.text("ab\n", max_size=30), max_size=40), st.integers(40, 400))
def test_a_log_keeps_its_start_and_end_however_it_is_written(pieces, room):
    logs = LogBuffer(Limits(log=room))
    write, live, cursor = logs.printer(), [], 0
    for index, piece in enumerate([*pieces, "\n"]):
        write(piece + "\n" * (index % 2))
        if index % 7 == 0:
            entries, cursor = logs.since(cursor)
            live += entries
    live += logs.since(cursor)[0]
    text = "".join(piece + "\n" * (index % 2) for index, piece in enumerate([*pieces, "\n"]))
    lines = text.split("\n")[:-1]

    head, tail = [], []
    for kept, candidates, share in ((head, lines, room * 3 // 4), (tail, lines[::-1], room)):
        for line in candidates[: len(lines) - len(head)]:
            if sum(len(other) + 12 for other in [*head, *tail, line]) > share:
                break
            kept.append(line)
    entries = logs.finish()
    assert [e["message"] for e in entries if e["level"] == "info"] == head + tail[::-1]
    assert left_out(entries) == len(lines) - len(head) - len(tail)
    assert logs.truncated == bool(left_out(entries))
    assert left_out(live) + sum(entry["level"] == "info" for entry in live) == len(lines)


def test_a_line_too_long_for_the_whole_log_keeps_its_start():
    logs = LogBuffer(Limits(log=1_000, log_line=0))
    logs.add("info", "x" * 5_000)
    [entry] = logs.finish()
    assert entry["message"].startswith("x" * 500)
    assert "of 5000 characters" in entry["message"]


@quick
@given(st.lists(plain_data), st.integers(1, 200))
def test_a_value_is_the_start_of_its_json(data, limit):
    whole = json.dumps(data, ensure_ascii=False)
    value = convert_value(data, limit)
    assert value.truncated == (len(whole) > limit)
    if value.truncated:
        assert value.text.startswith(f"{whole[:limit]}... [truncated: {limit} of {len(whole)} ")
    else:
        assert (value.text, value.result) == (whole, data)


def test_a_result_is_bounded_and_strict():
    nested = []
    for _ in range(500):
        nested = [nested]
    for hostile in (
        list(range(1_000_000)),
        {str(n): "x" * 900 for n in range(10_000)},
        ["\ud800" * 1_000_000],
        "x" * 1_000_000,
        [float("nan"), 10**5000, 1 << 10**7],
        10**5000,
        nested,
    ):
        text = json.dumps(convert_value(hostile, 1_000).result, allow_nan=False, ensure_ascii=False)
        assert len(text.encode()) < 1_300
        assert "[" * (MAX_NESTING + 1) not in text


def test_only_what_is_shown_is_converted():
    seen = []

    def count(value):
        seen.append(value)
        return NotImplemented

    assert "1000000 items" in convert_value(["abcdefgh"] * 1_000_000, 100, count).text
    assert len(seen) < 5_000


def test_diagnostics_are_capped():
    fields = {"file": "snippet.cs", "column": 3, "id": "CS1", "severity": "error", "message": "m"}
    refusal = compile_refusal([{**fields, "line": line} for line in range(1, 26)])
    assert refusal.message.startswith("snippet.cs(1,3): error CS1: m\n")
    assert len(refusal.diagnostics) == 21
    assert "5 more" in refusal.diagnostics[-1]["message"]
