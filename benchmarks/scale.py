"""A run on each host through each interface, at the usual size and at ten times that.

A cell has the two times in milliseconds. The growth is the row's largest ratio between them.
"""

import contextlib
import itertools
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import code_exec
from code_exec_service.project import include_root
from tests.everywhere import stages
from tests.everywhere.dialects import quoted
from tests.everywhere.interfaces import INTERFACES
from tests.unreal.editor import WITH_ACTORS

from .sandbox import scratch_folder
from .table import figure, header, line, medians_ms

COLUMNS = ["library", *INTERFACES]
HEADER = header("Host", "Job", *COLUMNS, "Growth")
FACTORS = (1, 10)
WORDS = ["rock", "tree", "lamp", "door", "fence", "岩石", "바위", "🌲"]
MOVE_ALL = {
    stages.UNREAL: WITH_ACTORS
    + "for cube in cubes: cube.set_actor_location(cube.get_actor_location() + Vector(1), 0, 0)",
    stages.GODOT: "for node in scene.get_children(): node.position.x += 1",
    stages.GODOT_PYTHON: "for node in scene.get_children(): node.position.x += 1",
}

chance, fresh = random.Random(), itertools.count()


def measure():
    for stage in stages.STAGES:
        with scratch_folder() as folder, contextlib.closing(stage.set_up(folder)()) as host:
            jobs = Jobs(stage, host).by_name()
            times = {name: {} for name in jobs}
            memory = _added_memory(stage, host, jobs)
            # One at a time, so that an open panel does not slow the others down.
            for column, run in _ways_to_run(stage, host):
                for name, job in jobs.items():
                    times[name][column] = [_median(run, job(factor)) for factor in FACTORS]
            crowds = [partial(_crowd, host, stage.dialect, 4 * factor) for factor in FACTORS]
            times["4 clients, 5 runs each"] = {"client": medians_ms(*crowds, rounds=3, warm_up=1)}
        times["all of these: MB added to the peak memory"] = {"client": memory}
        for name, pairs in times.items():
            cells = (" / ".join(map(figure, pairs.get(column, ()))) for column in COLUMNS)
            growth = max(large / small for small, large in pairs.values())
            yield line(stage, name, *cells, f"{growth:.1f}x")


class Jobs:
    """Each sets the stage for a factor, and returns what makes a new snippet and its includes."""

    def __init__(self, stage, host):
        self._stage, self._dialect, self._host = stage, stage.dialect, host

    def by_name(self):
        scene = {"moving 200 objects": self.scene} if self._stage in MOVE_ALL else {}
        return {
            "100 lines of code": self.code,
            "10 includes of 20 lines": self.includes,
            "2,000 lines of output": self.output,
            "a result of 10,000 numbers": self.result,
            **scene,
        }

    def code(self, factor):
        return lambda: (self._definitions("own", 100 * factor), [])

    def includes(self, factor):
        names = [f"helper_{number}{self._dialect.suffix}" for number in range(10 * factor)]
        for number, name in enumerate(names):
            file = include_root(self._host.project) / name
            file.write_text(self._definitions(f"h{number}", 20), encoding="utf-8")
        return lambda: (f"h0_f0({next(fresh)})", names)

    def output(self, factor):
        say = self._dialect.say % quoted(" ".join(chance.choices(WORDS, k=8)))
        return lambda: (f"{self._dialect.repeat % (2_000 * factor, say)}\n{next(fresh)}", [])

    def result(self, factor):
        return lambda: (self._dialect.numbers % (10_000 * factor + next(fresh)), [])

    def scene(self, factor):
        if self._stage is stages.UNREAL:
            self._host.hand(f"start_afresh({200 * factor})")
        else:
            self._host.new_scene()
            self._host.run(f"for i in {200 * factor}: scene.add_child(MeshInstance3D.new())")
        return lambda: (f"{MOVE_ALL[self._stage]}\n{next(fresh)}", [])

    def _definitions(self, prefix, lines):
        dialect = self._dialect
        return "".join(
            f"{dialect.function % (f'{prefix}_f{n}', f'n * {chance.randrange(1, 999)} % 7')}\n"
            f"{dialect.declare % (f'{prefix}_v{n}', f'{prefix}_f{n}({chance.randrange(99)})')}\n"
            for n in range(lines // 2)
        )


def _ways_to_run(stage, host):
    """Each takes code and includes, and returns the error."""
    if stage is stages.BUILTIN:
        root = str(include_root(host.project))
        yield "library", lambda code, include: code_exec.run(code, include, root)["error"]
    for name, interface in INTERFACES.items():
        with interface(host, stage.dialect.language) as send:
            yield name, lambda code, include, send=send: send(code, include)().error


def _added_memory(stage, host, jobs):
    """Of the editor and its companion together. Linux keeps each process's peak."""

    processes = [Path(f"/proc/{pid}") for pid in {host.process.pid, host.editor.pid}]
    for process in processes:
        (process / "clear_refs").write_text("5")  # forget the peak of the start

    def peak():
        reports = ((process / "status").read_text() for process in processes)
        return sum(int(re.search(r"VmHWM:\s*(\d+)", report)[1]) for report in reports) / 1e3

    def run(code, include):
        return host.execute(code, include=include, language=stage.dialect.language)["error"]

    start, added = peak(), []
    for factor in FACTORS:
        for job in jobs.values():
            _median(run, job(factor))
        added.append(peak() - start)
    return added


def _median(run, make_snippet):
    snippets = [make_snippet() for _ in range(4)]

    def run_next():
        error = run(*snippets.pop())
        assert not error, error

    return medians_ms(run_next, rounds=3, warm_up=1)[0]


def _crowd(host, dialect, count):
    def work(_):
        with host.client() as client:
            for _ in range(5):
                assert client.execute("6 * 7", language=dialect.language)["result"] == 42

    with ThreadPoolExecutor(count) as pool:
        list(pool.map(work, range(count)))
