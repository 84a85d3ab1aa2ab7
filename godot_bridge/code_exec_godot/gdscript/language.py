"""GDScript behind the service's language seam."""

from code_exec.contract import Diagnostic
from code_exec.errors import compile_refusal
from code_exec.request import Request
from code_exec.sources import SourceFile
from code_exec_service.active_run import ActiveRun
from code_exec_service.language import Execution, Language, Program
from code_exec_service.records import ApiEntry, Completions

from ..api import GodotApi
from ..completion import complete
from ..engine import Engine
from .execution import GDScriptExecution
from .safety import check_gdscript
from .snippet import SNIPPET_NAME, Snippet


class GDScriptLanguage(Language):
    name = "gdscript"
    compiler = "gdscript"
    suffix = ".gd"

    def __init__(self, engine: Engine, api: GodotApi) -> None:
        self._engine, self._api = engine, api
        self._classes = frozenset(engine.link.facts["classes"])

    def prepare(self, request: Request, includes: tuple[SourceFile, ...]) -> Program:
        try:
            snippet = Snippet(request, includes, self._classes, self._engine.void_methods)
        except RecursionError:
            too_deep: Diagnostic = {
                "file": SNIPPET_NAME,
                "line": 1,
                "column": 0,
                "id": "ParseError",
                "severity": "error",
                "message": "The code is nested too deeply.",
            }
            raise compile_refusal([too_deep]) from None
        return _Program(snippet, self._engine, self._api)

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        return self._api.lookup(query, limit)

    def complete(self, code: str, offset: int) -> Completions:
        return complete(self._api, code, offset)


class _Program(Program):
    def __init__(self, snippet: Snippet, engine: Engine, api: GodotApi) -> None:
        self._snippet, self._engine, self._api = snippet, engine, api
        self.findings = check_gdscript(snippet.files)

    def start(self, run: ActiveRun) -> Execution:
        remote = self._engine.open(run, self.findings)
        return GDScriptExecution(self._snippet, run, remote, self._api)
