"""Which runs, and which of their objects and files, a caller of the journal means."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from code_exec_service.rpc import CallError

_RELATIVE_STARTS = ("./", "../", f".{os.sep}", f"..{os.sep}")


def one_selection(choices: Mapping[str, Any], spelling: str) -> dict[str, Any]:
    """Those of `index`, `since` and `task` that are given. `spelling` names the three."""
    given = {name: value for name, value in choices.items() if value is not None}
    if len(given) > 1:
        raise CallError("InvalidRequest", f"Give only one of {spelling}.")
    return given


def journal_path(text: str, project: str) -> str:
    """A file as the journal names it, from `res://...` or an absolute path. Other text stays."""
    if not text.removeprefix("res://").strip("/ "):
        raise CallError("InvalidRequest", f"'{text}' names no object or file.")
    if text.startswith("res://"):
        return text.removeprefix("res://")
    return _file_name(Path(text), project) if os.path.isabs(text) else text


def typed_path(text: str, project: str, is_changed: Callable[[str], bool]) -> str:
    """The same for a path from a shell, which may be relative to the current folder.

    It is, if it starts with a dot and a slash or names a file there. `Lamp` is otherwise an object,
    and `a.gd` the project's own, as reports spell it.
    """
    named = journal_path(text, project)
    if named != text or os.path.isabs(text):
        return named
    here = _file_name(Path.cwd() / text, project)
    is_file = (
        here == text
        or text.startswith(_RELATIVE_STARTS)
        or os.path.isfile(text)
        or is_changed(here)  # a removed file is no longer on the disk
    )
    return here if is_file else text


def _file_name(path: Path, project: str) -> str:
    # The last part may be a link that a run made, and is not followed.
    path = Path(os.path.abspath(path))
    path = Path(os.path.realpath(path.parent), path.name)
    is_inside = Path(project) in path.parents
    return (path.relative_to(project) if is_inside else path).as_posix()
