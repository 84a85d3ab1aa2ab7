"""Files under the include root. All of this waits on the disk, so none runs on the GUI thread."""

import hashlib
import io
import os
import re
import stat
import tokenize
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QFile, QIODevice, QSaveFile

from code_exec.sources import decode_source, has_suffix

from .messages import Problem

MAX_FILE_BYTES = 500_000
MAX_ENTRIES = 2_000
_BAD_NAME = re.compile(r'[<>:"|?*\x00-\x1f]|^[. ]|[. ]$|^$|^(?i:con|prn|aux|nul|(com|lpt)\d)(\.|$)')


class ChangedElsewhere(Problem):
    pass


class ReadOnly(Problem):
    pass


class Loaded(NamedTuple):
    text: str
    digest: str


def read(path: Path) -> Loaded:
    if not path.is_file():
        raise Problem(f"{path.name} is not there any more.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Problem(f"{path.name} is over {MAX_FILE_BYTES:,} bytes, too large to edit here.")
    data = path.read_bytes()
    return Loaded(decode_source(data, path.name), digest_of(data))


def save(path: Path, text: str, digest: str, *, unlock: bool = False) -> Loaded:
    """Write over the version with that digest, in its encoding and with its line ends."""
    old = path.read_bytes() if path.exists() else None
    data = _encode_like(old or b"", text, path.name)
    if data == old:
        return Loaded(text, digest_of(data))
    if old is not None and digest_of(old) != digest:
        raise ChangedElsewhere(digest_of(old))
    # By the mode and not by trying, because an administrator can write to anything.
    if old is not None and not (mode := path.stat().st_mode) & stat.S_IWUSR:
        if not unlock:
            raise ReadOnly
        path.chmod(mode | stat.S_IWUSR)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, data)
    return Loaded(text, digest_of(data))


def create(path: Path, text: str) -> Loaded:
    _refuse_taken(path)
    return save(path, text, digest="")


def create_folder(path: Path) -> None:
    _refuse_taken(path)
    path.mkdir(parents=True)


def rename(old: Path, new: Path) -> None:
    if not (new.exists() and new.samefile(old)):  # it is, when only the case changes
        _refuse_taken(new)
    new.parent.mkdir(parents=True, exist_ok=True)
    old.rename(new)


def trash(path: Path) -> None:
    file = QFile(str(path))
    if not file.moveToTrash():
        raise Problem(f"{path.name} stays: the trash cannot take it. {file.errorString()}")


def write_bytes(path: Path, data: bytes) -> None:
    """All or nothing. The file keeps its permissions, and a link to it stays a link."""
    file = QSaveFile(str(path))
    if not (
        file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(data) >= 0 and file.commit()
    ):
        raise Problem(f"{path} cannot be written: {file.errorString()}")


def check_name(name: str, suffixes: tuple[str, ...] = ()) -> str:
    """Return a typed path in its clean form. It must be a valid one on every system."""
    parts = name.strip().replace("\\", "/").split("/")
    if any(_BAD_NAME.search(part) for part in parts):
        raise Problem(
            'Give a name inside the include root, without < > : " | ? * or a dot at either end.'
        )
    name = "/".join(parts)
    return name if not suffixes or has_suffix(name, *suffixes) else name + suffixes[0]


def scan(root: Path, suffixes: tuple[str, ...]) -> dict[str, tuple[int, int] | None]:
    """Each name under the root, parents first, with a file's time and size or a folder's None."""
    found: dict[str, tuple[int, int] | None] = {}
    folders = [""]
    for folder in folders:
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted(listing, key=lambda e: (not e.is_dir(), e.name.casefold()))
        except OSError:
            continue
        for entry in entries:
            if len(found) == MAX_ENTRIES:
                return found
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            if entry.is_dir():
                found[folder + entry.name] = None
                if not entry.is_symlink():
                    folders.append(f"{folder}{entry.name}/")
            elif has_suffix(entry.name, *suffixes) and entry.is_file():
                status = entry.stat()
                found[folder + entry.name] = status.st_mtime_ns, status.st_size
    return found


def _refuse_taken(path: Path) -> None:
    if os.path.lexists(path):
        raise Problem(f"{path.name} exists already. Choose another name.")


def _encode_like(old: bytes, text: str, name: str) -> bytes:
    """In a file of mixed line ends, the lines that were there keep theirs."""
    lines = re.findall(rb"([^\r\n]*)(\r\n|\r|\n)", old)
    ends = dict(lines)
    usual = Counter(end for _, end in lines).most_common(1)[0][0] if lines else b"\n"
    bom = b"\xef\xbb\xbf" if old.startswith(b"\xef\xbb\xbf") else b""
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)[0]
        *whole, last = (bom + text.encode(encoding)).split(b"\n")
    except (SyntaxError, UnicodeError) as error:
        raise Problem(f"{name} cannot be saved in the encoding it names: {error}") from None
    return b"".join(line + ends.get(line, usual) for line in whole) + last


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
