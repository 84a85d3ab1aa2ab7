"""What makes a folder a project, and where a project keeps our files."""

from pathlib import Path
from typing import Literal

from .folders import make_private

FOLDER = ".code-exec"
IGNORE_FILES = (".gitignore", ".p4ignore", "p4ignore.txt")

ProjectKind = Literal["unreal", "godot", "plain"]


def project_kind(folder: Path) -> ProjectKind | None:
    try:
        if (folder / "project.godot").is_file():
            return "godot"
        if any(entry.suffix.lower() == ".uproject" for entry in folder.iterdir()):
            return "unreal"
        # One `serve` in the home folder must not make a project of everything the user owns.
        return "plain" if (folder / FOLDER).is_dir() and folder != Path.home() else None
    except OSError:
        return None


def enclosing_project(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if project_kind(folder)), None)


def include_root(project: Path) -> Path:
    return project / FOLDER / "snippets"


def settings_file(project: Path) -> Path:
    return project / FOLDER / "settings.toml"


def local_folder(project: Path) -> Path:
    return project / FOLDER / "local"


def prepare_local_folder(folder: Path) -> None:
    """History may hold printed secrets, so it stays private and out of version control."""
    make_private(folder)
    for name in IGNORE_FILES:
        if not (folder / name).exists():
            (folder / name).write_text("*\n", encoding="utf-8")
