"""Godot: snippets through MCP, guards, tracking in large scenes, memory and idle CPU."""

import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import time
from functools import partial

import anyio
import mcp
import psutil

from code_exec_godot import installer
from tests.godot.editor import (
    GodotEditor,
    create_project,
    editor_command,
    godot_environment,
    panel_of,
    seed_script_docs,
)
from tests.support import CODE_EXEC, virtual_screen

from .agents import EMPTY_MCP_SERVER
from .sandbox import scratch_folder
from .table import Row, medians_ms

QUIET_SECONDS = 120
IDLE_SAMPLES, IDLE_SAMPLE_SECONDS = 6, 4
FIVE_LINES = """var total = {}
for child in scene.get_children():
\ttotal += child.get_child_count()
scene.set_meta("total", total)
total"""
LOOP = """func half(number: int) -> int: return number >> 1
func spin() -> int:
\tvar started := Time.get_ticks_usec()
\tvar total := 0
\tvar items := [0]
\tvar curve := Curve.new()
\tfor i in 1_000_000:
\t\t%s
\treturn Time.get_ticks_usec() - started
"""
LOOP_BODIES = {
    "a sum": "total += i",
    "a call": "total += half(i)",
    "a call whose value is stored": "items[0] = half(i)",
}
HEARD_BODIES = {
    "a getter's call": "total += curve.get_point_count()",
    "a setter's call": "curve.set_bake_resolution(5)",
    "an assignment to a property": "curve.bake_resolution = 5",
}
UNGUARDED = """var script = GDScript.new()
script.source_code = "@tool\\n" + source
script.reload()
script.new().spin()"""
KINDS = ("Node3D", "MeshInstance3D", "StaticBody3D", "Marker3D", "Timer")


def measure():
    with scratch_folder() as folder:
        with virtual_screen() as display, _editor(folder / "window", display=display) as editor:
            editor.agent.call("lookup", query="Node")  # until the docs are dumped, a core is busy
            for state in ("IN", "OUT"):
                yield from _through_mcp(editor, state, "a window")
        with _editor(folder / "headless") as editor:
            for state in ("OUT", "IN"):
                yield from _through_mcp(editor, state, "headless")
            yield from _guards(editor)
            with _idle_editors(folder) as idle_rows:
                yield _memory(editor)
                yield from idle_rows()
            for nodes in (5_000, 50_000):
                yield from _large_scene(editor, nodes)


def _editor(folder, **options):
    return contextlib.closing(GodotEditor(create_project(folder), **options))


def _through_mcp(editor, focus, kind):
    """With software rendering, a window spends most of an edit's time on drawing it."""
    editor.by_hand(f"scene.get_tree().notification(Node.NOTIFICATION_APPLICATION_FOCUS_{focus})")
    environment = {"CODE_EXEC_HOME": os.environ["CODE_EXEC_HOME"]}
    server = mcp.StdioServerParameters(
        command=CODE_EXEC, args=["mcp"], cwd=editor.project, env=environment
    )

    empty = mcp.StdioServerParameters(command=sys.executable, args=["-c", EMPTY_MCP_SERVER])

    async def median_ms(server, code, pause):
        times = []
        async with mcp.Client(server) as client:
            for number in range(60):
                await anyio.sleep(pause)
                started = time.perf_counter()
                reply = await client.call_tool("execute_code", {"code": code.format(number)})
                times.append((time.perf_counter() - started) * 1000)
                assert not reply.is_error
        return statistics.median(times[10:])

    state = "focused" if focus == "IN" else "unfocused"
    reads = FIVE_LINES.replace('scene.set_meta("total", total)', "total *= 2")
    for name, code, pause in (
        ("a read", reads, 0.023),
        ("an edit", FIVE_LINES, 0.063),
        ("edits back to back", FIVE_LINES, 0),
    ):
        path = f"a new 5-line snippet through MCP, {kind}, {state}: {name}"
        ours, bare = (anyio.run(median_ms, each, code, pause) for each in (server, empty))
        yield Row(path, ours, "ms", bare, "an empty tool", at_most=10)


