import contextlib

from tests.godot import job
from tests.godot.editor import GodotEditor, create_project

_SAVE_EVERYTHING = """for path in %s:
\tif path.ends_with(".tres"): ResourceSaver.save(load(path), path)
\tif path.ends_with(".tscn"):
\t\tEditorInterface.open_scene_from_path(path)
\t\tawait Engine.get_main_loop().process_frame
\t\tEditorInterface.save_scene_as(path, false)
ProjectSettings.save()"""


def test_a_whole_job_is_undone_to_the_first_bytes_and_redone_to_the_last(tmp_path):
    project = create_project(tmp_path / "platformer")
    for name, text in job.FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    # The files are written by hand, and the engine saves them in its own way, with ids.
    with contextlib.closing(GodotEditor(project)) as editor:
        editor.by_hand(_SAVE_EVERYTHING % [f"res://{name}" for name in job.FILES])
    assert job.undo_and_redo_the_job(project) == ([], [])
