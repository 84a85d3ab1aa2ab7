"""Make docs/panel.png: the panel, after an agent and a designer have worked in a real Godot.

python -m docs.make_screenshot        in the tests' environment, which has Godot and Xvfb
"""

import contextlib
import os
import tempfile
from pathlib import Path

from code_exec_ui.app import create_panel
from tests.godot.editor import GodotEditor, create_project
from tests.panel.driver import Designer, click, fill, idle, press, until
from tests.support import virtual_screen

LAYOUT = """## Places around a circle.
func on_circle(step: int, steps: int, radius: float) -> Vector3:
\treturn Vector3(radius, 0, 0).rotated(Vector3.UP, TAU * step / steps)
"""
RING = """var count: int = 8
var radius: float = 4.0
var label: String = "Pillar"

for step in count:
\tvar pillar := CSGCylinder3D.new()
\tpillar.name = "%s%d" % [label, step]
\tpillar.height = 3.0
\tpillar.position = on_circle(step, count, radius)
\tscene.add_child(pillar, true)
\tpillar.owner = scene
\tprint("Placed ", pillar.name)
"""
RAISE = """for pillar in scene.find_children("Pillar*").slice(0, 3):
\tpillar.position.y += 1.5
\tprint("Raised ", pillar.name)
push_warning("Pillar3 is left as it is")
"""
LIST = "scene.get_children().map(func(node): return {name = node.name, x = node.position.x})"


def work(godot, designer):
    agent = godot.client("agent")

    def ask(purpose, code, **fields):
        idle(1)
        index = agent.execute(code, purpose=purpose, **fields)["index"]
        designer.row_of(index)
        return index

    ring = ask("Place a ring of pillars", RING, include=["layout.gd"])
    ask("List what is in the courtyard", LIST)
    ask("Dim the sun", 'scene.get_node("Sun").light_energy = 0.4')
    raised = ask("Raise the north pillars", RAISE)
    designer.select(raised)
    press(designer.result, "Undo")
    until(lambda: designer.record["undone"])
    designer.select(ring)
    fill(designer.field("count"), "12")
    fill(designer.field("radius"), "7.5")
    fill(designer.field("label"), "Outer")
    click(designer.editor.page.run_button)
    assert designer.ended(raised + 1)["success"], designer.record["error"]
    ask("Check the result", "await screenshot()")
    designer.select(raised + 1)


@contextlib.contextmanager
def session():
    with tempfile.TemporaryDirectory() as folder, virtual_screen() as display:
        os.environ.update(CODE_EXEC_HOME=f"{folder}/home", DISPLAY=display, QT_QPA_PLATFORM="xcb")
        project = create_project(Path(folder, "Courtyard"))
        (project / ".code-exec/snippets/layout.gd").write_text(LAYOUT)
        with contextlib.closing(GodotEditor(project, display=display)) as godot:
            godot.designer().call("erase", all=True)
            with contextlib.closing(create_panel(str(project))) as window:
                window.show()
                until(lambda: window.context.workspace.examples)
                yield godot, Designer(window)


if __name__ == "__main__":
    with session() as (godot, designer):
        work(godot, designer)
        idle(1)
        designer.window.grab().save(str(Path(__file__).with_name("panel.png")))
    os._exit(0)  # Qt would end the process with an error: its screen is gone
