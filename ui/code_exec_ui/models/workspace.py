"""The open drafts and files of one project."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from code_exec_service.folders import user_folder

from ..slots import Throttle, on
from . import files
from .constants import Typed
from .drafts import Draft, Shelf, Stored, stored_fields
from .languages import language_of
from .link import Link
from .messages import reason_of
from .tools import read_header

T = TypeVar("T")

FIRST_EXAMPLES = 4


class Workspace(QObject):
    """What is typed before any editor has been found waits in the per-user folder."""

    opened = Signal(object)
    closed = Signal(object)
    changed = Signal(object)
    current_changed = Signal()
    revealed = Signal()
    examples_changed = Signal()
    layout_loaded = Signal(object)

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.drafts: list[Draft] = []
        self.examples: list[Draft] = []
        self.current: Draft | None = None
        self._link = link
        self._shelf = self._waiting_room = Shelf(user_folder() / "panel")
        self._has_started = self._uses_spare = False
        self._unsaved: set[Draft] = set()
        self._save_soon = Throttle(self, 300, self.flush)
        self._retry_soon = Throttle(self, 2_000, self.flush)
        on(link.project_changed, self._enter_project)

    def start(self) -> None:
        if not self._has_started:
            self._has_started = True
            self.new()
            self._on_disk(self._waiting_room.load, self._take_stored)

    def new(self) -> Draft:
        titles = {draft.title for draft in self.drafts}
        title = next(t for n in range(1, len(titles) + 2) if (t := f"Draft {n}") not in titles)
        return self.add(Draft(title, next(iter(self._link.languages))))

    def add(self, draft: Draft) -> Draft:
        draft.place = time.time()
        self._open(draft)
        self.touch(draft)
        self.set_current(draft)
        return draft

    def set_current(self, draft: Draft | None) -> None:
        if draft is not self.current:
            self.current = draft
            self.current_changed.emit()

    def touch(self, draft: Draft) -> None:
        """Say that a draft has been changed. A save may end after its tab was closed."""
        if draft in self.drafts:
            self._unsaved.add(draft)
            self._save_soon.poke()
            self.changed.emit(draft)

    def reorder(self, drafts: list[Draft]) -> None:
        for draft, place in zip(drafts, sorted(draft.place for draft in drafts), strict=True):
            draft.place = place
            self.touch(draft)

    def set_field(self, draft: Draft, name: str, value: object) -> None:
        """Of the request that runs the draft. None takes it out."""
        if draft.request.get(name) != value:
            fields = draft.request | {name: value}
            draft.request = {key: value for key, value in fields.items() if value is not None}
            self.touch(draft)

    def set_typed(self, draft: Draft, typed: Typed) -> None:
        if typed != draft.typed:
            draft.typed = typed
            self.touch(draft)

    def discard(self, draft: Draft) -> None:
        self._on_disk(partial(self._shelf.discard, draft))
        self._close(draft)
        if not self.drafts:
            self.new()

    def flush(self) -> None:
        while self._unsaved:
            draft = self._unsaved.pop()
            if draft.code.strip() or draft.file:
                save = partial(self._shelf.save, draft, stored_fields(draft))
                failed = partial(self._save_again, draft)
                self._link.background.run("disk", save, self._tell_of_spare, failed)
            else:
                self._on_disk(partial(self._shelf.discard, draft))

    def save_layout(self, layout: dict[str, Any]) -> None:
        if self._shelf is not self._waiting_room:
            self._on_disk(partial(self._shelf.save_layout, layout), what="The layout")

    def open_example(self, example: Draft) -> None:
        opened = next((draft for draft in self.drafts if draft.code == example.code), None)
        self.set_current(opened or self.add(replace(example)))
        self.revealed.emit()

    def _take_examples(self, is_first_start: bool, examples: list[Draft]) -> None:
        self.examples = [e for e in examples if e.language in self._link.languages]
        self.examples_changed.emit()
        if is_first_start:
            first = enumerate(self.examples[:FIRST_EXAMPLES])
            self._restore([replace(e, place=time.time() + n / 1000) for n, e in first], is_new=True)

    def _enter_project(self) -> None:
        assert self._link.known is not None
        shelf = Shelf(Path(self._link.known["localFolder"]) / "panel")
        # Through the disk's thread and back, so that what is being loaded has arrived.
        self._on_disk(lambda: shelf, self._move_to)

    def _move_to(self, shelf: Shelf) -> None:
        self.flush()
        old, self._shelf = self._shelf, shelf
        self._on_disk(shelf.load, partial(self._take_shelf, shelf))
        for draft in self.drafts.copy():
            if old is not self._waiting_room or not draft.code.strip():
                self._close(draft)
                continue
            if draft.language not in self._link.languages:
                draft.language = next(iter(self._link.languages))
            self._on_disk(partial(shelf.take_over, old, draft))
            self.touch(draft)
        self.flush()
        if not self.drafts:
            self.new()

    def _take_shelf(self, shelf: Shelf, stored: Stored) -> None:
        drafts, layout, _ = stored
        if shelf is self._shelf:
            self._take_stored(stored)
            self._link.background.post(partial(self.layout_loaded.emit, layout or {}))
            folder = self._link.known and self._link.known["examples"]
            take = partial(self._take_examples, layout is None and not drafts)
            self._on_disk(lambda: _read_examples(Path(folder)) if folder else [], take)

    def _take_stored(self, stored: Stored) -> None:
        self._restore(stored.drafts, current=(stored.layout or {}).get("current"))
        if stored.problems:
            self._link.messages.warn("\n".join(stored.problems))

    def _restore(self, drafts: list[Draft], current: object = None, is_new: bool = False) -> None:
        """They take the place of a blank tab, and leave one in front that has been typed in."""
        blanks = [draft for draft in self.drafts if not draft.code and not draft.file]
        in_front = self.current
        for draft in drafts:
            self._open(draft)
            if is_new:
                self.touch(draft)
        if drafts:
            if in_front is None or in_front in blanks:
                in_front = next((draft for draft in drafts if draft.place == current), drafts[0])
            self.set_current(in_front)
            for draft in blanks:
                self.discard(draft)

    def _open(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self.opened.emit(draft)

    def _close(self, draft: Draft) -> None:
        place = self.drafts.index(draft)
        self.drafts.remove(draft)
        self._unsaved.discard(draft)
        if draft is self.current:
            self.set_current(self.drafts[max(place - 1, 0)] if self.drafts else None)
        self.closed.emit(draft)

    def _on_disk(
        self,
        job: Callable[[], T],
        then: Callable[[T], object] = lambda _: None,
        what: str = "Drafts",
    ) -> None:
        self._link.background.run("disk", job, then, partial(self._warn, what))

    def _save_again(self, draft: Draft, error: BaseException) -> None:
        self._warn("Drafts", error)
        if draft in self.drafts:
            self._unsaved.add(draft)
            self._retry_soon.poke()

    def _tell_of_spare(self, refusal: OSError | None) -> None:
        """Once, and not at every key."""
        if refusal and not self._uses_spare:
            self._link.messages.warn(
                f"The project takes no drafts ({refusal.strerror}), "
                f"so they are kept in {self._shelf.spare}"
            )
        self._uses_spare = refusal is not None

    def _warn(self, what: str, error: BaseException) -> None:
        self._link.messages.warn(f"{what} cannot be kept on the disk: {reason_of(error)}")


def _read_examples(folder: Path) -> list[Draft]:
    examples = []
    for path in sorted(folder.iterdir()):
        if language := language_of(path.name):
            code = files.read(path).text
            examples.append(Draft(path.stem.replace("_", " "), language, code, read_header(code)))
    return examples
