"""Python as a language of the service. A host subclasses it to add its own names and rules."""

import ast
import sys
from collections.abc import Callable
from dataclasses import replace

import code_exec
from code_exec.request import Request
from code_exec.sources import SourceFile

from .active_run import ActiveRun
from .language import Execution, Language, Program
from .python_api import PythonApi
from .records import ApiEntry, Completions
from .safety import STANDARD_RULES, Rule, check_python


class PythonLanguage(Language):
    name = "python"
    compiler = "python"
    suffix = ".py"

    imports: tuple[str, ...] = ()
    """Modules that every snippet has, and whose attributes are imported for the author."""
    rules: tuple[Rule, ...] = STANDARD_RULES
    convert: Callable[[object], object] | None = None
    """Turns the host's objects into plain values, or returns NotImplemented."""
    transform: Callable[[ast.Module], None] | None = None
    """Changes the syntax tree of the snippet and of its includes before they are compiled."""

    def names(self, run: ActiveRun) -> dict[str, object]:
        """Main thread: what the snippet finds bound."""
        return {
            "next_frame": code_exec.next_frame,
            "progress": run.progress,
            "screenshot": _screenshot,
        }

    def api_roots(self) -> dict[str, object]:
        """What `lookup` searches: the host's modules, or where it has none, the loaded ones."""
        loaded = sys.modules.copy()
        public = (name for name in loaded if name in sys.stdlib_module_names and name[0] != "_")
        return {name: loaded[name] for name in self.imports or public if name in loaded}

    def prepare(self, request: Request, includes: tuple[SourceFile, ...]) -> Program:
        if self.imports:
            request = replace(request, imports=(*dict.fromkeys(self.imports + request.imports),))
        return _PythonProgram(self, code_exec.prepare(request, includes, self.transform), includes)

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        return self._api().lookup(query, limit)

    def complete(self, code: str, offset: int) -> Completions:
        return self._api().complete(code, offset)

    def _api(self) -> PythonApi:
        helpers = {
            "next_frame": code_exec.next_frame,
            "progress": _progress,
            "screenshot": _screenshot,
        }
        return PythonApi(helpers | self.api_roots(), self.imports)


class _PythonProgram(Program):
    def __init__(
        self, language: PythonLanguage, program: code_exec.Program, includes: tuple[SourceFile, ...]
    ) -> None:
        self._language, self._program = language, program
        texts = [(file.name, file.text, file.folder is None) for file in includes]
        self.findings = check_python(program.source, texts, language.rules, program.request.imports)

    def start(self, run: ActiveRun) -> Execution:
        language = self._language
        return self._program.start(
            logs=run.logs, names=language.names(run), convert=language.convert
        )


def _progress(done: float, total: float, message: str = "") -> None:
    """Tell whoever watches the run how far it is."""


async def _screenshot() -> str:
    """Add a picture of the viewport to the reply."""
    raise RuntimeError("This host has no viewport to take a screenshot of.")
