"""Putting the addon into a Godot project, and taking it out again."""

import os
import re
import shutil
import sys
from pathlib import Path

from code_exec.contract import Refusal
from code_exec_service.folders import make_private, replace_text, user_folder
from code_exec_service.manifest import read_manifest

from .plugin_list import with_addon, without_addon

ADDON = Path("addons", "code_exec")


def install(project: Path) -> list[str]:
    settings = _read_settings(project)
    if re.search(r"^\ufeff?config_version=[0-4]\b", settings, re.MULTILINE):
        raise Refusal("InvalidRequest", "This is a Godot 3 project. The addon needs Godot 4.")
    enabled = with_addon(settings)
    files = _addon_files()
    try:
        for name, content in files.items():
            path = project / ADDON / name
            if not path.is_file() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        for path in (project / ADDON).rglob("*.gd"):
            if path.relative_to(project / ADDON) not in files and path.parent.name != "examples":
                path.unlink()
        _write_settings(project, settings, enabled)
        make_private(user_folder())
        replace_text(_interpreter_record(), sys.executable)
    except OSError as error:
        raise Refusal("NotAvailable", f"The addon could not be installed: {error}") from None
    return [
        f"Installed and enabled the addon in {project / ADDON}.",
        "Open the project in Godot. If it is open, choose Project > Reload Current Project.",
        *_version_warning(settings),
    ]


def uninstall(project: Path) -> list[str]:
    settings = _read_settings(project)
    try:
        _write_settings(project, settings, without_addon(settings))
        if not (project / ADDON).exists():
            return [f"The addon is not in {project}."]
        shutil.rmtree(project / ADDON)
        if not any((project / ADDON.parent).iterdir()):
            (project / ADDON.parent).rmdir()
    except OSError as error:
        raise Refusal("NotAvailable", f"The addon could not be removed: {error}") from None
    return [f"Removed the addon from {project}."]


def check(project: Path) -> str | None:
    mend = f'Run: code-exec install "{project}"'
    if not (project / ADDON / "plugin.cfg").is_file():
        return f"The addon is not in this project. {mend}"
    for name, content in _addon_files().items():
        path = project / ADDON / name
        # Version control may have changed the line ends.
        if not path.is_file() or path.read_bytes().splitlines() != content.splitlines():
            return f"The addon is not that of this version of Code Exec: see {name}. {mend}"
    if with_addon(settings := _read_settings(project)) != settings:
        return f"The addon is not enabled in project.godot. {mend}"
    record = _interpreter_record()
    if not (record.is_file() and Path(record.read_text(encoding="utf-8")).is_file()):
        return f"No Python is recorded for the addon on this computer. {mend}"
    return None


def _addon_files() -> dict[Path, bytes]:
    source = Path(__file__).with_name("addon")
    paths = (path for path in source.rglob("*") if path.suffix in (".gd", ".py"))
    files = {path.relative_to(source): path.read_bytes() for path in paths}
    manifest = read_manifest()
    fields = {key: manifest.get(key) for key in ("name", "description", "author", "version")}
    lines = [f'{key}="{value}"\n' for key, value in (fields | {"script": "plugin.gd"}).items()]
    # With .gdignore the editor neither imports nor exports the folder, yet still loads the plugin.
    return files | {
        Path("plugin.cfg"): "".join(["[plugin]\n\n", *lines]).encode(),
        Path(".gdignore"): b"",
    }


def _interpreter_record() -> Path:
    return user_folder() / "godot-python.txt"


def _version_warning(settings: str) -> list[str]:
    """Only a warning, because the project may be about to move to a newer Godot."""
    lowest = read_manifest()["hosts"]["godot"]
    saved = re.search(r'^config/features=PackedStringArray\("(\d+)\.(\d+)"', settings, re.MULTILINE)
    if saved and [*map(int, saved.groups())] < [*map(int, lowest.split("."))]:
        return [
            f"The project was last saved by Godot {saved[1]}.{saved[2]}. The addon needs {lowest}."
        ]
    return []


def _read_settings(project: Path) -> str:
    try:
        return (project / "project.godot").read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise Refusal("NotAvailable", f"project.godot cannot be read: {error}") from None


def _write_settings(project: Path, old: str, new: str) -> None:
    """Through a draft, so that a full disk cannot leave half of the file."""
    if new == old:
        return
    path = (project / "project.godot").resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    path.open("r+b").close()  # a rename would get past a file that version control has locked
    try:
        draft.write_bytes(new.encode(errors="surrogateescape"))
        shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
