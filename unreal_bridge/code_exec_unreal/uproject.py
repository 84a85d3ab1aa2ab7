"""What a project's .uproject says against the plugin. The file is never written."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from code_exec_service.manifest import read_manifest

from .layout import PLUGIN

_TRAILING_COMMA = re.compile(r",(?=\s*[]}])")  # Unreal forgives it.


@dataclass
class Obstacles:
    old_engine: str | None = None
    switched_off: str | None = None
    unreadable: str | None = None  # Unreal may read what `json` cannot, so that stops nothing.


def obstacles(project: Path) -> Obstacles:
    file = next(path for path in sorted(project.iterdir()) if path.suffix.lower() == ".uproject")
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data), errors="replace")
        said = json.loads(_TRAILING_COMMA.sub(" ", text))
        engine, plugins = said.get("EngineAssociation"), said.get("Plugins") or ()
        off = [entry.get("Name") for entry in plugins if entry.get("Enabled") is False]
    except (OSError, ValueError, AttributeError, TypeError) as error:
        problem = f"{file} cannot be read ({error}), so its engine version was not checked."
        return Obstacles(unreadable=problem)
    found, lowest = Obstacles(), read_manifest()["hosts"]["unreal"]
    # A source build names its engine by an id, and then only the editor can tell.
    if re.fullmatch(r"\d+(\.\d+)+", str(engine)) and _numbers(engine) < _numbers(lowest):
        found.old_engine = f"{project} is for Unreal {engine}. Code Exec needs {lowest} or newer."
    if name := next((name for name in (PLUGIN, "PythonScriptPlugin") if name in off), None):
        found.switched_off = f"The project has {name} switched off. Turn it on in Edit > Plugins."
    return found


def _numbers(version: object) -> list[int]:
    return [int(part) for part in str(version).split(".")]
