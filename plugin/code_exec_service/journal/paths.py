"""Following an object's path through the later runs that renamed or moved it, or one above it."""

from collections.abc import Iterator, Sequence

from .entry import Edit, Entry
from .state import EditorState

Renames = dict[tuple[str, str], str]
"""By a file and a path in it, another path."""


def latest_paths(entries: Sequence[Entry], state: EditorState) -> dict[int, str]:
    """By the `id` of each edit that a later entry has given another path. Oldest entry first."""
    paths: dict[int, str] = {}
    earlier: list[Edit] = []
    for entry in entries:
        renames = _renames(entry, state) if earlier else {}
        for edit in earlier if renames else ():
            path = paths.get(id(edit), edit["path"])
            for above, rest in splits(path):
                if renamed := renames.get((edit["file"], above)):
                    paths[id(edit)] = renamed + rest
                    break
        earlier += (edit for edit in entry["edits"] if edit["new"] is not None)
    return paths


def _renames(entry: Entry, state: EditorState) -> Renames:
    """From the paths that objects had before the run to those that it left them with."""
    origins = {
        (edit["file"], edit["path"]): origin
        for edit in entry["edits"]
        if not edit.get("undone") and (origin := state.former_path(edit))
    }

    def before_the_run(file: str, path: str, seen: frozenset[str]) -> str:
        for above, rest in splits(path):
            if (file, above) in origins and above not in seen:
                parent, slash, name = origins[file, above].rpartition("/")
                return before_the_run(file, parent, seen | {above}) + slash + name + rest
        return path

    return {(file, before_the_run(file, path, frozenset())): path for file, path in origins}


def splits(path: str) -> Iterator[tuple[str, str]]:
    """The path and each one above it, with the rest."""
    end = len(path)
    while end > 0:
        yield path[:end], path[end:]
        end = path.rfind("/", 0, end)
