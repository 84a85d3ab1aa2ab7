"""Putting files in place is all or nothing, and copies last as long as someone needs them."""

import io
import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest

from code_exec.contract import Refusal
from code_exec_service.files import Copies
from code_exec_service.project import local_folder
from tests.files.disk import TOO_LARGE, fill, recorded, sparse, state

DYING_EDITOR = """
import json, os, sys
from pathlib import Path
from code_exec_service.files import Files

project, countdown, goals = Path(sys.argv[1]), int(sys.argv[2]), json.loads(sys.argv[3])
files = Files(project, project / ".code-exec/local", None)

def die(event, arguments):
    global countdown
    if event.startswith("os.") or (event == "open" and arguments[1] in ("a", "x")):
        if (countdown := countdown - 1) < 0:
            os._exit(9)

sys.addaudithook(die)
files.put(goals, "the undo", set()).abort()
"""


@pytest.fixture
def undo(files, project):
    """The goals that take back one change of each kind, and the state that they lead to."""
    fill(project, {"changed": "old", "removed/deep/file": "old", "kind": "a file"})
    sparse(project / "huge", TOO_LARGE)
    before = state(project)
    with recorded(files) as edits:
        shutil.rmtree(project / "removed")
        (project / "kind").unlink()
        fill(project, {"changed": "new", "kind/inner": "new"})
        (project / "huge").rename(project / "kind/huge")
    return {name: edit["old"] for name, edit in edits.items()}, before


def die_at(step, project, goals):
    command = [sys.executable, "-c", DYING_EDITOR, project, str(step), json.dumps(goals)]
    status = subprocess.run(command).returncode
    assert status in (0, 9)
    return status == 9


def test_a_death_at_any_step_of_placing_or_aborting_changes_nothing(files, project, undo):
    after_the_run, was_half_done = state(project), False
    for step in itertools.count():
        if not die_at(step, project, undo[0]):
            break
        was_half_done |= state(project) != after_the_run
        files.recover(lambda placement_id: False)
        assert state(project) == after_the_run, step
    assert was_half_done
    assert state(project) == after_the_run


def test_a_placement_that_was_recorded_is_kept(files, project, undo):
    goals, before = undo
    files.put(goals, "the undo", set())
    files.recover(lambda placement_id: placement_id == "the undo")
    assert state(project) == before


def test_recovery_spares_what_was_written_after_the_death(files, project, undo):
    files.put(undo[0], "the undo", set())
    fill(project, {"changed": "by the designer"})
    files.recover(lambda placement_id: False)
    assert {path.read_text() for path in project.glob("changed*")} == {"by the designer", "new"}
    assert (project / "changed").read_text() == "by the designer"


@pytest.mark.parametrize("damage", ["its copy is damaged", "there is no copy"])
def test_a_failure_leaves_everything_as_it_was(files, project, undo, damage):
    goals, after_the_run = undo[0], state(project)
    copy = next(local_folder(project).rglob(goals["removed/deep/file"]["digest"]))
    copy.write_text("bad") if "damaged" in damage else copy.unlink()
    with pytest.raises(Refusal, match=damage):
        files.put(goals, "id", set())
    assert state(project) == after_the_run


def test_a_folder_stays_for_what_others_put_in_it(files, project):
    with recorded(files) as edits:
        fill(project, {"made/mine": ""})
    fill(project, {"made/theirs": ""})
    files.put(dict.fromkeys(edits), "id", set()).commit()
    assert state(project).keys() == {"made", "made/theirs"}


def test_times_are_fresh_unless_kept_and_the_next_run_is_not_blamed(files, project):
    fill(project, {"kept": "old", "fresh": "old"})
    with recorded(files) as edits:
        fill(project, {"kept": "new", "fresh": "new"})
        for name in ("kept", "fresh"):
            os.utime(project / name, (1000, 1000))
    files.put({name: edit["old"] for name, edit in edits.items()}, "id", {"kept"}).commit()
    assert (project / "kept").stat().st_mtime == 1000 < (project / "fresh").stat().st_mtime
    with recorded(files) as edits:
        fill(project, {"kept": "next"})
    assert edits.keys() == {"kept"}
    assert files.copies.read(edits["kept"]["old"]["digest"]) == b"old"


def test_a_sweep_spares_what_a_living_editor_holds(tmp_path):
    mine, theirs = Copies(tmp_path / "copies"), Copies(tmp_path / "copies")
    held, needed, _ = (theirs.store(io.BytesIO(text)) for text in (b"held", b"needed", b"not"))
    theirs.hold_only({held})
    dead = "from code_exec_service.files import Copies; import io, pathlib, sys\n"
    dead += "Copies(pathlib.Path(sys.argv[1])).store(io.BytesIO(b'of a dead editor'))"
    subprocess.run([sys.executable, "-c", dead, tmp_path / "copies"], check=True)
    mine.sweep(lambda: {needed})
    assert mine.stored() == {held, needed}


def test_a_copy_that_is_claimed_in_the_middle_of_a_sweep_stays(tmp_path):
    mine, theirs = Copies(tmp_path / "copies"), Copies(tmp_path / "copies")
    digest = mine.store(io.BytesIO(b"text"))
    mine.hold_only(set())
    calls = []

    def keep():
        if not calls:
            calls.append(theirs.store(io.BytesIO(b"text")))
        return set()

    mine.sweep(keep)
    assert theirs.read(digest) == b"text"
