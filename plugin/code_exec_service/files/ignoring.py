"""Whether version control ignores a file. Secrets are kept in such files, so doubt means yes."""

import os
import shutil
import stat
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ..project import IGNORE_FILES
from .copies import Copies
from .diffs import may_have_diff
from .paths import Paths
from .versions import FileEdit, Version

_VERSION_CONTROL = frozenset((".git", ".hg", ".svn", ".jj", ".plastic"))
_GIT_SECONDS = 5
_GIT_LISTS = ".gitignore", ".git/info/exclude"
_EVERYTHING = b"*"

Read = Callable[[Path], bytes]


def mark_ignored(edits: list[FileEdit], paths: Paths, copies: Copies) -> None:
    """As a run ends: flag the versions of files that are ignored, or were when it began.

    Whoever asks for a diff later may find the rules gone, by this run or by its undo.
    """
    texts = [edit for edit in edits if may_have_diff(edit["old"]) or may_have_diff(edit["new"])]
    if not (names := {name for edit in texts for name in names_of(edit)}):
        return
    project, lists = Path(paths.root), {*_lists(), *_GIT_LISTS}
    ignored = ignored_among(project, names)
    changed = {project / edit["path"]: edit["old"] for edit in edits}
    if {file.name.lower() for file in changed} & {Path(name).name.lower() for name in lists}:
        # Git can only tell of the present.
        read = cache(lambda f: _read_copy(changed[f], copies) if f in changed else _read(f))
        ignored |= {name for name in names if _is_listed(project / name, lists, read)}
    for edit in texts:
        for version in (edit["old"], edit["new"]) if ignored & names_of(edit) else ():
            if version:
                version["ignored"] = True


def names_of(edit: FileEdit) -> set[str]:
    return {edit["path"], edit.get("movedFrom", edit["path"])}


def ignored_among(project: Path, names: Iterable[str]) -> set[str]:
    """By the rules as they are now. What is outside the project counts as ignored."""
    ignored, read = set(), cache(_read)
    has_repository = cache(lambda folder: os.path.exists(folder / ".git"))
    groups: dict[Path | None, dict[Path, str]] = defaultdict(dict)
    for name in names:
        if os.path.isabs(name) or not _VERSION_CONTROL.isdisjoint(name.lower().split("/")):
            ignored.add(name)
        else:
            path = project / name
            groups[next(filter(has_repository, path.parents), None)][path] = name
    for repository, group in groups.items():
        by_git = _ask_git(repository, group) if repository else None
        lists = _lists().union(_GIT_LISTS) if by_git is None else _lists().difference(_GIT_LISTS)
        ignored.update(
            name
            for path, name in group.items()
            if path in (by_git or ()) or _is_listed(path, lists, read)
        )
    return ignored


def _lists() -> set[str]:
    return {*IGNORE_FILES, *filter(None, os.environ.get("P4IGNORE", "").split(";"))}


def _ask_git(repository: Path, paths: Iterable[Path]) -> set[Path] | None:
    """Those that it ignores, or None if there is no git that can tell."""
    if not (git := shutil.which("git")):
        return None
    asked = {os.fsencode(f"./{path.relative_to(repository).as_posix()}"): path for path in paths}
    try:
        answer = subprocess.run(
            # A repository's own settings must not get to name a program to run.
            [git, "-c", "core.fsmonitor=false", "check-ignore", "--stdin", "-z"],
            input=b"".join(name + b"\0" for name in asked),
            cwd=repository,
            capture_output=True,
            timeout=_GIT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired):
        return {*asked.values()}
    names = {*answer.stdout.split(b"\0")} - {b""}
    if answer.returncode not in (0, 1) or not names <= asked.keys():
        return None
    return {asked[name] for name in names}


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError:
        return _EVERYTHING


def _read_copy(version: Version | None, copies: Copies) -> bytes:
    if version is None:
        return b""
    if not (version["digest"] and stat.S_ISREG(version["mode"])):
        return _EVERYTHING
    try:
        return copies.read(version["digest"])
    except OSError:
        return _EVERYTHING


def _is_listed(path: Path, lists: set[str], read: Read) -> bool:
    return any(
        _matches(rules, path.relative_to(folder).as_posix())
        for folder in path.parents
        for file in lists
        if (rules := read(folder / file))
    )


def _matches(content: bytes, name: str) -> bool:
    """More generous than git or Perforce: case and exceptions with `!` are disregarded."""
    rules = content.decode("utf-8-sig", errors="replace").lower().splitlines()
    for rule in map(str.strip, rules):
        if rule and rule[0] not in "#!":
            for spelling in (rule.replace("\\", "/"), rule.replace("\\", "")):
                pattern = spelling.replace("**/", "*").replace("...", "*").strip("/")
                start = "/" if spelling.startswith("/") else "*/"
                if fnmatchcase(f"/{name.lower()}/", f"{start}{pattern}/*"):
                    return True
    return False
