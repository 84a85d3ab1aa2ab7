"""The menu's entries: the panel, the MCP server and the self-test."""

import json
import os

import psutil
import pytest

from tests.agent import connect_agent
from tests.support import bound_by_permissions, cli_json, virtual_screen, wait_for
from tests.unreal.editor import (
    IS_THROTTLED,
    PANEL,
    add_plugin,
    files_of,
    install,
    make_read_only,
    plugin_of,
)

WIDGET = f"{PANEL}.window.widget"
EXAMPLES = "code_exec_unreal/examples/*.py"


@pytest.fixture(scope="module")
def on_screen():
    with virtual_screen() as display:
        yield os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}


@pytest.fixture
def start_on_screen(start_editor, on_screen, home):
    return lambda *arguments: start_editor(
        *arguments, env=on_screen | {"CODE_EXEC_HOME": str(home)}
    )


def dialog(editor, label):
    editor.hand(f"engine.dialogs.clear()\nclick({label!r})")
    return wait_for(lambda: editor.hand("engine.dialogs"))[0]


def errors(editor):
    return [line for line in editor.hand("engine.lines") if "Error" in line or "is off" in line]


def open_panel(editor, kind="MENU_ENTRY"):
    editor.hand(f"click('Code Exec', {kind!r})")
    wait_for(lambda: editor.hand(f"{PANEL}.window and {WIDGET}.isVisible()") or errors(editor))
    assert errors(editor) == []


def test_the_panel_opens_closes_reloads_and_quits_cleanly(packaged_project, start_on_screen):
    before = files_of(packaged_project)
    editor = start_on_screen(packaged_project)
    open_panel(editor, "TOOL_BAR_BUTTON")
    assert editor.hand("engine.owned_windows") == [
        [editor.hand(f"{WIDGET}.winId()"), "MAIN_WINDOW"]
    ]
    assert str(plugin_of(packaged_project)) in editor.hand("sys.modules['PySide6'].__file__")
    editor.hand(f"""
        from PySide6.QtWidgets import QApplication, QMainWindow, QPlainTextEdit
        application = QApplication.instance()
        def editors():
            return [e for e in {WIDGET}.findChildren(QPlainTextEdit) if not e.isReadOnly()]
        def panels():
            return [w for w in application.topLevelWidgets() if isinstance(w, QMainWindow)]
        None""")
    wait_for(lambda: editor.hand("any(each.toPlainText() for each in editors())"))  # an example
    editor.hand(f"""
        {WIDGET}.context.workspace.new()
        next(each for each in editors() if not each.toPlainText()).setPlainText("draft = 1")
        {WIDGET}.resize(901, 602)""")
    editor.succeed("gc.collect()")
    editor.hand(f"{WIDGET}.close()")
    wait_for(lambda: not editor.hand(f"{PANEL}.needs_ticks"))
    open_panel(editor)

    script = plugin_of(packaged_project) / "Content" / "Python" / "init_unreal.py"
    editor.hand(f"engine.run_command({script.read_text()!r}, {str(script)!r})")
    wait_for(lambda: editor.hand("len(menu_entries())"))
    open_panel(editor)
    wait_for(lambda: "draft = 1" in editor.hand("[each.toPlainText() for each in editors()]"))
    wait_for(lambda: editor.hand(f"{WIDGET}.width(), {WIDGET}.height()") == [901, 602])
    counts = "QApplication.instance() is application, len(panels()), len(engine.post_tick)"
    assert editor.hand(counts) == [True, 1, 1]
    assert errors(editor) == []

    editor.hand.close()
    assert editor.process.wait(60) == 0
    after = files_of(packaged_project)
    assert {name: after[name] for name in after if not name.startswith("Saved/")} == before


def test_the_panel_paints_before_a_run_and_a_slots_error_harms_nothing(
    packaged_project, start_on_screen
):
    editor = start_on_screen(packaged_project)
    open_panel(editor)
    editor.hand(f"""
        from PySide6.QtCore import QTimer
        shown, show_running = [], {WIDGET}.show_running
        {WIDGET}.show_running = lambda *run: (show_running(*run), shown.append(run[1]))
        sys.modules["shown"] = shown
        QTimer.singleShot(0, lambda: 1 / 0)""")
    wait_for(lambda: any("ZeroDivisionError" in line for line in errors(editor)))
    assert editor.execute("sys.modules['shown']", purpose="Look")["result"] == ["Look"]
    assert editor.hand(f"{WIDGET}.isVisible()")
    assert not any("is off" in line for line in errors(editor))


def test_the_panel_lists_the_examples_and_selects_a_changed_actor(
    packaged_project, start_on_screen
):
    editor = start_on_screen(packaged_project)
    open_panel(editor)
    group = f"{WIDGET}.includes.examples"
    wait_for(lambda: editor.hand(f"{group}.childCount()") == 10)
    shown = editor.hand(f"[{group}.child(n).text(0).replace(' ', '_') for n in range(10)]")
    assert sorted(shown) == sorted(p.stem for p in plugin_of(packaged_project).rglob(EXAMPLES))
    editor.succeed("cubes[3].set_actor_location(Vector(1), False, False)")
    editor.hand(f"""
        from PySide6.QtCore import Qt
        from PySide6.QtTest import QTest
        from PySide6.QtWidgets import QTreeView
        def pick(text):
            for tree in {WIDGET}.result.findChildren(QTreeView):
                model, role = tree.model(), Qt.DisplayRole
                for index in model.match(model.index(0, 0), role, text, 1, Qt.MatchRecursive):
                    middle = tree.visualRect(index).center()
                    QTest.mouseClick(tree.viewport(), Qt.LeftButton, pos=middle)
        None""")
    wait_for(lambda: editor.hand("pick('Cube3')\nselected()") == ["Cube3"])
    assert len(editor.hand("undo_titles()")) == 1


