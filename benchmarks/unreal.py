"""What the plugin costs the Unreal editor, on the stand-in.

The stand-in's engine calls are Python, so times that include them say little about a real editor.
Counts of calls carry over.
"""

import contextlib
import os
import statistics
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.table import Row, medians_ms
from tests.unreal.editor import WITH_ACTORS, UnrealEditor, install, make_project

STARTS = 7
UNCAPPED = "-fps=100000"
EDIT = WITH_ACTORS + "cubes[0].set_actor_location(cubes[0].get_actor_location() + Vector(1), 0, 0)"
# A call of no known kind, for which the whole level is read twice.
OPEN_EDIT = EDIT + "\ncubes[0].root_component.deactivate()"
SPAWN = WITH_ACTORS + "actors.spawn_actor_from_class(PointLight, Vector()).destroy_actor()"
# The best of several rounds, because a tick is far shorter than the machine's hiccups.
TIME_TICK = """
    import timeit
    tick = {}
    min(timeit.repeat(lambda: tick(0.01), number=20_000, repeat=15)) / 20_000 * 1e6"""


def measure():
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, CODE_EXEC_HOME=folder),
    ):
        project = make_project(Path(folder))
        install(project)
        yield from _start_up(project)
        with contextlib.closing(UnrealEditor(project, UNCAPPED)) as editor:
            yield from _ticks(editor)
            yield from _tracking(editor)


def _start_up(project):
    """The script, and the tick that starts the service. Its imports are on another thread."""
    times = []
    for _ in range(STARTS + 1):
        with contextlib.closing(UnrealEditor(project)) as editor:
            times.append(editor.hand("(engine.start_up_seconds + engine.longest_tick) * 1000"))
    name = "Unreal: main thread's time at start-up"
    yield Row(f"{name}, the first after an install", times[0], at_most=50)
    yield Row(name, statistics.median(times[1:]), at_most=50)


def _ticks(editor):
    empty = editor.hand(TIME_TICK.format("lambda delta: None"))
    idle = editor.hand(TIME_TICK.format("[*engine.post_tick.values()][0]"))
    yield Row("Unreal: idle tick", idle, "µs", empty, "an empty callback", at_most=2)


def _tracking(editor):
    for count in (50, 5_000):
        editor.hand(f"start_afresh({count})")
        editor.execute(OPEN_EDIT)
        calls = "engine.calls_at_work"
        before = editor.hand(calls)
        editor.execute(OPEN_EDIT)
        each = (editor.hand(calls) - before) / 2 / count
        level = f"{count:,} actors"
        yield Row(
            f"Unreal: engine calls per actor and snapshot, {level}", each, "calls", at_most=10
        )
    read, edit, spawn, open_edit = medians_ms(
        lambda: editor.execute("get_editor_subsystem(LevelEditorSubsystem).is_in_play_in_editor()"),
        lambda: editor.execute(EDIT),
        lambda: editor.execute(SPAWN),
        lambda: editor.execute(OPEN_EDIT),
        rounds=9,
    )
    baseline = open_edit, "an edit with full snapshots"
    yield Row(f"Unreal: round trip of a read, {level}", read, "ms", *baseline)
    yield Row(f"Unreal: round trip of moving one actor, {level}", edit, "ms", *baseline)
    yield Row(f"Unreal: round trip of adding and removing one, {level}", spawn, "ms", *baseline)
