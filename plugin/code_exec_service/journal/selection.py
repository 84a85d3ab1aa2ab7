"""Which parts of some runs a reversal takes, and what their entries are afterwards."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..files import FileEdit, main_file
from .conflicts import Obstacle
from .entry import Edit, Entry, Run, links_in, parts_of
from .moves import Names, position_of
from .object_plan import Address, Subject
from .orders import is_order
from .passage import Passage
from .paths import latest_paths, splits
from .state import EditorState


class Selection:
    def __init__(
        self,
        runs: list[Run],
        is_undo: bool,
        only: Sequence[str],
        state: EditorState,
        others: Callable[[], list[Run]],
    ) -> None:
        self.is_undo = is_undo
        # Copies, since a reversal that fails must leave the entries as they were.
        self.runs = [replace(run, entry=_copy(run.entry)) for run in runs]
        self._chosen: set[int] = set()
        paths = [path.removeprefix("res://").rstrip("/") for path in only]
        named = self._edits_named(paths, state, others) if paths else set()
        for run in self.runs:
            self._choose(run.entry, paths, named)

    def __bool__(self) -> bool:
        return bool(self._chosen)

    def has(self, part: Edit | FileEdit) -> bool:
        return id(part) in self._chosen

    def leave_out(self, parts: Iterable[Edit | FileEdit]) -> None:
        self._chosen.difference_update(map(id, parts))

    def file_passages(self) -> list[Passage[FileEdit]]:
        return [
            Passage(run, edit, *self._ends(edit))
            for run in self._in_turn(self.runs)
            for edit in self._in_turn(run.entry["files"])
            if self.has(edit)
        ]

    def subjects(self, names: Names) -> tuple[dict[Address, Subject], set[Address]]:
        """The objects to work on, and the other objects of the same runs."""
        subjects: dict[Address, Subject] = {}
        others: list[tuple[Address, Edit, Passage[Edit]]] = []
        parts = self._in_turn([(run, part) for run in self.runs for part in run.entry["edits"]])
        for (run, part), edit in zip(parts, names.applied_to(parts), strict=True):
            address, passage = (edit["file"], edit["key"]), Passage(run, part, *self._ends(edit))
            if self.has(part):
                subjects.setdefault(address, Subject(edit)).passages.append(passage)
            else:
                others.append((address, edit, passage))
        held = {address for address, _, _ in others if address not in subjects}
        keys = {key for _, key in subjects}
        for address, edit, passage in others:
            if not keys.isdisjoint(_ordered(passage.source) ^ _ordered(passage.target)):
                subjects.setdefault(address, Subject(edit)).orders.append(passage)
        return subjects, held

    def take_along(self, obstacle: Obstacle) -> None:
        """Make later work a part of the run, so that it goes, and the opposite brings it back."""
        for work in obstacle.later_work:
            part: Any = {**work, "overwritten": True, "undone": not self.is_undo}
            if self.is_undo:
                part["old"], part["new"] = part["new"], part["old"]
            self.add(obstacle.run, part)

    def add(self, run: Run, part: Any) -> None:
        parts: list[Any] = run.entry["edits"] if "key" in part else run.entry["files"]
        parts.insert(len(parts) if self.is_undo else 0, part)
        self._chosen.add(id(part))

    def entries_afterwards(self, given: list[Run]) -> dict[str, Entry]:
        """Later work that has been brought back is nobody's to reverse again."""
        entries = {}
        for run, original in zip(self.runs, given, strict=True):
            entry = run.entry
            if not any(map(self.has, parts_of(entry))):
                continue
            for part in filter(self.has, parts_of(entry)):
                part["undone"] = self.is_undo
            self._finish_orders(entry)
            known = [part for part in parts_of(original.entry) if part.get("overwritten")]
            spent = [{**part, "undone": self.is_undo} for part in known]
            entry["edits"] = [edit for edit in entry["edits"] if edit not in spent]
            entry["files"] = [edit for edit in entry["files"] if edit not in spent]
            entries[run.id] = entry
        return entries

    def _finish_orders(self, entry: Entry) -> None:
        """An edit that only tells where objects came and went goes with the last of those."""
        places = [edit for edit in entry["edits"] if _only_places(edit)]
        rest = [edit for edit in entry["edits"] if not _only_places(edit)]
        for edit in places if rest else ():
            edit["undone"] = all(other.get("undone") for other in rest)

    def _edits_named(
        self, paths: list[str], state: EditorState, others: Callable[[], list[Run]]
    ) -> set[int]:
        """A path is taken as the runs' report has it, else as one of them had it, else as now."""

        def namings() -> Iterator[dict[int, str]]:
            yield latest_paths([run.entry for run in self.runs], state)
            yield {}
            runs = sorted(self.runs + others(), key=position_of)
            yield latest_paths([run.entry for run in runs], state)

        edits = [edit for run in self.runs for edit in run.entry["edits"]]
        named: set[int] = set()
        left = set(paths)
        for naming in namings() if edits else ():
            matches = {id(e): _given_for(e, naming.get(id(e), e["path"]), left) for e in edits}
            named.update(edit for edit, given in matches.items() if given)
            if not (left := left.difference(*matches.values())):
                break
        return named

    def _choose(self, entry: Entry, paths: list[str], named: set[int]) -> None:
        edits = [edit for edit in entry["edits"] if bool(edit.get("undone")) != self.is_undo]
        files = [edit for edit in entry["files"] if bool(edit.get("undone")) != self.is_undo]
        if paths:
            edits, files = _matching_edits(edits, named), _matching_files(files, paths)
        self._chosen.update(map(id, (*edits, *files)))

    def _in_turn(self, items: list[Any]) -> list[Any]:
        return items[::-1] if self.is_undo else items

    def _ends(self, part: Edit | FileEdit) -> tuple[Any, Any]:
        return (part["new"], part["old"]) if self.is_undo else (part["old"], part["new"])


