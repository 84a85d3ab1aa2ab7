"""The part of the host seam through which the journal reads and writes an editor's objects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NotRequired, TypedDict

from ..records import Change, Changes, Untracked
from .entry import Edit, State


@dataclass
class Recording:
    """What a host saw one run do to its objects."""

    edits: list[Edit] = field(default_factory=list)
    untracked: list[Untracked] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    saved: dict[str, str] = field(default_factory=dict)
    """Each file that the editor saved, and the path under which it had that open."""
    saved_by_hand: list[str] = field(default_factory=list)
    """The files that the designer saved meanwhile."""
    report: Changes | None = None
    """In place of `edits`, from a host whose runs only `Host.undo` can take back."""


class Step(NamedTuple):
    """A row in the editor's own undo history."""

    id: str
    title: str


class Reading(TypedDict):
    """An object as it is now. `state` is None if it is not there."""

    state: State | None
    defaults: NotRequired[State]  # those that may have been others when an edit was made
    transient: NotRequired[list[str]]  # properties that are not saved, and so never conflict
    obstacle: NotRequired[str]  # why it cannot be written; completes the object's name
    dependents: NotRequired[list[Edit]]
    """If it may be leaving: what hangs from it, as the edits that would have made that."""


class Use(TypedDict):
    edit: Edit  # its `new` has the property that refers; a file that is not open has no `key`
    uses: str
    isOnlySaved: NotRequired[bool]  # in the file of something open, which a save would replace


class Clash(NamedTuple):
    position: int
    why: str  # completes the object's name
    other: Edit


class Dependence(NamedTuple):
    """Another file has built on an object that it gets from the one that is written."""

    position: int
    key: str  # of the object, or of a part of it, in that file
    user: Edit  # the edit that would have built that


class FileMoves(TypedDict):
    """What a reversal does to files, for an editor that has them open."""

    saved: dict[str, str]
    """Saves that it takes back or repeats: the path that is open, and the one that will be."""
    replaced: list[str]  # these get other content, which the editor is to read
    removed: list[str]
    moved: dict[str, str]


class Unmergeable(Exception):
    """Two changes to one value touch the same part of it."""


class EditorState:
    """The default is that of a host with no objects. It is for the main thread, unless it says not.

    A reversal calls `read`, then `hold`, `follow` once the files are in place, `write`, and `read`
    again to verify. It ends with `commit`, or with `cancel`.
    """

    def whereabouts(self, edits: Sequence[Edit]) -> list[str]:
        """The file that has each edit's object now. It may have been saved as another, or moved."""
        return [edit["file"] for edit in edits]

    def read(self, objects: Sequence[Edit], leaving: Sequence[bool]) -> list[Reading]:
        """The present state of each edit's object. This changes nothing and opens nothing."""
        return [{"state": None} for _ in objects]

    def unsaved(self, paths: Sequence[str]) -> list[str]:
        """Those of these files that are open with unsaved edits that no run has made."""
        return []

    def is_rewrite(self, path: str, first: bytes, second: bytes) -> bool:
        """Whether two contents of a file differ only by the editor's having written it again: with
        the edits that runs made to its objects, or with what it works out by itself.
        """
        return False

    def users(
        self, paths: Sequence[str], moved: Sequence[str], edited: Sequence[str], since: int
    ) -> list[Use]:
        """What refers to these files, or to those that move in a way that will not follow them.

        A file that was written before `since`, in nanoseconds, need not be looked at. The
        `edited` files count as open, since they will be. Those that are only saved come last.
        """
        return []

    def losses(self, paths: Sequence[str], content_of: Callable[[str], bytes]) -> list[Use]:
        """The values that objects would lose if these files got that content."""
        return []

    def dependences(self, edits: Sequence[Edit], since: int) -> list[Dependence]:
        """What other files would lose by these writes, of their work since that time."""
        return []

    def dependences_on_files(
        self, paths: Sequence[str], goal_of: Callable[[str], bytes], since: int
    ) -> list[Dependence]:
        """Likewise, by these files being replaced with that content."""
        return []

    def clashes(self, edits: Sequence[Edit]) -> list[Clash]:
        """Those of these writes that another object stands in the way of."""
        return []

    def hold(self, edits: Sequence[Edit], moves: FileMoves) -> bool:
        """Load what is to be written, and the files whose saves are reversed, so that what the
        editor has of them outlasts the change on disk. Say whether that may have changed a state.
        """
        return False

    def follow(self, moves: FileMoves) -> None:
        """Catch up with files that have just been put in place."""

    def write(self, edits: Sequence[Edit]) -> None:
        """Take each object from `old` to `new`."""

    def commit(self, step: Step | None) -> None:
        """Keep what was written, as this step of the editor's own history if one is given."""

    def cancel(self) -> None:
        """Let go of what was held. What was written has been written back."""

    def take_in(self, paths: Sequence[str]) -> list[Edit] | None:
        """Read those of the files of the run that has just closed which may change objects.

        Returns all of the run's edits with those changes, or None if there are none to add.
        """
        return None

    def add_step(self, step: Step) -> None:
        """Make the run that has just closed a step of the editor's own history."""

    def resembles(self, first: Any, second: Any) -> bool:
        """Whether two values differ only as saving and loading may make them, by a last digit."""
        return False

    def is_a_spare(self, name: str) -> bool:
        """Whether a property is only a copy that an edit carries, and so never in the way."""
        return False

    def merge(self, name: str, present: Any, old: Any, new: Any) -> Any:
        """A property that has parts, such as cells, with the change from `old` to `new` made to it.

        Asked only if `present` is neither of them.
        """
        raise Unmergeable

    def former_path(self, edit: Edit) -> str | None:
        """Any thread: if the edit renames or moves its object, the path it would have without."""
        return None

    def describe(self, edit: Edit) -> Iterator[Change]:
        """Any thread: the edit of an object that stayed, in the designer's terms."""
        old, new, defaults = edit["old"] or {}, edit["new"] or {}, edit.get("defaults", {})
        for name in {**old, **new}:
            yield {
                "path": edit["path"],
                "property": edit.get("route", "") + name,
                "old": old.get(name, defaults.get(name)),
                "new": new.get(name, defaults.get(name)),
                "file": edit["file"],
            }
