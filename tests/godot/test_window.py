"""What needs an editor with a window: the dock, screenshots, and saving behind a dialog."""

import base64

import psutil
import pytest
from PySide6.QtGui import QImage

from tests.godot.editor import GodotEditor, create_project, is_gone, panel_of
from tests.support import wait_for

DOCK = """
func dock(title):
\tvar docks = EditorInterface.get_base_control().find_children("*", "EditorDock", true, false)
\treturn docks.filter(func(dock): return title in [dock.title, dock.name])[0]
"""
RED_SQUARE = """
var square = ColorRect.new()
square.color = Color.RED
square.position = Vector2(-5000, -5000)
square.size = Vector2(10000, 10000)
scene.add_child(square)
"""
RED_BOX = """
var box = MeshInstance3D.new()
box.mesh = BoxMesh.new()
box.material_override = StandardMaterial3D.new()
box.material_override.albedo_color = Color.RED
box.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
scene.add_child(box)
"""


@pytest.fixture(scope="module")
def editor(display, shared_home, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(shared_home))
        editor = GodotEditor(create_project(tmp_path_factory.mktemp("window")), display=display)
    yield editor
    editor.close()


def middle_of(record):
    image = QImage.fromData(base64.b64decode(record["images"][0]["data"]))
    color = image.pixelColor(image.width() // 2 + 15, image.height() // 2 + 15)
    return color.red() > 200, color.green() > 60, color.blue() > 60


@pytest.mark.parametrize(
    ("root", "code"), [("Node3D", RED_BOX), ("Node2D", RED_SQUARE)], ids=["3D", "2D"]
)
def test_a_screenshot_shows_the_edit_of_the_same_run(editor, root, code):
    editor.new_scene(root)
    assert middle_of(editor.run(f"{code}await screenshot()")) == (True, False, False)


def test_the_dock_shows_itself_the_first_time(editor):
    assert editor.value(f'{DOCK}dock("Code Exec").visible')


def test_a_screenshot_of_the_game(editor):
    editor.new_scene("Node2D")
    editor.run(f"{RED_SQUARE}await play()")
    try:
        record = editor.run("await screenshot()", game=True, language="python")
    finally:
        editor.run("stop_play()")
    assert middle_of(record) == (True, False, False)


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_a_run_that_saves_is_not_entered_by_the_next(editor, language):
    editor.new_scene()
    code = 'print("a")\nscene.add_child(Timer.new())\nEditorInterface.save_scene()\nprint("b")'
    first = editor.agent.request("execute", code=code, language=language)
    second = editor.agent.request("execute", code='print("c")')
    logs = [[entry["message"] for entry in run.result(60)["logs"]] for run in (first, second)]
    assert logs == [["a", "b"], ["c"]]
    editor.agent.call("undo")
    assert editor.value("scene.get_child_count()") == 0
    assert not editor.addon_errors()


def test_the_panel_lives_in_the_dock(editor, xdotool):
    def panel_rect():
        for window in xdotool("search", "--onlyvisible", "--pid", panel.pid).split()[:1]:
            fields = dict(
                line.split("=") for line in xdotool("getwindowgeometry", "--shell", window).split()
            )
            return window, [int(fields["WIDTH"]), int(fields["HEIGHT"])]
        return None, None

    def dock_size():
        return [*editor.value(f'{DOCK}Vector2i(dock("Code Exec").size)').values()]

    def typed_run():
        xdotool("mousemove", "--window", panel_rect()[0], 200, 300, "click", 1)
        xdotool("key", "ctrl+n", "type", "6*7")
        xdotool("key", "ctrl+Return")
        entries = editor.designer().call("history", search="6*7")["entries"]
        return any(entry["byDesigner"] and entry["resultPreview"] == "42" for entry in entries)

    editor.new_scene("Node2D")
    editor_size = editor.value("get_tree().root.size")
    editor.run(f'{DOCK}dock("Code Exec").make_visible()')
    panel = panel_of(editor)
    wait_for(lambda: panel_rect()[1] == dock_size())
    wait_for(typed_run)

    narrow = dock_size()
    editor.run(f'{DOCK}dock("Code Exec").custom_minimum_size.x = 600')
    wait_for(lambda: narrow != dock_size() == panel_rect()[1])
    assert editor.value("get_tree().root.size") == editor_size

    editor.run(f'{DOCK}dock("Inspector").make_visible()')
    wait_for(lambda: panel_rect()[0] is None)
    editor.run(f'{DOCK}dock("Code Exec").make_visible()')
    wait_for(lambda: panel_rect()[1] == dock_size())

    companion = psutil.Process(editor.editor.pid)
    editor.kill()
    wait_for(lambda: is_gone(companion) and is_gone(panel))


def test_the_dock_says_why_the_panel_does_not_start(start_editor, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    editor, find = start_editor(scene=None), f'{DOCK}dock("Code Exec").find_children'
    editor.run(f'{find}("*", "Button", true, false)[0].pressed.emit()')
    wait_for(
        lambda: "needs a display" in editor.value(f'{find}("*", "Label", true, false)[0].text')
    )


def test_by_choice_the_panel_is_a_window(start_editor, display, xdotool):
    (start_editor.project / ".code-exec" / "settings.toml").write_text("separate_panel = true")
    editor = start_editor(display=display, scene=None)
    editor.run(
        f'{DOCK}dock("Code Exec").find_children("*", "Button", true, false)[0].pressed.emit()'
    )
    panel = panel_of(editor)
    wait_for(lambda: xdotool("getactivewindow", "getwindowpid").strip() == str(panel.pid))
    psutil.Process(editor.editor.pid).kill()
    wait_for(lambda: is_gone(panel))
