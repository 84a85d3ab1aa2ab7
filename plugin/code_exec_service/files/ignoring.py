"""Whether version control ignores a file. Secrets are kept in such files, so doubt means yes."""

import os
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

from ..project import IGNORE_FILES

_VERSION_CONTROL = frozenset((".git", ".hg", ".svn", ".jj", ".plastic"))
_GIT_SECONDS = 5


def is_ignored(project: Path, name: str) -> bool:
    if not _VERSION_CONTROL.isdisjoint(name.lower().split("/")):
        return True
    path = project / name
    by_git = _ask_git(path)
    lists = {*IGNORE_FILES, *filter(None, os.environ.get("P4IGNORE", "").split(";"))}
    if by_git is not None:
        lists.remove(".gitignore")
    return by_git or any(
        _matches(folder / file, path.relative_to(folder).as_posix())
        for folder in path.parents
        for file in lists
    )


def _ask_git(path: Path) -> bool | None:
    """None if there is no repository, or no git that can tell."""
    repository = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    if repository is None:
        return None
    if git := shutil.which("git"):
        try:
            status = subprocess.run(
                # A repository's own settings must not get to name a program to run.
                [git, "-c", "core.fsmonitor=false", "check-ignore", "-q", "--stdin", "-z"],
                input=os.fsencode(f"./{path.relative_to(repository).as_posix()}\0"),
                cwd=repository,
                capture_output=True,
                timeout=_GIT_SECONDS,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ).returncode
        except (OSError, subprocess.TimeoutExpired):
            return True
        if status in (0, 1):
            return status == 0
    name = path.relative_to(repository).as_posix()
    return _matches(repository / ".git" / "info" / "exclude", name) or None


def _matches(file: Path, name: str) -> bool:
    """More generous than git or Perforce: case and exceptions with `!` are disregarded."""
    try:
        rules = file.read_text(encoding="utf-8-sig", errors="replace").lower().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
    for rule in map(str.strip, rules):
        if rule and rule[0] not in "#!":
            for spelling in (rule.replace("\\", "/"), rule.replace("\\", "")):
                pattern = spelling.replace("**/", "*").replace("...", "*").strip("/")
                start = "/" if spelling.startswith("/") else "*/"
                if fnmatchcase(f"/{name.lower()}/", f"{start}{pattern}/*"):
                    return True
    return False
