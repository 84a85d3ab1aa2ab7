"""The seam through which the system tells what has changed in a project."""

import contextlib
import re
import sys
from pathlib import Path

_REMOTE_KINDS = ("nfs", "cifs", "smb", "9p", "fuse", "virtiofs", "vboxsf", "ceph", "afs")
_DRIVE_REMOTE = 4


class Notifier:
    """This one knows nothing, so sizes and times are compared. No two calls overlap."""

    @property
    def is_working(self) -> bool:
        """Whether `changes` can usually tell."""
        return False

    def start(self, root: str, scratch: Path) -> None:
        """`scratch` is a folder in which the notifier may write."""

    def watch(self, folder: str) -> None:
        """This folder, named from the root, is about to be listed."""

    def changes(self) -> set[str] | None:
        """What to look at, for all that has happened since the last call. None is everything.

        A folder stands for all that is in it.
        """
        return None

    def close(self) -> None:
        pass


def system_notifier(project: Path) -> Notifier:
    """The best that this system has. Nothing tells of what another machine writes to a share."""
    if not _is_remote(project):
        if sys.platform == "linux":
            from .inotify import Inotify

            return Inotify()
        with contextlib.suppress(ImportError):
            from .watchdog_notifier import WatchdogNotifier

            return WatchdogNotifier()
    return Notifier()


def _is_remote(folder: Path) -> bool:
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.WinDLL("kernel32").GetDriveTypeW(folder.anchor) == _DRIVE_REMOTE)
    try:
        mounts = Path("/proc/self/mounts").read_text(errors="replace").splitlines()
    except OSError:
        return False
    kinds = {}
    for _, place, kind, *_ in map(str.split, mounts):
        kinds[re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place)] = kind
    nearest = next((str(path) for path in (folder, *folder.parents) if str(path) in kinds), "")
    return kinds.get(nearest, "").startswith(_REMOTE_KINDS)
