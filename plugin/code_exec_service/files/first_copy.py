"""Copies of a project's small files, made in advance for the writes that nobody hears."""

import contextlib
import json
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from ..folders import replace_text
from .copies import Copies
from .tree import Differences, Tree
from .versions import ART_BYTES, SMALL_BYTES, Seen

TOTAL_BYTES = 256 << 20
PATIENCE_SECONDS = 5.0
"""How long a run waits for copies that are still to be made."""

_REST_SECONDS = 2.0
_SWEEP_AFTER_BYTES = 64 << 20
_SAVE_AFTER_COPIES = 500
_ART = (
    *(".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".tif", ".tiff", ".dds", ".ktx", ".exr"),
    *(".hdr", ".psd", ".kra", ".wav", ".ogg", ".mp3", ".flac", ".mp4", ".ogv", ".webm", ".mov"),
    *(".glb", ".fbx", ".obj", ".blend", ".bin", ".ttf", ".otf", ".zip", ".pck", ".dll", ".so"),
)


class FirstCopy:
    def __init__(self, tree: Tree, copies: Copies, index: Path) -> None:
        """`index` remembers the digests from one start to the next."""
        self.tree, self._copies, self._index = tree, copies, index
        self._wanted: set[str] = set()
        self._in_order: list[str] = []
        self._room = TOTAL_BYTES
        self._unsaved = 0
        self._is_loaded = self._is_behind = self._has_news = False
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        tree.listeners.append(self._on_differences)

    def start(self, sweep: Callable[[], None]) -> None:
        self._thread = threading.Thread(
            target=self._keep_up, args=[sweep], name="code-exec-files", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread:
            self._thread.join()
        self._save()

    def finish(self) -> None:
        """Before a run: have a copy of every small file that is listed, if time allows."""
        with self.tree.lock:
            self._load()
            # Once a run has given up waiting, later ones leave the rest to the background.
            deadline = time.monotonic() + (0.02 if self._is_behind else PATIENCE_SECONDS)
            while self._wanted and time.monotonic() < deadline:
                self._copy_next()
            self._is_behind = bool(self._wanted)

    def digests(self) -> set[str]:
        with self.tree.lock:
            self._load()
            self.tree.catch_up()
            return {seen.digest for seen in self.tree.entries.values() if seen.digest}

    def adopt(self, name: str, copied: Seen) -> None:
        """Use a copy that was made for another reason."""
        with self.tree.lock:
            known = self.tree.entries.get(name)
            if known and not known.digest and self._fits(name, known):
                self._set_digest(name, copied)

    def _keep_up(self, sweep: Callable[[], None]) -> None:
        tree, is_quiet = self.tree, True
        has_leftovers = self._index.parent.exists()  # of files that changed while no editor ran
        with tree.lock:
            self._load()
        while not self._closing.is_set():
            # What is written again and again is copied when it rests, or before the next run.
            while is_quiet and self._wanted and not self._closing.is_set():
                with tree.lock:
                    self._copy_next()
                time.sleep(0)  # or a thread that waits for the lock may never get it
            if self._unsaved > _SAVE_AFTER_COPIES:
                self._save()
            if has_leftovers or self._copies.bytes_since_sweep > _SWEEP_AFTER_BYTES:
                has_leftovers = False
                sweep()
            self._has_news = False
            if not self._closing.wait(_REST_SECONDS) and tree.notifier.is_working:
                tree.catch_up()
            is_quiet = self._is_behind or not self._has_news

    def _on_differences(self, differences: Differences) -> None:
        self._has_news = True
        for name, old in differences.items():
            if old and old.digest:
                self._room += old.size
            if (seen := self.tree.entries.get(name)) and not seen.is_folder:
                self._wanted.add(name)

    def _copy_next(self) -> None:
        entries = self.tree.entries
        if not self._in_order:  # sources before art, and small before large, are taken from the end
            self._wanted &= entries.keys()
            self._in_order = sorted(self._wanted, key=lambda n: (not _is_art(n), -entries[n].size))
        if not self._in_order:
            return
        self._wanted.discard(name := self._in_order.pop())
        if (seen := entries.get(name)) and not seen.digest and self._fits(name, seen):
            with contextlib.suppress(OSError):
                if copied := self._copies.keep(self.tree.paths.root + name, seen):
                    self._set_digest(name, copied)

    def _fits(self, name: str, seen: Seen) -> bool:
        limit = ART_BYTES if _is_art(name) else SMALL_BYTES
        return not seen.is_folder and seen.size <= min(limit, self._room)

    def _set_digest(self, name: str, copied: Seen) -> None:
        if self.tree.set_digest(name, copied):
            self._room -= copied.size
            self._wanted.discard(name)
            self._unsaved += 1

    def _load(self) -> None:
        """Make the first listing, and take over the copies of files that are as they were."""
        if self._is_loaded:
            return
        self._is_loaded = True
        self.tree.catch_up()
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
            known = {name: Seen(*row) for name, row in json.loads(self._index.read_bytes()).items()}
            self._copies.hold(seen.digest for seen in known.values() if seen.digest)
            stored = self._copies.stored()
            for name, seen in known.items():
                if seen.digest in stored and (present := self.tree.entries.get(name)):
                    # A drive may get another number each time that it is mounted.
                    self._set_digest(name, seen._replace(device=present.device))
        self._unsaved = 0
        with contextlib.suppress(OSError):
            self._room = min(self._room, shutil.disk_usage(self.tree.paths.root).free // 4)

    def _save(self) -> None:
        with self.tree.lock:
            if not self._unsaved:
                return
            self._unsaved, entries = 0, self.tree.entries.copy()
        text = json.dumps({name: seen for name, seen in entries.items() if seen.digest})
        with contextlib.suppress(OSError):
            replace_text(self._index, text, durable=False)


def _is_art(name: str) -> bool:
    return name.lower().endswith(_ART)
