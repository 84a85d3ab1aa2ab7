"""What only looks like later work: the editor's own saves, and files under new names."""

import random
import wave

import pytest

from tests.godot.hand import set_by_hand
from tests.godot.level import FILES
from tests.support import wait_for

SAVE = "EditorInterface.save_scene()"
CREATE = 'await open_scene("res://%s", "Node2D")\nscene.add_child(Marker2D.new())'


@pytest.fixture
def name():
    return f"made_{random.getrandbits(48)}.tscn"


def test_a_created_scene_is_undone_past_a_save_by_hand(editor, name):
    index, path = editor.run(CREATE % name)["index"], editor.project / name
    editor.by_hand(SAVE)
    saved = path.read_text()
    assert editor.agent.call("get", index=index)["changes"]["undoable"]
    for _ in range(2):
        editor.agent.call("undo", index=index)
        assert not path.exists()
        editor.agent.call("redo", index=index)
        assert path.read_text() == saved


@pytest.mark.parametrize("saves", [0, 1, 2])
def test_a_created_scene_with_the_designers_work_stays(editor, name, saves):
    index = editor.run(CREATE % name)["index"]
    editor.by_hand(SAVE)
    editor.by_hand(set_by_hand("scene", "visible", "false"))
    for _ in range(saves):
        editor.by_hand(SAVE)
    assert name in editor.refusal_of_undo(index=index)


def test_a_scene_written_as_text_is_undone_past_saves_of_later_runs(editor, name):
    write = 'FileAccess.open("res://" + name, FileAccess.WRITE).store_string(text)'
    first = editor.run(write, parameters={"name": name, "text": FILES["prop.tscn"]})["index"]
    later = editor.run(f'await open_scene("res://{name}")\n$Inner.wait_time = 3')["index"]
    editor.by_hand(SAVE)
    assert f"by run {later}" in editor.refusal_of_undo(index=first)
    editor.run(f"$Inner.wait_time = 4\n{SAVE}")
    editor.run("$Inner.wait_time = 5")
    editor.by_hand(SAVE)
    editor.agent.call("undo", since=first)
    assert not (editor.project / name).exists()


@pytest.fixture
def sound(editor):
    path = editor.project / f"sounds_{random.getrandbits(48)}" / "hit.wav"
    path.parent.mkdir()
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(800))
    editor.run("pass")
    wait_for(path.with_suffix(".wav.import").exists)
    return path


def move(editor, pairs, settings):
    """Returns the run's index once the editor has written the new path into `settings`."""
    names = [[path.relative_to(editor.project).as_posix() for path in pair] for pair in pairs]
    code = """for pair in names: DirAccess.rename_absolute("res://" + pair[0], "res://" + pair[1])
EditorInterface.get_resource_filesystem().scan()"""
    index = editor.run(code, parameters={"names": names}, safetyChecks=False)["index"]
    editor.run("pass")
    wait_for(lambda: f"{settings.parent.name}/{settings.stem}" in settings.read_text())
    return index


@pytest.mark.parametrize("is_folder", [False, True])
def test_an_asset_moves_back_with_its_import_file(editor, sound, is_folder):
    settings = sound.with_suffix(".wav.import")
    before = settings.read_text()
    if is_folder:
        folder = sound.parent.with_name(f"moved_{sound.parent.name}")
        pairs, moved = [(sound.parent, folder)], folder / settings.name
    else:
        moved = sound.with_name("blow.wav.import")
        pairs = [(sound, moved.with_suffix("")), (settings, moved)]
    index = move(editor, pairs, moved)
    for _ in range(2):
        editor.agent.call("undo", index=index)
        assert (sound.exists(), settings.read_text(), moved.exists()) == (True, before, False)
        editor.run("pass")
        editor.agent.call("redo", index=index)
        assert (sound.exists(), settings.exists(), moved.exists()) == (False, False, True)
    moved.write_text(moved.read_text().replace("normalize=false", "normalize=true"))
    assert f"{moved.name} has been changed since" in editor.refusal_of_undo(index=index)


