"""The Unreal editor as a host of the service."""

from collections.abc import Callable
from pathlib import Path

import unreal

from code_exec.contract import Refusal
from code_exec_service.active_run import ActiveRun
from code_exec_service.host import Host
from code_exec_service.records import EditorView

from ..tracking import packages
from ..tracking.tracker import why_no_rollback
from ..tracking.undo import UndoSteps
from . import features, world
from .engine_log import EngineLog
from .escape_key import EscapeKey
from .language import UnrealPython
from .scope import UnrealScope
from .startup import full_path

SELF_TEST = """\
from code_exec_unreal.editor.self_test import run_checks

await run_checks()
"""


class UnrealHost(Host):
    name = "unreal"
    can_rollback = True
    examples = Path(__file__).parents[1] / "examples"

    def __init__(self, local_folder: Path, before_run: Callable[[ActiveRun], object]) -> None:
        project = Path(full_path(unreal.Paths.project_dir()))
        super().__init__(project, [UnrealPython()])
        self.local_folder = local_folder
        self.engine_version = unreal.SystemLibrary.get_engine_version().partition("-")[0]
        self.has_work = False
        self.log, self.escape = EngineLog(), EscapeKey()
        self.steps = UndoSteps(self.log, lambda run_id, undone: self.report_undone(run_id, undone))
        self._before_run = before_run

    def wake(self) -> None:
        self.has_work = True

    def warn(self, message: str) -> None:
        features.warn(message)

    def open_run(self, run: ActiveRun) -> UnrealScope:
        if run.rollback and (reason := why_no_rollback(self.log)):
            raise Refusal(
                "InvalidRequest", f"Nothing was run: {reason}, so no rollback can be made."
            )
        self._before_run(run)
        return UnrealScope(run, self.log, self.steps, self.escape)

    def undo(self, run_id: str) -> list[str]:
        return self.steps.undo(run_id)

    def level(self) -> str | None:
        return world.level()

    def has_unsaved_work(self) -> bool:
        return packages.dirty() != set()  # None, for unknown, counts as unsaved

    def view(self) -> EditorView:
        self.log.catch_up()
        return {
            "level": self.level(),
            "selection": world.selection() or [],
            "playing": bool(world.is_playing()),
            "errors": list(self.log.errors),
        }

    def select(self, paths: list[str]) -> None:
        # A row of the report that names no actor, or one that is gone, leaves the selection alone.
        if any(map(world.find_actor, paths)):
            world.select(paths)

    def self_test(self) -> str:
        return SELF_TEST
