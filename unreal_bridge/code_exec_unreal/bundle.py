"""The plugin's own files, and the zip that holds them with its libraries."""

import importlib
import json
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from code_exec_service.manifest import manifest_path, read_manifest

from . import libraries
from .layout import INIT_SCRIPT, LAUNCHER, OWN_PACKAGES, PLUGIN, RUNTIME, SOURCES
from .receipt import Receipt

NEEDED_PLUGINS = ("PythonScriptPlugin", "EditorScriptingUtilities")
_FROM_RUNTIME = re.compile(rb"^([ \t]*)from code_exec\b", re.MULTILINE)
_IMPORT_RUNTIME = re.compile(rb"^([ \t]*)import code_exec(?=\r?$)", re.MULTILINE)


def own_files() -> dict[str, bytes]:
    """By path from the plugin's folder."""
    entry = Path(__file__).with_name("entry")
    files = {
        f"{PLUGIN}.uplugin": json.dumps(_descriptor(), indent="\t").encode(),
        INIT_SCRIPT: (entry / "init_unreal.py").read_bytes(),
        LAUNCHER: (entry / "launch.py").read_bytes(),
        f"{SOURCES}/code_exec_service/plugin.json": manifest_path().read_bytes(),
    }
    for package in OWN_PACKAGES:
        for name, data in _package_files("code_exec" if package == RUNTIME else package):
            files[f"{SOURCES}/{package}/{name}"] = data
    return files


def write_zip(destination: Path, platforms: list[str]) -> None:
    """Unzipped into a project's Plugins folder, it is what `install` would have written."""
    files = own_files()
    receipt = Receipt(files=list(files))
    with tempfile.TemporaryDirectory() as scratch:
        fetched: dict[str, Path] = {}
        for platform in platforms:
            found = libraries.fetch(platform, Path(scratch, platform))
            receipt.note_libraries(platform, libraries.requirements(), list(found))
            fetched |= found
        with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in (files | receipt.as_file()).items():
                archive.writestr(f"{PLUGIN}/{name}", data)
            for name, path in fetched.items():
                archive.write(path, f"{PLUGIN}/{name}")


def _package_files(package: str) -> Iterator[tuple[str, bytes]]:
    folder = Path(str(importlib.import_module(package).__file__)).parent
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not {"__pycache__", "entry"}.intersection(name.parts):
            data = path.read_bytes()
            yield name.as_posix(), _with_renamed_runtime(data) if path.suffix == ".py" else data


def _with_renamed_runtime(source: bytes) -> bytes:
    runtime = RUNTIME.encode()
    source = _FROM_RUNTIME.sub(rb"\1from %s" % runtime, source)
    return _IMPORT_RUNTIME.sub(rb"\1import %s as code_exec" % runtime, source)


def _descriptor() -> dict[str, object]:
    manifest = read_manifest()
    return {
        "FileVersion": 3,
        "Version": 1,
        "VersionName": manifest["version"],
        "FriendlyName": manifest["name"],
        "Description": manifest["description"],
        "Category": "Scripting",
        "CreatedBy": manifest["author"],
        "CanContainContent": True,
        # For the editor only, so that packaging a Blueprint project still needs no compiler.
        "Plugins": [
            {"Name": name, "Enabled": True, "TargetAllowList": ["Editor"]}
            for name in NEEDED_PLUGINS
        ],
    }
