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
