"""The include root as it is on the disk, and what the designer does to its files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from ..slots import on, timer
from . import files
from .drafts import Draft
from .languages import SYNTAX, language_of
from .link import Link
from .messages import Choice, Problem
from .tools import HEADER_FIELDS, read_header, with_header
from .workspace import Workspace

T = TypeVar("T")


class IncludeRoot(QObject):
    """It is polled: a watcher would miss a root that is not there yet, and lock it on Windows."""

    changed = Signal()

    def __init__(self, link: Link, workspace: Workspace) -> None:
        super().__init__(link)
        self.entries: dict[str, tuple[int, int] | None] = {}
        self._link, self._workspace, self._messages = link, workspace, link.messages
        self._poll = timer(self, 700, self.refresh)
        on(link.connected, self.refresh)
        on(workspace.opened, self._check_draft)

    @property
    def path(self) -> Path:
        if self._link.known is None:
            raise Problem("No editor has been connected, so there is no include root.")
        return Path(self._link.known["includeRoot"])

    @property
    def suffixes(self) -> tuple[str, ...]:
        return tuple(self._link.languages.values())

    @property
    def is_cut(self) -> bool:
        """Whether the root may hold more than is listed."""
        return len(self.entries) == files.MAX_ENTRIES

    def refresh(self) -> None:
        if self._link.known:
            scan = partial(files.scan, self.path, self.suffixes)
            self._link.background.run("disk", scan, self._take, lambda _: self._poll.start())

    def open(self, name: str, then: Callable[[Draft], object] = lambda draft: None) -> None:
        def take(loaded: files.Loaded) -> None:
            if not (draft := self._draft_of(name)):
                language, header = language_of(name) or "python", read_header(loaded.text)
                draft = Draft(Path(name).name, language, loaded.text, header, name, loaded.digest)
                self._workspace.add(draft)
            self._workspace.set_current(draft)
            self._workspace.revealed.emit()
            then(draft)

        self._work(partial(files.read, self.path / name), take)

    def create(self, name: str, text: str) -> None:
        self._work(partial(files.create, self.path / name, text), lambda _: self.open(name))

    def create_folder(self, name: str) -> None:
        self._work(partial(files.create_folder, self.path / name), lambda _: None)

    def rename(self, old: str, new: str) -> None:
        def moved(name: str) -> str:
            return new + name.removeprefix(old) if f"{name}/".startswith(f"{old}/") else name

        def follow(_: None) -> None:
            for draft in self._workspace.drafts:
                if (name := moved(draft.file)) != draft.file:
                    draft.file, draft.title = name, Path(name).name
                    self._workspace.touch(draft)
                ticked = [*map(moved, draft.request.get("include", ()))]
                self._workspace.set_field(draft, "include", ticked or None)

        self._work(partial(files.rename, self.path / old, self.path / new), follow)

    def trash(self, name: str) -> None:
        def is_inside(other: str) -> bool:
            return f"{other}/".startswith(f"{name}/")

        def follow(_: None) -> None:
            for draft in self._workspace.drafts.copy():
                ticked = [n for n in draft.request.get("include", ()) if not is_inside(n)]
                self._workspace.set_field(draft, "include", ticked or None)
                if is_inside(draft.file) and not draft.is_edited:
                    self._workspace.discard(draft)
            self._messages.tell(f"Moved {name} to the trash.")

        move = partial(self._work, partial(files.trash, self.path / name), follow)
        text = "Snippets and replays that include it will no longer run."
        self._messages.ask(f"Move {name} to the trash?", text, Choice("Move to trash", move, True))

    def save_as(self, draft: Draft, name: str) -> None:
        def adopt(loaded: files.Loaded) -> None:
            draft.file, draft.title = name, Path(name).name
            self._take_saved(draft, loaded)

        self._work(partial(files.create, self.path / name, self._text_to_save(draft)), adopt)

    def save(self, draft: Draft, digest: str | None = None, unlock: bool = False) -> None:
        name, over = draft.file, digest or draft.digest

        def refused(error: BaseException) -> None:
            if isinstance(error, files.ChangedElsewhere):
                self._messages.ask(
                    f"{name} was changed elsewhere",
                    "Saving would overwrite those changes.",
                    Choice("Keep both", partial(self._keep_both, draft)),
                    Choice("Overwrite", partial(self.save, draft, str(error)), destructive=True),
                )
            elif isinstance(error, files.ReadOnly):
                self._messages.ask(
                    f"{name} is read-only",
                    "If it is under version control, check it out and save again.",
                    Choice("Make writable and save", partial(self.save, draft, over, True), True),
                )
            else:
                self._messages.warn(error)

        text = self._text_to_save(draft)
        write = partial(files.save, self.path / name, text, over, unlock=unlock)
        self._link.background.run("disk", write, partial(self._take_saved, draft), refused)

    def unsaved_includes(self, draft: Draft) -> list[str]:
        ticked = tuple(f"{name}/" for name in draft.request.get("include", ()))
        edited = (other.file for other in self._workspace.drafts if other.is_edited and other.file)
        return [name for name in edited if f"{name}/".startswith(ticked)]

    def name_for(self, typed: str, language: str) -> str:
        """Raise Problem unless a new file can have this name."""
        return self.free_name(typed, (SYNTAX[language].suffix,))

    def free_name(self, typed: str, suffixes: tuple[str, ...]) -> str:
        name = files.check_name(typed, suffixes)
        if name in self.entries:
            raise Problem(f"{name} exists already. Choose another name.")
        return name

    def _text_to_save(self, draft: Draft) -> str:
        """The file also keeps which includes are ticked."""
        header = read_header(draft.code) | {"include": draft.request.get("include")}
        draft.code = with_header(draft.code, draft.language, header)
        self._workspace.touch(draft)
        self._workspace.flush()  # after a crash, an older draft would look like a conflict
        return draft.code

    def _take_saved(self, draft: Draft, loaded: files.Loaded) -> None:
        draft.digest, draft.is_edited = loaded.digest, draft.code != loaded.text
        self._workspace.touch(draft)
        self._messages.tell(f"Saved {draft.file}.")

    def _keep_both(self, draft: Draft) -> None:
        name, draft.file, draft.title = draft.file, "", f"{draft.title} (mine)"
        self._workspace.touch(draft)
        self.open(name)

    def _draft_of(self, name: str) -> Draft | None:
        return next((draft for draft in self._workspace.drafts if draft.file == name), None)

    def _take(self, entries: dict[str, tuple[int, int] | None]) -> None:
        before, self.entries = self.entries, entries
        self._poll.start()
        if entries.keys() != before.keys():
            self.changed.emit()
        for draft in self._workspace.drafts:
            is_unlisted = self.is_cut and draft.file not in entries
            if is_unlisted or entries.get(draft.file) != before.get(draft.file):
                self._check_draft(draft)

    def _check_draft(self, draft: Draft) -> None:
        """A tab follows its file, unless it has edits that the file lacks."""

        def take(loaded: files.Loaded) -> None:
            is_edited = draft.is_edited and draft.code != loaded.text
            is_as_asked = draft.digest == digest and draft in self._workspace.drafts
            if loaded.digest != digest and is_as_asked and not is_edited:
                old, new = read_header(draft.code), read_header(loaded.text)
                (draft.code, draft.digest), draft.is_edited = loaded, False
                for name in HEADER_FIELDS:
                    if old.get(name) != new.get(name):
                        self._workspace.set_field(draft, name, new.get(name))
                self._workspace.touch(draft)

        digest = draft.digest
        if draft.file and self._link.known:
            read = partial(files.read, self.path / draft.file)
            self._link.background.run("disk", read, take, lambda error: None)

    def _work(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        self._link.background.run("disk", job, then, self._messages.warn)
        self.refresh()
