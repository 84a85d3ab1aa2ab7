"""What the tests of files share: a folder's whole state, and a run without a service."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

from code_exec.logs import LogBuffer
from code_exec.request import parse_request
from code_exec_service.active_run import ActiveRun

TOO_LARGE = (128 << 20) + 1


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        file.write(path.name.encode())
        file.truncate(size)


def state(folder):
    """Every name with its mode and content, but for our own folder. A huge file has its size."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".code-exec"]
        for path in (Path(parent, name) for name in folders + files):
            status, content = path.lstat(), None
            if path.is_symlink():
                content = os.readlink(path)
            elif stat.S_ISREG(status.st_mode):
                content = status.st_size if status.st_size >= TOO_LARGE else path.read_bytes()
            found[path.relative_to(folder).as_posix()] = stat.filemode(status.st_mode), content
    return found


def listed(record):
    """A run's files as `{path: change}`, with `?` after a change that was only found."""
    assert record["success"], record["error"]
    return {
        file["path"]: file["change"] + "?" * (not file.get("heard", True))
        for file in (record["changes"] or {}).get("files", [])
    }


def a_run():
    request = parse_request({"code": "1"})
    logs = LogBuffer(request.limits)
    return ActiveRun(
        "id", 0, "", "tester", False, "test", request, False, False, logs, lambda: None
    )


@contextlib.contextmanager
def recorded(files):
    """Yield a dict that is given, by path, the edits that the block has made."""
    recorder, edits = files.record(a_run()), {}
    recorder.begin_stretch()
    yield edits
    recorder.end_stretch()
    edits.update((edit["path"], edit) for edit in recorder.close()[0])


def change_at_random(project, dice):
    """It needs only standard modules, so that its source can be sent as a snippet."""
    paths = sorted(path for path in project.rglob("*") if ".code-exec" not in path.parts)
    folders = [project, *(path for path in paths if path.is_dir() and not path.is_symlink())]
    place = dice.choice(folders) / dice.choice("abcd")
    path = dice.choice(paths or [place])
    actions = [
        lambda: place.write_text(dice.choice(["one", "two", ""])),
        lambda: place.write_bytes(dice.randbytes(3)),
        lambda: path in place.parents or path.is_symlink() or shutil.copytree(path, place, True),
        place.mkdir,
        lambda: (place / "x" / "y").mkdir(parents=True),
        lambda: place.symlink_to(dice.choice("ab")),
        lambda: path.rename(place),
        lambda: path.symlink_to(path.rename(place)),
        lambda: shutil.rmtree(path) if path.is_dir() else path.unlink(),
        lambda: path.is_file() and path.chmod(path.stat().st_mode ^ 0o100),
    ]
    try:
        (actions[-2] if len(paths) > 40 else dice.choice(actions))()
    except OSError:
        change_at_random(project, dice)
