"""Which of a project's files have changed since the last look.

The editor looks only when it gains the focus, and only at whole seconds.
"""

import contextlib
import os
import time
from pathlib import Path
from typing import NamedTuple

SETTLING_NS = 2_000_000_000
SOURCE_SUFFIXES = (".gd", ".gdshader", ".gdshaderinc", ".tres", ".tscn")
_NOT_ASSETS = (".import", ".uid", ".godot", ".cfg", ".tmp", ".md", ".txt", ".json", ".log")


class _Folder(NamedTuple):
    modified: int
    folders: list[str]
    sources: list[str]
    assets: frozenset[str]


class ProjectFiles:
    def __init__(self, project: Path, since: float) -> None:
        """Files from before `since`, in Unix seconds, are taken as known to the editor."""
        self._root = os.path.join(project, "")
        self._folders: dict[str, _Folder] = {}
        self._has_new_assets = False
        stamps = self._scan()
        self._stamps = {path: stamp for path, stamp in stamps.items() if stamp[0] < since * 1e9}
        self._has_new_assets = False

    def changes(self) -> tuple[list[str], bool]:
        """The sources that are new, changed or gone, scripts first; and whether assets are new."""
        old, self._stamps = self._stamps, self._scan()
        has_new_assets, self._has_new_assets = self._has_new_assets, False
        changed = {path for path, _ in old.items() ^ self._stamps.items()}
        paths = [f"res://{path.removeprefix(self._root).replace(os.sep, '/')}" for path in changed]
        return sorted(paths, key=lambda path: (path.rpartition(".")[2], path)), has_new_assets

    def _scan(self) -> dict[str, tuple[int, int]]:
        stamps = {}
        pending, seen = [self._root], set()
        while pending:
            with contextlib.suppress(OSError):
                status = os.stat(path := pending.pop())
                if (status.st_dev, status.st_ino) in seen:  # a link back to a parent
                    continue
                seen.add((status.st_dev, status.st_ino))
                folder = self._listing(path, status.st_mtime_ns)
                pending += folder.folders
                for source in folder.sources:
                    status = os.stat(source)
                    stamps[source] = status.st_mtime_ns, status.st_size
        return stamps

    def _listing(self, path: str, modified: int) -> _Folder:
        known = self._folders.get(path)
        if known and known.modified == modified:
            return known
        with os.scandir(path) as listing:
            entries = list(listing)
        if any(entry.name == ".gdignore" for entry in entries):
            entries = []
        entries = [entry for entry in entries if entry.name[0] != "."]
        files = [entry.path for entry in entries if entry.is_file()]
        # A folder that has just changed may change again within the same tick of its clock.
        is_settled = time.time_ns() - modified > SETTLING_NS
        self._folders[path] = folder = _Folder(
            modified if is_settled else 0,
            [entry.path for entry in entries if entry.is_dir()],
            [file for file in files if file.endswith(SOURCE_SUFFIXES)],
            frozenset(file for file in files if not file.endswith(SOURCE_SUFFIXES + _NOT_ASSETS)),
        )
        self._has_new_assets |= bool(folder.assets - (known.assets if known else frozenset()))
        return folder
