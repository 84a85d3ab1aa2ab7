"""Python as it is in Unreal."""

from collections.abc import Callable

from code_exec.request import Request
from code_exec.sources import SourceFile
from code_exec_service.active_run import ActiveRun
from code_exec_service.language import Execution, Program
from code_exec_service.python_language import PythonLanguage
from code_exec_service.records import ApiEntry, Completions

from ..reads import Reach, reach
from ..rules import UNREAL_RULES
from ..setters import WATCH, announce_setters
from . import values
from .api_index import CANDIDATES, as_member_of_class, complete_property_name, most_useful
from .scope import UnrealScope
from .screenshot import take_screenshot


class UnrealPython(PythonLanguage):
    imports = ("unreal",)
    rules = UNREAL_RULES
    convert = staticmethod(values.convert)
    transform = staticmethod(announce_setters)

    def __init__(self, current_scope: Callable[[], UnrealScope]) -> None:
        self._current_scope = current_scope

    def names(self, run: ActiveRun) -> dict[str, object]:
        scope = self._current_scope()

        async def screenshot() -> str:
            """Add a picture of the viewport to the reply."""
            return run.attach_image(await take_screenshot(scope.wait_until))

        return super().names(run) | {"screenshot": screenshot, WATCH: scope.watch}

    def prepare(self, request: Request, includes: tuple[SourceFile, ...]) -> Program:
        program = super().prepare(request, includes)
        sources = *(file.text for file in includes), request.code
        return _UnrealProgram(
            program, Reach.ANYTHING if request.imports else reach(*sources), self._current_scope
        )

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        return most_useful(query, super().lookup(query, CANDIDATES), limit)

    def complete(self, code: str, offset: int) -> Completions:
        found = complete_property_name(code, offset) or super().complete(code, offset)
        if not found["items"] and (member := as_member_of_class(code, offset)):
            start = offset - len(member.rpartition(".")[2])
            return {"start": start, "items": super().complete(member, len(member))["items"]}
        return found


class _UnrealProgram(Program):
    """Tells the run's scope what the syntax tree has shown."""

    def __init__(
        self, program: Program, its_reach: Reach, current_scope: Callable[[], UnrealScope]
    ) -> None:
        self._program, self._reach, self._current_scope = program, its_reach, current_scope
        self.findings = program.findings

    def start(self, run: ActiveRun) -> Execution:
        scope = self._current_scope()
        scope.reach = self._reach
        scope.packages.tries_to_save = any(found["kind"] == "saves" for found in self.findings)
        return self._program.start(run)
