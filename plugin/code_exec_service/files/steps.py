"""Changes to the disk that can be taken back, also by another process after this one has died.

Each step is written to a log before it is taken, and cut from the log after it is taken back. So
only the last one is ever in doubt, and for that one the disk tells whether it happened. Nothing is
deleted before `finish`: a file that goes is renamed, which needs no room on the disk.
"""

import contextlib
import errno
import json
import os
import stat
from pathlib import Path
from typing import Any

from .versions import see

Step = list[Any]


class Steps:
    def __init__(self, log: Path) -> None:
        """Reads the steps that the log has, if it exists."""
        self._log = log
        self._steps: list[tuple[int, Step]] = []  # each with its offset in the log
        self._length = 0
        with contextlib.suppress(FileNotFoundError, ValueError):  # a kill may cut the last line
            for line in log.read_bytes().splitlines(keepends=True):
                self._steps.append((self._length, json.loads(line)))
                self._length += len(line)

    @property
    def id(self) -> str | None:
        return str(self._steps[0][1][1]) if self._steps else None

    def begin(self, placement_id: str) -> None:
        self._write("begin", placement_id)

    def will_draft(self, path: str) -> None:
        self._write("draft", path)

    def move(self, path: str, target: str) -> None:
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, "something else is there now", target)
        self._write("move", path, target, _stamp(path))
        os.rename(path, target)

    def set_aside(self, path: str, aside: str) -> None:
        self._write("aside", path, aside, None)
        os.rename(path, aside)

    def replace(self, path: str, draft: str, aside: str) -> None:
        """A reader sees the old file or the new, and on most disks never none."""
        self._write("aside", path, aside, _stamp(draft))
        try:
            os.link(path, aside, follow_symlinks=False)
        except (OSError, NotImplementedError):
            os.rename(path, aside)
        os.replace(draft, path)

    def make_folder(self, path: str, mode: int | None) -> None:
        self._write("make", path)
        os.mkdir(path)
        if mode is not None:
            os.chmod(path, stat.S_IMODE(mode))

    def remove_folder(self, path: str, mode: int) -> None:
        self._write("remove", path, mode)
        os.rmdir(path)

    def set_mode(self, path: str, old: int, new: int) -> None:
        self._write("mode", path, old)
        os.chmod(path, stat.S_IMODE(new))

    def finish(self) -> None:
        for _, (kind, *arguments) in self._steps:
            if kind == "aside":
                _delete(arguments[1])
        self._steps.clear()
        self._log.unlink(missing_ok=True)

    def take_back(self) -> None:
        """If this raises OSError, the log still has what is left to do."""
        while self._steps:
            offset, step = self._steps[-1]
            _take_back(step)
            self._steps.pop()
            with contextlib.suppress(FileNotFoundError):
                os.truncate(self._log, offset)
        self._log.unlink(missing_ok=True)

    def _write(self, *step: object) -> None:
        line = json.dumps(step).encode() + b"\n"
        with open(self._log, "ab") as log:
            log.write(line)
        self._steps.append((self._length, [*step]))
        self._length += len(line)


def _take_back(step: Step) -> None:
    """A file that someone has changed since the step is theirs, and stays."""
    match step:
        case ["draft", path]:
            _delete(path)
        case ["move", path, target, stamp]:
            if not os.path.lexists(path) and _stamp(target) == stamp:
                os.rename(target, path)
        case ["aside", path, aside, stamp] if os.path.lexists(aside):
            if _stamp(path) == _stamp(aside):  # it was linked, and not yet replaced
                _delete(aside)
            elif _stamp(path) in (None, stamp):
                os.replace(aside, path)
            else:
                os.rename(aside, f"{path}.before-undo-{os.urandom(2).hex()}")
        case ["make", path]:
            with contextlib.suppress(OSError):
                os.rmdir(path)
        case ["remove", path, mode] if not os.path.lexists(path):
            os.mkdir(path)
            os.chmod(path, stat.S_IMODE(mode))
        case ["mode", path, mode] if os.path.lexists(path):
            os.chmod(path, stat.S_IMODE(mode))


def _stamp(path: str) -> list[int] | None:
    seen = see(path)
    return [seen.inode, seen.size, seen.modified] if seen else None


def _delete(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass
    except PermissionError:  # Windows does not delete a read-only file
        os.chmod(path, stat.S_IWRITE)
        os.unlink(path)
