"""What stands in a reversal's way, and how a refusal words it."""

from collections.abc import Callable
from typing import NamedTuple

from code_exec.contract import Refusal

from ..files import FileEdit
from ..records import Conflict
from .entry import Edit, Run

MAX_NAMED = 5


class Obstacle(NamedTuple):
    conflict: Conflict
    run: Run
    """The run that it is in the way of."""
    later_work: list[Edit] | list[FileEdit]
    """What going on regardless goes over, in the direction in which it is taken away."""


class Conflicts(Refusal):
    def __init__(self, conflicts: list[Conflict], is_undo: bool) -> None:
        way = "undone" if is_undo else "redone"
        super().__init__("Blocked", f"Nothing was {way}: {sentence(conflicts)}.")
        self.conflicts = conflicts


def sentence(conflicts: list[Conflict]) -> str:
    return listed([conflict["text"] for conflict in conflicts], "; ")


def listed(texts: list[str], separator: str = ", ") -> str:
    more = [f"and {len(texts) - MAX_NAMED:,} more"] if len(texts) > MAX_NAMED else []
    return separator.join(texts[:MAX_NAMED] + more)


def object_name(edit: Edit) -> str:
    if edit.get("isSettings"):
        return "the project's settings"
    route = edit.get("route", "").rstrip(":")
    if edit["path"] in ("", edit["file"]):
        return f"{route} of {edit['file']}" if route else edit["file"]
    name = "the root" if edit["path"] == "." else edit["path"]
    return f"{route} of {name} in {edit['file']}" if route else f"{name} in {edit['file']}"


def conflict(
    file: str,
    text: str,
    run: int | None = None,
    path: str | None = None,
    name: str | None = None,
    can_overwrite: bool = True,
) -> Conflict:
    return {
        "file": file,
        "path": path,
        "property": name,
        "run": run,
        "text": text if run is None else f"{text}, by run {run}",
        "canOverwrite": can_overwrite,
    }


def newest(runs: list[Run], is_cause: Callable[[Run], bool]) -> int | None:
    return next((run.index for run in reversed(runs) if is_cause(run)), None)
