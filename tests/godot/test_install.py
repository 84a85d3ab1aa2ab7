"""project.godot as people write it, and projects in awkward places."""

import subprocess

import pytest

from code_exec.contract import Refusal
from code_exec_godot import installer
from tests.godot.editor import GodotEditor, create_project, find_godot, godot_environment
from tests.support import CODE_EXEC, bound_by_permissions

ENTRY = "res://addons/code_exec/plugin.cfg"
OTHER = "res://addons/other (2)/plugin.cfg"
START = "config_version=5\n\n[editor_plugins]\n"
SETTINGS = {
    "empty list": f"{START}\nenabled=PackedStringArray()\n",
    "empty list under the header": f"{START}enabled=PackedStringArray( )",
    "empty section": f"{START}\n[input]\n\nenabled=1\n",
    "empty array": f"{START}enabled = []\n",
    "array": f'{START}enabled=["{OTHER}"]\n',
    "typed array": f'{START}enabled=Array[String](["{OTHER}"])\n',
    "lines and comments": f'{START}  enabled = [\n\t"{OTHER}", ; "a]"\n]\n',
    "two sections": f'{START}enabled=[]\n[a]\n[editor_plugins]\nenabled=["{OTHER}"]\n',
    "CRLF": f'{START}\nenabled=PackedStringArray("{OTHER}")\n'.replace("\n", "\r\n"),
}
SHOW_PLUGINS = """extends SceneTree
func _init():
\tprint("|".join(ProjectSettings.get_setting("editor_plugins/enabled")))
\tquit()
"""


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_godot_reads_our_entry_and_uninstall_leaves_no_trace(tmp_path, settings):
    file = tmp_path / "project.godot"
    file.write_bytes(settings.encode())
    installer.install(tmp_path)
    assert installer.check(tmp_path) is None
    (tmp_path / "show.gd").write_text(SHOW_PLUGINS)
    command = [find_godot(), "--headless", "--no-header", "--path", tmp_path, "-s", "show.gd"]
    shown = subprocess.check_output(command, env=godot_environment(tmp_path), timeout=60)
    assert shown.decode().strip().split("|") == [OTHER] * (OTHER in settings) + [ENTRY]
    installer.uninstall(tmp_path)
    assert file.read_bytes() == settings.encode()


def test_a_list_that_cannot_be_read_is_refused(tmp_path):
    (tmp_path / "project.godot").write_text(f"{START}enabled=true\n")
    with pytest.raises(Refusal, match="not a list of strings"):
        installer.install(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["project.godot"]


def test_a_read_only_project_file_is_named_and_kept(tmp_path):
    file = tmp_path / "project.godot"
    file.write_text(START)
    file.chmod(0o444)
    command = [CODE_EXEC, "install", tmp_path]
    done = bound_by_permissions(lambda: subprocess.run(command, capture_output=True, text=True))
    assert (done.returncode != 0, "project.godot" in done.stderr) == (True, True)
    assert file.read_text() == START


def test_a_path_with_spaces_cjk_and_brackets_works_in_the_editor_and_the_game(tmp_path):
    editor = GodotEditor(create_project(tmp_path / "关卡 [一] (2)"))
    try:
        editor.run('await open_scene("res://洞 [a]/穴 (1).tscn", "Node")')
        (editor.project / "洞 [a]" / "穴 (1).tscn").write_text(
            '[gd_scene format=3]\n[node name="바위" type="Node"]\n', encoding="utf-8"
        )
        editor.run("scene.add_child(Timer.new())\nawait play()")
        assert editor.value("[scene.name, $Timer.name]", game=True) == ["바위", "Timer"]
        editor.run("stop_play()")
        assert editor.agent.call("undo")["notes"] == []
    finally:
        editor.close()
