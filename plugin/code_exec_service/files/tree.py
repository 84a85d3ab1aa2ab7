"""A listing of a project's files, which catches up with the disk when asked."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from .notifier import Notifier
from .paths import Paths, real
from .versions import SMALL_BYTES, Seen, digest_of, see, see_exactly

MAX_ENTRIES = 100_000

Differences = dict[str, Seen | None]
"""The names that have changed, each with what was there before."""


class Tree:
    """Usable from any thread that holds `lock`, which the methods take themselves."""

    def __init__(self, paths: Paths, notifier: Notifier, scratch: Path) -> None:
        self.paths, self.notifier, self.scratch = paths, notifier, scratch
        self.lock = threading.RLock()
        self.entries: dict[str, Seen] = {}
        self.listeners: list[Callable[[Differences], None]] = []
        """Whoever catches up, all of these are told. The first listing comes as additions."""
        self.is_partial = False
        """Whether the project has more than `MAX_ENTRIES`, so that its deepest folders are left."""
        self._children: dict[str, set[str]] = {}
        # Copied so soon after a write that another might not change their times.
        self._unsettled: set[str] = set()
        self._left_out: set[str] = set()
        self._has_started = False

    def catch_up(self, also: Iterable[str] = ()) -> None:
        """Take in all that has happened until now, and look at `also` in any case."""
        with self.lock:
            differences: Differences = {}
            if not self._has_started:
                self._has_started = True
                self.notifier.start(self.paths.root, self.scratch)
                self._list("", differences)
            elif (names := self.notifier.changes()) is None:
                self._list("", differences)
            else:
                self._look_at(names.union(also), differences)
            if differences:
                for listener in [*self.listeners]:
                    listener(differences)

    def covers(self, name: str) -> bool:
        """Whether a file of this name would be listed."""
        if os.path.isabs(name) or not self.paths.is_listed(name):
            return False
        folder = name.rpartition("/")[0]
        if folder in self._children:
            return True
        return bool(folder) and folder not in self.entries and self.covers(folder)

    def set_digest(self, name: str, copied: Seen) -> bool:
        """Note a file's copy, unless the listing has moved on."""
        with self.lock:
            if not copied.matches(self.entries.get(name)):
                return False
            self.entries[name] = copied
            if not copied.is_settled():
                self._unsettled.add(name)
            return True

    def close(self) -> None:
        with self.lock:
            self._has_started = True
            self.notifier.close()

    def _look_at(self, names: set[str], differences: Differences) -> None:
        listed = set()
        for name in sorted(names):
            folder = name.rpartition("/")[0]
            # In a folder that is new, it is found when that folder's own turn comes.
            if folder in self._children and self.paths.is_listed(name):
                self._unsettled.add(name)
                seen = see_exactly(self.paths.root + name)
                self._update(name, seen, differences)
                if seen and seen.is_folder and name not in listed:
                    listed |= self._list(name, differences)

    def _list(self, top: str, differences: Differences) -> set[str]:
        """Breadth first, so that what a huge folder leaves out is what lies deepest."""
        pending, listed, root = deque([top]), set(), self.paths.root
        while pending:
            listed.add(folder := pending.popleft())
            if (found := self._read_folder(folder)) is None:
                continue
            prefix = f"{folder}/" if folder else ""
            names = {name for last in found if self.paths.is_listed(name := prefix + last)}
            for name in self._children.setdefault(folder, set()) - names:
                self._update(name, None, differences)
            for name in names:
                self._update(name, seen := see(root + name), differences)
                if seen and seen.is_folder:
                    pending.append(name)
        return listed

    def _read_folder(self, folder: str) -> list[str] | None:
        """None for a folder that is left out. One that was so stays so, until it is replaced."""
        is_new = folder not in self._children
        if is_new and folder in self._left_out:
            return None
        self.notifier.watch(folder)
        try:
            found = os.listdir(self.paths.root + folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:
            found = None
        if is_new and folder:
            is_too_much = len(self.entries) + len(found or ()) > MAX_ENTRIES
            self.is_partial |= is_too_much
            if found is None or is_too_much or _is_foreign(self.paths.root + folder, found):
                self._left_out.add(folder)
                return None
        return found

    def _update(self, name: str, seen: Seen | None, differences: Differences) -> None:
        old = self.entries.get(name)
        if old is None and seen is None:
            return
        if old and old.matches(seen) and not self._has_changed_unseen(name, old):
            return
        differences.setdefault(name, old)
        self._unsettled.discard(name)
        if old and old.is_folder and not (seen and seen.is_folder):
            self._left_out.discard(name)
            for child in [*self._children.get(name, ())]:
                self._update(child, None, differences)
            self._children.pop(name, None)
        siblings = self._children[name.rpartition("/")[0]]
        if seen:
            self.entries[name] = seen
            siblings.add(name)
        else:
            del self.entries[name]
            siblings.discard(name)

    def _has_changed_unseen(self, name: str, old: Seen) -> bool:
        """Two writes within one tick of the disk's clock differ only in their content."""
        if name not in self._unsettled:
            return False
        if old.is_settled():
            self._unsettled.discard(name)
        if old.digest is None or old.size > SMALL_BYTES:
            return False
        return digest_of(self.paths.root + name, old) not in (old.digest, None)


def _is_foreign(folder: str, names: list[str]) -> bool:
    """A virtual environment, a cache that says so, or on Windows a junction to another place."""
    if "pyvenv.cfg" in names or "CACHEDIR.TAG" in names:
        return True
    return os.name == "nt" and real(folder) != os.path.normpath(folder)
