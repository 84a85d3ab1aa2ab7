"""Godot behind the service's host seam. This runs in the companion process."""

import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

from code_exec_service.active_run import ActiveRun
from code_exec_service.companion import CompanionHost, EngineLink
from code_exec_service.files import Files, system_notifier
from code_exec_service.host import RunScope
from code_exec_service.journal.state import Recording
from code_exec_service.project import local_folder
from code_exec_service.records import EditorView
from code_exec_service.service import Service

from .api import GodotApi
from .dock import Dock
from .engine import Engine
from .gdscript.language import GDScriptLanguage
from .python.language import GodotPython
from .state import GodotState

MAX_KEPT_ERRORS = 50


class GodotHost(CompanionHost):
    name = "godot"
    has_game = True
    frame_seconds = 0  # the editor holds each tick back until its next frame

    def __init__(self, link: EngineLink) -> None:
        project = Path(link.facts["project"]).resolve()
        files = Files(project, local_folder(project), system_notifier(project))
        assert files.tree is not None
        self._engine = engine = Engine(link, files.tree)
        api = GodotApi(engine)
        super().__init__(link, [GDScriptLanguage(engine, api), GodotPython(engine, api)])
        self.files, self.state = files, GodotState(engine)
        if link.facts["display"] != "headless":  # the first dump of the docs takes seconds
            threading.Thread(target=api.reference, daemon=True).start()
        self.examples = Path(self.project, "addons", "code_exec", "examples")
        self._errors: deque[str] = deque(maxlen=MAX_KEPT_ERRORS)
        self._is_wanted = False
        self._dock = Dock(link, self.project)
        link.handlers["error"] = lambda params: self._keep_error(params["text"])
        link.handlers["undone"] = lambda params: self.report_undone(params["id"], params["undone"])

    def serve(self, on_ready: Callable[[Service], None] = lambda service: None) -> None:
        def start(service: Service) -> None:
            self._dock.start(service.settings.separate_panel)
            on_ready(service)

        try:
            super().serve(start)
        finally:
            self._dock.close()

    def before_tick(self) -> None:
        is_wanted, self._is_wanted = self._is_wanted, False
        self._engine.ping(is_idle=not is_wanted)

    def wake(self) -> None:
        self._is_wanted = True
        super().wake()

    def warn(self, message: str) -> None:
        self.link.notify("warn", text=message)

    def tell(self, text: str) -> None:
        self.link.notify("tell", text=text)

    def open_run(self, run: ActiveRun) -> RunScope:
        return _Scope(self._engine)

    def level(self) -> str | None:
        return self._engine.level

    def has_unsaved_work(self) -> bool:
        return bool(self.link.call("unsaved"))

    def view(self) -> EditorView:
        view: EditorView = self.link.call("view")
        view["errors"] = [*self._errors.copy()]
        return view

    def select(self, paths: list[str]) -> None:
        self.link.call("select", paths=paths)

    def _keep_error(self, text: str) -> None:
        """An error that comes every frame must not push the others out."""
        if text in self._errors:
            self._errors.remove(text)
        self._errors.append(text)


class _Scope(RunScope):
    """The engine begins a stretch by itself, when code is about to touch the scene."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def end_stretch(self) -> None:
        if self._engine.remote:
            self._engine.remote.release()

    def close(self) -> Recording | None:
        if (remote := self._engine.remote) is None:
            return None
        try:
            recorded = remote.close()
        finally:
            self._engine.remote = None
        return Recording(**recorded) if recorded else None
