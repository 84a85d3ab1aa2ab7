"""The editor at the other end of the link, with the run that is open in it."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

from code_exec.contract import Refusal
from code_exec_service.active_run import ActiveRun
from code_exec_service.companion import EngineLink
from code_exec_service.records import Finding
from code_exec_service.rpc import Params

from .project_files import ProjectFiles
from .remote import RemoteRun
from .rules import SAVES_ALL_SCENES


class Engine:
    def __init__(self, link: EngineLink) -> None:
        self.link = link
        self.void_methods = frozenset(link.facts["voidMethods"])
        self.remote: RemoteRun | None = None
        self.level: str | None = None
        self._files = ProjectFiles(Path(link.facts["project"]), time.time() - link.facts["uptime"])
        self._files_lock = threading.Lock()
        link.handlers["events"] = self._hear

    def open(self, run: ActiveRun, findings: Sequence[Finding], may_edit: bool) -> RemoteRun:
        """Main thread. The run's scope closes it."""
        if not run.game:
            self._catch_up(run, findings)
        self.remote = RemoteRun(self.link, run)
        self.remote.open(may_edit)
        return self.remote

    def refresh_between_runs(self) -> None:
        """Any thread: have the editor read what has changed on disk, without waiting for it."""
        with self._files_lock:
            if self.remote is None:
                sources, assets = self._files.changes()
                self.link.notify("refresh", files=sources, assets=assets)

    def _hear(self, params: Params) -> None:
        if remote := self.remote:
            remote.hear(params["events"])

    def _catch_up(self, run: ActiveRun, findings: Sequence[Finding]) -> None:
        with self._files_lock:
            sources, assets = self._files.changes()
            answer = self.link.request("refresh", files=sources, assets=assets)
        state = self.link.wait(answer)
        if state["playing"]:
            run.notes.append("The game is playing. This ran in the editor, on the edited scene.")
        saves = {found["call"].rpartition(".")[2] for found in findings if found["kind"] == "saves"}
        for path in state["conflicts"]:
            conflict = (
                f"{path} has changed on disk, and has unsaved edits in the editor. "
                "Neither was overwritten. The designer must save or reload it."
            )
            saves_it = path == self.level and not saves.isdisjoint(("save_scene", "save_scene_as"))
            if saves_it or not saves.isdisjoint(SAVES_ALL_SCENES):
                raise Refusal("Blocked", f"This run would save a scene in conflict. {conflict}")
            run.notes.append(conflict)
