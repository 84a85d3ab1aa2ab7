"""Copies of files, each stored once under the SHA-256 of its content.

A copy appears by a rename, so a kill leaves it whole or absent. Two editors may share the folder
with no lock between them. Each lists the copies that it relies on in a file under `held/`, and
does so before it checks that one exists. A sweep first sets its victims aside, and then reads those
lists again. So either the editor misses the copy and stores it anew, or the sweep sees the claim.
"""

import contextlib
import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ..folders import make_private, replace_text
from ..processes import is_running, own_name
from ..project import prepare_local_folder
from .versions import ART_BYTES, Seen, open_content, see

_CHUNK_BYTES = 1 << 20
_ASIDE = ".swept"


class Copies:
    def __init__(self, folder: Path) -> None:
        """`folder` is directly inside the local folder. Nothing is made until it is needed."""
        self._folder = folder
        self._owner = f"{own_name()}.{os.urandom(4).hex()}"
        self._held: set[str] = set()
        self._large: dict[str, Seen] = {}  # such as a database that every run opens, and only reads
        self.bytes_since_sweep = 0
        self._lock = threading.RLock()
        self._sweeping = threading.Lock()

    def keep(self, path: str, seen: Seen) -> Seen | None:
        """`seen` with the digest of a copy, or None if the file is no longer that.

        Raises OSError.
        """
        if not seen.matches(see(path)):
            return None
        last = self._large.get(path)
        if last and last.digest and last.matches(seen) and self.claim(last.digest, last.size):
            return last
        with open_content(path, seen) as content:
            copied = seen._replace(digest=self.store(content))
        if not seen.matches(see(path)):
            return None
        if seen.size > ART_BYTES and seen.is_settled():
            self._large[path] = copied
        return copied

    def store(self, content: BinaryIO) -> str:
        """Return the digest of the copy, which is held until `hold_only`. Raises OSError."""
        start = content.read(_CHUNK_BYTES)
        hashed = hashlib.sha256(start)
        if len(start) < _CHUNK_BYTES and self.claim(hashed.hexdigest(), len(start)):
            return hashed.hexdigest()
        draft = f"{self._folder}/drafts/{self._owner}.{threading.get_ident()}"
        try:
            with self._create(draft, "wb") as file:
                file.write(start)
                while chunk := content.read(_CHUNK_BYTES):
                    hashed.update(chunk)
                    file.write(chunk)
                size = file.tell()
            if not self.claim(digest := hashed.hexdigest(), size):
                os.replace(draft, self._path(digest))
                self.bytes_since_sweep += size
            if size > ART_BYTES:
                self._create(f"{self._folder}/sizes/{size}", "wb").close()
            return digest
        finally:
            with contextlib.suppress(OSError):
                os.unlink(draft)

    def claim(self, digest: str, size: int) -> bool:
        """Hold a copy, and say whether it is there. A power cut may have left it short."""
        self.hold([digest])
        try:
            return os.stat(self._path(digest)).st_size == size
        except OSError:
            return False

    def hold(self, digests: Iterable[str]) -> None:
        """Keep every sweep from these. Raises OSError."""
        with self._lock:
            if new := set(digests) - self._held:
                with self._create(f"{self._folder}/held/{self._owner}", "ab") as file:
                    file.write("".join(f"\n{digest}" for digest in new).encode())
                self._held |= new

    def hold_only(self, digests: set[str]) -> None:
        with self._lock, contextlib.suppress(OSError):  # on a full disk, too much stays held
            claims = self._folder / "held" / self._owner
            if digests:
                replace_text(claims, "\n".join(digests), durable=False)
            else:
                claims.unlink(missing_ok=True)
            self._held = set(digests)

    def open(self, digest: str) -> BinaryIO:
        for suffix in ("", _ASIDE):
            with contextlib.suppress(FileNotFoundError):
                return open(self._path(digest) + suffix, "rb")
        return open(self._path(digest), "rb")

    def read(self, digest: str) -> bytes:
        """Raises OSError if there is no such copy."""
        with self.open(digest) as file:
            return file.read()

    def has(self, digest: str) -> bool:
        return any(os.path.exists(self._path(digest) + suffix) for suffix in ("", _ASIDE, ""))

    def may_have_size(self, size: int) -> bool:
        """If not, a file of this size need not be read to know that it equals no copy."""
        return size <= ART_BYTES or os.path.exists(f"{self._folder}/sizes/{size}")

    def size_of(self, digests: Iterable[str]) -> int:
        total = 0
        for digest in set(digests):
            with contextlib.suppress(OSError):
                total += os.stat(self._path(digest)).st_size
        return total

    def stored(self) -> set[str]:
        return set(self._names("content"))

    def sweep(self, keep: Callable[[], set[str]]) -> None:
        """Remove each copy that `keep` does not name and no living editor holds."""
        with self._sweeping:
            names, self.bytes_since_sweep = self.stored(), 0
            aside = {name.removesuffix(_ASIDE) for name in names if name.endswith(_ASIDE)}
            whole = {name for name in names if not name.endswith(_ASIDE)}
            # Claims are read first: an editor lets go of a copy only after recording its run.
            for digest in whole and whole - self._claims() - keep():
                with contextlib.suppress(OSError):
                    os.replace(self._path(digest), self._path(digest) + _ASIDE)
                    aside.add(digest)
            needed = self._claims() | keep() if aside else set()
            for digest in aside:
                with contextlib.suppress(OSError):
                    if digest in needed:
                        os.replace(self._path(digest) + _ASIDE, self._path(digest))
                    else:
                        os.unlink(self._path(digest) + _ASIDE)
            list(self._of_the_living("drafts"))
            if aside - needed:
                self._forget_sizes()

    def _forget_sizes(self) -> None:
        if noted := set(self._names("sizes")):
            for size in noted - {str(self.size_of([name])) for name in self.stored()}:
                with contextlib.suppress(OSError):
                    os.unlink(self._folder / "sizes" / size)

    def _claims(self) -> set[str]:
        claims: set[str] = set()
        for path in self._of_the_living("held"):
            with contextlib.suppress(FileNotFoundError):
                claims.update(path.read_text().split())
        return claims

    def _of_the_living(self, folder: str) -> Iterator[Path]:
        """The files in a folder, after removing those whose editors are gone."""
        for name in self._names(folder):
            path = self._folder / folder / name
            if is_running(name.lstrip(".").partition(".")[0]):
                yield path
            else:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._folder / folder)
        except OSError:
            return []

    def _path(self, digest: str) -> str:
        return f"{self._folder}/content/{digest}"

    def _create(self, path: str, mode: str) -> BinaryIO:
        try:
            return open(path, mode)  # type: ignore[return-value]
        except FileNotFoundError:  # the first use, or someone has removed the local folder
            prepare_local_folder(self._folder.parent)
            for folder in ("", "content", "drafts", "held", "sizes"):
                make_private(self._folder / folder)
            return open(path, mode)  # type: ignore[return-value]
