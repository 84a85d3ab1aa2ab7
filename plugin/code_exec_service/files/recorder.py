"""What one run does to files."""

import contextlib
import os
import stat
from _thread import RLock
from collections.abc import Iterator
from typing import Literal

from code_exec.contract import Refusal

from ..active_run import ActiveRun, Effect
from ..records import Untracked
from . import audit
from .copies import Copies
from .first_copy import FirstCopy
from .ignoring import mark_ignored
from .moves import Changed, find_moves
from .paths import SIDECARS, Paths, is_device, real, without_links
from .run_log import RunLog
from .tree import Differences
from .versions import ART_BYTES, LARGE_BYTES, FileEdit, Seen, same, see, see_exactly

Author = Literal["heard", "found", "unknown"]


class FileRecorder:
    """It begins with the first stretch, or with a write that is heard before that."""

    def __init__(
        self,
        run: ActiveRun,
        paths: Paths,
        copies: Copies,
        first_copy: FirstCopy | None,
        lock: RLock,
        log: RunLog,
        run_bytes: int,
    ) -> None:
        """Without a first copy, only heard writes are recorded.

        The run may keep `run_bytes` of what it overwrites, and as much again of what it leaves.
        """
        self._run, self._paths, self._copies = run, paths, copies
        self._first_copy = first_copy
        self._tree = first_copy.tree if first_copy else None
        self._lock, self.log = lock, log
        self._old: dict[str, Seen | None] = {}
        self._authors: dict[str, Author] = {}
        self._origins: dict[str, str] = {}  # where each file that was heard to move began
        # The digest of each file that the run began with, by its identity, which follows a move.
        self._originals: dict[tuple[int, ...], str | None] = {}
        # The identity that each began with, by its inode, which outlasts a write too.
        self._identities: dict[tuple[int, int | str], tuple[int, ...]] = {}
        self._counted: set[tuple[int, ...]] = set()  # those that have taken their room
        self._left: set[str | None] = set()  # the digests of what it leaves
        self._room = self._run_bytes = run_bytes
        self._finder: Author = "found"
        self._is_unattended = False
        self._state: Literal["new", "open", "closed"] = "new"
        run.before_write = self.before_write

    def begin_stretch(self) -> None:
        with self._lock:
            if self._state == "new":
                self._begin()
            elif self._tree:
                self._finder = "unknown"
                self._tree.catch_up()
            self._is_unattended = self._run.goes_on_by_itself
            self._finder = "unknown" if self._is_unattended else "found"

    def end_stretch(self) -> None:
        with self._lock:
            if self._tree:
                self._tree.catch_up()
            self._finder = "unknown"

    def before_write(
        self, path: str, destination: str | None = None, *, effect: Effect = "overwrite"
    ) -> None:
        """This is `ActiveRun.before_write`."""
        with self._lock:
            if self._state == "new":
                self._begin()
            if self._state == "closed" or is_device(path):
                return
            path = without_links(path)
            if destination is not None:
                self._hear_move(path, destination)
            elif effect == "remove":
                for inner in _with_contents(path):
                    self._hear(inner, must_copy=True)
            else:
                self._note(path)
                self._hear(real(path), must_copy=effect == "overwrite")

    def close(self) -> tuple[list[FileEdit], list[Untracked]]:
        """The run's net changes to files. It may be called again, and then finds nothing."""
        lasting = audit.stop_hearing(self._run)
        with self._lock:
            was_open, self._state = self._state == "open", "closed"
            if not was_open:
                return [], []
            if self._tree:
                # What the editor writes as it ends the run belongs to the last stretch.
                self._finder = "unknown" if self._is_unattended else "found"
                try:
                    self._tree.catch_up(also=self._old)
                finally:
                    self._tree.listeners.remove(self._on_differences)
            edits, untracked = self._compare() if self._old else ([], [])
        mark_ignored(edits, self._paths, self._copies)
        return edits, lasting + untracked

    def digests(self) -> set[str]:
        """The copies that the run relies on, which no history knows of yet."""
        with self._lock:
            return {digest for digest in (*self._originals.values(), *self._left) if digest}

    def _begin(self) -> None:
        self._state = "open"
        if self._tree and self._first_copy:
            self._tree.catch_up()
            self._first_copy.finish()
            self._tree.listeners.append(self._on_differences)
        audit.start_hearing(self._run)

    def _on_differences(self, differences: Differences) -> None:
        for name, old in differences.items():
            self._remember(name, old, self._finder)
            if self._finder == "unknown" and self._authors[name] == "found":
                self._authors[name] = "unknown"

    def _remember(self, name: str, old: Seen | None, author: Author) -> None:
        if name not in self._old:
            self._old[name], self._authors[name] = old, author
            if author != "unknown":
                self.log.began_with(name, old)
            if old and not old.is_folder and not self._originals.get(old.identity):
                self._originals[old.identity] = old.digest
                self._identities.setdefault((old.device, old.inode or name), old.identity)

    def _note(self, path: str) -> Seen | None:
        """Remember what the run began with at a path that it is heard to write. Returns what is."""
        if not self._paths.is_heard(name := self._paths.name(path)):
            return None
        seen = old = see_exactly(path)
        if name not in self._old:
            if self._tree:
                known = self._tree.entries.get(name)
                if seen and seen.matches(known):
                    old = known
                elif known or (seen and self._tree.covers(name)):
                    self._tree.catch_up()  # something that was not heard may have come first
            self._remember(name, old, "heard")
            if seen is None and not os.path.lexists(folder := os.path.dirname(path)):
                self._note(folder)
        if self._authors[name] == "found":
            self._authors[name] = "heard"
        return seen

    def _hear(self, path: str, must_copy: bool) -> None:
        seen, name = self._note(path), self._paths.name(path)
        if seen is None or seen.is_folder:
            return
        original: tuple[int, ...] | None = seen.identity
        if original not in self._originals:
            original = self._identities.get((seen.device, seen.inode or name))
        if original is None:  # what the run made needs no copy
            return
        if (why := self._keep(path, seen, original)) and must_copy and self._run.safety_checks:
            message = (
                f"{name} was left as it is: no copy of it can be kept, because "
                f"{why}. To go on with no way back, send the run with its safety checks off."
            )
            self._run.blocked = self._run.blocked or message
            raise Refusal("Blocked", message)

    def _hear_move(self, source: str, destination: str) -> None:
        target = without_links(destination)
        if target == source:  # on Windows, only the case may change
            target = os.path.join(os.path.dirname(target), os.path.basename(destination))
        else:
            self._hear(target, must_copy=True)
        here, there = see(source), see(os.path.dirname(target))
        for path in _with_contents(source):
            if here and there and here.device != there.device:  # that is a copy and a removal
                self._hear(path, must_copy=True)
            self._note(path)
            self._note(moved := target + path[len(source) :])
            name = self._paths.name(path)
            self._origins[self._paths.name(moved)] = origin = self._origins.get(name, name)
            self.log.moved(self._paths.name(moved), origin)

    def _keep(self, path: str, seen: Seen, original: tuple[int, ...]) -> str | None:
        """Have a copy of what the file held before the run, or return why there can be none."""
        digest = self._originals[original]
        is_copied = digest is not None and self._copies.has(digest)
        if not is_copied:
            self._originals[original] = None
            if seen.size > LARGE_BYTES:
                return f"it is larger than {LARGE_BYTES >> 20} MB"
        # A copy that was made in advance takes room in the history like any other.
        if original not in self._counted and seen.size > self._room:
            return (
                f"one run keeps {self._run_bytes / (1 << 20):g} MB of copies at most, a quarter "
                "of the setting history_megabytes"
            )
        if not is_copied:
            if original != seen.identity:
                return "it has changed during the run, before one could be made"
            if why := self._copy(path, seen):
                return why
        if original not in self._counted:
            self._counted.add(original)
            self._room -= seen.size
        return None

    def _copy(self, path: str, seen: Seen) -> str | None:
        """Returns the reason if it fails."""
        try:
            copied = self._copies.keep(path, seen)
        except OSError as error:
            return f"copying it failed ({error.strerror})"
        if copied is None:
            return "another program is writing it"
        self._originals[seen.identity] = copied.digest
        self.log.copied(copied)
        return None

    def _compare(self) -> tuple[list[FileEdit], list[Untracked]]:
        olds = {name: self._with_digest(old) for name, old in self._old.items()}
        self._room = self._run_bytes
        news = {name: self._read_new(name, old) for name, old in olds.items()}
        changed: Changed = {}
        untracked: list[Untracked] = []
        for name in sorted(olds):
            old, new = olds[name], news[name]
            if not same(old and old.version(), new and new.version()):
                changed[name] = old, new
            elif old and new and old.mode != new.mode and self._authors[name] != "unknown":
                modes = f"from {stat.filemode(old.mode)} to {stat.filemode(new.mode)}"
                untracked.append({"kind": "permissions", "what": f"{name}, {modes}"})
        moves = find_moves(changed, self._origins)
        edits: list[FileEdit] = []
        for name in [*(name for name in changed if name not in moves), *moves]:
            old, new = changed[name]
            if old is None and name not in moves and self._is_late_sidecar(name, changed):
                continue
            edit: FileEdit = {
                "path": name,
                "old": old.version() if old else None,
                "new": new.version() if new else None,
                "author": self._author(name, changed),
            }
            if name in moves:
                edit["movedFrom"] = moves[name]
            edits.append(edit)
        return edits, untracked

    def _with_digest(self, seen: Seen | None) -> Seen | None:
        return seen and seen._replace(digest=seen.digest or self._originals.get(seen.identity))

    def _read_new(self, name: str, old: Seen | None) -> Seen | None:
        path = self._paths.absolute(name)
        if (seen := see_exactly(path)) is None or seen.is_folder:
            return seen
        if seen.identity in self._originals:
            was_written_in_place = old and old.digest and old.identity == seen.identity
            # One that only moved is not read. A write, though, may have put size and time back.
            if not was_written_in_place:
                return self._with_digest(seen)
        # A large one is copied only for a redo, and there is none where there can be no undo.
        limit = LARGE_BYTES if old is None or old.digest or old.is_folder else ART_BYTES
        if seen.size <= min(limit, self._room):
            with contextlib.suppress(OSError):
                if copied := self._copies.keep(path, seen):
                    self._room -= seen.size
                    if self._first_copy:
                        self._first_copy.adopt(name, copied)
                    self._left.add(copied.digest)
                    return copied
        return seen

    def _is_late_sidecar(self, name: str, changed: Changed) -> bool:
        """The engine has just got round to a file that was there before the run."""
        owner, suffix = os.path.splitext(name)
        if suffix not in SIDECARS or owner in changed or self._authors[name] == "heard":
            return False
        return os.path.exists(self._paths.absolute(owner))

    def _author(self, name: str, changed: Changed) -> Author:
        """The engine writes a sidecar, in its own time, for whoever wrote the file."""
        owner, suffix = os.path.splitext(name)
        is_sidecar = suffix in SIDECARS and owner in changed and self._authors[name] != "heard"
        return self._authors[owner if is_sidecar else name]


def _with_contents(path: str) -> Iterator[str]:
    yield path
    if not os.path.islink(path):
        for folder, folders, files in os.walk(path):
            yield from (os.path.join(folder, name) for name in folders + files)