def save_as(name):
    return f'EditorInterface.save_scene_as("res://{name}", false)'


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_run_on_an_untitled_scene_is_undone_after_its_first_save(editor, name, is_closed):
    editor.by_hand("EditorInterface.close_scene()")
    while editor.by_hand("return scene != null"):
        editor.by_hand("EditorInterface.close_scene()")
    editor.by_hand("EditorInterface.add_root_node(Node2D.new())")
    index = editor.run("scene.add_child(Marker2D.new())")["index"]
    editor.by_hand(save_as(name))
    if is_closed:
        editor.by_hand("EditorInterface.close_scene()")
    editor.agent.call("undo", index=index)
    editor.run(f'await open_scene("res://{name}")')
    assert editor.value("scene.get_child_count()") == 0


def test_a_run_is_undone_after_the_save_as_before_it(level, name):
    first = level.run(f"$A.position.y += 1\n{save_as(name)}")["index"]
    second = level.run("$B.hide()")["index"]
    level.agent.call("undo", index=first)
    level.agent.call("undo", index=second)
    assert level.saved() == level.before


def test_a_runs_save_as_is_undone_with_its_tab_closed(level, name):
    index = level.run(f"$A.position.y += 1\n{save_as(name)}")["index"]
    level.by_hand("EditorInterface.close_scene()")
    level.agent.call("undo", index=index)
    assert not (level.project / name).exists()


def test_a_run_is_followed_through_the_designers_save_as(level, name):
    index = level.run("$A.speed = 5\n%Box.mesh.size.x = 4\n$B.add_child(Timer.new())")["index"]
    level.by_hand(save_as(name))
    later = level.run("$B/Timer.add_child(Node.new())")["index"]
    assert f"in {name} has been made to depend on B/Timer since, by run {later}" in (
        level.refusal_of_undo(index=index)
    )
    level.agent.call("undo", since=index)
    read = "[scene.scene_file_path, $A.speed, %Box.mesh.size.x, $B.get_child_count()]"
    assert level.value(read) == [f"res://{name}", 2, 1, 0]
    level.agent.call("redo")
    assert level.value(read) == [f"res://{name}", 5, 4, 1]


def test_a_scene_is_followed_through_a_move_outside_of_any_run(level, name):
    index = level.run("$A.speed = 5\n%Box.mesh.size.x = 4")["index"]
    level.saved()
    path = level.project / level.value("scene.scene_file_path").removeprefix("res://")
    level.by_hand("EditorInterface.close_scene()")
    path.rename(level.project / name)
    level.run(f'await open_scene("res://{name}")')
    level.agent.call("undo", index=index)
    assert level.value("[$A.speed, %Box.mesh.size.x]") == [2, 1]


def test_a_run_is_undone_again_after_its_scene_was_closed_unsaved(level):
    index = level.run("$A.speed = 5\n$B.free()")["index"]
    level.saved()
    level.agent.call("undo", index=index)
    reopen = f'await open_scene("{level.value("scene.scene_file_path")}")'
    level.by_hand("EditorInterface.close_scene()")
    level.agent.call("undo", index=index)
    level.run(reopen)
    assert level.saved() == level.before


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ("$A.name = 'Loot'", "Loot/Box"),
        ("$A.reparent($B)", "B/A/Box"),
        ("%Box.name = 'Chest'\n$A.name = 'Loot'", "Loot/Chest"),
        ("$A/Box.reparent($B)\n$A.name = 'Loot'", "B/Box"),
    ],
)
def test_an_object_goes_by_the_path_that_a_later_run_gave_it(level, change, path):
    first = level.run("$A/Box.mesh.size.x = 4\n$UI.hide()")["index"]
    level.run(change)
    changed = level.agent.call("changes", since=first)["changed"]
    assert [each["path"] for each in changed if each["property"] == "mesh:size"] == [path]
    for only in (path, "A/Box"):
        level.agent.call("undo", index=first, only=[only])
        assert level.value(f"[${path}.mesh.size.x, $UI.visible]") == [1, False]
        level.agent.call("redo", index=first)
