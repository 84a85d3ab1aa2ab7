"""What a run has begun to do to files, written down ahead for the case that its editor dies."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..folders import make_private
from ..processes import is_running, own_name
from ..project import prepare_local_folder
from .versions import FileEdit, Seen, Version, same

WRITING_NANOSECONDS = 5_000_000_000
"""A file that was written this long after the run's last sign of life may be someone else's."""


class Unfinished(NamedTuple):
    run_id: str
    last_alive: int  # nanoseconds
    edits: list[FileEdit]


class RunLog:
    """A run that touches no file makes none. One whose log cannot be written goes on without."""

    def __init__(self, folder: Path, run_id: str) -> None:
        self._folder, self._run_id = folder, run_id
        self._file: BinaryIO | None = None

    def began_with(self, name: str, old: Seen | None) -> None:
        self._write("old", name, old)

    def copied(self, seen: Seen) -> None:
        self._write("copy", seen)

    def moved(self, name: str, origin: str) -> None:
        self._write("moved", name, origin)

    def close(self, is_needed: bool) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._file.close()
                if not is_needed:
                    os.unlink(self._file.name)
            self._file = None

    def _write(self, *line: object) -> None:
        with contextlib.suppress(OSError):
            if self._file is None:
                prepare_local_folder(self._folder.parent)
                make_private(self._folder)
                path = self._folder / f"{own_name()}.{os.urandom(4).hex()}"
                self._file = path.open("wb", buffering=0)
                self._file.write(f"{json.dumps(['run', self._run_id])}\n".encode())
            self._file.write(f"{json.dumps(line)}\n".encode())


def unfinished_runs(folder: Path, present: Callable[[str], Version | None]) -> Iterator[Unfinished]:
    """Those of dead editors. A log is removed when the caller comes back for the next."""
    for log in sorted(folder.glob("*")):
        owner = log.name.partition(".")[0]
        if owner == own_name() or not is_running(owner):
            with contextlib.suppress(OSError):
                # The rename makes it ours, should two editors start at once.
                ours = log.rename(folder / f"{own_name()}{log.suffix}")
                if lines := [*_lines(ours)]:
                    last_alive = ours.stat().st_mtime_ns
                    yield Unfinished(lines[0][1], last_alive, _edits(lines, last_alive, present))
                ours.unlink()


def _lines(log: Path) -> Iterator[list[Any]]:
    with contextlib.suppress(ValueError):  # a kill may cut the last line
        yield from map(json.loads, log.read_bytes().splitlines())


def _edits(
    lines: list[list[Any]], last_alive: int, present: Callable[[str], Version | None]
) -> list[FileEdit]:
    """Nobody saw what the run left. The present stands for it, so nothing counts as heard."""
    olds = {line[1]: line[2] and Seen(*line[2]) for line in lines if line[0] == "old"}
    copies = {Seen(*line[1]).identity: Seen(*line[1]).digest for line in lines if line[0] == "copy"}
    origins = {line[1]: line[2] for line in lines if line[0] == "moved"}
    edits: dict[str, FileEdit] = {}
    for name, seen in sorted(olds.items()):
        old = seen and seen._replace(digest=copies.get(seen.identity, seen.digest)).version()
        if not same(old, new := present(name)):
            is_later = new is not None and new["modified"] > last_alive + WRITING_NANOSECONDS
            edits[name] = {
                "path": name,
                "old": old,
                "new": new,
                "author": "unknown" if is_later else "found",
            }
    for name, origin in origins.items():
        if name != origin and {name, origin} <= edits.keys() and edits[name]["new"]:
            edits[name]["movedFrom"] = origin
    return [*edits.values()]
