"""What the history knows of a run that changed something."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..journal.entry import Entry, digests_of, files_of, is_undone, parts_of
from .schema import pack, unpack


class Undoing(NamedTuple):
    """Who last took something of a run back. Runs that went back together share the `turn`."""

    author: str
    by_designer: bool  # it stays true until all that the designer took back is there again
    turn: int


@dataclass(frozen=True)
class ChangedRun:
    id: str
    index: int | None
    turn: int
    """Orders runs by when they ran, which the index does not: one may wait for approval."""
    started: float
    author: str
    by_designer: bool
    task: str
    title: str
    has_entry: bool
    obstacle: str | None = None
    """Why it can never be undone; completes "Run 3 cannot be undone: ..."."""
    undone: bool = False
    redoable: bool = False
    undoing: Undoing | None = None
    """None for a rollback, which nobody took back."""
    hidden: bool = False
    is_this_editors: bool = True
    is_elsewhere: bool = False
    """Another editor ran it, and still lives."""

    @property
    def name(self) -> str:
        return "the run" if self.index is None else f"run {self.index}"

    def with_flags_of(self, entry: Entry) -> "ChangedRun":
        redoable = any(part.get("undone") for part in parts_of(entry))
        return replace(self, undone=is_undone(entry), redoable=redoable)


class Packed(NamedTuple):
    """A run and its entry, as they are stored."""

    run: ChangedRun
    data: bytes | None
    files: frozenset[str]
    copies: dict[str, int]  # digest -> size

    @classmethod
    def of(cls, run: ChangedRun, entry: Entry | None) -> "Packed":
        if entry is None:
            return cls(run, None, frozenset(), {})
        versions = (version for edit in entry["files"] for version in (edit["old"], edit["new"]))
        sizes = {each["digest"]: each["size"] for each in versions if each}
        copies = {digest: sizes.get(digest, 0) for digest in digests_of(entry)}
        return cls(run, pack(entry), frozenset(files_of(entry)), copies)

    def entry(self) -> Entry | None:
        return None if self.data is None else unpack(self.data)