def _copy(entry: Entry) -> Entry:
    edits, files = [edit.copy() for edit in entry["edits"]], [e.copy() for e in entry["files"]]
    return {**entry, "edits": edits, "files": files}


def _is_within(path: str, paths: Iterable[str]) -> bool:
    return any(path == given or path.startswith(given + "/") for given in paths)


def _given_for(edit: Edit, path: str, paths: set[str]) -> set[str]:
    """Those of `paths` that name the object at `path`, one above it, or its file."""
    names = path, edit["file"], f"{edit['file']}::{path}"
    return {above for name in names for above, _ in splits(name) if above in paths}


def _matching_edits(edits: list[Edit], named: set[int]) -> list[Edit]:
    """With the resources that came or went with them."""
    found = {id(edit): edit for edit in edits if id(edit) in named}
    parts = {
        (e["file"], e["key"]): e for e in edits if "route" in e and None in (e["old"], e["new"])
    }
    pending = [*found.values()]
    while pending:
        edit = pending.pop()
        for link in links_in([edit["old"], edit["new"]]):
            if part := parts.pop((link.get("file", edit["file"]), link.get("ref", "")), None):
                found[id(part)] = part
                pending.append(part)
    return [*found.values()]


def _matching_files(files: list[FileEdit], paths: list[str]) -> list[FileEdit]:
    """With their sidecars, and both ends of a move."""
    for edit in files:
        ends = [edit["path"], edit.get("movedFrom", edit["path"])]
        if ends[0] != ends[1] and any(_is_within(end, paths) for end in ends):
            paths = paths + ends
    return [e for e in files if _is_within(e["path"], paths) or main_file(e["path"]) in paths]


def _ordered(state: dict[str, Any] | None) -> set[str]:
    return {key for name, order in (state or {}).items() if is_order(name) for key in order}


def _only_places(edit: Edit) -> bool:
    old, new = edit["old"], edit["new"]
    if old is None or new is None:
        return False
    return all(map(is_order, {**old, **new})) and _ordered(old) != _ordered(new)