def _guards(editor):
    for name, body in (LOOP_BODIES | HEARD_BODIES).items():
        source = LOOP % body
        guarded = partial(editor.value, f"{source}spin()")
        bare = partial(editor.value, UNGUARDED, parameters={"source": source})
        pairs = [(guarded(), bare()) for _ in range(9)]
        ours, theirs = (statistics.median(times) / 1000 for times in zip(*pairs, strict=True))
        path = f"a guarded loop of a million passes, each {name}"
        limit = {"ratio_at_most": 2} if name in LOOP_BODIES else {"at_most": 300}
        yield Row(path, ours, "ms", theirs, "unguarded", **limit)


def _memory(editor):
    process, fresh = psutil.Process(editor.process.pid), itertools.count()

    def resident_mb_after(runs):
        for number in itertools.islice(fresh, runs):
            editor.run(f"func f(x): return x + {number}\n[1, 2].map(func(x): return f(x))")
        return process.memory_info().rss / 1e6

    before = resident_mb_after(300)
    growth = resident_mb_after(10_000) - before
    return Row("editor memory after 10,000 different snippets", growth, "MB", at_most=10)


def open_large_scene(editor, nodes):
    lines = ['[gd_scene format=3]\n[sub_resource type="BoxMesh" id="box"]']
    lines.append('[node name="Large" type="Node3D"]')
    for number in range(nodes):
        kind, parent = KINDS[number % 5], f"N{number - number % 100}" if number % 100 else "."
        lines.append(f'[node name="N{number}" type="{kind}" parent="{parent}"]')
        lines += ['mesh = SubResource("box")'] * (kind == "MeshInstance3D")
    (editor.project / f"large_{nodes}.tscn").write_text("\n".join(lines))
    editor.run(f'await open_scene("res://large_{nodes}.tscn")', timeoutMs=600_000)


def _large_scene(editor, nodes):
    open_large_scene(editor, nodes)
    edit, read = medians_ms(
        lambda: editor.run("$N0.position.x += 1"),
        lambda: editor.run("$N0.get_children().size()"),
        rounds=7 if nodes < 10_000 else 3,
        warm_up=1,
    )
    yield Row(f"a tracked edit among {nodes:,} nodes", edit, at_most=150 * nodes / 5_000)
    yield Row(f"a plain read among {nodes:,} nodes", read)


@contextlib.contextmanager
def _idle_editors(folder):
    """Windows that wait while the rest is timed: one with the addon and its panel, two without."""
    with contextlib.ExitStack() as stack:
        displays = [stack.enter_context(virtual_screen()) for _ in range(3)]
        editor = stack.enter_context(_editor(folder / "idle", display=displays[0]))
        quiet_from = time.monotonic()
        bare = [stack.enter_context(_bare_editor(folder, display)) for display in displays[1:]]

        def rows():
            time.sleep(max(0, quiet_from + QUIET_SECONDS - time.monotonic()))
            pids = [editor.process.pid, *bare, editor.editor.pid, panel_of(editor).pid]
            samples = [_cpu_percents(pids) for _ in range(IDLE_SAMPLES)]
            ours, one, other, companion, panel = zip(*samples, strict=True)
            theirs = one + other
            yield Row(
                f"editor CPU after two quiet minutes, {_spread(ours)}",
                statistics.median(ours),
                "%",
                statistics.median(theirs),
                f"without the addon, {_spread(theirs)}",
                at_most=max(theirs),
            )
            for name, own in (("the companion's", companion), ("the docked panel's", panel)):
                yield Row(f"{name} CPU meanwhile, {_spread(own)}", statistics.median(own), "%")

        yield rows


@contextlib.contextmanager
def _bare_editor(folder, display):
    installer.uninstall(project := create_project(folder / f"bare{display[1:]}"))
    seed_script_docs(project)
    command = [*editor_command(project, display), "res://main.tscn"]
    environment = godot_environment(project) | {"DISPLAY": display}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **quiet) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def _cpu_percents(pids):
    """Over the same seconds. psutil counts in ticks of 10 ms, which is more than there is."""
    clocks = [~pid << 3 | 2 for pid in pids]  # what clock_getcpuclockid gives on Linux
    before = [*map(time.clock_gettime, clocks)]
    time.sleep(IDLE_SAMPLE_SECONDS)
    used = (time.clock_gettime(clock) - start for clock, start in zip(clocks, before, strict=True))
    return [100 * seconds / IDLE_SAMPLE_SECONDS for seconds in used]


def _spread(samples):
    return f"{len(samples)} samples from {min(samples):.2f} to {max(samples):.2f}"
