"""How the journal names files, and which of them it leaves alone."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..folders import user_folder
from ..project import FOLDER, include_root, settings_file

SIDECARS = (".import", ".uid")
SCRATCH_PREFIX = ".code-exec-placing-"
"""Begins the names of the files that an undo keeps beside their places while it works."""

_UNLISTED = frozenset(
    {
        *(".git", ".hg", ".svn", ".jj", ".plastic"),
        *(".godot", ".import", ".mono", ".vs", ".idea", ".DS_Store"),
        *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", "node_modules"),
    }
)
_BYTECODE = re.compile(r"(^|/)__pycache__(/|$)|\.cpython-[^/]*\.pyc(\.\d+)?$")
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")


class Paths:
    """A name is relative to the project, or absolute outside it, and has `/` on every system."""

    def __init__(self, project: Path, local_folder: Path, noise: Iterable[str] = ()) -> None:
        self.root = os.path.join(real(str(project)), "")
        ours = (real(str(folder)) for folder in (local_folder, user_folder()))
        self._ours = tuple(f"{self.name(folder)}/" for folder in ours)
        self._noise = frozenset(noise)
        self._shared = include_root(project).name, settings_file(project).name

    def name(self, path: str) -> str:
        """For an absolute path with no links in its folders. The project's own name is empty."""
        if os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(self.root)):
            path = path[len(self.root) :]
        return path.replace(os.sep, "/")

    def absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def is_listed(self, name: str) -> bool:
        """Whether changes are looked for here, given that they are in its folder."""
        folder, _, last = name.rpartition("/")
        if last in _UNLISTED or last.startswith(SCRATCH_PREFIX) or name in self._noise:
            return False
        if folder.rpartition("/")[2] == FOLDER and last not in self._shared:
            return False
        return f"{name}/" not in self._ours

    def is_heard(self, name: str) -> bool:
        """Whether a write is recorded when it is heard."""
        is_ours = f"{name}/".startswith(self._ours)
        return bool(name) and not (is_ours or _BYTECODE.search(name) or is_device(name))


def is_device(path: str) -> bool:
    """Told from the name, since on Windows even a look at a pipe connects to it."""
    if os.name == "nt":
        return os.path.abspath(path).startswith("\\\\.\\")
    return path.startswith(_SYSTEM_FOLDERS) and not path.startswith("/dev/shm/")


def real(path: str) -> str:
    """Through every link, and on Windows in the case that the disk has."""
    try:
        path = os.path.realpath(path)
    except OSError:  # some of Windows' drives cannot tell
        path = os.path.abspath(path)
    return re.sub(r"^\\\\\?\\(?=.:)", "", path)


def without_links(path: str) -> str:
    """The path through its real folders. If it names a link, it still does."""
    if os.path.islink(path):
        folder, last = os.path.split(path)
        return os.path.join(real(folder), last)
    return real(path)


def main_file(path: str) -> str:
    """The file that a sidecar belongs to. Any other is its own."""
    return path.rpartition(".")[0] if path.endswith(SIDECARS) else path
