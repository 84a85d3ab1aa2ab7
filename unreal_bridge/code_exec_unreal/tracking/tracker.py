"""One run's change report and undo step, gathered stretch by stretch."""

from collections.abc import Container, Iterable
from typing import NotRequired

from code_exec_service.active_run import ActiveRun
from code_exec_service.records import Changes

from ..editor import world
from ..editor.engine_log import EngineLog
from ..editor.features import failures, optional
from . import hooks, snapshot, transactions
from .edits import Edits
from .loans import Loans
from .packages import PackageReport, PackageWatch
from .snapshot import FULL_UP_TO, PLACES_UP_TO, Detail
from .stretch import FEATURE, Setting, Stretch, Unlisted
from .undo import InTheWay, NotPutBack, Step, UndoSteps, finish_reverting, listed

PLAYING = (
    "Play is on, so edits are not tracked and cannot be undone. Those to the game's actors end "
    "with the game. Editor calls such as get_all_level_actors() fail until then: use "
    "UnrealEditorSubsystem.get_game_world()."
)
_TRACKED = {
    Detail.FULL: (
        "Tracked: actors, with their transform, label, folder, parent, meshes and materials. "
        "Other edits are named, without their values."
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
        self._step = Step(run.id, world.level())
        self._title = ""
        self._stretches = 0
        self._outer: int | None = None  # how many transactions were open before ours
        self._stretch: Stretch | None = None
        self._was_playing = False
        self._unlisted, self._loans = Unlisted(), Loans()
        self._broken: str | None = None  # why the run has no undo step
        hooks.install()

    def begin_stretch(self) -> None:
        is_playing = bool(world.is_playing())
        self._was_playing |= is_playing
        self.packages.begin_stretch()
        # It ends with the stretch: one left open between frames would take in the designer's edits.
        self._stretches += 1
        number = self._run.id[:8] if self._run.index is None else self._run.index
        frame = f", frame {self._stretches}" if self._step.titles else ""
        self._title = f"Code Exec: {' '.join(self._run.title.split())} (run {number}{frame})"
        self._outer = transactions.begin(self._title)
        self._stretch = None if is_playing else self._begin_watching()

    def end_stretch(self) -> None:
        stretch, self._stretch, hooks.watcher = self._stretch, None, None
        is_open = self._close_inner_transactions()
        edits = self._edits_of(stretch) if stretch else None
        if is_open:
            self._end_transaction(stretch, bool(edits))
        elif self._outer is not None and (edits is not None or self._step.titles):
            self._broken = self._broken or (
                "the editor dropped its undo step, as loading a level, deleting an asset and "
                "cancelling a transaction all do"
            )
        if edits:
            self._step.edits.extend(edits)
        self.packages.end_stretch()

    def close(self) -> UnrealChanges | None:
        step, edits = self._step, self._step.edits
        step.lasting = _worded(self._unlisted.unrecorded, edits)
        step.lasting += [f"whatever else {name} did" for name in self._unlisted.unchecked]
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
        changes["notes"] = self._notes(packages)
        return changes

    @property
    def _was_tracked(self) -> bool:
        return self._step.detail is not None

    @optional(FEATURE)
    def _begin_watching(self) -> Stretch:
        stretch = Stretch(self._step.detail, self._loans)
        stretch.begin()
        return stretch

    @optional(FEATURE)
    def _edits_of(self, stretch: Stretch) -> Edits | None:
        is_same_level = stretch.level == world.level() == self._step.level
        edits = stretch.end() if is_same_level else None
        self._step.detail = stretch.detail
        self._unlisted.extend(stretch.unlisted)
        self.packages.tries_to_save |= stretch.has_saved
        if not is_same_level:
            self._broken = "the open level changed, which ends tracking and the undo history"
        return edits

    def _end_transaction(self, stretch: Stretch | None, has_edits: bool) -> None:
        step = self._step
        is_sure = bool(stretch and (has_edits or stretch.has_edited))
        is_possible = bool(stretch and (stretch.unlisted.suspected or stretch.unlisted.unchecked))
        if is_sure or is_possible:
            # A call that may have been a read leaves it to the editor to drop an empty step.
            if (is_sure or step.titles) and self._steps.marker.mark(self._title):
                step.needed = step.needed or self._title
            step.titles.append(self._title)
        elif stretch and stretch.has_recorded and not self._outer and FEATURE not in failures:
            transactions.cancel()  # It selected, or set what was set already.
            return
        transactions.end()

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

    def _roll_back(self) -> list[str]:
        """Return what is left."""
        step, remains = self._step, [*self._step.lasting]
        if self._was_playing:
            return ["anything, because the game was started"]
        has_edits = (step.edits or step.titles) and world.level() == step.level
        left = snapshot.take(step.detail) if has_edits else None
        try:
            if not self._broken:
                self._steps.undo_transactions(step, has_just_run=True)
        except (InTheWay, NotPutBack) as obstacle:
            self._broken = str(obstacle)
        if self._broken:
            remains.append(f"the edits that are not tracked, because {self._broken}")
        if left is not None:
            remains += finish_reverting(step, left, mark_unsaved=False)
        packages = self.packages.report(None)
        remains += [f"the saving of {name}" for name in packages["saved"]]
        assets = [name for name in packages["dirtied"] if name != step.level]
        return remains + [f"an edit in {name}" for name in assets if "/__External" not in name]

    def _notes(self, packages: PackageReport) -> list[str]:
        step, notes = self._step, []
        if self._broken and self._was_tracked and not self._run.rollback:
            notes.append(f"This cannot be undone: {self._broken}.")
        unlisted, is_kept = self._unlisted, not self._run.rollback
        for sentence, names in (
            ("Edited in ways that are not listed: {}.", _worded(unlisted.edited, step.edits)),
            ("May have been edited: {}.", _worded(unlisted.suspected, step.edits)),
            ("The editor cannot undo {}.", _worded(unlisted.unrecorded, step.edits) * is_kept),
            ("Not known, and perhaps not undoable: what else {} did.", [*unlisted.unchecked]),
        ):
            if names:
                notes.append(sentence.format(listed(names)))
        for key, sentence in _PACKAGE_NOTES.items():
            if names := packages[key]:  # type: ignore[literal-required]
                notes.append(sentence.format(listed(names)))
        return notes if step.detail is None else [*notes, _TRACKED[step.detail]]


def _worded(settings: Iterable[Setting], edits: Edits) -> list[str]:
    return [f"{name} on {path}" for path, name in settings if not _is_within(path, edits.added)]


def _is_within(path: str, actors: Container[str]) -> bool:
    """Whether the object is one of the actors, or one of their components."""
    return path in actors or path.rpartition(".")[0] in actors
