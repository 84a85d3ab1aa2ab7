"""One run's change report and undo step, gathered stretch by stretch."""

from collections.abc import Container, Iterable
from typing import Any, NotRequired

from code_exec_service.active_run import ActiveRun
from code_exec_service.records import Changes

from ..editor import world
from ..editor.engine_log import EngineLog, Line
from ..editor.features import failures, optional
from ..reads import Reach
from . import restore, snapshot, transactions
from .edits import Edits
from .packages import PackageReport, PackageWatch
from .snapshot import FULL_UP_TO, PLACES_UP_TO, Detail
from .stretch import Setting, Stretch
from .undo import InTheWay, Step, UndoSteps, finish_reverting, listed

FEATURE = "The change report"
PLAYING = (
    "Play is on, so edits are not tracked and cannot be undone. Those to the game's actors end "
    "with the game. Editor calls such as get_all_level_actors() fail until then: use "
    "UnrealEditorSubsystem.get_game_world()."
)
_TRACKED = {
    Detail.FULL: (
        "Tracked: actors, with their transform, label, folder, parent, meshes and materials. "
        "Other setters are named and undone too, unless getattr() or a library calls them."
    ),
    Detail.PLACES: (
        f"The level has over {FULL_UP_TO:,} actors, so only adding, removing and moving them is "
        "tracked."
    ),
    Detail.PRESENCE: (
        f"The level has over {PLACES_UP_TO:,} actors, so only adding and removing them is tracked."
    ),
}
_PACKAGE_NOTES = {
    "dirtied": "Now unsaved: {}.",
    "saved": "Saved, which undo does not take back: {}.",
    "readOnly": "Left unsaved, and read-only until checked out: {}.",
}


class UnrealChanges(Changes):
    packages: NotRequired[PackageReport]


def why_no_rollback(log: EngineLog) -> str | None:
    log.catch_up()
    if world.is_playing():
        return "the game is playing"
    if transactions.open_count():
        return "another edit is under way in the editor"
    return _what_is_off(log)


def _what_is_off(log: EngineLog) -> str | None:
    if not log.works:
        return "the editor's log cannot be read"
    off = [name for name in (FEATURE, transactions.FEATURE) if name in failures]
    return f"{off[0].lower()} is off ({failures[off[0]]})" if off else None


