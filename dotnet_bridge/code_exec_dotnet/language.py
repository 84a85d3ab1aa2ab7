"""C# as a language of the service."""

import importlib.util
import time
from typing import TYPE_CHECKING

from code_exec.contract import Refusal
from code_exec.request import Request
from code_exec.sources import SourceFile
from code_exec_service.active_run import ActiveRun
from code_exec_service.companion import EngineLink
from code_exec_service.language import Execution, Language, Program
from code_exec_service.records import ApiEntry, Completions

from .compiled import Compiled
from .execution import CSharpExecution, Executions
from .sdk import Sdk, find_sdk

if TYPE_CHECKING:
    from .frontend.api import Api
    from .frontend.compiler import Compiler

RUNTIME_OPTIONS = {
    "System.GC.Server": "false",
    "System.GC.Concurrent": "false",
    "System.Globalization.Invariant": "true",  # messages in English, and no need for ICU
    "System.Runtime.TieredPGO": "false",
}


class CSharpLanguage(Language):
    name = "csharp"
    compiler = "roslyn"
    suffix = ".cs"

    def __init__(self, link: EngineLink, executions: Executions) -> None:
        self._link, self._executions = link, executions
        self._tools: tuple[Compiler, Api] | None = None
        self._problem = "The C# compiler is not loaded."

    @property
    def is_loaded(self) -> bool:
        """Until it is, the program answers no call."""
        return self._tools is not None

    def load(self) -> str | None:
        """Load and warm Roslyn. Return what is missing, which each request is then told."""
        try:
            sdk = find_sdk()
            _load_roslyn(sdk)
            from .frontend.api import Api
            from .frontend.compiler import Compiler
            from .frontend.references import References
            from .frontend.support import load_support

            support, options = load_support(self._link)
            references = References(self._link, support, options["usings"])
            compiler = Compiler(references, options)
            compiler.warm_up()
        except Refusal as refusal:
            self._problem = refusal.message
            return refusal.message
        self._tools = compiler, Api(references, sdk)
        return None

    def prepare(self, request: Request, includes: tuple[SourceFile, ...]) -> Program:
        started = time.perf_counter()
        compiled, cache_hit = self._loaded()[0].compile(request, includes)
        compile_ms = (time.perf_counter() - started) * 1000
        return _CSharpProgram(self._executions, compiled, compile_ms, cache_hit)

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        return self._loaded()[1].lookup(query, limit)

    def complete(self, code: str, offset: int) -> Completions:
        if self._tools is None:
            return super().complete(code, offset)
        return self._tools[1].complete(code, offset)

    def _loaded(self) -> "tuple[Compiler, Api]":
        if self._tools is None:
            raise Refusal("NotAvailable", self._problem)
        return self._tools


class _CSharpProgram(Program):
    def __init__(
        self, executions: Executions, compiled: Compiled, compile_ms: float, cache_hit: bool
    ) -> None:
        self._executions, self._compiled = executions, compiled
        self._compile_ms, self._cache_hit = compile_ms, cache_hit
        self.findings = compiled.findings

    def start(self, run: ActiveRun) -> Execution:
        return CSharpExecution(
            self._executions, run, self._compiled, self._compile_ms, self._cache_hit
        )


def _load_roslyn(sdk: Sdk) -> None:
    if importlib.util.find_spec("pythonnet") is None:
        raise Refusal(
            "NotAvailable",
            "C# needs pythonnet. Install Code Exec with its `dotnet` extra "
            '(pip install ".[dotnet]" in its folder), then start this program again.',
        )
    import pythonnet

    try:
        pythonnet.load(
            "coreclr",
            runtime_config=str(sdk.runtime_config),
            dotnet_root=str(sdk.root),
            properties=RUNTIME_OPTIONS,
        )
    except RuntimeError as error:
        reason = error.__cause__ or error
        raise Refusal("NotAvailable", f"The SDK in {sdk.folder} does not load: {reason}") from None
    import clr

    clr.AddReference("System.Reflection.Metadata")
    for name in ("Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"):
        clr.AddReference(str(sdk.roslyn / name))
