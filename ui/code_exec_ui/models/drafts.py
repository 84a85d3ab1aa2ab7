"""Drafts and the layout on disk, safe from a crash, a second panel and a read-only project.

A draft's file is never changed. Each save writes a new one and then deletes the one it came from,
so two panels that edit the same draft leave two drafts, and neither loses a word. The new file
names what it replaces, because a crash or a read-only folder may leave that behind.
"""

import contextlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from code_exec_service.folders import make_private, replace_text, user_folder

from .constants import Typed
from .files import digest_of
from .languages import SYNTAX

T = TypeVar("T")

VERSION = 1
_ABANDONED_AFTER_SECONDS = 60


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
    typed: Typed = field(default_factory=dict)  # in its form


class Stored(NamedTuple):
    drafts: list[Draft]
    layout: dict[str, Any] | None  # None at the first start
    problems: list[str]


def stored_fields(draft: Draft) -> dict[str, Any]:
    """A copy for the disk's thread. The safety checks are on again at each start."""
    fields = asdict(draft)
    fields["request"].pop("safetyChecks", None)
    return fields


class Shelf:
    """One folder of drafts, and a spare one for when it takes none. Only for the disk's thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spare = user_folder() / "panel" / digest_of(os.fsencode(folder))[:16]
        self._files: dict[Draft, list[Path]] = {}  # a draft's own, then those that it replaces

    def load(self) -> Stored:
        problems: list[str] = []
        for folder in (self.folder, self.spare):
            _sweep(folder)
        paths = [*self.folder.glob("draft-*.json"), *self.spare.glob("draft-*.json")]
        found = {path: read for path in paths if (read := _read(path, _as_draft, problems))}
        replaced = {name for _, names in found.values() for name in names}
        drafts = []
        for path, (draft, names) in found.items():
            if path.name not in replaced:
                drafts.append(draft)
                self._files[draft] = [path, *(old for old in found if old.name in names)]
        layout_file = self.folder / "layout.json"
        layout = (_read(layout_file, dict, problems) or {}) if os.path.exists(layout_file) else None
        return Stored(sorted(drafts, key=lambda draft: draft.place), layout, problems)

    def save(self, draft: Draft, fields: dict[str, Any]) -> OSError | None:
        """If the draft had to go to the spare folder, return why."""
        older, refusal = self._files.get(draft, []), None
        name = f"draft-{os.urandom(8).hex()}.json"
        fields = fields | {"replaces": [path.name for path in older]}
        try:
            _write(path := self.folder / name, fields)
        except OSError as error:
            _write(path := self.spare / name, fields)
            refusal = error
        self._files[draft] = [path, *(old for old in older if not _delete(old))]
        return refusal

    def take_over(self, other: "Shelf", draft: Draft) -> None:
        """The draft's next save replaces its files on that other shelf."""
        self._files[draft] = other._files.pop(draft, [])

    def discard(self, draft: Draft) -> None:
        """Oldest first, or a crash would bring an older text back."""
        for path in reversed(self._files.get(draft, [])):
            path.unlink(missing_ok=True)
        self._files.pop(draft, None)

    def save_layout(self, layout: dict[str, Any]) -> None:
        _write(self.folder / "layout.json", layout)


def _write(path: Path, fields: dict[str, Any]) -> None:
    if not path.parent.is_dir():
        make_private(path.parent)
    replace_text(path, json.dumps({"version": VERSION, **fields}))


def _delete(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def _sweep(folder: Path) -> None:
    """Of the halves that a crash leaves. A young one may be another panel's save."""
    with contextlib.suppress(OSError):
        for path in folder.glob(".*.json.*"):
            if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                path.unlink()


def _read(path: Path, make: Callable[[dict[str, Any]], T], problems: list[str]) -> T | None:
    """A damaged file is set aside, where no save reaches it and it is told of only once."""
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("version")) == VERSION:
            return make(fields)
        problems.append(f"{path} has format {version}, which this panel cannot read.")
    except FileNotFoundError:  # another panel has just replaced it
        pass
    except OSError as error:
        problems.append(f"{path} cannot be read: {error.strerror}.")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        with contextlib.suppress(OSError):
            path = path.rename(path.with_name(f"damaged-{os.urandom(2).hex()}-{path.name}"))
        problems.append(f"A damaged file was not opened. It is kept as {path}")
    return None


def _as_draft(fields: dict[str, Any]) -> tuple[Draft, set[str]]:
    """With the names of the files that it replaces."""
    blank, fields = asdict(Draft("", "")), {"typed": {}, "replaces": []} | fields
    draft = Draft(**{name: fields[name] for name in blank})
    is_whole = (
        all(type(fields[name]) is type(value) for name, value in blank.items())
        and draft.language in SYNTAX
        and all(isinstance(name, str) for name in draft.request.get("include", ()))
        and all(type(old) is type(new) in (str, bool) for old, new in draft.typed.values())
    )
    if not is_whole:
        raise ValueError
    return draft, set(fields["replaces"])
