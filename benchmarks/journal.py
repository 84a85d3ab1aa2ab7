"""The journal in Godot: what edits and their undo take, in a small scene and in a large one.

To compare with a release that has no journal, set CODE_EXEC_BASELINE to 0.2.0's `code-exec`.
"""

import contextlib
import os
from functools import partial

from tests.godot.editor import GodotEditor, create_project
from tests.support import CODE_EXEC

from .godot import open_large_scene
from .sandbox import scratch_folder
from .table import Row, medians_ms

EDITS = {
    "setting a property": "$N0.position.x += 1",
    "adding a node": "$N0.add_child(Marker3D.new())",
    "adding an instance": '$N0.add_child(load("res://main.tscn").instantiate())',
    "removing a node": "$N0.get_child(-1).free()",
}
MOVE_MANY = 'for node in scene.find_children("*", "Node3D").slice(0, 2000): node.position.x += 1'


def measure():
    commands = [CODE_EXEC, *filter(None, [os.environ.get("CODE_EXEC_BASELINE")])]
    with scratch_folder() as folder, contextlib.ExitStack() as stack:
        editors = [
            stack.enter_context(
                contextlib.closing(GodotEditor(create_project(folder / name, each)))
            )
            for name, each in zip(("new", "old"), commands, strict=False)
        ]
        for nodes, rounds in ((50, 40), (5_000, 9)):
            for editor in editors:
                open_large_scene(editor, nodes)
            edits = EDITS | ({"moving 2,000 nodes": MOVE_MANY} if nodes > 2_000 else {})
            for name, code in edits.items():
                yield from _edit_and_undo(editors, f"{name} among {nodes:,}", code, rounds)


def _edit_and_undo(editors, name, code, rounds):
    ours, *old = medians_ms(*(partial(each.run, code) for each in editors), rounds=rounds)
    yield Row(name, ours, "ms", *([old[0], "0.2.0", None, 1.2] if old else []))
    undos = (partial(each.agent.call, "undo") for each in editors)
    ours, *old = medians_ms(*undos, rounds=rounds)
    yield Row("its undo", ours, "ms", *([old[0], "0.2.0"] if old else []))
