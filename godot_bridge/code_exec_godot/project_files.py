"""Which of a project's files have changed since the last look.

The editor looks only when it gains the focus, and only at whole seconds.
"""

import os
from pathlib import Path

from code_exec_service.files import Differences, Paths, Seen, Tree, system_notifier

SOURCE_SUFFIXES = (".gd", ".gdshader", ".gdshaderinc", ".tres", ".tscn")
_NOT_ASSETS = (".import", ".uid", ".godot", ".cfg", ".tmp", ".md", ".txt", ".json", ".log")


class ProjectFiles:
    """Make it before the tree's first listing. One thread at a time may ask."""

    def __init__(
        self, tree: Tree, since: float, prefix: str = "res://", around: tuple[str, ...] = ()
    ) -> None:
        """Files from before `since`, in Unix seconds, are taken as known to the editor.

        A linked folder has a `prefix` of its own, and the folders that link to it are `around` it.
        """
        self._tree, self._since, self._prefix = tree, since, prefix
        self._roots = (*around, tree.paths.root)
        self._before: Differences = {}
        self._has_listed = False
        # The editor follows links, and the tree does not.
        self._links: set[str] = set()
        self._linked_folders: dict[str, ProjectFiles] = {}
        self._linked_sources: dict[str, tuple[int, int] | None] = {}
        tree.listeners.append(self._on_differences)

    def changes(self) -> tuple[list[str], bool]:
        """The sources that are new, changed or gone, scripts first; and whether assets are new."""
        tree = self._tree
        with tree.lock:
            tree.catch_up()
            if not (self._before or self._links or self._linked_folders):
                return [], False
            before, self._before = self._before, {}
            shown = {name: old for name, old in before.items() if self._is_shown(name)}
            sources = {
                name
                for name, old in shown.items()
                if name.endswith(SOURCE_SUFFIXES) and _is_written(old, tree.entries.get(name))
            }
            has_new_assets = any(name.endswith(".gdignore") for name in before) or any(
                old is None and _is_asset(name, tree.entries.get(name))
                for name, old in shown.items()
            )
            sources.update(self._follow_links(before))
        paths = [self._prefix + name for name in sources]
        for folder in self._linked_folders.values():
            more, has_more_assets = folder.changes()
            paths, has_new_assets = paths + more, has_new_assets or has_more_assets
        return sorted(paths, key=lambda path: (path.rpartition(".")[2], path)), has_new_assets

    def _on_differences(self, differences: Differences) -> None:
        is_first, self._has_listed = not self._has_listed, True
        for name, old in differences.items():
            seen = self._tree.entries.get(name)
            if seen and (
                seen.is_link or (os.name == "nt" and seen.is_folder and self._leads(name))
            ):
                self._links.add(name)
            else:
                self._links.discard(name)
            is_known = is_first and seen and seen.modified < self._since * 1e9
            if not is_known and (not is_first or name.endswith(SOURCE_SUFFIXES)):
                self._before.setdefault(name, old)

    def _follow_links(self, changed: Differences) -> list[str]:
        """Returns the linked sources that have changed."""
        for name in self._linked_folders.keys() & changed.keys():
            self._linked_folders.pop(name)._close()
        sources = []
        for name in filter(self._is_shown, self._links - self._linked_folders.keys()):
            target = self._leads(name)
            if os.path.isdir(target):
                self._add_linked_folder(name, Path(target), 0 if name in changed else self._since)
            elif name.endswith(SOURCE_SUFFIXES):
                stamp = _stamp(target)
                if self._linked_sources.setdefault(name, stamp) != stamp:
                    self._linked_sources[name] = stamp
                    sources.append(name)
        return sources

    def _add_linked_folder(self, name: str, target: Path, since: float) -> None:
        roots = map(Path, self._roots)
        if not any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
            scratch = self._tree.scratch
            tree = Tree(Paths(target, scratch), system_notifier(target), scratch)
            prefix = f"{self._prefix}{name}/"
            self._linked_folders[name] = ProjectFiles(tree, since, prefix, self._roots)

    def _close(self) -> None:
        self._tree.close()
        for folder in self._linked_folders.values():
            folder._close()

    def _leads(self, name: str) -> str:
        """Where a link or a junction leads; empty for anything else."""
        target = os.path.realpath(path := self._tree.paths.absolute(name))
        return target if target != path else ""

    def _is_shown(self, name: str) -> bool:
        folder = name
        while folder := folder.rpartition("/")[0]:
            if f"{folder}/.gdignore" in self._tree.entries:
                return False
        return "/." not in f"/{name}"


def _is_written(old: Seen | None, new: Seen | None) -> bool:
    """Not if only its permissions changed. If nothing seems to have, the content did."""
    if old is None or new is None:
        return old is not new
    return old.identity != new.identity or old.mode == new.mode


def _is_asset(name: str, seen: Seen | None) -> bool:
    return bool(seen and not seen.is_folder) and not name.endswith(SOURCE_SUFFIXES + _NOT_ASSETS)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
