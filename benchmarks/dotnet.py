"""C#: client round trips beside `csc`, the cost of the guards, and the host's memory."""

import contextlib
import itertools
import os
import statistics
import tempfile
from pathlib import Path
from unittest import mock

import psutil

from tests.dotnet import hosts

from .table import Row, medians_ms

SMALL = """var sizes = new List<int> { 1, 2, NUMBER };
var total = 0;
foreach (var size in sizes) total += size * size;
Console.WriteLine($"Total: {total}");
return total;"""
PART = """class Shape# { public int Sides = NUMBER; public double Area => Sides * 1.5; }
double Sum#(List<Shape#> shapes) => shapes.Where(s => s.Sides > 2).Sum(s => s.Area);
var shapes# = new List<Shape#>();
for (int i = 0; i < 5; i++) shapes#.Add(new Shape#());
try { Console.WriteLine(Sum#(shapes#)); }
catch (IOException error) { Console.WriteLine(error.Message); }
"""
LARGE, HUGE = ("".join(PART.replace("#", str(n)) for n in range(count)) for count in (10, 100))
TIMED = "var clock = System.Diagnostics.Stopwatch.StartNew(); {} clock.Elapsed.TotalMilliseconds"
LOOP = TIMED.format("long sum = 0; for (int i = 0; i < 30_000_000; i++) sum += i;")
CALLS = TIMED.format("int Fib(int n) => n < 2 ? n : Fib(n - 1) + Fib(n - 2); Fib(32);")
USINGS = "using System; using System.Collections.Generic; using System.IO; using System.Linq;\n"
SNIPPETS_FOR_MEMORY = 2_000

_numbers = itertools.count(3)


def measure():
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, CODE_EXEC_HOME=name):
        folder = Path(name)
        with contextlib.closing(hosts.start_console(folder)) as host:
            yield from _round_trips(host, folder)
        with contextlib.closing(hosts.start_console(folder)) as host:
            yield _memory(host)
        for runtime in hosts.RUNTIMES:
            yield from _guards(runtime, folder)


def _new(template):
    return template.replace("NUMBER", str(next(_numbers)))


def _round_trips(host, folder):
    (first,) = medians_ms(lambda: hosts.value(host, _new(SMALL)), rounds=1, warm_up=0)
    (small,) = medians_ms(lambda: hosts.value(host, _new(SMALL)), rounds=60)
    (large,) = medians_ms(lambda: hosts.value(host, _new(LARGE)), rounds=20)
    same = _new(SMALL)
    (repeated,) = medians_ms(lambda: hosts.value(host, same), rounds=300)
    csc = _csc_ms(_new(SMALL), folder)
    yield Row("C#: the first snippet after start", first, "ms", csc, "csc")
    yield Row("C#: a new 5-line snippet", small, "ms", csc, "csc", at_most=30)
    yield Row("C#: a repeated one", repeated, "ms", csc, "csc", at_most=3)
    yield Row("C#: a new 60-line snippet", large, "ms", _csc_ms(_new(LARGE), folder), "csc")
    (huge,) = medians_ms(lambda: hosts.value(host, _new(HUGE)), rounds=5, warm_up=1)
    yield Row("C#: a new 600-line snippet", huge, "ms", large, "60 lines")


def _csc_ms(code, folder):
    # csc wants types after the statements.
    lines = sorted(code.splitlines(), key=lambda line: line.startswith("class"))
    source = folder / "snippet.cs"
    source.write_text(USINGS + "\n".join(lines), encoding="utf-8")
    arguments = folder / "snippet.exe", [source], hosts.framework("coreclr")
    return medians_ms(lambda: hosts.sdk().compile(*arguments), rounds=3, warm_up=1)[0]


def _memory(host):
    hosts.value(host, _new(SMALL))
    process = psutil.Process(host.process.pid)
    before = process.memory_info().rss
    for _ in range(SNIPPETS_FOR_MEMORY):
        hosts.value(host, _new(SMALL))
    growth = (process.memory_info().rss - before) / 1e6
    return Row(f"C#: host memory after {SNIPPETS_FOR_MEMORY:,} snippets", growth, "MB", at_most=20)


def _guards(runtime, folder):
    with (
        contextlib.closing(hosts.start_game(runtime, folder)) as guarded,
        contextlib.closing(hosts.start_game(runtime, folder, GAME_GUARDS="0")) as bare,
    ):
        for path, code, target in (("tight loop", LOOP, 2), ("recursive function", CALLS, None)):
            pairs = [(hosts.value(guarded, code), hosts.value(bare, code)) for _ in range(7)]
            measured, reference = map(statistics.median, zip(*pairs, strict=True))
            name = f"C#: a guarded {path} ({runtime})"
            yield Row(name, measured, "ms", reference, "unguarded", ratio_at_most=target)
