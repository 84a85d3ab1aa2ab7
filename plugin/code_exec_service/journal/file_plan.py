"""Which content a reversal gives each file, and what stands in its way."""

from collections.abc import Callable

from ..files import FileEdit, Files, Version, is_read_only
from .conflicts import Obstacle, conflict, newest
from .entry import Run
from .passage import Passage, Stuck, follow
from .state import EditorState, FileMoves


class FilePlan:
    def __init__(
        self,
        state: EditorState,
        files: Files | None,
        passages: list[Passage[FileEdit]],
        others: Callable[[], list[Run]],
        *,
        is_undo: bool,
        keeps_copies: bool,
        has_objects: bool,
    ) -> None:
        self.goals: dict[str, Version | None] = {}
        self.obstacles: list[Obstacle] = []
        self.saved_again: list[str] = []
        """Saves that stay, because the file has been written again."""
        self.rewrites: list[Obstacle] = []
        """What the editor has written since with nobody's work in it. That is in nobody's way."""
        self.to_save: dict[str, list[str]] = {}
        """Open files whose saved text would still name these paths, which are emptied."""
        self.rows: dict[str, list[Passage[FileEdit]]] = {}
        self.presents: dict[str, Version | None] = {}
        self._state, self._others, self._is_undo = state, others, is_undo
        for passage in passages:
            self.rows.setdefault(passage.part["path"], []).append(passage)
        if files is None:
            return
        stuck_saves: dict[str, Stuck] = {}
        moves = [passage.part for passage in passages if "movedFrom" in passage.part]
        moving = {name for edit in moves for name in (edit["path"], edit["movedFrom"])}
        for path, row in self.rows.items():
            present = files.present(path, keep=False)
            is_as_left = files.same(present, row[0].source)
            # What only moves needs no copy, and may be gigabytes of art.
            if keeps_copies and not (is_as_left and path in moving):
                present = files.present(path, keep=True)
            self.presents[path] = present
            goal, stuck = self._follow(files, path)
            if stuck and self._is_at_saves(path, stuck):
                stuck_saves[path] = stuck
            elif stuck:
                self.obstacles.append(self._changed(path, stuck))
            if not files.same(present, goal):
                self.goals[path] = goal
                is_own = is_as_left and (path in moving or row[0].part["author"] == "heard")
                if not is_own and path not in stuck_saves and files.is_lost(present, keeps_copies):
                    self.refuse(path, f"{path} would be lost: no copy can be kept", None, False)
        # What such a save held of the run is taken back in the editor, and saved with the rest.
        if has_objects or len(stuck_saves) < len(self.rows):
            self.saved_again = [*stuck_saves]
        else:
            for path, stuck in stuck_saves.items():
                self.obstacles.append(self._changed(path, stuck))
        sources = {destination: source for source, destination in self.moves()["moved"].items()}
        for path, goal in self.goals.items():
            is_runs_mode = is_read_only(self.rows[path][0].source)
            if why := files.obstacle(
                path, self.presents[path], goal, sources.get(path), is_runs_mode
            ):
                self.refuse(path, f"{path} {why}", can_overwrite=False)

    def refuse(
        self, path: str, text: str, run: int | None = None, can_overwrite: bool = True
    ) -> None:
        found = conflict(path, text, run, can_overwrite=can_overwrite)
        self.obstacles.append(Obstacle(found, self.rows[path][0].run, []))

    def moves(self) -> FileMoves:
        moves: FileMoves = {"saved": {}, "replaced": [], "removed": [], "moved": {}}
        for path, row in self.rows.items():
            for passage in row:
                if other := passage.part.get("movedFrom"):
                    source, destination = (path, other) if self._is_undo else (other, path)
                    first = next((s for s, d in moves["moved"].items() if d == source), source)
                    moves["moved"][first] = destination
        moves["moved"] = {
            source: destination
            for source, destination in moves["moved"].items()
            if source in self.goals and self.goals.get(destination)
        }
        for path, goal in self.goals.items():
            row = self.rows[path]
            other = next((p.part["savedFrom"] for p in row if _is_save_as(p)), None)
            if other and self._is_undo:
                moves["saved"][path] = other
            elif other:
                moves["saved"][other] = path
            if goal is None:
                moves["removed"] += [path] * (path not in moves["moved"])
            elif all(map(_is_plain_save, row)):
                moves["saved"].setdefault(path, path)
            elif not (other and not self._is_undo):
                moves["replaced"].append(path)
        return moves

    def _follow(self, files: Files, path: str) -> tuple[Version | None, Stuck | None]:
        changes = [(passage.source, passage.target) for passage in self.rows[path]]
        goal, stuck = follow(self.presents[path], changes, files.same)
        while stuck and not self._is_at_saves(path, stuck):
            source, target = changes[stuck.position]
            first, second = (each and files.content(path, each) for each in (source, stuck.value))
            if not (first and second and self._state.is_rewrite(path, first, second)):
                break
            self.rewrites.append(self._changed(path, stuck))
            changes[stuck.position] = stuck.value, target
            goal, stuck = follow(self.presents[path], changes, files.same)
        return goal, stuck

    def _is_at_saves(self, path: str, stuck: Stuck) -> bool:
        return bool(stuck.value) and all(map(_is_plain_save, self.rows[path][stuck.position :]))

    def _changed(self, path: str, stuck: Stuck) -> Obstacle:
        passage = self.rows[path][stuck.position]

        def is_cause(run: Run) -> bool:
            return any(e["path"] == path and not e.get("undone") for e in run.entry["files"])

        what = "removed" if stuck.value is None else "changed" if passage.source else "made"
        found = conflict(path, f"{path} has been {what} since", newest(self._others(), is_cause))
        later: FileEdit = {
            "path": path,
            "old": stuck.value,
            "new": passage.source,
            "author": "heard",
        }
        return Obstacle(found, passage.run, [later])


def _is_plain_save(passage: Passage[FileEdit]) -> bool:
    edit = passage.part
    return edit.get("savedFrom") == edit["path"] and edit["old"] is not None


def _is_save_as(passage: Passage[FileEdit]) -> bool:
    return passage.part.get("savedFrom", passage.part["path"]) != passage.part["path"]
