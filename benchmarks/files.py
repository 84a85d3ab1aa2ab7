"""Files: what the journal adds to a run, in a small project and in one of 20,000 files.

To compare with a release that has no journal, set CODE_EXEC_BASELINE to 0.2.0's `code-exec`.
"""

import contextlib
import itertools
import os
import subprocess
from functools import partial

from tests.godot.editor import GodotEditor, create_project
from tests.support import CODE_EXEC, HostProcess

from .sandbox import scratch_folder
from .table import Row, medians_ms

FOLDERS, FILES_IN_EACH = 200, 100
WRITES = {
    "built-in": "open('note.txt', 'w').write('{}')",
    "Godot": 'FileAccess.open("res://note.txt", FileAccess.WRITE).store_string("{}")',
}


def measure():
    for name, start in (("built-in", _builtin), ("Godot", _godot)):
        with scratch_folder() as folder, contextlib.ExitStack() as hosts:
            yield from _round_trips(name, partial(_enter, hosts, start), folder)


def _round_trips(name, start, folder):
    _fill(folder / "large")
    small, large = start(folder / "small"), start(folder / "large")
    if name == "built-in":  # Godot's own first scan of them takes longer than their first copy
        (first,) = medians_ms(lambda: _run(large, "1"), rounds=1, warm_up=0)
        yield Row(f"{name}: the first run in 20,000 new files", first)
    hosts = [small, large]
    if baseline := os.environ.get("CODE_EXEC_BASELINE"):
        hosts.append(start(folder / "old", baseline))
    runs = [partial(_run, host, "1 + 1") for host in hosts]
    in_small, in_large, *old = medians_ms(*runs, rounds=1000, warm_up=200)
    reference = (
        {"reference": old[0], "reference_name": "0.2.0", "ratio_at_most": 1.2} if old else {}
    )
    yield Row(f"{name}: a run that writes no file", in_small, **reference)
    yield Row(f"{name}: the same in 20,000 files", in_large, "ms", in_small, "few", None, 1.3)
    numbers = itertools.count()
    (writing,) = medians_ms(lambda: _run(large, WRITES[name].format(next(numbers))), rounds=100)
    yield Row(f"{name}: a run that writes one of them", writing)


def _run(host, code):
    record = host.execute(code)
    assert record["success"], record["error"]


def _fill(project):
    for folder in range(FOLDERS):
        (place := project / f"part_{folder}").mkdir(parents=True)
        for file in range(FILES_IN_EACH):
            text = f'[gd_resource type="Resource" format=3]\n\n[resource]\n; {folder} {file}\n'
            (place / f"item_{file}.tres").write_text(text)


def _enter(hosts, start, project, command=CODE_EXEC):
    project.mkdir(exist_ok=True)
    return hosts.enter_context(contextlib.closing(start(project, command)))


def _builtin(project, command):
    return HostProcess.builtin(project, command, cwd=project, stderr=subprocess.DEVNULL)


def _godot(project, command):
    return GodotEditor(create_project(project, command))