def test_the_throttle_is_lifted_only_while_the_designer_is_elsewhere(
    packaged_project, start_on_screen
):
    """In the editor they could change a preference beside it, which saves both."""
    editor = start_on_screen(packaged_project)
    wait_for(lambda: editor.execute("1") and not editor.hand(IS_THROTTLED))
    open_panel(editor)  # the stand-in's only window
    wait_for(lambda: editor.execute("1") and editor.hand(IS_THROTTLED))
    editor.hand(f"{WIDGET}.close()")
    wait_for(lambda: editor.execute("1") and not editor.hand(IS_THROTTLED))
    assert errors(editor) == []


def test_the_throttle_stays_where_the_desktop_does_not_tell(project, start_on_screen):
    install(project)
    editor = start_on_screen(project)
    editor.hand("sys.modules['os'].environ.update(WAYLAND_DISPLAY='wayland-0')")
    assert editor.execute("await next_frame()")["success"]
    assert editor.hand(IS_THROTTLED)
    [line] = errors(editor)
    assert "Wayland does not tell" in line


@pytest.mark.parametrize("cause", ["PySide6", "numpy", "setting"])
def test_beside_a_studios_packages_the_panel_gets_its_own_process(
    packaged_project, start_on_screen, cause
):
    if cause == "setting":
        (packaged_project / ".code-exec" / "settings.toml").write_text("separate_panel = true")
    else:
        add_plugin(packaged_project, "Studio", {f"{cause}/__init__.py": "OWNER = 'studio'"})
    editor = start_on_screen(packaged_project)
    editor.hand("click('Code Exec')")
    [panel] = psutil.Process(editor.process.pid).children()
    wait_for(
        lambda: any(
            each.raddr and each.raddr.port == editor.editor.port for each in panel.net_connections()
        )
    )
    assert "open already" in dialog(editor, "Code Exec")
    assert not editor.hand("[name for name in sys.modules if name.startswith(('PySide', 'numpy'))]")
    if cause != "setting":
        assert editor.execute(f"import {cause}\n{cause}.OWNER")["result"] == "studio"
    editor.close()
    assert not panel.is_running()


def test_a_qt_that_would_abort_the_editor_is_never_loaded(packaged_project, start_editor):
    editor = start_editor(packaged_project, env=os.environ | {"QT_QPA_PLATFORM": "absent"})
    assert "platform plugin" in dialog(editor, "Code Exec")
    assert editor.execute("'PySide6' in sys.modules")["result"] is False


def test_without_the_packages_agents_work_and_the_menu_says_what_to_do(project, start_editor):
    install(project)
    editor = start_editor(project)
    for label in ("Code Exec", "Connect an agent"):
        assert "code-exec install PROJECT" in dialog(editor, label)
    failed = [
        line for line in dialog(editor, "Self-test").splitlines() if not line.startswith("pass")
    ]
    assert [line.partition(":")[0] for line in failed] == [
        "FAIL  Editor's panel",
        "FAIL  Editor's MCP server",
    ]
    assert editor.execute("6 * 7")["result"] == 42


def test_the_entry_that_connect_an_agent_shows_runs_our_server(packaged_project, start_editor):
    editor, before = start_editor(packaged_project), files_of(plugin_of(packaged_project))
    said = dialog(editor, "Connect an agent")
    entry = json.loads(said[said.index("{") :])["mcpServers"]["code-exec"]
    assert entry["command"] == editor.hand("engine.python")
    with connect_agent(command=[entry["command"], *entry["args"]]) as agent:
        reply = agent.call(code="print('바위🌲')\nVector(1, 2, 3)")
        assert reply["data"]["result"] == {"x": 1, "y": 2, "z": 3}
        assert "changes" not in reply["data"]
        assert "바위🌲" in json.dumps(reply["data"]["logs"], ensure_ascii=False)
    assert files_of(plugin_of(packaged_project)) == before


def test_runs_undo_and_the_menu_work_in_a_read_only_project(
    packaged_project, start_on_screen, tmp_path
):
    make_read_only(packaged_project)
    log = f"-ABSLOG={tmp_path / 'editor.log'}"
    editor = bound_by_permissions(lambda: start_on_screen(packaged_project, log))
    assert editor.succeed("cubes[0].set_actor_label('A')", rollback=True)["changes"]["changed"]
    assert editor.hand("list(xs())[0]") == "Cube0"
    assert "mcpServers" in dialog(editor, "Connect an agent")
    open_panel(editor)
    assert not (packaged_project / "Saved").exists()


def test_doctor_runs_the_self_test_which_changes_nothing_and_can_fail(
    packaged_project, start_editor
):
    editor = start_editor(packaged_project)
    editor.hand("move('Cube0', 5)\nselect('Cube1')")
    state = "level_state(), undo_titles(), selected()"
    before = editor.hand(state)
    report = cli_json("doctor", cwd=packaged_project)
    assert [check for check in report["checks"] if not check["passed"]] == []
    assert {"Undo", "Screenshot", "Engine log"} <= {check["name"] for check in report["checks"]}
    assert editor.hand(state) == before

    editor.hand("""
        engine.broken.update(["export_text", "get_dirty_map_packages"])
        sys.modules["code_exec_unreal.tracking.hooks"]._Property.__set__ = lambda *_: None
        setattr(undo_buffer, "undo", lambda: None)""")
    failed = [line for line in dialog(editor, "Self-test").splitlines() if line.startswith("FAIL")]
    assert [line.partition(":")[0] for line in failed] == [
        "FAIL  Change report",
        "FAIL  Untracked edits",
        "FAIL  Undo",
        "FAIL  Features turned off",
    ]
