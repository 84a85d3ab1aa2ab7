"""A .NET or Mono program as a host, seen from its companion."""

import signal
from collections.abc import Callable
from pathlib import Path

from code_exec_service.companion import CompanionHost, EngineLink
from code_exec_service.files import Files, system_notifier
from code_exec_service.records import EditorView
from code_exec_service.service import Service

from .execution import Executions
from .language import CSharpLanguage


class DotnetHost(CompanionHost):
    name = "dotnet"
    examples = Path(__file__).with_name("examples")

    def __init__(self, link: EngineLink) -> None:
        # Ctrl+C in a terminal reaches us too, but whether it ends the program is not ours to say.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._executions = Executions(link, self.wake)
        self._csharp = CSharpLanguage(link, self._executions)
        super().__init__(link, [self._csharp])
        self.files = Files(self.project, self.local_folder, system_notifier(self.project))

    def serve(self, on_ready: Callable[[Service], None] = lambda service: None) -> None:
        if problem := self._csharp.load():
            self.warn(problem)
        super().serve(on_ready)

    def before_tick(self) -> None:
        # A run that is under way waits for the main thread itself, so that it counts as busy.
        if self._csharp.is_loaded and self._executions.current is None:
            super().before_tick()

    def view(self) -> EditorView:
        if not self._csharp.is_loaded:
            return super().view()
        view = self.link.call("view")
        names = view["selection"] or ()
        return {
            "level": view["level"],
            "selection": [{"path": name, "type": ""} for name in names],
            "playing": view["playing"],
            "errors": view["errors"],
        }
