"""A project's optional settings.toml. A mistake costs that one setting, never the editor."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from code_exec.errors import nearest

from .project import settings_file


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


def read_settings(project: Path) -> tuple[Settings, list[str]]:
    """Return the settings, and a sentence for each mistake in the file."""
    path = settings_file(project)
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Settings(), []
    except UnicodeDecodeError:
        return Settings(), [f"{path} is not saved as UTF-8, so the defaults apply."]
    except (OSError, tomllib.TOMLDecodeError) as error:
        return Settings(), [f"{path} cannot be read, so the defaults apply: {error}"]
    mistakes = {key: text for key, value in written.items() if (text := _mistake(key, value))}
    settings = Settings(**{key: value for key, value in written.items() if key not in mistakes})
    return settings, [f"{path}: {text}" for text in mistakes.values()]


def _mistake(key: str, value: Any) -> str | None:
    known = {setting.name: setting for setting in fields(Settings)}
    if key not in known:
        hint = nearest(key, known)
        advice = f"Did you mean {hint}?" if hint else f"The settings are {', '.join(known)}."
        return f"{key} is not a setting. {advice}"
    setting = known[key]
    if bounds := setting.metadata.get("range"):
        valid = type(value) is int and bounds[0] <= value <= bounds[1]
        takes = f"a whole number from {bounds[0]} to {bounds[1]}"
    else:
        valid, takes = type(value) is bool, "true or false"
    default = str(setting.default).lower()
    return (
        None if valid else f"{key} takes {takes}, not {value!r}. Its default, {default}, applies."
    )