class Tracker:
    def __init__(self, run: ActiveRun, log: EngineLog, steps: UndoSteps) -> None:
        self.packages = PackageWatch()
        self._run, self._log, self._steps = run, log, steps
        self._listing = transactions.Listing(log)
        self._step = Step(run.id, world.level())
        self._title = ""
        self._stretches = 0
        self._outer: int | None = None  # how many transactions were open before ours
        self._stretch: Stretch | None = None
        self._was_playing = self._is_unsure = False
        self._unlisted: dict[str, None] = {}  # objects that were edited in other ways
        self._settings: dict[Setting, None] = {}  # and those whose setter is known
        self._broken: str | None = None  # why the run has no undo step
        log.listeners.append(self._hear_between_frames)

    def begin_stretch(self, reach: Reach) -> None:
        is_playing = bool(world.is_playing())
        self._was_playing |= is_playing
        self._stretch = None if is_playing or reach is Reach.READS else self._begin_watching(reach)
        self.packages.begin_stretch()
        # It ends with the stretch: one left open between frames would take in the designer's edits.
        self._stretches += 1
        number = self._run.id[:8] if self._run.index is None else self._run.index
        frame = f", frame {self._stretches}" if self._stretches > 1 else ""
        self._title = f"Code Exec: {' '.join(self._run.title.split())} (run {number}{frame})"
        self._outer = transactions.begin(self._title)

    def watch(self, owner: Any, name: str) -> Any:
        return self._stretch.watch(owner, name) if self._stretch else owner

    def end_stretch(self) -> None:
        stretch, self._stretch = self._stretch, None
        is_open = self._close_inner_transactions()
        edits = self._edits_of(stretch) if stretch else None
        is_recorded = False
        if stretch and edits is not None:
            is_recorded = bool((edits or stretch.recorded) and is_open and self._record(edits))
            self._settings |= stretch.recorded
            self._step.unrecorded += _worded(stretch.unrecorded, edits)
            self._unlisted |= stretch.notified if is_recorded else {}
        if not is_open:
            self._note_lost_transaction(edits)
        elif edits is None or is_recorded or (stretch and stretch.is_narrow and not edits):
            transactions.end()
            if is_recorded:
                self._step.titles.append(self._title)
                self._step.needed = self._step.needed or self._title
        else:
            self._note_objects(self._listing.end())
        if edits:
            self._step.edits.extend(edits)
            self._mark_unsaved(edits)
        self.packages.end_stretch()

    def close(self) -> UnrealChanges | None:
        self._log.listeners.remove(self._hear_between_frames)
        self._listing.close()
        step, edits = self._step, self._step.edits
        if self._was_playing:
            self._run.notes.append(PLAYING)
        if FEATURE in failures:
            self._run.notes.append(f"Edits were not tracked: {_what_is_off(self._log)}.")
        if (self._was_playing or FEATURE in failures) and not self._was_tracked:
            return None
        has_edits = bool(edits or step.titles)
        if has_edits or FEATURE in failures:
            self._broken = self._broken or _what_is_off(self._log)
        changes: UnrealChanges = {
            "added": edits.added_items(),
            "removed": edits.removed_items(),
            "changed": list(edits.changes()),
            "undoable": has_edits and not self._broken,
            "notes": [],
        }
        if self._run.rollback:
            changes["unreverted"] = self._roll_back()
        elif changes["undoable"]:
            self._steps.add(step)
        packages = self.packages.report(step.level if edits and not self._run.rollback else None)
        if any(packages.values()):
            changes["packages"] = packages
        changes["notes"] = self._notes(changes["undoable"], packages)
        return changes

    @property
    def _was_tracked(self) -> bool:
        return self._step.detail is not None

    def _hear_between_frames(self, line: Line) -> None:
        """With a hand edit among them, a transaction that we do not meet may lie below it."""
        title = transactions.listed_title(line)
        if title and self._step.titles and title not in transactions.selection_titles():
            self._step.needed = self._step.titles[0]

    @optional(FEATURE)
    def _begin_watching(self, reach: Reach) -> Stretch:
        stretch = Stretch(self._step.detail, is_narrow=reach is Reach.OWN_ACTORS)
        self._step.detail = stretch.detail
        return stretch

    @optional(FEATURE)
    def _edits_of(self, stretch: Stretch) -> Edits | None:
        if not stretch.level == world.level() == self._step.level:
            self._broken = "the open level changed, which ends tracking and the undo history"
            return None
        return stretch.edits()

    @optional(FEATURE)
    def _record(self, edits: Edits) -> bool:
        """Return whether the open transaction is sure to hold something."""
        restore.record_plain_setters(edits)
        return transactions.keep() is not None

    @optional(FEATURE)
    def _mark_unsaved(self, edits: Edits) -> None:
        """Attaching marks nothing, and the editor would close without asking to save it."""
        attached = {key.path for key in edits.changed if key.name == "parent"}
        for actor in filter(None, map(world.find_actor, () if self._run.rollback else attached)):
            actor.modify()

    def _close_inner_transactions(self) -> bool:
        """End those that the snippet left open, and say whether ours still is."""
        if self._outer is None or self._outer < 0:
            return False
        opened = transactions.open_count()
        count = 1 if opened is None else opened - self._outer
        transactions.end(count - 1)
        if self._outer and count > 0:
            self._broken = "its edits became a part of another edit that was under way"
        return count > 0

    def _note_lost_transaction(self, edits: Edits | None) -> None:
        if self._outer is not None and (edits is not None or self._step.titles):
            self._broken = self._broken or (
                "the editor dropped its undo step, as loading a level, deleting an asset and "
                "cancelling a transaction all do"
            )

    def _note_objects(self, objects: list[str] | None) -> None:
        """No tracked edit vouches for the transaction, so what it holds decides what it is."""
        if objects is None:
            self._is_unsure = True
            self._step.titles += [self._title] * self._run.rollback  # It looks for itself.
        elif edited := [path for path in objects if not path.startswith("/Engine/Transient")]:
            self._step.titles.append(self._title)
            self._unlisted |= dict.fromkeys(edited)
        elif objects:  # The selection is such an object.
            self._steps.harmless.add(self._title)

    def _roll_back(self) -> list[str]:
        """Return what is left."""
        step, remains = self._step, [*self._step.unrecorded]
        if self._was_playing:
            return ["anything, because the game was started"]
        has_edits = (step.edits or step.titles) and world.level() == step.level
        left = snapshot.take(step.detail) if has_edits else None
        try:
            if not self._broken:
                self._steps.undo_transactions(step, has_just_run=True)
        except InTheWay as obstacle:
            self._broken = str(obstacle)
        if self._broken:
            remains.append(f"the edits that are not tracked, because {self._broken}")
        if left is not None:
            remains += finish_reverting(step, left, mark_unsaved=False)
        packages = self.packages.report(None)
        remains += [f"the saving of {name}" for name in packages["saved"]]
        assets = [name for name in packages["dirtied"] if name != step.level]
        return remains + [f"an edit in {name}" for name in assets if "/__External" not in name]

    def _notes(self, undoable: bool, packages: PackageReport) -> list[str]:
        step, notes = self._step, []
        if self._broken and self._was_tracked and not self._run.rollback:
            notes.append(f"This cannot be undone: {self._broken}.")
        others = [path for path in self._unlisted if not _is_within(path, step.edits.after)]
        if others := _worded(self._settings, step.edits) + others:
            notes.append(f"Edited in ways that are not listed: {listed(others)}.")
        if step.unrecorded and not self._run.rollback:
            notes.append(f"The editor cannot undo {listed(step.unrecorded)}.")
        if self._is_unsure:
            notes.append("Whether anything else was edited is unknown. If so, Ctrl+Z undoes it.")
        if undoable and not self._run.rollback:
            if len(step.titles) > 1:
                notes.append(
                    f"Ctrl+Z takes {len(step.titles)} presses, one a frame. Undo takes one."
                )
            if any(
                key.name == "parent" and not old for key, (old, _) in step.edits.changed.items()
            ):
                notes.append(
                    "The editor does not record attaching: Ctrl+Z leaves it, undo does not."
                )
        for key, sentence in _PACKAGE_NOTES.items():
            if names := packages[key]:  # type: ignore[literal-required]
                notes.append(sentence.format(listed(names)))
        return notes if step.detail is None else [*notes, _TRACKED[step.detail]]


def _worded(settings: Iterable[Setting], edits: Edits) -> list[str]:
    return [f"{name} on {path}" for path, name in settings if not _is_within(path, edits.added)]


def _is_within(path: str, actors: Container[str]) -> bool:
    """Whether the object is one of the actors, or one of their components."""
    return path in actors or path.rpartition(".")[0] in actors
