"""The Python runtime, beside a bare compile and exec of the same code."""

import contextlib
import importlib
import io
import itertools
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import code_exec

from .table import Row, medians_ms

BARE = "compile + exec"
HELPERS = [f"timed_helper_{number}" for number in range(20)]
HELPER = '''"""A helper of everyday size."""
import math

SPACING = {number}


def grid(rows, columns):
    return [(row * SPACING, column * SPACING) for row in range(rows) for column in range(columns)]


def distance(a, b):
    return math.hypot(a[0] - b[0], a[1] - b[1])
'''
BLOCK = """\
def score_{block}(items):
    return sum(item * {number} for item in items if item % 2)
items_{block} = [index + {number} for index in range(5)]
if score_{block}(items_{block}) > 10:
    label = f"block {block}: {{len(items_{block})}}"
"""
# The names vary, because their luck in the globals' hash table is worth 10% either way.
LOOP = "total{0} = 0\nfor i{0} in range(1_000_000):\n    total{0} += i{0} * i{0}"
# Each makes a request of about `n` lines or items.
SHAPES = {
    "tiny functions": lambda n: numbered("def f#(): return #\n", n),
    "statements in one line": lambda n: numbered("a# = #; ", n),
    "unknown names": lambda n: "def f():\n" + numbered(" unknown#.size\n", n),
    "keys in the result": lambda n: f"{{key: [key, 'é' * 50] for key in range({n})}}",
    "pieces of one log line": lambda n: f"for _ in range({n}): sys.stderr.write('x' * 500)",
}


def measure():
    numbers = itertools.count()
    yield compare("`1 + 1`, repeated", lambda: "1 + 1", 4, 3000)
    yield compare("`len('ab')`, repeated", lambda: "len('ab')", None, 3000)
    yield compare("a new one-liner each time", lambda: f"{next(numbers)} + 1", 8, 3000)
    yield compare("a new 40-line snippet each time", lambda: script(8, next(numbers)), 2, 500)
    yield compare(
        "a new 1,000-line snippet each time", lambda: script(200, next(numbers)), None, 30
    )
    yield compare("100,000 prints", lambda: "for i in range(100_000):\n    print(i)", 2.5, 15)
    yield helpers()
    yield compare(
        "`list(range(1_000_000))` as the result", lambda: "list(range(1_000_000))", 1.5, 21
    )
    yield compare("a CPU-bound loop", lambda: LOOP.format(next(numbers)), 1.05, 61)
    yield from growth()
    yield after_idleness()
    yield Row("lateness of a stop, main thread", lateness(), at_most=8)
    with ThreadPoolExecutor() as pool:
        yield Row("lateness of a stop, other thread", pool.submit(lateness).result(), at_most=8)


def script(blocks, number):
    return "".join(BLOCK.format(block=block, number=number) for block in range(blocks)) + "label"


def bare(code):
    exec(compile(code, "snippet.py", "exec"), {})


def guarded(code, **options):
    response = code_exec.run(code, **options)
    assert response["success"], response["error"]


def compare(path, make_code, target, rounds):
    # The texts are made beforehand, and the stream is swapped outside the timing.
    codes = [make_code() for _ in range(rounds + 3)]
    ours, theirs = iter(codes), iter(codes)
    with contextlib.redirect_stdout(io.StringIO()):
        times = medians_ms(lambda: guarded(next(ours)), lambda: bare(next(theirs)), rounds=rounds)
    return Row(path, times[0], "ms", times[1], BARE, ratio_at_most=target)


def helpers():
    code = f"import {', '.join(HELPERS)}\n{HELPERS[-1]}.grid(2, 2)"
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, "lib")
        folder.mkdir()
        for number, name in enumerate(HELPERS):
            (folder / f"{name}.py").write_text(HELPER.format(number=number))

        def import_afresh():
            sys.path.insert(0, str(folder))
            importlib.invalidate_caches()
            bare(code)
            del sys.path[0]
            for name in HELPERS:
                del sys.modules[name]

        def include():
            guarded(code, include=["lib"], include_root=root)

        # A .pyc file can hide an edit, so a fresh import has to do without one.
        sys.dont_write_bytecode, before = True, sys.dont_write_bytecode
        ours, from_source = medians_ms(include, import_afresh, rounds=200)
        sys.dont_write_bytecode = before
    name = "imported afresh from source"
    return Row("20 unchanged helper modules", ours, "ms", from_source, name, ratio_at_most=0.3)


def numbered(text, count):
    return "".join(text.replace("#", str(number)) for number in range(count))


def growth():
    numbers = itertools.count()
    limits = dict.fromkeys(("max_value_chars", "max_log_chars", "max_log_line_chars"), 0)

    def uncached(code):
        return lambda: guarded(f"{next(numbers)}\n{code}", **limits)

    for name, shape in SHAPES.items():
        large, usual = medians_ms(uncached(shape(5_000)), uncached(shape(500)), rounds=9)
        yield Row(f"5,000 {name}", large, "ms", usual, "500")


def after_idleness():
    samples = {guarded: [], bare: []}
    for _, (action, times) in itertools.product(range(9), samples.items()):
        time.sleep(1)
        began = time.perf_counter()
        action("1 + 1")
        times.append((time.perf_counter() - began) * 1000)
    ours, theirs = map(statistics.median, samples.values())
    return Row("`1 + 1` after a second of idleness", ours, "ms", theirs, BARE)


def lateness(budget_ms=20):
    def stop_a_loop():
        assert code_exec.run("while True: pass", timeout_ms=budget_ms)["errorKind"] == "Timeout"

    return medians_ms(stop_a_loop, rounds=41)[0] - budget_ms
