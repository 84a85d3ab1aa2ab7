"""The net effect of some runs, as the report that people and agents read."""

import stat
from collections.abc import Callable, Iterable

from ..files import FileEdit, main_file, same
from ..records import Changes, FileChange, Item
from .entry import Edit, Entry
from .paths import latest_paths
from .reversal import is_heard
from .state import EditorState


def report(
    entries: list[Entry],
    state: EditorState,
    diff: Callable[[FileEdit], str | None] | None = None,
    undone_too: bool = True,
) -> Changes:
    """Entries come oldest first. Whether they are `undoable` is left for the caller to find out."""

    def counts(part: Edit | FileEdit) -> bool:
        return not part.get("overwritten") and (undone_too or not part.get("undone"))

    files = _net_files(edit for entry in entries for edit in entry["files"] if counts(edit))
    changes: Changes = {
        "added": [],
        "removed": [],
        "changed": [],
        "files": _file_changes(files, diff),
        "settings": [],
        "untracked": [item for entry in entries for item in entry["untracked"]],
        "undoable": False,
        "obstacle": None,
        "notes": [],
    }
    paths = latest_paths(entries, state)
    edits = (edit for entry in entries for edit in entry["edits"] if counts(edit))
    for edit in _net_edits({**e, "path": paths[id(e)]} if id(e) in paths else e for e in edits):
        if edit["old"] is None or edit["new"] is None:
            if "route" not in edit:
                item: Item = {"path": edit["path"], "type": edit["type"], "file": edit["file"]}
                (changes["added"] if edit["old"] is None else changes["removed"]).append(item)
        elif edit.get("isSettings"):
            changes["settings"] += (
                {"name": change["property"], "old": change["old"], "new": change["new"]}
                for change in state.describe(edit)
            )
        else:
            changes["changed"] += state.describe(edit)
    return changes


def _net_edits(edits: Iterable[Edit]) -> list[Edit]:
    net: dict[tuple[str, str], Edit] = {}
    for edit in edits:
        address = edit["file"], edit["key"]
        net[address] = _joined(net[address], edit) if address in net else edit
    return [edit for edit in net.values() if edit["old"] != edit["new"]]


def _joined(first: Edit, second: Edit) -> Edit:
    defaults = {**second.get("defaults", {}), **first.get("defaults", {})}
    old, new = first["old"], second["new"]
    between = first["new"], second["old"]
    if old is not None and between[0] is not None and between[1] is not None:
        known = {**old, **between[0]}
        old = {name: value for name, value in between[1].items() if name not in known} | old
    if new is not None and between[0] is not None and between[1] is not None:
        known = {**between[1], **new}
        new = {name: value for name, value in between[0].items() if name not in known} | new
    if old is not None and new is not None:
        alike = {name for name in old if old[name] == new.get(name)}
        old, new = ({n: v for n, v in state.items() if n not in alike} for state in (old, new))
    return {**second, "old": old, "new": new, "defaults": defaults}


def _net_files(edits: Iterable[FileEdit]) -> dict[str, FileEdit]:
    net: dict[str, FileEdit] = {}
    for edit in edits:
        path, joined = edit["path"], edit.copy()
        if source := edit.get("movedFrom"):
            joined["movedFrom"] = net.get(source, edit).get("movedFrom", source)
        if first := net.get(path):
            joined = {**first, **joined, "old": first["old"]}
            joined["author"] = edit["author"] if is_heard(first) else first["author"]
        net[path] = joined
    return {path: edit for path, edit in net.items() if not same(edit["old"], edit["new"])}


def _file_changes(
    edits: dict[str, FileEdit], diff: Callable[[FileEdit], str | None] | None
) -> list[FileChange]:
    """A sidecar goes unmentioned beside its file, and a folder beside what is in it."""
    moves = {
        edit["movedFrom"]: path
        for path, edit in edits.items()
        if edit["new"] and edit.get("movedFrom") in edits and edits[edit["movedFrom"]]["old"]
    }
    folders = {path[:end] for path in edits for end, char in enumerate(path) if char == "/"}
    changes = []
    for path, edit in edits.items():
        is_sidecar = main_file(path) != path and main_file(path) in edits
        if is_sidecar or path in folders or (path in moves and edit["new"] is None):
            continue
        old = edit["old"]
        change: FileChange = {
            "path": path,
            "change": "added" if old is None else "changed" if edit["new"] else "removed",
            "restorable": old is None or old["digest"] is not None or stat.S_ISDIR(old["mode"]),
        }
        if moves.get(source := edit.get("movedFrom", "")) == path:
            change["change"], change["from"] = "moved", source
            edit = {**edit, "old": old or edits[source]["old"]}
        if not is_heard(edit):
            change["heard"] = False
        if diff and not same(edit["old"], edit["new"]) and (text := diff(edit)):
            change["diff"] = text
        changes.append(change)
    return changes
