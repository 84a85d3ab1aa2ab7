"""The host seam: what an editor gives the service.

A host makes a `Service`, calls its `tick()` on the main thread every frame, and closes it. Every
method here has a default, and is called on the main thread unless it says otherwise.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from code_exec.contract import Refusal

from .active_run import ActiveRun
from .journal.state import EditorState, Recording
from .language import Language
from .project import local_folder
from .records import EditorView

if TYPE_CHECKING:
    from .files import Files


class EditorLost(Exception):
    """The editor that a companion process works for has exited."""

    kind = "NotAvailable"


class RunScope:
    """Surrounds one run: the watch on the editor's objects, and the engine's log lines.

    A run that awaits has a stretch in each frame. Edits between stretches are not its own.
    """

    def begin_stretch(self) -> None:
        """The snippet is about to run."""

    def end_stretch(self) -> None:
        """The snippet has finished or awaits."""

    def close(self) -> Recording | None:
        """Say what the run did to the editor's objects. The service reverts a rollback's edits.

        Called once, however the run ended. None means that no objects were tracked.
        """
        return None


class Host:
    name = "host"
    engine_version = ""
    has_game = False
    examples: Path | None = None

    def __init__(self, project: Path, languages: Sequence[Language]) -> None:
        """The first language is the default."""
        self.project = project.resolve()
        self.languages = languages
        self.local_folder = local_folder(self.project)
        self.state = EditorState()
        self.files: Files | None = None
        """Set it before making the service, which starts and closes it."""
        # The service replaces this. Call it, from any thread, with a step's id and True or False
        # when the editor's own undo or redo passes over that step.
        self.report_undone: Callable[[str, bool], None] = lambda step_id, undone: None

    @property
    def uses_journal(self) -> bool:
        return self.files is not None or type(self.state) is not EditorState

    @cached_property
    def can_rollback(self) -> bool:
        """A host may also set this, in its class or on itself."""
        return self.uses_journal

    def wake(self) -> None:
        """Any thread: work waits for the next tick."""

    def warn(self, message: str) -> None:
        """Any thread: put a line in the editor's own log."""
        print(f"Code Exec: {message}", file=sys.stderr)

    def tell(self, text: str) -> None:
        """Any thread: show the designer what came of their own action in the editor."""
        self.warn(text)

    def open_run(self, run: ActiveRun) -> RunScope:
        """Raise Refusal to end the run before any of it has run."""
        return RunScope()

    def undo(self, run_id: str) -> list[str]:
        """Revert a run that has only a `Recording.report`, and return notes, or raise Refusal."""
        raise Refusal("NotAvailable", "This host has no undo.")

    def level(self) -> str | None:
        """The open level or scene. Asked before every run, so keep it cheap."""
        return None

    def has_unsaved_work(self) -> bool:
        return False

    def view(self) -> EditorView:
        return {"level": self.level(), "selection": [], "playing": False, "errors": []}

    def select(self, paths: list[str]) -> None:
        """Select, in the editor, items of a change report."""

    def self_test(self) -> str | None:
        """Any thread: a snippet for `doctor` that returns a `{name, passed, detail}` per check."""
        return None
