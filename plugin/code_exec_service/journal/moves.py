"""Following a file's name through the runs that moved it, and what the editor knows of it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ..files import FileEdit
from .entry import Edit, Run, empty_entry, is_link
from .state import EditorState


class _Move(NamedTuple):
    position: float
    source: str
    destination: str
    is_made: bool
    is_save_as: bool  # the open scene takes the new name, and links to the old file stay


class Names:
    """What files are called, now or once `toggled` has been undone or redone."""

    def __init__(
        self,
        state: EditorState,
        runs: Iterable[Run],
        selected: list[FileEdit],
        toggled: list[FileEdit],
    ) -> None:
        self._state = state
        chosen, flipped = set(map(id, selected)), set(map(id, toggled))
        self._moves = []
        for run in sorted(runs, key=position_of):
            for edit in run.entry["files"]:
                saved = edit.get("savedFrom") if id(edit) in chosen else None
                source = edit.get("movedFrom") or saved
                if source and source != edit["path"]:
                    is_made = bool(edit.get("undone")) == (id(edit) in flipped)
                    move = position_of(run), source, edit["path"], is_made, "movedFrom" not in edit
                    self._moves.append(_Move(*move))

    def of_file(self, path: str, run: Run, is_link: bool = False) -> str:
        """The name of the file that this run knew by that path."""
        moves = [move for move in self._moves if not (is_link and move.is_save_as)]
        for move in reversed(moves):
            if move.position <= position_of(run) and not move.is_made and path == move.destination:
                path = move.source
        for move in moves:
            if move.position >= position_of(run) and move.is_made and path == move.source:
                path = move.destination
        return path

    def applied_to(self, parts: list[tuple[Run, Edit]]) -> list[Edit]:
        edits = [self._through_runs(edit, run) for run, edit in parts]
        files = self._state.whereabouts(edits) if edits else []
        return [
            edit if edit["file"] == file else {**edit, "file": file}
            for edit, file in zip(edits, files, strict=True)
        ]

    def applied_to_runs(self, runs: list[Run]) -> list[Run]:
        edits = iter(self.applied_to([(run, edit) for run in runs for edit in run.entry["edits"]]))
        return [
            replace(run, entry={**run.entry, "edits": [next(edits) for _ in run.entry["edits"]]})
            for run in runs
        ]

    def _through_runs(self, edit: Edit, run: Run) -> Edit:
        if not self._moves:
            return edit
        old, new = (self._in_value(state, run) for state in (edit["old"], edit["new"]))
        return {**edit, "file": self.of_file(edit["file"], run), "old": old, "new": new}

    def in_state(self, state: Any) -> Any:
        """For what the editor has now: it may still know a file by its first name."""
        return self._in_value(state, Run(-1, "", empty_entry())) if self._moves else state

    def _in_value(self, value: Any, run: Run) -> Any:
        if isinstance(value, list):
            return [self._in_value(item, run) for item in value]
        if not isinstance(value, dict):
            return value
        if is_link(value) and "file" in value:
            return {**value, "file": self.of_file(value["file"], run, is_link=True)}
        return {name: self._in_value(item, run) for name, item in value.items()}


def position_of(run: Run) -> float:
    """A run that the history could not take is newer than those that it has."""
    return float("inf") if run.index is None else run.index
