"""Putting files in place: all of them, or none."""

import contextlib
import errno
import hashlib
import os
import stat
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

from code_exec.contract import Refusal

from ..folders import make_private
from ..processes import is_running, own_name
from ..project import prepare_local_folder
from .copies import Copies
from .paths import SCRATCH_PREFIX
from .steps import Steps
from .versions import Version, is_read_only, same

Goals = dict[str, Version | None]


class Placement:
    """Files that are in place, and can still be put back as they were."""

    def __init__(self, logs: Path, on_end: Callable[[], None]) -> None:
        self._token = os.urandom(4).hex()
        self._logs, self._on_end = logs, on_end
        self._steps = Steps(logs / f"{own_name()}.{self._token}")
        self._scratch_files = 0

    def commit(self) -> None:
        with contextlib.suppress(OSError):  # the next start clears up what is left
            self._steps.finish()

    def abort(self) -> None:
        try:
            self._steps.take_back()
        except OSError as error:
            message = f"Files could not be put back ({error}). The next start will try again."
            raise Refusal("Runtime", message) from None
        finally:
            self._on_end()

    def place(
        self, placement_id: str, goals: Goals, present: Goals, keep_times: set[str], copies: Copies
    ) -> None:
        """All by absolute paths. Raises OSError, after which `abort` is due."""
        prepare_local_folder(self._logs.parent)
        make_private(self._logs)
        steps = self._steps
        steps.begin(placement_id)
        files = {path: goal for path, goal in goals.items() if goal and not is_folder(goal)}
        leaving = {path: old for path, old in present.items() if old and not is_folder(old)}
        sources = sources_of(goals, present, copies)
        # Whatever needs room on the disk comes first, before anything has changed.
        drafts = {}
        for path, goal in files.items():
            if path not in sources:
                drafts[path] = draft = self._scratch(path, goals)
                steps.will_draft(draft)
                try:
                    _write_draft(draft, goal, copies, path)
                except OSError as error:
                    raise OSError(error.errno, error.strerror, path) from None
                if path in keep_times and (old := leaving.get(path)) and not os.path.islink(draft):
                    os.utime(draft, ns=(old["modified"], old["modified"]))
        for path, source in sources.items():
            drafts[path] = self._scratch(source, goals)
            steps.move(source, drafts[path])
            del leaving[source]
        for path in leaving.keys() - drafts.keys():
            steps.set_aside(path, self._scratch(path, goals))
        self._place_folders(goals, present)
        for path, draft in drafts.items():
            self._make_folder(os.path.dirname(path), None)
            # Windows renames a read-only file, but does not replace one.
            if path in leaving and path not in sources and not is_read_only(leaving[path]):
                steps.replace(path, draft, self._scratch(path, goals))
                continue
            if path in leaving:
                steps.set_aside(path, self._scratch(path, goals))
            steps.move(draft, path)
            if path in sources and (mode := os.lstat(path).st_mode) != files[path]["mode"]:
                steps.set_mode(path, mode, files[path]["mode"])

    def _place_folders(self, goals: Goals, present: Goals) -> None:
        for path in sorted(goals, reverse=True):
            old, goal = present[path], goals[path]
            # What others have put into a folder stays, and so the folder does.
            if old and is_folder(old) and (goal or not os.listdir(path)):
                self._steps.remove_folder(path, old["mode"])
        for path in sorted(goals):
            if (goal := goals[path]) and is_folder(goal):
                self._make_folder(path, goal["mode"])

    def _make_folder(self, path: str, mode: int | None) -> None:
        if not os.path.isdir(path) and (parent := os.path.dirname(path)) != path:
            self._make_folder(parent, None)
            self._steps.make_folder(path, mode)

    def _scratch(self, path: str, goals: Goals) -> str:
        """A free name on the same disk, in the nearest folder that is there and stays."""
        folder = os.path.dirname(path)
        while (folder in goals or not os.path.isdir(folder)) and os.path.dirname(folder) != folder:
            folder = os.path.dirname(folder)
        self._scratch_files += 1
        return os.path.join(folder, f"{SCRATCH_PREFIX}{self._token}-{self._scratch_files}")


def recover(logs: Path, is_recorded: Callable[[str], bool]) -> None:
    with contextlib.suppress(OSError):
        for log in [*logs.iterdir()]:
            owner = log.name.partition(".")[0]
            if owner == own_name() or not is_running(owner):
                with contextlib.suppress(OSError):
                    # The rename makes it ours, should two editors start at once.
                    steps = Steps(log.rename(logs / f"{own_name()}{log.suffix}"))
                    if steps.id is not None and is_recorded(steps.id):
                        steps.finish()
                    else:
                        steps.take_back()


def is_folder(version: Version) -> bool:
    return stat.S_ISDIR(version["mode"])


def sources_of(goals: Goals, present: Goals, copies: Copies) -> dict[str, str]:
    """For each goal that has no copy, a path that holds it now and is to give it up."""
    by_size: dict[int, list[str]] = {}
    for path, old in present.items():
        if old and not is_folder(old):
            by_size.setdefault(old["size"], []).append(path)
    sources = {}
    for path, goal in goals.items():
        if goal and not is_folder(goal) and not (goal["digest"] and copies.has(goal["digest"])):
            alike = [other for other in by_size.get(goal["size"], ()) if same(present[other], goal)]
            if alike:
                # Files that were unpacked together can agree in size and time.
                sources[path] = max(alike, key=lambda other: _shared_ending(path, other))
                by_size[goal["size"]].remove(sources[path])
    return sources


def _shared_ending(a: str, b: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, reversed(a), reversed(b))))


def _write_draft(draft: str, goal: Version, copies: Copies, path: str) -> None:
    if goal["digest"] is None or not copies.has(goal["digest"]):
        raise FileNotFoundError(errno.ENOENT, "there is no copy of it")
    if stat.S_ISLNK(goal["mode"]):
        target = os.fsdecode(copies.read(goal["digest"]))
        os.symlink(target, draft, os.path.isdir(os.path.join(os.path.dirname(path), target)))
        return
    hashed = hashlib.sha256()
    with copies.open(goal["digest"]) as copy, open(draft, "xb", opener=_open_privately) as file:
        while chunk := copy.read(1 << 20):
            hashed.update(chunk)
            file.write(chunk)
    if hashed.hexdigest() != goal["digest"]:
        raise OSError(errno.EIO, "its copy is damaged")
    os.chmod(draft, stat.S_IMODE(goal["mode"]))


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
