"""Source text as people really save and paste it, and the files that a request includes."""

from __future__ import annotations

import codecs
import io
import os
import stat
from collections.abc import Container, Iterator
from dataclasses import dataclass

from .contract import Refusal
from .errors import nearest
from .request import Request

MAX_INCLUDE_FILES = 1_000
MAX_INCLUDE_BYTES = 8_000_000
MAX_FOLDER_ENTRIES = 50_000


@dataclass(frozen=True)
class SourceFile:
    name: str
    """The path from the include root, with `/`."""
    text: str
    path: str = ""
    """The absolute path that was read."""
    folder: str | None = None
    """The name of the included folder that holds it; None for a file that was named itself."""


def has_suffix(name: str, *suffixes: str) -> bool:
    """In capitals too, which make no difference on Windows."""
    return name.lower().endswith(suffixes)


def clean_source(text: str) -> str:
    """Drop a BOM and turn every kind of line end into `\\n`. Line numbers stay as they were."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.removeprefix("\ufeff").replace("\u2029", "\n")


def margin(text: str) -> str:
    """Return the indentation of the first line that is neither blank nor a `#` comment."""
    for line in text.split("\n"):
        content = line.lstrip(" \t")
        if content.strip() and not content.startswith("#"):
            return line[: len(line) - len(content)]
    return ""


def dedent(text: str, keep: Container[int] = ()) -> str:
    """Take the margin off code that is indented as a whole, but not off the lines in `keep`."""
    if not (indent := margin(text)):
        return text
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(
        line if number in keep else line.removeprefix(indent) for number, line in lines
    )


def decode_source(data: bytes, name: str) -> str:
    """Return a file's cleaned text. It is UTF-8, unless a coding line says otherwise."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Refusal("InvalidRequest", f"{name} is encoded as UTF-16. Save it as UTF-8.")
    try:
        encoding = "utf-8"
        if b"coding" in data[:300]:
            import tokenize

            encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        return clean_source(data.decode(encoding))
    except (SyntaxError, UnicodeError, LookupError) as error:
        message = f"{name} has an encoding that cannot be read ({error}). Save it as UTF-8."
        raise Refusal("InvalidRequest", message) from None


def read_includes(request: Request, suffix: str) -> tuple[SourceFile, ...]:
    """Read the included files, in the order asked for. A run uses these texts, never the disk."""
    if not request.include:
        return ()
    try:
        return _Reader(request, suffix).read()
    except (OSError, ValueError) as error:
        raise Refusal("InvalidRequest", f"An include cannot be read: {error}") from None


class _Reader:
    def __init__(self, request: Request, suffix: str) -> None:
        self._request = request
        self._suffix = suffix
        self._root = os.path.realpath(request.include_root or os.curdir)
        self._prefix = os.path.join(self._root, "")
        self._bytes_left = MAX_INCLUDE_BYTES
        self._entries_left = MAX_FOLDER_ENTRIES

    def read(self) -> tuple[SourceFile, ...]:
        files: dict[tuple[str, str | None], SourceFile] = {}
        for given in self._request.include:
            path = self._resolve(os.path.join(self._root, given.replace("\\", "/")), given)
            name = self._name(path)
            if os.path.isdir(path):
                folder, found = name, self._walk(path, "" if name == "." else f"{name}/", (path,))
            elif not os.path.exists(path):
                raise self._missing(given, path)
            elif not has_suffix(path, self._suffix):
                message = f"The include {given!r} is neither a {self._suffix} file nor a folder."
                raise Refusal("InvalidRequest", message)
            else:
                folder, found = None, iter([(name, path)])
            for name, path in found:
                if (name, folder) not in files:
                    files[name, folder] = SourceFile(name, self._text(name, path), path, folder)
                if len(files) > MAX_INCLUDE_FILES:
                    raise _too_much(f"{MAX_INCLUDE_FILES} files")
        return tuple(files.values())

    def _resolve(self, path: str, shown: str) -> str:
        path = os.path.realpath(path)
        inside = os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(self._prefix))
        if not (inside or self._request.include_outside_root):
            message = f"The include {shown!r} is outside the include root {self._root}."
            raise Refusal("InvalidRequest", message)
        return path

    def _name(self, path: str) -> str:
        try:
            path = os.path.relpath(path, self._root)
        except ValueError:  # It is on another drive.
            return path.replace(os.sep, "/")
        return path.replace(os.sep, "/")

    def _walk(self, folder: str, prefix: str, above: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        self._entries_left -= len(entries)
        if self._entries_left < 0:
            raise _too_much(f"{MAX_FOLDER_ENTRIES} folder entries")
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            name = prefix + entry.name
            if entry.is_dir():
                # Resolved even if it is no symlink: a Windows junction leads elsewhere too.
                if (path := self._resolve(entry.path, name)) not in above:
                    yield from self._walk(path, f"{name}/", (*above, path))
            elif has_suffix(name, self._suffix):
                yield name, self._resolve(entry.path, name) if entry.is_symlink() else entry.path

    def _text(self, name: str, path: str) -> str:
        # Without O_NONBLOCK, opening a named pipe would wait for a writer.
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        descriptor = os.open(path, flags)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise Refusal("InvalidRequest", f"The include {name!r} is not an ordinary file.")
            self._bytes_left -= status.st_size
            if self._bytes_left < 0:
                raise _too_much(f"{MAX_INCLUDE_BYTES} bytes")
            return decode_source(os.read(descriptor, status.st_size), name)
        finally:
            os.close(descriptor)

    def _missing(self, given: str, path: str) -> Refusal:
        folder, name = os.path.split(path)
        similar = nearest(name, os.listdir(folder)) if os.path.isdir(folder) else None
        hint = f" Did you mean {self._name(os.path.join(folder, similar))!r}?" if similar else ""
        return Refusal(
            "InvalidRequest", f"The include {given!r} was not found in {self._root}.{hint}"
        )


def _too_much(limit: str) -> Refusal:
    return Refusal("InvalidRequest", f"The includes hold more than {limit}. Include less.")
