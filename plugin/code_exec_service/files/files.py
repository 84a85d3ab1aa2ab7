"""All that the service and the journal ask about files."""

import contextlib
import errno
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from code_exec.contract import Refusal

from ..active_run import ActiveRun
from ..settings import Settings
from . import placement
from .copies import Copies
from .diffs import unified_diff
from .first_copy import FirstCopy
from .ignoring import ignored_among, mark_ignored, names_of
from .notifier import Notifier
from .paths import SIDECARS, Paths
from .placement import Goals, Placement, is_folder
from .recorder import FileRecorder
from .run_log import RunLog, Unfinished, unfinished_runs
from .tree import MAX_ENTRIES, Tree
from .versions import (
    ART_BYTES,
    LARGE_BYTES,
    SMALL_BYTES,
    FileEdit,
    Version,
    digest_of,
    is_read_only,
    same,
    see_exactly,
)

# A report may ask about the same large file again and again.
_digest_of_large = lru_cache(maxsize=256)(digest_of)


class Files:
    """Paths are named as in `FileEdit`."""

    same = staticmethod(same)

    def __init__(
        self,
        project: Path,
        local_folder: Path,
        notifier: Notifier | None,
        noise: Iterable[str] = (),
    ) -> None:
        """With no notifier the project is neither listed nor copied, and only heard writes count.

        `noise` names files and folders in which the host writes by itself.
        """
        self._paths = Paths(project, local_folder, noise)
        self._logs = local_folder / "placing"
        self._run_logs = local_folder / "running"
        self.copies = Copies(local_folder / "copies")
        self.tree: Tree | None = None
        self._first_copy: FirstCopy | None = None
        if notifier:
            self.tree = Tree(self._paths, notifier, local_folder)
            index = local_folder / "copies" / "index.json"
            self._first_copy = FirstCopy(self.tree, self.copies, index)
        self._lock = self.tree.lock if self.tree else threading.RLock()
        self._recorder: FileRecorder | None = None
        self._kept: set[str] = set()
        self.history_megabytes = Settings.history_megabytes
        """The service sets it. One run's copies take half at most, or it would evict all others."""

    @property
    def problem(self) -> str | None:
        if not (self.tree and self.tree.is_partial):
            return None
        return (
            f"The project has more than {MAX_ENTRIES:,} files. In its deepest folders, changes "
            "are recorded only if they are heard, and a library's or another process's are not."
        )

    def start(self, sweep: Callable[[], None] = lambda: None) -> None:
        """Begin the first copy, in the background. That calls `sweep` when copies have piled up."""
        if self._first_copy:
            self._first_copy.start(sweep)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
            self._recorder.log.close(is_needed=True)
        if self._first_copy and self.tree:
            self._first_copy.close()
            self.tree.close()
        self.copies.hold_only(set())

    def record(self, run: ActiveRun) -> FileRecorder:
        """One run at a time. This sets its `before_write`."""
        if self._recorder:
            self._recorder.close()
        self.release()
        if self._first_copy:  # here, where the run's budget has not begun
            self._first_copy.finish()
        log = RunLog(self._run_logs, run.id)
        room = (self.history_megabytes << 20) // 4  # for the old contents, and again for the new
        self._recorder = FileRecorder(
            run, self._paths, self.copies, self._first_copy, self._lock, log, room
        )
        return self._recorder

    def release(self) -> None:
        """The last run or reversal is in the history, which now answers for its copies."""
        if self._recorder:
            self._recorder.log.close(is_needed=False)
        self._recorder, self._kept = None, set()

    def sweep(self, needed_by_runs: Callable[[], set[str]]) -> None:
        """Any thread: remove the copies that neither a run nor the first copy needs."""
        with self._lock:
            held = self._first_copy.digests() if self._first_copy else set()
            recorder = self._recorder
            self.copies.hold_only(held | self._kept | (recorder.digests() if recorder else set()))
        self.copies.sweep(needed_by_runs)

    def present(self, path: str, keep: bool) -> Version | None:
        """What the disk has now. With `keep`, it has a digest only if a copy could be stored."""
        absolute = self._paths.absolute(path)
        if (seen := see_exactly(absolute)) is None:
            return None
        if seen.is_folder or seen.size > LARGE_BYTES:
            return seen.version()
        if keep:
            with self._lock, contextlib.suppress(OSError):
                if (copied := self.copies.keep(absolute, seen)) and copied.digest:
                    self._kept.add(copied.digest)
                    seen = copied
        elif self.copies.may_have_size(seen.size):
            read = digest_of if seen.size <= ART_BYTES else _digest_of_large
            seen = seen._replace(digest=read(absolute, seen))
        return seen.version()

    def obstacle(
        self,
        path: str,
        present: Version | None,
        goal: Version | None,
        source: str | None = None,
        is_runs_mode: bool = False,
    ) -> str | None:
        """Why the file cannot be made `goal`, to follow its path.

        `source` is a path that holds the goal, and that the same reversal empties. `is_runs_mode`
        says that the permissions are the run's business, and so nobody's lock on the file.
        """
        if same(present, goal):
            return None
        if is_read_only(present) and not is_runs_mode:
            return "is read-only"
        if in_folder := self._obstacle_in_folder(self._paths.absolute(path)):
            return in_folder
        if goal is None or is_folder(goal) or (goal["digest"] and self.copies.has(goal["digest"])):
            return None
        if source is not None and same(self.present(source, keep=False), goal):
            return None
        if goal["digest"]:
            return "has no copy: it is gone from the local folder"
        if goal["size"] > LARGE_BYTES:
            return "has no copy: it was too large"
        return "has no copy: none could be made before it changed"

    def is_lost(self, present: Version | None, was_kept: bool) -> bool:
        """Whether there would be no way back to what `present` gave, with `keep` or without."""
        if present is None or is_folder(present):
            return False
        return present["size"] > LARGE_BYTES or (was_kept and present["digest"] is None)

    def content(self, path: str, version: Version) -> bytes | None:
        """From its copy, or from the disk if that has it now. None if it is large, or lost."""
        if not stat.S_ISREG(version["mode"]) or version["size"] > SMALL_BYTES:
            return None
        with contextlib.suppress(OSError):
            if version["digest"] and self.copies.has(version["digest"]):
                return self.copies.read(version["digest"])
            if same(self.present(path, keep=False), version):
                return Path(self._paths.absolute(path)).read_bytes()
        return None

    def sidecars(self, path: str) -> list[str]:
        names = (path + suffix for suffix in SIDECARS)
        return [name for name in names if os.path.lexists(self._paths.absolute(name))]

    def put(self, goals: Goals, id: str, keep_times: Iterable[str] = ()) -> Placement:
        """Make each path its goal, or raise Refusal with all of them as they were.

        Files in `keep_times` keep their time of modification, as do those that are moved for
        lack of a copy. A folder that is not empty stays.
        """
        present = {name: self.present(name, keep=False) for name in goals}
        due = [name for name in goals if not same(present[name], goals[name])]
        absolute = self._paths.absolute
        placed = Placement(self._logs, lambda: self._catch_up(due))
        try:
            placed.place(
                id,
                {absolute(name): goals[name] for name in due},
                {absolute(name): present[name] for name in due},
                set(map(absolute, keep_times)),
                self.copies,
            )
            for name in due:
                self._verify(name, goals[name])
        except BaseException as error:
            placed.abort()
            if not isinstance(error, OSError):
                raise
            raise Refusal("Blocked", f"{self._describe(error)} No file was changed.") from None
        self._catch_up(due)
        return placed

    def recover(self, is_recorded: Callable[[str], bool]) -> None:
        """Keep each placement of a dead editor whose id was recorded, and put the others back."""
        placement.recover(self._logs, is_recorded)

    def unfinished_runs(self) -> Iterator[Unfinished]:
        """What can be known of the runs that editors died in. `recover` comes first."""
        for run in unfinished_runs(self._run_logs, lambda name: self.present(name, keep=True)):
            mark_ignored(run.edits, self._paths, self.copies)
            yield run

    def diff(self, edit: FileEdit, for_agent: bool) -> str | None:
        text = unified_diff(edit, self.copies)
        if text and for_agent:
            was_ignored = any(end and end.get("ignored") for end in (edit["old"], edit["new"]))
            if was_ignored or ignored_among(Path(self._paths.root), names_of(edit)):
                return None
        return text

    def _obstacle_in_folder(self, path: str) -> str | None:
        folder = os.path.dirname(path)
        while not os.path.isdir(folder) and os.path.dirname(folder) != folder:
            folder = os.path.dirname(folder)
        try:
            is_writable = os.name == "nt" or os.stat(folder).st_mode & 0o222
        except OSError:
            return "is on a drive that is not there"
        return None if is_writable and os.access(folder, os.W_OK) else "is in a read-only folder"

    def _verify(self, name: str, goal: Version | None) -> None:
        now = self.present(name, keep=False)
        if now and goal and not is_folder(goal):  # some disks have no permissions to set
            now["mode"] = stat.S_IFMT(now["mode"]) | stat.S_IMODE(goal["mode"])
        if not same(now, goal) and not (now and is_folder(now) and goal is None):
            raise OSError(
                errno.EIO, "something else wrote it meanwhile", self._paths.absolute(name)
            )

    def _describe(self, error: OSError) -> str:
        paths = (path for path in (error.filename, error.filename2) if isinstance(path, str))
        names = [name for path in paths if self._paths.is_listed(name := self._paths.name(path))]
        return f"{names[0] if names else 'A file'} could not be put in place: {error.strerror}."

    def _catch_up(self, names: list[str]) -> None:
        if self.tree:
            self.tree.catch_up(also=names)
