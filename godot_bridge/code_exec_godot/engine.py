"""The editor at the other end of the link, with the run that is open in it."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TypedDict

from code_exec.contract import Refusal
from code_exec_service.active_run import ActiveRun
from code_exec_service.companion import EngineLink
from code_exec_service.files import Tree
from code_exec_service.records import Finding
from code_exec_service.rpc import Params

from .project_files import ProjectFiles
from .remote import RemoteRun
from .rules import SAVES_ALL_SCENES


class Behind(TypedDict):
    """What unsaved edits keep from following the disk."""

    conflicts: list[str]
    """The files that have changed on both sides."""
    outdated: list[str]
    """The open scenes that instance or inherit one that has changed."""


class Engine:
    def __init__(self, link: EngineLink, tree: Tree) -> None:
        self.link = link
        self.void_methods = frozenset(link.facts["voidMethods"])
        self.remote: RemoteRun | None = None
        self.level: str | None = None
        self._files = ProjectFiles(tree, time.time() - link.facts["uptime"])
        self._files_lock = threading.Lock()
        self._refreshing: Future[Behind] = link.request("refresh", files=[], assets=False)
        self._is_playing = False
        link.handlers["events"] = self._hear

    def open(self, run: ActiveRun, findings: Sequence[Finding]) -> RemoteRun:
        """Main thread. The run's scope closes it."""
        if not run.game:
            self._catch_up(run, findings)
        self.remote = RemoteRun(self.link, run)
        self.remote.open()
        return self.remote

    def ping(self, is_idle: bool) -> None:
        """Main thread: wait for the editor. While a run awaits, that is until its next frame."""
        is_awaiting = self.remote is not None
        state = self.link.call("ping", nextFrame=is_awaiting, isIdle=is_idle and not is_awaiting)
        self.level, self._is_playing = state["level"], state["playing"]

    def refresh(self) -> Future[Behind]:
        """Any thread: have the editor read what has changed on disk, unless a run is open."""
        with self._files_lock:
            if self.remote is None:
                sources, assets = self._files.changes()
                last = self._refreshing
                if sources or assets or (last.done() and any(self.link.wait(last).values())):
                    self._refreshing = self.link.request("refresh", files=sources, assets=assets)
            return self._refreshing

    def read_disk(self) -> Behind:
        """Main thread: return once the editor has caught up with the project's files."""
        behind: Behind = self.link.wait(self.refresh())
        return behind

    def _hear(self, params: Params) -> None:
        if remote := self.remote:
            remote.hear(params["events"])

    def _catch_up(self, run: ActiveRun, findings: Sequence[Finding]) -> None:
        behind = self.read_disk()
        if self._is_playing:
            run.notes.append("The game is playing. This ran in the editor, on the edited scene.")
        saves = {found["call"].rpartition(".")[2] for found in findings if found["kind"] == "saves"}
        run.notes += (
            f"{path or 'A new scene'} has unsaved edits, so it still shows the old state of a "
            "scene that it instances or inherits. It follows that file once it has been saved."
            for path in behind["outdated"]
        )
        for path in behind["conflicts"]:
            conflict = (
                f"{path} has changed on disk, and has unsaved edits in the editor. "
                "Neither was overwritten. The designer must save or reload it."
            )
            # Saving a scene also saves every script and resource that has been edited.
            is_saved_along = path == self.level or not path.endswith(".tscn")
            if (is_saved_along and saves & {"save_scene", "save_scene_as"}) or not saves.isdisjoint(
                SAVES_ALL_SCENES
            ):
                raise Refusal("Blocked", f"This run would save over a file. {conflict}")
            run.notes.append(conflict)
