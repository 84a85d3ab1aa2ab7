"""A project's optional settings.toml. A mistake costs that one setting, never the editor."""

import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from code_exec.errors import nearest

from .project import settings_file

MAX_PROBLEMS = 10


def _whole(default: int, lowest: int, highest: int) -> int:
    return field(default=default, metadata={"range": (lowest, highest)})


@dataclass(frozen=True)
class Settings:
    timeout_ms: int = _whole(30_000, 1, 86_400_000)
    max_timeout_ms: int = _whole(600_000, 1, 86_400_000)
    queue_wait_ms: int = _whole(60_000, 1, 86_400_000)
    approval_wait_ms: int = _whole(900_000, 1, 86_400_000)
    max_output_chars: int = _whole(1_000_000, 100, 4_000_000)
    history_runs: int = _whole(100_000, 1, 10_000_000)
    history_megabytes: int = _whole(1_000, 1, 100_000)
    include_outside_root: bool = False
    separate_panel: bool = False


_SETTINGS = {setting.name: setting for setting in fields(Settings)}


def read_settings(project: Path) -> tuple[Settings, list[str]]:
    """Return the settings, and a sentence for each mistake in the file."""
    path = settings_file(project)
    values: dict[str, Any] = {}
    problems = []
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (FileNotFoundError, NotADirectoryError):
        return Settings(), []
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not saved as UTF-8"
        lines, problems = [], [f"{path} cannot be read ({cause}), so the defaults apply."]
    # Line by line, which a flat file allows, so that one typo does not take the others with it.
    for number, line in enumerate(lines, 1):
        for key, value in _read_line(line).items():
            if mistake := f"{key} is set twice." if key in values else _mistake(key, value, line):
                problems.append(f"{path}, line {number}: {mistake}")
            else:
                values[key] = value
    if problems:  # the mistake may be in a raised limit, and the default would then evict runs
        for key in ("history_runs", "history_megabytes"):
            values.setdefault(key, _SETTINGS[key].metadata["range"][1])
    return Settings(**values), problems[:MAX_PROBLEMS]


def _read_line(line: str) -> dict[str, Any]:
    try:
        return tomllib.loads(line.replace("\N{NO-BREAK SPACE}", " "))  # as pasted from a web page
    except (ValueError, RecursionError):
        return {re.split(r"[=:]", line)[0].strip()[:80]: None}


def _mistake(key: str, value: Any, line: str) -> str | None:
    if key not in _SETTINGS:
        hint = nearest(key, _SETTINGS)
        advice = f"Did you mean {hint}?" if hint else f"The settings are {', '.join(_SETTINGS)}."
        return f"{key} is not a setting. {advice}"
    setting = _SETTINGS[key]
    if bounds := setting.metadata.get("range"):
        valid = type(value) is int and bounds[0] <= value <= bounds[1]
        takes = f"a whole number from {bounds[0]} to {bounds[1]}"
    else:
        valid, takes = type(value) is bool, "true or false"
    example = f"{key} = {str(setting.default).lower()}"
    return None if valid else f"{key} takes {takes}, as in `{example}`, not `{line.strip()[:80]}`."
