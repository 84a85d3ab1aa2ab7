"""Godot: snippets through MCP, guards, tracking in large scenes, memory and idle CPU."""

import contextlib
import itertools
import os
import statistics
import subprocess
import time

import anyio
import mcp
import psutil

from code_exec_godot import installer
from tests.godot.editor import GodotEditor, create_project, editor_command, godot_environment
from tests.support import CODE_EXEC, virtual_screen

from .sandbox import scratch_folder
from .table import Row, medians_ms

QUIET_SECONDS = 120
FIVE_LINES = """var total = {}
for child in scene.get_children():
\ttotal += child.get_child_count()
scene.set_meta("total", total)
total"""
LOOP = """func spin() -> int:
\tvar started := Time.get_ticks_usec()
\tvar total := 0
\tfor i in 3_000_000:
\t\ttotal += i
\treturn Time.get_ticks_usec() - started
"""
UNGUARDED = """var script = GDScript.new()
script.source_code = "@tool\\n" + source
script.reload()
script.new().spin()"""
KINDS = ("Node3D", "MeshInstance3D", "StaticBody3D", "Marker3D", "Timer")


def measure():
    with scratch_folder() as folder, _idle_pair(folder) as idle_cpu:
        with virtual_screen() as display, _editor(folder / "window", display=display) as editor:
            for state in ("IN", "OUT"):
                yield from _through_mcp(editor, state, "a window")
        with _editor(folder / "headless") as editor:
            for state in ("OUT", "IN"):
                yield from _through_mcp(editor, state, "headless")
            yield _guards(editor)
            yield _memory(editor)
            for nodes in (5_000, 50_000):
                yield from _large_scene(editor, nodes)
        yield idle_cpu()


def _editor(folder, **options):
    return contextlib.closing(GodotEditor(create_project(folder), **options))


def _through_mcp(editor, focus, kind):
    """With software rendering, a window spends most of an edit's time on drawing it."""
    editor.by_hand(f"scene.get_tree().notification(Node.NOTIFICATION_APPLICATION_FOCUS_{focus})")
    environment = {"CODE_EXEC_HOME": os.environ["CODE_EXEC_HOME"]}
    server = mcp.StdioServerParameters(
        command=CODE_EXEC, args=["mcp"], cwd=editor.project, env=environment
    )

    async def median_ms(code, pause):
        times = []
        async with mcp.Client(server) as client:
            for number in range(60):
                await anyio.sleep(pause)
                started = time.perf_counter()
                reply = await client.call_tool("execute_code", {"code": code.format(number)})
                times.append((time.perf_counter() - started) * 1000)
                assert reply.structured_content["success"]
        return statistics.median(times[10:])

    state = "focused" if focus == "IN" else "unfocused"
    reads = FIVE_LINES.replace('scene.set_meta("total", total)', "total *= 2")
    for name, code, pause in (("a read", reads, 0.023), ("an edit", FIVE_LINES, 0.063)):
        path = f"a new 5-line snippet through MCP, {kind}, {state}: {name}"
        yield Row(path, anyio.run(median_ms, code, pause), at_most=10)


def _guards(editor):
    pairs = [
        (editor.value(f"{LOOP}spin()"), editor.value(UNGUARDED, parameters={"source": LOOP}))
        for _ in range(9)
    ]
    guarded, bare = (statistics.median(times) / 1000 for times in zip(*pairs, strict=True))
    return Row("a guarded loop of 3 million passes", guarded, "ms", bare, "unguarded", None, 2)


def _memory(editor):
    process, fresh = psutil.Process(editor.process.pid), itertools.count()

    def resident_mb_after(runs):
        for number in itertools.islice(fresh, runs):
            editor.run(f"func f(x): return x + {number}\n[1, 2].map(func(x): return f(x))")
        return process.memory_info().rss / 1e6

    before = resident_mb_after(300)
    growth = resident_mb_after(10_000) - before
    return Row("editor memory after 10,000 different snippets", growth, "MB", at_most=10)


def _large_scene(editor, nodes):
    lines = ['[gd_scene format=3]\n[sub_resource type="BoxMesh" id="box"]']
    lines.append('[node name="Large" type="Node3D"]')
    for number in range(nodes):
        kind, parent = KINDS[number % 5], f"N{number - number % 100}" if number % 100 else "."
        lines.append(f'[node name="N{number}" type="{kind}" parent="{parent}"]')
        lines += ['mesh = SubResource("box")'] * (kind == "MeshInstance3D")
    (editor.project / f"large_{nodes}.tscn").write_text("\n".join(lines))
    editor.run(f'await open_scene("res://large_{nodes}.tscn")', timeoutMs=600_000)
    edit, read, unknown = medians_ms(
        lambda: editor.run("$N0.position.x += 1"),
        lambda: editor.run("$N0.get_children().size()"),
        lambda: editor.run("$N0.get_viewport()"),
        rounds=7 if nodes < 10_000 else 3,
        warm_up=1,
    )
    yield Row(f"a tracked edit among {nodes:,} nodes", edit, at_most=150 * nodes / 5_000)
    yield Row(f"a plain read among {nodes:,} nodes", read)
    yield Row(f"a read that may be an edit, among {nodes:,} nodes", unknown)


@contextlib.contextmanager
def _idle_pair(folder):
    """Two editors that wait while the rest is timed, one with the addon and one without."""
    installer.uninstall(bare_project := create_project(folder / "bare"))
    command = [*editor_command(bare_project), "res://main.tscn"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        _editor(folder / "idle") as editor,
        subprocess.Popen(command, env=godot_environment(bare_project), **quiet) as bare,
    ):
        quiet_from = time.monotonic()

        def row():
            time.sleep(max(0, quiet_from + QUIET_SECONDS - time.monotonic()))
            processes = [psutil.Process(pid) for pid in (editor.process.pid, bare.pid)]
            for process in processes:
                process.cpu_percent()
            time.sleep(10)
            ours, theirs = (process.cpu_percent() for process in processes)
            return Row("editor CPU after two quiet minutes", ours, "%", theirs, "without the addon")

        try:
            yield row
        finally:
            bare.kill()
