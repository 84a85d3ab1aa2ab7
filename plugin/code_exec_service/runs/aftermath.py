"""At an editor's start: settling what one that died was doing to the project's files."""

from dataclasses import replace

from ..files import Files
from ..history import History
from ..journal.entry import Entry
from ..journal.report import report
from ..journal.state import EditorState
from .ending import note_changes

PARTIAL = (
    "These are the files that it is known to have touched before the editor exited, as the next "
    "editor found them."
)


def settle_files(files: Files, history: History) -> None:
    """Raises HistoryUnavailable only if there is something to settle, which then waits."""
    files.recover(history.changed.has_reversal)
    for run_id, last_alive, edits in files.unfinished_runs():
        record = history.get(run_id, hidden_too=True)
        if record is None or record["changes"] is not None or not edits:
            continue
        entry: Entry = {"edits": [], "files": edits, "untracked": []}
        changes = report([entry], EditorState())
        changes["notes"].append(PARTIAL)
        if packed := note_changes(record, changes, entry, last_alive, files):
            history.save(record, packed._replace(run=replace(packed.run, is_this_editors=False)))
    files.release()
