"""The packages that a run dirtied, saved, or could not have saved."""

import re
import time
from pathlib import Path
from typing import TypedDict

import unreal

from ..editor.engine_log import Line
from ..editor.features import optional
from ..editor.startup import full_path
from ..installer import is_read_only

MAX_LISTED = 500
_CLOCK_SLACK_SECONDS = 2  # Some file systems round dates.
_SAVED = re.compile(r"Moving output files for package: (/\S+)")


class PackageReport(TypedDict):
    dirtied: list[str]
    saved: list[str]
    readOnly: list[str]  # unsaved, and their files cannot be written


@optional("Listing unsaved packages")
def dirty() -> set[str]:
    """Names only: a reference to a level's package makes the next level load fatal."""
    utilities = unreal.EditorLoadingAndSavingUtils
    found = [*utilities.get_dirty_map_packages(), *utilities.get_dirty_content_packages()]
    return {package.get_name() for package in found}


class PackageWatch:
    def __init__(self) -> None:
        self.tries_to_save = False
        self._dirtied: set[str] = set()
        self._saved: set[str] = set()
        self._before: set[str] = set()
        self._began = 0.0

    def begin_stretch(self) -> None:
        self._before, self._began = dirty() or set(), time.time()

    def hear(self, line: Line) -> None:
        """A package that is dirtied and saved within one stretch shows only in the log."""
        if line.category == "LogSavePackage" and (match := _SAVED.match(line.text)):
            self._saved.add(match[1])

    def end_stretch(self) -> None:
        after = dirty() or set()
        self._dirtied |= after - self._before
        for name in self._before - after:  # saved, or else unloaded or deleted
            if (file := _file(name)) and file.stat().st_mtime > self._began - _CLOCK_SLACK_SECONDS:
                self._saved.add(name)

    def report(self, edited_level: str | None) -> PackageReport:
        """The level may have been unsaved before the run added to it."""
        touched = self._dirtied | {edited_level} if edited_level else self._dirtied
        unsaved = (dirty() or set()) if touched or self.tries_to_save else set()
        suspects = unsaved if self.tries_to_save else unsaved & touched
        locked = (name for name in suspects if (file := _file(name)) and is_read_only(file))
        return {
            "dirtied": sorted(self._dirtied & unsaved)[:MAX_LISTED],
            "saved": sorted(self._saved)[:MAX_LISTED],
            "readOnly": sorted(locked)[:MAX_LISTED],
        }


def _file(package: str) -> Path | None:
    if package.startswith("/Game/"):
        stem = full_path(unreal.Paths.project_content_dir()) + package.removeprefix("/Game")
    else:
        stem = _outside_game(package) or ""
    files = (Path(stem + extension) for extension in (".uasset", ".umap"))
    return next(filter(Path.is_file, files), None) if stem else None


@optional("Finding the files of plugins' packages")
def _outside_game(package: str) -> str:
    stem = unreal.PackageTools.package_name_to_filename(package)
    return full_path(stem) if stem else ""
