"""The editor's undo buffer, which Python can add to but not look into. Its log tells the rest."""

import re
from typing import Any

import unreal

from ..editor.engine_log import SKIPPED, EngineLog, Line
from ..editor.features import optional, turn_off

FEATURE = "Undo"
_LISTING = "Finding edits that the change report does not list"
_DUMP = "TransBuffer.DumpObjectMap"
_DUMPED_TITLE = re.compile(r"=+ DumpObjectMap (.*) =+ ?$")
_DUMPED_OBJECT = re.compile(r"\d+\t: (.*)")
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
        unreal.SystemLibrary.cancel_transaction(0)
    return max(count, 0)


@optional("Making sure of each undo step")
def keep() -> Any:
    """Edit a scratch object, which is returned, so that the open transaction is not dropped."""
    scratch = unreal.new_object(unreal.AssetImportTask)
    scratch.set_editor_property("filename", "Code Exec")
    return scratch


class Listing:
    """Has the editor log the objects that a transaction recorded, as the transaction ends."""

    def __init__(self, log: EngineLog) -> None:
        self._log = log
        self._turned_on = False

    def end(self) -> list[str] | None:
        """End the open transaction. Return its objects, or None if the editor does not tell."""
        self._turn_on()
        end()
        lines = [line.text for line in self._log.read()]
        if not any("EndDumpObjectMap" in line for line in lines):
            if self._log.works and not open_count():
                turn_off(_LISTING, f"the editor does not answer to {_DUMP}")
            return None
        return [match[1] for line in lines if (match := _DUMPED_OBJECT.match(line))]

    @optional(FEATURE)
    def close(self) -> None:
        if self._turned_on:
            self._turned_on = False
            _console(f"{_DUMP} 0")

    @optional(_LISTING)
    def _turn_on(self) -> None:
        if self._log.works and not unreal.SystemLibrary.get_console_variable_bool_value(_DUMP):
            _console(f"{_DUMP} 1")
            self._turned_on = True


def listed_title(line: Line) -> str | None:
    """The title of the transaction whose listing starts with this line."""
    match = _DUMPED_TITLE.match(line.text)
    return match[1] if match else None


def undo(log: EngineLog) -> str | None:
    """Undo the newest step, whoever made it, and return its title."""
    log.catch_up()
    _console("TRANSACTION UNDO")
    lines = log.read()
    if passed := [step for line in lines if (step := passed_over(line))]:
        return passed[-1][0]
    # Where the line was lost, silence does not mean that nothing was undone.
    is_lost = not log.works or any(line.category == SKIPPED for line in lines)
    return "a step that the log does not name" if is_lost else None


def redo(log: EngineLog, count: int) -> None:
    for _ in range(count):
        _console("TRANSACTION REDO")
    log.read()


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
