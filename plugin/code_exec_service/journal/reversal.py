"""An undo or a redo of any runs: check first, apply, verify, and leave no trace if that fails."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from code_exec.contract import Refusal

from ..files import FileEdit, Files, Placement, main_file
from ..records import Conflict
from .conflicts import Conflicts, Obstacle, listed, sentence
from .entry import Edit, Entry, Run, files_of, parts_of
from .file_plan import FilePlan
from .moves import Names
from .object_plan import ObjectPlan
from .selection import Selection
from .state import EditorState, FileMoves, Step
from .users import check_content_users, check_file_users, check_losses, check_object_users

__all__ = ["Conflicts", "Outcome", "Reversal"]

OnConflict = Literal["refuse", "overwrite", "skip"]
PartFilter = Callable[[str, Edit | FileEdit], bool]
MAX_ROUNDS = 100  # of taking later work along, each of which may have more hanging from it


@dataclass
class Outcome:
    entries: dict[str, Entry]
    notes: list[str]
    skipped: list[Conflict]
    placement: Placement | None
    """Until it is committed, a crash puts the files back."""


class Reversal:
    def __init__(
        self,
        state: EditorState,
        files: Files | None,
        runs: list[Run],
        *,
        is_undo: bool,
        by_designer: bool,
        others: Callable[[set[str]], list[Run]],
        only: Sequence[str] = (),
        on_conflict: OnConflict = "refuse",
        is_wanted: PartFilter | None = None,
    ) -> None:
        """`runs` come oldest first. `others` gives later runs that have to do with some files.

        `is_wanted` takes a run's id and a part, and narrows the choice exactly.
        """
        self._state, self._files, self._runs = state, files, runs
        self._is_undo, self._on_conflict = is_undo, on_conflict
        self._selection = Selection(runs, is_undo, only, state, lambda: others(_files_in(runs)))
        for run in self._selection.runs if is_wanted else ():
            parts = parts_of(run.entry)
            self._selection.leave_out(p for p in parts if is_wanted and not is_wanted(run.id, p))
        self._find_others = others
        self._others = functools.cache(self._others_by_present_names)
        self._others_in = functools.cache(lambda file: others({file}))
        self._skipped: list[Conflict] = []
        self._unclaimed = _of_unknown_author(self._selection) if is_undo else []
        self._asks_of_unclaimed = by_designer and on_conflict == "refuse"
        if not self._asks_of_unclaimed and on_conflict != "overwrite":
            self._selection.leave_out(self._unclaimed)

    @property
    def is_empty(self) -> bool:
        return not self._selection

    def conflicts(self) -> list[Conflict]:
        files, objects = self._plan(keeps_copies=False)
        return _distinct(files.obstacles + objects.obstacles)

    def finds_its_edits(self) -> bool:
        """Whether it has objects to write, and nothing suggests that they are others' work."""
        files, objects = self._plan(keeps_copies=False)
        if files.obstacles or objects.obstacles or not objects.writes():
            return False
        later = (edit for run in self._others() for edit in run.entry["edits"])
        return all(e.get("undone") or (e["file"], e["key"]) not in objects.subjects for e in later)

    def apply(self, reversal_id: str, step: Step | None) -> Outcome:
        files, objects = self._settled_plan()
        moves, placement = files.moves(), None
        with contextlib.ExitStack() as unless_done:
            unless_done.callback(self._state.cancel)
            is_stale = self._state.hold(objects.writes(), moves)
            if self._files and files.goals:
                saves = {path for path, name in moves["saved"].items() if path == name}
                reloaded = self._objects_in(moves["replaced"])
                placement = self._files.put(files.goals, reversal_id, saves)
                unless_done.callback(self._put_files_back, placement, files, reloaded)
                self._state.follow(moves)
            if placement or is_stale:
                objects = self._plan_after_files(files, objects)
            if writes := objects.writes():
                unless_done.callback(lambda: self._state.write(objects.writes_back()))
                self._state.write(writes)
                if misses := objects.misses():
                    way = "undone" if self._is_undo else "redone"
                    reason = f"the editor does not accept the value for {listed(misses, '; ')}"
                    raise Refusal("Blocked", f"Nothing was {way}: {reason}.")
            self._state.commit(step)
            unless_done.pop_all()
        notes = [*self._notes(files)]
        # Without a step it is a rollback, or follows the editor's own undo, which is ahead of us.
        if step and self._selection and not (writes or placement or notes):
            how = "as before" if self._is_undo else "in place"
            notes.append(f"Nothing had to be changed: all of it was {how} already.")
        return Outcome(
            self._selection.entries_afterwards(self._runs), notes, self._skipped, placement
        )

    def _settled_plan(self) -> tuple[FilePlan, ObjectPlan]:
        """One with no obstacle left, as far as the caller allows them to be dealt with."""
        self._take_sidecars_along()
        for _ in range(MAX_ROUNDS):
            files, objects = self._plan(keeps_copies=True)
            obstacles = files.obstacles + objects.obstacles
            if files.rewrites and not obstacles:  # so that redo brings back those very bytes
                for rewrite in files.rewrites:
                    self._selection.take_along(rewrite)
                files, objects = self._plan(keeps_copies=True)
                obstacles = files.obstacles + objects.obstacles
            if not obstacles:
                return files, objects
            is_final = not all(each.conflict["canOverwrite"] for each in obstacles)
            if self._on_conflict == "refuse" or (self._on_conflict == "overwrite" and is_final):
                break
            if self._on_conflict == "skip":
                self._skip(files, objects)
            elif later := [each for each in obstacles if each.later_work]:
                for obstacle in _one_for_each_value(later):
                    self._selection.take_along(obstacle)
            else:
                return files, objects
        raise Conflicts(_distinct(obstacles), self._is_undo)

    def _skip(self, files: FilePlan, objects: ObjectPlan) -> None:
        left = objects.leave_out(lambda address: True)
        self._skipped += _distinct(files.obstacles + [o for each in left for o in each.obstacles])
        self._selection.leave_out(passage.part for each in left for passage in each.passages)
        paths = {main_file(obstacle.conflict["file"]) for obstacle in files.obstacles}
        # Other files have an object from its saved file, so that save stays with it.
        paths |= {
            each.edit["file"]
            for each in left
            if any(obstacle.conflict["file"] != each.edit["file"] for obstacle in each.obstacles)
        }
        for source, destination in files.moves()["moved"].items():
            paths |= {source, destination} if paths & {source, destination} else set()
        self._selection.leave_out(
            passage.part
            for path, row in files.rows.items()
            if main_file(path) in paths
            for passage in row
        )

    def _plan(self, keeps_copies: bool) -> tuple[FilePlan, ObjectPlan]:
        subjects, held = self._selection.subjects(names := self._names(are_files_placed=False))
        files = FilePlan(
            self._state,
            self._files,
            self._selection.file_passages(),
            self._others,
            is_undo=self._is_undo,
            keeps_copies=keeps_copies,
            has_objects=bool(subjects),
        )
        moves = files.moves()
        # What the editor has of these goes when the file does, so there is nothing to check yet.
        dropped = _dropped(moves)
        subjects = {
            address: each for address, each in subjects.items() if address[0] not in dropped
        }
        objects = ObjectPlan(self._state, subjects, held, self._others, names.in_state)
        self._check_open_work(files, dropped)
        if self._files:
            check_file_users(self._state, self._files, files, objects, dropped, self._others_in)
            check_losses(self._state, self._files, files, objects, dropped, self._others_in)
        if self._files and self._is_undo:
            check_content_users(self._state, self._files, files, objects, dropped, self._others_in)
        if self._is_undo:
            check_object_users(self._state, objects, dropped, self._others_in)
        for edit in self._unclaimed if self._asks_of_unclaimed else ():
            text = f"{edit['path']} changed while the run waited, perhaps by another program"
            files.refuse(edit["path"], text)
        return files, objects

    def _plan_after_files(self, files: FilePlan, before: ObjectPlan) -> ObjectPlan:
        moves = files.moves()
        subjects, held = self._selection.subjects(names := self._names(are_files_placed=True))
        subjects = {a: each for a, each in subjects.items() if a[0] not in moves["removed"]}
        objects = ObjectPlan(self._state, subjects, held, self._others, names.in_state)
        # A file that was written whole has settled what it holds, whatever came before that.
        objects.leave_out(lambda address: address[0] in moves["replaced"])
        # Nor is anything left to do for one that has gone with it and was to keep nothing.
        bare = {address for address, each in before.subjects.items() if each.goal == {}}
        objects.leave_out(lambda address: address in bare and subjects[address].present is None)
        if objects.obstacles:
            raise Conflicts(_distinct(objects.obstacles), self._is_undo)
        return objects

    def _objects_in(self, paths: list[str]) -> ObjectPlan:
        """Only for their present states, which a reload takes and a failure must give back."""
        subjects, held = self._selection.subjects(names := self._names(are_files_placed=False))
        subjects = {address: each for address, each in subjects.items() if address[0] in paths}
        return ObjectPlan(self._state, subjects, held, self._others, names.in_state)

    def _names(self, are_files_placed: bool) -> Names:
        selected = [passage.part for passage in self._selection.file_passages()]
        runs = self._selection.runs
        has_edits = any(run.entry["edits"] for run in runs)
        others = self._stored_others if has_edits and self._files else []
        return Names(self._state, runs + others, selected, selected if are_files_placed else [])

    @functools.cached_property
    def _stored_others(self) -> list[Run]:
        edits = [edit for run in self._runs for edit in run.entry["edits"]]
        files = set(self._state.whereabouts(edits) if edits else ())
        return self._find_others(files | _files_in(self._runs))

    def _others_by_present_names(self) -> list[Run]:
        return self._names(are_files_placed=False).applied_to_runs(self._stored_others)

    def _check_open_work(self, files: FilePlan, dropped: set[str]) -> None:
        for path in self._state.unsaved(sorted(dropped)) if dropped else ():
            files.refuse(path, f"{path} has unsaved edits by the designer", can_overwrite=False)
        for run in self._others() if dropped else ():
            edited = {edit["file"] for edit in run.entry["edits"] if not edit.get("undone")}
            for path in sorted(dropped & edited):
                if files.presents[path]:
                    files.refuse(path, f"{path} has been edited since", run.index, False)

    def _take_sidecars_along(self) -> None:
        """The editor makes them some time after a run has made their file."""
        passages = self._selection.file_passages()
        last = {passage.part["path"]: passage for passage in passages}
        for path, passage in last.items():
            if self._files is None or passage.target is not None:
                continue
            for sidecar in self._files.sidecars(path):
                if sidecar not in last:
                    ends = None, self._files.present(sidecar, True)
                    old, new = ends if self._is_undo else ends[::-1]
                    edit = {"path": sidecar, "old": old, "new": new, "author": "heard"}
                    self._selection.add(passage.run, {**edit, "undone": not self._is_undo})

    def _put_files_back(self, placement: Placement, files: FilePlan, reloaded: ObjectPlan) -> None:
        placement.abort()
        moves, saved = files.moves(), files.moves()["saved"]
        arrived = [path for path in moves["replaced"] if files.presents[path] is None]
        self._state.follow(
            {
                "saved": {name: path for path, name in saved.items()},
                "replaced": [p for p in moves["replaced"] + moves["removed"] if p not in arrived],
                "removed": arrived,
                "moved": {destination: source for source, destination in moves["moved"].items()},
            }
        )
        self._state.write(reloaded.writes_back())

    def _notes(self, files: FilePlan) -> Iterator[str]:
        if self._skipped:
            yield f"Left as it is: {sentence(self._skipped)}."
        if left := [edit["path"] for edit in self._unclaimed if not self._selection.has(edit)]:
            yield (
                f"Left as it is: {listed(left)}. That changed while the run waited, perhaps by "
                "another program, so only the designer can take it back."
            )
        found = {
            path
            for path in files.goals
            for passage in files.rows[path]
            if not is_heard(passage.part) and main_file(path) == path
        }
        if found and self._is_undo:
            yield (
                f"Also restored: {listed(sorted(found))}. That change was found but not heard, so "
                "it may have been another program's. A copy is kept, and redo brings it back."
            )
        for file, paths in files.to_save.items():
            yield f"Save {file}: its file still refers to {listed(paths)}, which is gone."
        if files.saved_again:
            yield (
                f"{listed(files.saved_again)} has been written again since, so that file stays as "
                "it is until the editor saves it."
            )


def is_heard(edit: FileEdit) -> bool:
    return edit["author"] == "heard" or "savedFrom" in edit


def _files_in(runs: list[Run]) -> set[str]:
    return {file for run in runs for file in files_of(run.entry)}


def _dropped(moves: FileMoves) -> set[str]:
    """The files of which the editor keeps nothing that it has now."""
    return {*moves["replaced"], *moves["removed"]}.difference(
        moves["saved"], moves["moved"].values()
    )


def _of_unknown_author(selection: Selection) -> list[FileEdit]:
    edits = [passage.part for passage in selection.file_passages()]
    known = {edit["path"] for edit in edits if edit["author"] != "unknown" or is_heard(edit)}
    return [edit for edit in edits if not known & {edit["path"], main_file(edit["path"])}]


def _one_for_each_value(obstacles: list[Obstacle]) -> list[Obstacle]:
    """One object may hang from several that leave."""
    return [*{repr(obstacle.later_work): obstacle for obstacle in obstacles}.values()]


def _distinct(obstacles: list[Obstacle]) -> list[Conflict]:
    return [*{obstacle.conflict["text"]: obstacle.conflict for obstacle in obstacles}.values()]
