"""What is at a path: as the disk tells it, and as the journal keeps it."""

import hashlib
import io
import os
import stat
import sys
import time
from typing import BinaryIO, Literal, NamedTuple, NotRequired, TypedDict, cast

from .paths import real

ART_BYTES = 256 << 10
"""Any file up to this size is read whenever that is of use."""
SMALL_BYTES = 8 << 20
"""A file up to this size is copied in advance, unless it is art."""
LARGE_BYTES = 128 << 20
"""No larger file is ever read."""


class Version(TypedDict):
    """A file as it was at one moment. `digest` names its copy, and is None if none was kept."""

    digest: str | None
    size: int
    modified: int  # nanoseconds
    mode: int  # `st_mode`, which also tells a folder or a link
    ignored: NotRequired[bool]  # by version control, before its run or after


class FileEdit(TypedDict):
    """What a run did to one path. A move is the removal of one and the arrival of another."""

    path: str  # relative to the project, with `/`; absolute outside it
    old: Version | None
    new: Version | None
    # `found`: it changed, unheard, while the run had the main thread. `unknown`: while it awaited.
    author: Literal["heard", "found", "unknown"]
    movedFrom: NotRequired[str]
    savedFrom: NotRequired[str]  # the editor wrote what it had open under that path
    undone: NotRequired[bool]
    overwritten: NotRequired[bool]


class Seen(NamedTuple):
    """A file, link or folder at one moment. `digest` names its copy, if there is one."""

    device: int
    inode: int
    size: int
    modified: int
    changed: int
    mode: int
    digest: str | None = None

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def identity(self) -> tuple[int, ...]:
        """What a move leaves as it is, and a write does not."""
        return self[:4]

    def matches(self, other: "Seen | None") -> bool:
        """Whether nothing seems to have happened between the two."""
        return other is not None and self[:6] == other[:6]

    def is_settled(self) -> bool:
        """Whether the disk's clock has ticked since, so that another write would show."""
        tick = 50_000_000 if self.modified % 10_000_000 else 2_000_000_000
        return abs(time.time_ns() - max(self.modified, self.changed)) > tick

    def version(self) -> Version:
        return {
            "digest": self.digest,
            "size": self.size,
            "modified": self.modified,
            "mode": self.mode,
        }


def see(path: str) -> Seen | None:
    """None if nothing is there, or only a device, a pipe or a socket. Follows no link."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    mode = status.st_mode
    if stat.S_ISDIR(mode):  # its size and times only tell of what is in it
        return Seen(status.st_dev, status.st_ino, 0, 0, 0, mode)
    if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
        return None
    times = status.st_mtime_ns, status.st_ctime_ns
    return Seen(status.st_dev, status.st_ino, status.st_size, *times, mode)


def see_exactly(path: str) -> Seen | None:
    """Like `see`, but not under another name: through a linked folder, or in another case."""
    seen, folder = see(path), os.path.dirname(os.path.normpath(path))
    if seen is None or real(folder) != folder:
        return None
    if sys.platform == "win32" and not seen.is_link:
        name, real_name = os.path.basename(path), os.path.basename(real(path))
        if name != real_name and name.lower() == real_name.lower():
            return None
    return seen


def open_content(path: str, seen: Seen) -> BinaryIO:
    """A file's bytes, or the text of a link."""
    return io.BytesIO(os.fsencode(os.readlink(path))) if seen.is_link else open(path, "rb")


def digest_of(path: str, seen: Seen) -> str | None:
    try:
        with open_content(path, seen) as content:
            return hashlib.file_digest(cast(io.BufferedReader, content), "sha256").hexdigest()
    except OSError:
        return None


def is_read_only(version: Version | None) -> bool:
    return bool(version and stat.S_ISREG(version["mode"]) and not version["mode"] & stat.S_IWUSR)


def same(a: Version | None, b: Version | None) -> bool:
    """By content, or by size and time where a digest is missing. All folders are alike.

    Of the permissions only the one to execute counts, as in git: Perforce flips the others.
    """
    if a is None or b is None:
        return a is b
    if stat.S_IFMT(a["mode"]) != stat.S_IFMT(b["mode"]):
        return False
    if stat.S_ISDIR(a["mode"]):
        return True
    if sys.platform != "win32" and (a["mode"] ^ b["mode"]) & stat.S_IXUSR:
        return False
    if a["digest"] and b["digest"]:
        return a["digest"] == b["digest"]
    return (a["size"], a["modified"]) == (b["size"], b["modified"])
