"""The watch on one run: the host's on its objects, and the service's on its files."""

import re
import time

from ..active_run import ActiveRun
from ..host import EditorLost, Host
from ..journal.conflicts import listed
from ..journal.entry import Entry, Run, empty_entry, parts_of
from ..journal.report import report
from ..journal.reversal import Outcome, Reversal, is_heard
from ..journal.state import EditorState, Recording, Step
from ..records import Changes
from ..rpc import as_call_error

_NOTHING_DONE = re.compile(r"^Nothing was \w+: ")


class Tracking:
    """Up to `close` it is the main thread's, and then the scheduler's."""

    def __init__(self, host: Host, run: ActiveRun) -> None:
        """Raises Refusal if the host does not take the run."""
        self.entry: Entry | None = None
        """Once it is closed. None where the journal has no part in the run."""
        self._rollback: Outcome | None = None
        self.is_editor_lost = self._is_closed = False
        self._host, self._run, self.files = host, run, host.files
        self._recording = Recording()
        self._unreverted: list[str] = []
        self._recorder = host.files.record(run) if host.files else None
        try:
            self._scope = host.open_run(run)
        except BaseException:
            if self._recorder:
                self._recorder.close()
            raise

    def begin_stretch(self) -> None:
        if self._recorder:
            self._recorder.begin_stretch()
        self._scope.begin_stretch()

    def end_stretch(self, is_last: bool) -> None:
        try:
            self._scope.end_stretch()
        finally:
            if self._recorder and not is_last:  # closing it looks at the disk anyway
                self._recorder.end_stretch()

    def close(self) -> None:
        """Make the run's entry, and then a step of it or, for a rollback, take it back."""
        entry, self._is_closed = empty_entry(), True
        has_objects = self._close_scope(entry)
        has_files = self._close_recorder(entry)
        if has_objects and entry["files"]:
            self._take_in_files(entry)
        has_parts = bool(parts_of(entry))
        # Of a game's objects nothing is known, and an empty report would say that they stayed.
        is_tracked = has_objects or (has_files and not self._run.game)
        if self._recording.report is None and (is_tracked or has_parts or entry["untracked"]):
            self.entry = entry
        if self.entry is None or not has_parts:
            return
        try:
            if self._run.rollback:
                self._roll_back(entry)
            elif not self.is_editor_lost:
                self._host.state.add_step(Step(self._run.id, self._run.title))
        except Exception as error:
            self.is_editor_lost |= isinstance(error, EditorLost)
            cause = as_call_error(error).message.rstrip(".")
            if self._run.rollback:
                self._unreverted.append(_NOTHING_DONE.sub("", cause))
            else:
                self._run.notes.append(f"The run is no step of the editor's own undo: {cause}.")

    def changes(self) -> Changes | None:
        """Uncut. Whether the journal's are `undoable` is left for the caller to set."""
        if self.entry is None:
            return self._recording.report
        try:
            changes = report([self.entry], self._host.state)
        except Exception as error:  # the host's wording is not worth the run's undo
            changes = report([self.entry], EditorState())
            changes["notes"].append(f"The values are shown as they are stored: {error!r}")
        changes["notes"] += self._recording.notes
        if self._rollback:
            changes["notes"] += self._rollback.notes
        if self._run.rollback:
            untracked = [item["what"] for item in self.entry["untracked"]]
            changes["unreverted"] = self._unreverted + untracked
            if self._unreverted and not any(part.get("undone") for part in parts_of(self.entry)):
                changes["notRolledBack"] = listed(self._unreverted, "; ")
        return changes

    @property
    def has_placed_files(self) -> bool:
        return bool(self._rollback and self._rollback.placement)

    def let_go(self) -> None:
        """The history has the entry, so a crash no longer puts a rollback's files back."""
        if self._rollback and self._rollback.placement:
            self._rollback.placement.commit()
        if self._host.files and self._is_closed:  # or the next editor finds out what it did
            self._host.files.release()

    def _close_scope(self, entry: Entry) -> bool:
        try:
            recording = self._scope.close()
        except Exception as error:
            # The snippet may have run in a companion, which outlives its editor a little.
            self.is_editor_lost = isinstance(error, EditorLost)
            if not self.is_editor_lost:  # or its unsaved edits have ended with it
                what = f"its edits of objects, which could not be tracked ({error})"
                entry["untracked"].append({"kind": "objects", "what": what})
            return False
        finally:
            del self._scope  # only plain data outlives a run: this may refer to engine objects
        if recording is None:
            return False
        self._recording = recording
        entry["edits"] += [] if self._run.game else recording.edits
        entry["untracked"] += recording.untracked
        return not self._run.game

    def _close_recorder(self, entry: Entry) -> bool:
        recorder, self._recorder = self._recorder, None
        if recorder is None:
            return False
        try:
            edits, untracked = recorder.close()
        except Exception as error:
            what = f"its changes of files, which could not be tracked ({error})"
            edits, untracked = [], [{"kind": "files", "what": what}]
        by_hand = set(self._recording.saved_by_hand)
        for edit in edits:
            if source := self._recording.saved.get(edit["path"]):
                edit["savedFrom"] = source
            if self._run.game and edit["author"] == "found":  # the editor went on meanwhile
                edit["author"] = "unknown"
        entry["files"] += (e for e in edits if is_heard(e) or e["path"] not in by_hand)
        entry["untracked"] += untracked
        return True

    def _take_in_files(self, entry: Entry) -> None:
        try:
            edits = self._host.state.take_in([edit["path"] for edit in entry["files"]])
        except Exception as error:
            self.is_editor_lost = isinstance(error, EditorLost)
            what = f"what its files did to objects, which could not be tracked ({error})"
            entry["untracked"].append({"kind": "objects", "what": what})
        else:
            entry["edits"] = entry["edits"] if edits is None else edits

    def _roll_back(self, entry: Entry) -> None:
        run, host = self._run, self._host
        reversal = Reversal(
            host.state,
            host.files,
            [Run(run.index, run.id, entry, time.time())],
            is_undo=True,
            by_designer=False,  # nobody has seen what was found, and so cannot have agreed
            others=lambda files: [],
            on_conflict="skip",
        )
        self._rollback = reversal.apply(run.id, None)
        self.entry = self._rollback.entries.get(run.id, entry)
        self._unreverted += [conflict["text"] for conflict in self._rollback.skipped]
        self._unreverted += (
            f"{edit['path']}, which changed while the run waited"
            for edit in self.entry["files"]
            if edit["author"] == "unknown" and not (is_heard(edit) or edit.get("undone"))
        )
