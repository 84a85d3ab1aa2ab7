"""Drafts and the layout on disk, safe from a crash and from a second panel.

A draft's file is never changed. Each save writes a new one and then deletes the one it came from,
so two panels that edit the same draft leave two drafts, and neither loses a word.
"""

import contextlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from code_exec_service.folders import make_private, replace_text

VERSION = 1


@dataclass(eq=False)
class Draft:
    title: str
    language: str
    code: str = ""
    request: dict[str, Any] = field(default_factory=dict)  # its other fields, by their JSON names
    file: str = ""  # its name under the include root, if it is a file's
    digest: str = ""  # of the version of that file which it started from
    is_edited: bool = False
    place: float = 0.0  # among the tabs


def stored_fields(draft: Draft) -> dict[str, Any]:
    """A copy for the disk's thread. The safety checks are on again at each start."""
    fields = asdict(draft)
    fields["request"].pop("safetyChecks", None)
    return fields


class Shelf:
    """One folder of drafts. It is used on the disk's thread only."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[Draft, Path] = {}

    def load(self) -> list[Draft]:
        drafts = []
        for path in self.folder.glob("draft-*.json"):
            if draft := _as_draft(_read(path)):
                drafts.append(draft)
                self._files[draft] = path
        return sorted(drafts, key=lambda draft: draft.place)

    def save(self, draft: Draft, fields: dict[str, Any]) -> None:
        path = self.folder / f"draft-{os.urandom(8).hex()}.json"
        self._write(path, fields)
        self.discard(draft)
        self._files[draft] = path

    def take_over(self, other: "Shelf", draft: Draft, fields: dict[str, Any]) -> None:
        self.save(draft, fields)
        other.discard(draft)

    def discard(self, draft: Draft) -> None:
        if path := self._files.pop(draft, None):
            path.unlink(missing_ok=True)

    def load_layout(self) -> dict[str, Any] | None:
        """None at the first start."""
        path = self.folder / "layout.json"
        return _read(path) if path.exists() else None

    def save_layout(self, layout: dict[str, Any]) -> None:
        self._write(self.folder / "layout.json", layout)

    def _write(self, path: Path, fields: dict[str, Any]) -> None:
        if not self.folder.is_dir():
            make_private(self.folder)
        replace_text(path, json.dumps({"version": VERSION, **fields}))


def _read(path: Path) -> dict[str, Any]:
    """A damaged file, or another version's, is left as it is."""
    with contextlib.suppress(OSError, ValueError):
        fields = json.loads(path.read_bytes())
        if isinstance(fields, dict) and fields.pop("version", None) == VERSION:
            return fields
    return {}


def _as_draft(fields: dict[str, Any]) -> Draft | None:
    blank = asdict(Draft("", ""))
    fits = all(type(fields.get(name)) is type(value) for name, value in blank.items())
    return Draft(**{name: fields[name] for name in blank}) if fits else None
