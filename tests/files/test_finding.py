"""Changes that nobody hears, with each kind of notifier."""

import os
import random
from pathlib import Path

import pytest

from code_exec_service.files import Copies, Notifier, first_copy, system_notifier, tree
from code_exec_service.files.watchdog_notifier import WatchdogNotifier
from tests.files.disk import TOO_LARGE, a_run, change_at_random, fill, recorded, sparse, state


@pytest.fixture(params=["system", "watchdog", "none"])
def files(request, open_files, project):
    kinds = {"system": lambda: system_notifier(project), "watchdog": WatchdogNotifier}
    return open_files(kinds.get(request.param, Notifier))


# watchdog is not used on Linux, where it loses track of folders that move in quick succession.
@pytest.mark.parametrize("files", ["system", "none"], indirect=True)
def test_any_changes_can_be_put_back_and_made_again(files, project):
    dice = random.Random(13)
    for _ in range(100):
        change_at_random(project, dice)  # by another program, between two runs
        before = state(project)
        with recorded(files) as edits:
            for _ in range(dice.randint(1, 8)):
                change_at_random(project, dice)
        after = state(project)
        assert edits.keys() == {name for name, _ in before.items() ^ after.items()}
        for side, expected in (("old", before), ("new", after)):
            files.put({name: edit[side] for name, edit in edits.items()}, "id", set()).commit()
            assert state(project) == expected


def test_what_happens_while_a_run_awaits_has_no_known_author(files, project):
    fill(project, {"mine": "1", "theirs": "1", "heard": "1"})
    recorder = files.record(run := a_run())
    recorder.begin_stretch()
    run.before_write(str(project / "heard"))
    fill(project, {"mine": "2"})
    recorder.end_stretch()
    fill(project, {"theirs": "2", "heard": "2"})
    recorder.begin_stretch()
    recorder.end_stretch()
    authors = {edit["path"]: edit["author"] for edit in recorder.close()[0]}
    assert authors == {"mine": "found", "theirs": "unknown", "heard": "heard"}


def test_caches_and_version_control_are_left_out_but_snippets_are_not(files, project):
    noise = [".git/index", ".godot/a", "src/__pycache__/a.pyc", ".code-exec/godot.log"]
    fill(project, {"src/a.py": "", "env/pyvenv.cfg": ""})
    with recorded(files) as edits:
        fill(project, dict.fromkeys([*noise, "env/lib/a.py"], "x"))
        fill(project, {".code-exec/snippets/a.py": "1", ".code-exec/settings.toml": ""})
        os.mkfifo(project / "pipe")
    assert edits.keys() == {".code-exec/snippets/a.py", ".code-exec/settings.toml"}


def test_art_is_moved_and_moved_back_without_a_copy(files, project):
    sparse(project / "art/huge.psd", TOO_LARGE)
    sparse(project / "art/rock.png", 1 << 20)
    before = state(project)
    with recorded(files) as edits:
        (project / "art").rename(project / "assets")
    moves = {name: edit["movedFrom"] for name, edit in edits.items() if "movedFrom" in edit}
    assert moves == {f"assets{end}": f"art{end}" for end in ("", "/huge.psd", "/rock.png")}
    files.put({name: edit["old"] for name, edit in edits.items()}, "id", set()).commit()
    assert state(project) == before
    assert files.copies.size_of(files.copies.stored()) == 0


def test_art_that_changes_unheard_is_reported_with_no_copy(files, project):
    sparse(project / "rock.png", 1 << 20)
    with recorded(files) as edits:
        fill(project, {"rock.png": "gone"})
    edit = edits["rock.png"]
    assert edit["old"]["digest"] is None
    assert files.obstacle("rock.png", edit["new"], edit["old"]).startswith("has no copy")


def test_a_sidecar_belongs_to_whoever_wrote_its_file(files, project):
    fill(project, {"earlier.gd": ""})
    recorder = files.record(run := a_run())
    run.before_write(str(project / "new.gd"))
    fill(project, {"new.gd": "", "new.gd.uid": "1", "earlier.gd.uid": "2"})
    authors = {edit["path"]: edit["author"] for edit in recorder.close()[0]}
    assert authors == {"new.gd": "heard", "new.gd.uid": "heard"}


def test_a_write_that_keeps_size_and_time_is_found(files, project):
    fill(project, {"a": "one"})
    times = (project / "a").stat()
    with recorded(files) as edits:
        fill(project, {"a": "two"})
        os.utime(project / "a", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert files.copies.read(edits["a"]["old"]["digest"]) == b"one"
    assert files.copies.read(edits["a"]["new"]["digest"]) == b"two"


def test_nothing_is_missed_when_the_kernels_queue_overflows(open_files, project):
    fill(project, {"a": "", "b": "", "last": "old"})
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    files = open_files()
    with recorded(files) as edits, files.tree.lock:  # so that nobody empties the queue
        for number in range(limit + 1):
            os.utime(project / "ab"[number % 2])
        fill(project, {"last": "new", "folder/inner": ""})
    assert edits.keys() == {"last", "folder", "folder/inner"}
    with recorded(files) as edits:
        fill(project, {"folder/inner": "watched"})
    assert edits.keys() == {"folder/inner"}


def test_a_later_start_reads_only_what_has_changed(open_files, project, monkeypatch):
    fill(project, {"same": "same", "changed": "first"})
    with recorded(first := open_files()):
        pass
    first.close()
    fill(project, {"changed": "second"})
    read, keep = [], Copies.keep
    monkeypatch.setattr(Copies, "keep", lambda *call: read.append(call[1]) or keep(*call))
    files = open_files()
    files.sweep(set)
    with recorded(files) as edits:
        assert read == [str(project / "changed")]
        fill(project, {"same": "x", "changed": "x"})
    assert [files.copies.read(edit["old"]["digest"]) for edit in edits.values()] == [
        b"second",
        b"same",
    ]


def test_a_huge_folder_is_covered_from_the_top_and_copied_within_bounds(
    open_files, project, monkeypatch
):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 20)
    monkeypatch.setattr(first_copy, "TOTAL_BYTES", 1000)
    fill(project, {f"near/{number}": str(number) * 200 for number in range(10)})
    fill(project, {f"far/away/{number}": "" for number in range(20)})
    with recorded(files := open_files()) as edits:
        assert files.copies.size_of(files.copies.stored()) == 1000
        fill(project, {"near/1": "", "far/away/1": "x"})
    assert edits.keys() == {"near/1"}
    assert "deepest folders" in files.problem


def test_without_a_notifier_only_heard_writes_count(open_files, project):
    fill(project, {"heard": "old", "unheard": "old"})
    files = open_files(lambda: None)
    recorder = files.record(run := a_run())
    run.before_write(str(project / "heard"))
    fill(project, {"heard": "new", "unheard": "new"})
    [edit], _ = recorder.close()
    assert files.diff(edit, for_agent=True).endswith("+new\n\\ No newline at end of file\n")
