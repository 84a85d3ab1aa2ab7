"""The editor's undo buffer, which Python can add to but not look into. Its log tells the rest."""

from typing import Any

import unreal

from ..editor.engine_log import SKIPPED, EngineLog, Line
from ..editor.features import optional

FEATURE = "Undo"
_MARKING = "Making sure of each undo step"
# The editor makes an undo step of each change of selection. Its titles are translated.
_SELECTING = (
    ("UnrealEd", "ClickingOnElements", "Clicking on Elements"),
    ("UnrealEd", "ClickingOnActors", "Clicking on Actors"),
    ("UnrealEd", "ClickingOnActorsContextMenu", "Clicking on Actors (context menu)"),
    ("UnrealEd", "ClickingOnComponentInTree", "Clicking on Component (tree view)"),
    ("UnrealEd", "ClickingBackground", "Clicking Background"),
    ("UnrealEd", "SelectAll", "Select All"),
    ("UnrealEd", "SelectNone", "Select None"),
    ("UnrealEd", "SelectInvert", "Select Invert"),
    ("UnrealEd", "SelectAllChildren", "Select All Children"),
    ("UnrealEd", "SelectAllDescendants", "Select All Descendants"),
    ("ActorFrustumSelect", "MarqueeSelectTransaction", "Marquee Select"),
)


@optional(FEATURE)
def begin(title: str) -> int:
    """Return how many transactions were open, or -1 if none can be begun now."""
    return int(unreal.SystemLibrary.begin_transaction("CodeExec", title, None))


def end(count: int = 1) -> None:
    """The editor drops a transaction in which nothing changed, and keeps what could be redone."""
    for _ in range(count):
        unreal.SystemLibrary.end_transaction()


@optional(FEATURE)
def open_count() -> int:
    count = begin("Code Exec") or 0
    if count:
        end(count > 0)  # Cancelling an inner one would cancel the outer one.
    else:
        cancel()
    return max(count, 0)


def cancel() -> None:
    """Drop the open transaction. That reverts nothing, and keeps what could be redone."""
    unreal.SystemLibrary.cancel_transaction(0)


class Marker:
    """A scratch object that each of our steps edits, so that the editor never drops one.

    It also shows at a glance that one was undone or redone.
    """

    def __init__(self) -> None:
        self._scratch: Any = None
        self._seen = ""

    @optional(_MARKING)
    def mark(self, title: str) -> bool:
        self._scratch = self._scratch or unreal.new_object(unreal.AssetImportTask)
        self._scratch.set_editor_property("filename", title)
        self._seen = title
        return True

    @optional(_MARKING)
    def has_moved(self) -> bool:
        seen, self._seen = (
            self._seen,
            self._scratch and self._scratch.get_editor_property("filename"),
        )
        return bool(self._scratch) and seen != self._seen


def move(log: EngineLog, is_undo: bool) -> str | None:
    """Undo or redo the next step, whoever made it, and return its title."""
    log.catch_up()
    _console("TRANSACTION UNDO" if is_undo else "TRANSACTION REDO")
    lines = log.read()
    if passed := [step for line in lines if (step := passed_over(line))]:
        return passed[-1][0]
    # Where the line was lost, silence does not mean that nothing happened.
    is_lost = not log.works or any(line.category == SKIPPED for line in lines)
    return "a step that the log does not name" if is_lost else None


def make_undo_audible() -> None:
    """Were this category muted, we could undo a step and not learn of it."""
    _console("Log LogEditorTransaction Log")


def passed_over(line: Line) -> tuple[str, bool] | None:
    """The title of the step that the line tells of, and whether it was undone and not redone."""
    verb, _, title = line.text.partition(" ")
    is_step = line.category == "LogEditorTransaction" and verb in ("Undo", "Redo")
    return (title.strip(), verb == "Undo") if is_step else None


def selection_titles() -> set[str]:
    translated = {str(unreal.NSLOCTEXT(*text)) for text in _SELECTING}
    return translated | {english for _, _, english in _SELECTING}


def _console(command: str) -> None:
    unreal.SystemLibrary.execute_console_command(None, command)
