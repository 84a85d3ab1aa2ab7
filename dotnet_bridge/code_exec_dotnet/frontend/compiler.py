"""From a request to an assembly.

The author's parts are laid out unchanged, so the semantic model and every diagnostic speak of
their columns. That program is then edited (results, parameters, guards) and emitted.
"""

import base64
import hashlib
import json
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from Microsoft.CodeAnalysis.Emit import DebugInformationFormat, EmitOptions
from System.IO import MemoryStream

from code_exec.contract import Diagnostic, Refusal
from code_exec.errors import MAX_DIAGNOSTICS, compile_refusal
from code_exec.request import Request
from code_exec.sources import SourceFile, clean_source

from ..compiled import Compiled
from . import entry, parameters, roslyn
from .edits import Edits
from .frames import FrameLocator
from .imports import UnknownName
from .layout import (
    CLASS,
    METHOD,
    REQUEST_FILE,
    Layout,
    declaration_trees,
    from_request,
    lay_out,
    with_main_as_caller,
)
from .nested_lambdas import too_deep_lambda
from .references import ASSEMBLY_NAME, Library, References
from .rewrite import Rewriter
from .roslyn import NEVER, Compilation, Tree
from .safety import Rules
from .source import SNIPPET_FILE, Source

_Errors = list[tuple[Edits, Any]]  # each with the edits of the tree that it is in

CACHED_PROGRAMS = 256
MAX_SUSPECTS = 100
MAX_ERRORS_TO_IMPORT_FOR = 200
_USING = re.compile(r"(static\s+|\w+\s*=\s*)?[\w.<>, ]{1,1000}")
_EMIT = EmitOptions().WithDebugInformationFormat(DebugInformationFormat.PortablePdb)
_MISPLACED = "This member needs a class around it. Outside one, use a variable or a function."
_YIELD = "A `yield` needs a function around it. For the snippet's result, use `return`."
_TOO_SLOW = "These lambdas nest too deep to compile in time. Make functions of the inner ones."
_WARM_UPS = (
    """
    var names = new List<string> { "a", "b" };
    var text = new StringBuilder();
    foreach (var name in names.Where(n => n.Length > 0)) text.Append($"{name}:{count * 1.5}");
    int Twice(int n) => n * 2;
    try { await Task.Delay(Twice(1)); } catch (Exception) { } finally { Thread.Sleep(0); }
    class Box { public int Size { get; set; } }
    new { text, box = new Box { Size = 1 } }
    """,
    "var total = 0; for (int i = 0; i < count; i++) total += i; Console.WriteLine(total); total",
)


class Compiler:
    def __init__(self, references: References, options: Mapping[str, Any]) -> None:
        self._references = references
        self._rules, self._guarded = Rules(options["destructiveCalls"]), options["guards"]
        self._cache: OrderedDict[str, Compiled] = OrderedDict()
        self._cached_for: Library | None = None
        self._last_included: dict[SourceFile, Source] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Roslyn's first compilation takes a second, which no user should wait for."""
        usings = ("System", "System.Collections.Generic", "System.Linq", "System.Threading")
        for code in _WARM_UPS:
            self.compile(Request(code, parameters={"count": 1}, usings=usings), ())

    def compile(self, request: Request, includes: tuple[SourceFile, ...]) -> tuple[Compiled, bool]:
        """Also say whether it came from the cache."""
        library, key = self._references.current(), _digest(request, includes)
        with self._lock:
            if library is not self._cached_for:
                self._cache, self._cached_for = OrderedDict(), library
            cache = self._cache
            if key in cache:
                cache.move_to_end(key)
                return cache[key], True
        build = _Build(library, request, self._parsed(includes), f"{ASSEMBLY_NAME}.{key}")
        compiled = build.run(self._rules, self._guarded)
        with self._lock:
            cache[key] = compiled
            if len(cache) > CACHED_PROGRAMS:
                cache.popitem(last=False)
        return compiled, False

    def _parsed(self, includes: Sequence[SourceFile]) -> list[Source]:
        """Only the last request's are kept, so that edited versions do not pile up."""
        known = self._last_included
        parsed = {
            file: known.get(file) or Source(file.name, file.text, file.folder is not None)
            for file in _distinct(includes)
        }
        self._last_included = parsed or known
        return list(parsed.values())


class _Build:
    def __init__(
        self, library: Library, request: Request, includes: Sequence[Source], name: str
    ) -> None:
        self._library, self._request, self._name = library, request, name
        self._sources = [*includes, Source(SNIPPET_FILE, clean_source(request.code))]
        self._lines = {source.name: source.lines for source in self._sources}
        self._imported: list[str] = []

    def run(self, rules: Rules, guarded: bool) -> Compiled:
        if faults := [fault for source in self._sources for fault in self._syntax_faults(source)]:
            raise compile_refusal(faults)
        while True:
            usings = self._usings()
            layout = self._lay_out(usings)
            # What parses at the top of a file may not parse in a method.
            if errors := roslyn.errors(layout.body.GetDiagnostics(NEVER)):
                raise self._refusal(self._library.with_trees([layout.body]), errors)
            plain = self._library.with_trees([layout.body, *layout.declarations, *usings])
            self._check_nests(plain, [layout.body, *layout.declarations])
            rewriter = Rewriter(rules, guarded)
            edits = self._edit(plain, layout, rewriter)
            emit = partial(self._emit, edits, usings, rewriter)
            if isinstance(outcome := emit(), Compiled):
                return outcome
            errors = [
                error
                for error in roslyn.errors(plain.GetDiagnostics(NEVER))
                if (error.Id, error.Location.SourceSpan.Start) not in rewriter.excused
            ]
            if not errors:
                return self._emit_with_fewer_guards(emit, edits, outcome)
            if not self._import_for(plain, errors):
                raise self._refusal(plain, errors)

    def _syntax_faults(self, source: Source) -> list[Diagnostic]:
        if source.errors:
            return [self._diagnostic(error, source.name) for error in source.errors]
        if nodes := source.misplaced():
            code, message = "CS0116", _MISPLACED
        else:
            nodes, code, message = source.yields(), "CS1624", _YIELD
        return [self._diagnostic_at(n.GetLocation(), code, message, source.name) for n in nodes]

    def _check_nests(self, compilation: Compilation, trees: list[Tree]) -> None:
        for tree in trees:
            if node := too_deep_lambda(compilation, tree, seconds=1):
                fault = self._diagnostic_at(node.GetLocation(), "CS8078", _TOO_SLOW, None)
                raise compile_refusal([fault])

    def _usings(self) -> list[Tree]:
        names = [name.strip().removeprefix("using ").rstrip(";") for name in self._request.usings]
        if wrong := next((name for name in names if not _USING.fullmatch(name)), None):
            raise Refusal("InvalidRequest", f"{wrong[:100]!r} in usings is not a namespace.")
        text = "".join(from_request(f"global using {name};") for name in names + self._imported)
        return [roslyn.parse(text)] if text else []

    def _lay_out(self, usings: list[Tree]) -> Layout:
        request, sources, snippet = self._request, self._sources, self._sources[-1]
        only_declares = snippet.declarations and not (snippet.statements or snippet.result)
        if request.entry or only_declares:
            declared = self._library.with_trees([*declaration_trees(sources), *usings])
            if target := request.entry or entry.main_of(declared):
                if snippet.result:
                    message = "With `entry`, the code must not end in an expression."
                    raise Refusal("InvalidRequest", message)
                return lay_out(sources, "", *entry.call(declared, target, request))
        variables = {name for source in sources for name in source.variables()}
        main = snippet.main_function()
        epilogue, is_async = entry.call_function(main) if main else ("", False)
        return lay_out(sources, parameters.declare(request, variables), epilogue, is_async)

    def _edit(self, plain: Compilation, layout: Layout, rewriter: Rewriter) -> list[Edits]:
        body, model = Edits(layout.body), plain.GetSemanticModel(layout.body, False)
        rewriter.body(model, body, layout.last_expressions)
        if self._request.parameters:
            method = layout.body.GetRoot(NEVER).Members[0].Members[0]
            parameters.bind(self._request, model, body, method.Body.Statements)
        others = [Edits(tree) for tree in layout.declarations]
        for edits in others:
            rewriter.walk(plain.GetSemanticModel(edits.tree, False), edits)
        return [body, *others]

    def _emit(
        self, edits: list[Edits], usings: list[Tree], rewriter: Rewriter
    ) -> Compiled | _Errors:
        trees = [each.apply() for each in edits]
        image, symbols = MemoryStream(), MemoryStream()
        options = _EMIT.WithOutputNameOverride(self._name)
        stand_ins = [roslyn.parse(text)] if (text := rewriter.stand_ins.source()) else []
        compilation = self._library.with_trees(trees + usings + stand_ins)
        self._check_nests(compilation, trees)  # with a guard, a lambda binds once more
        if errors := roslyn.emit(compilation, image, symbols, options):
            owners = dict(zip(trees, edits, strict=True))
            return [(owners.get(e.Location.SourceTree, edits[0]), e) for e in errors]
        data = image.ToArray()
        return Compiled(
            base64.b64encode(with_main_as_caller(bytes(memoryview(data)))).decode(),
            not rewriter.has_static_state,
            tuple(self._imported),
            tuple(rewriter.findings),
            FrameLocator(data, symbols.ToArray(), self._lines),
        )

    def _emit_with_fewer_guards(
        self, emit: Callable[[], Compiled | _Errors], all_edits: list[Edits], errors: _Errors
    ) -> Compiled:
        """Leave out the guards that C# forbids where they stand, and no others."""
        while True:
            edits, first = errors[0]
            line = first.Location.GetLineSpan().StartLinePosition.Line
            for suspect in edits.suspects(line)[:MAX_SUSPECTS]:
                edits.left_out.add(suspect)
                if isinstance(outcome := emit(), Compiled):
                    return outcome
                if len(outcome) < len(errors):
                    errors = outcome
                    break
                edits.left_out.remove(suspect)
            else:
                break
        # What still fails without any of them is the author's to mend, and names no guard.
        for edits in all_edits:
            edits.leave_out_optional()
        if isinstance(outcome := emit(), Compiled):
            return outcome
        raise compile_refusal([self._diagnostic(error) for _, error in outcome])

    def _import_for(self, plain: Compilation, errors: list[Any]) -> bool:
        count = len(self._imported)
        for error in errors[:MAX_ERRORS_TO_IMPORT_FOR]:
            unknown = UnknownName.of(self._library, plain, error)
            found = unknown.namespaces() if unknown else []
            if len(found) == 1 and found[0] not in (*self._imported, *self._library.usings):
                self._imported += found
        return len(self._imported) > count

    def _refusal(self, plain: Compilation, errors: list[Any]) -> Refusal:
        diagnostics: dict[tuple[str, int, int, str], tuple[Diagnostic, Any]] = {}
        for error in errors:
            found = self._diagnostic(error)
            if error.Location.GetMappedLineSpan().Path == REQUEST_FILE:
                message = f"A using or a parameter's type is wrong: {found['message']}"
                return Refusal("InvalidRequest", message)
            # A using stands in two trees, and so may its error.
            diagnostics[found["file"], found["line"], found["column"], found["id"]] = found, error
        ordered = [diagnostics[key] for key in sorted(diagnostics)]
        for found, error in ordered[:MAX_DIAGNOSTICS]:
            unknown = UnknownName.of(self._library, plain, error)
            if unknown and (advice := unknown.advice()):
                found["message"] = f"{found['message'].partition(' (are you missing')[0]}.{advice}"
        return compile_refusal([found for found, _ in ordered])

    def _diagnostic(self, error: Any, file: str | None = None) -> Diagnostic:
        message = error.GetMessage(None).replace(f"{CLASS}.{METHOD}()", "the snippet")
        return self._diagnostic_at(error.Location, error.Id, message, file)

    def _diagnostic_at(
        self, location: Any, code: str, message: str, file: str | None
    ) -> Diagnostic:
        place = location.GetMappedLineSpan()
        file, start = file or place.Path, place.StartLinePosition
        line, column = start.Line + 1, 0
        if file in self._lines:
            text = "".join(self._lines[file][line - 1 : line])
            before = text.encode("utf-16-le", "surrogatepass")[: 2 * start.Character]
            column = len(before.decode("utf-16-le", "replace")) + 1
        else:
            file, line = SNIPPET_FILE, 1
        return {
            "file": file,
            "line": line,
            "column": column,
            "id": code,
            "severity": "error",
            "message": message,
        }


def _distinct(includes: Sequence[SourceFile]) -> list[SourceFile]:
    """A file that is both named and in a named folder counts once, as named."""
    named = {file.name for file in includes if file.folder is None}
    kept = (file for file in includes if file.folder is None or file.name not in named)
    return list({file.name: _nameable(file) for file in kept}.values())


def _nameable(file: SourceFile) -> SourceFile:
    """Errors find their file by the name in a `#line` directive, which has no escapes."""
    if '"' in file.name or len(roslyn.lines(clean_source(file.name))) > 1:
        message = f"The name of the include {file.name!r} has a quote or a line break. Rename it."
        raise Refusal("InvalidRequest", message)
    return replace(file, name=f"./{file.name}") if file.name == SNIPPET_FILE else file


def _digest(request: Request, includes: Sequence[SourceFile]) -> str:
    files = [(file.name, file.text, file.folder is None) for file in includes]
    parts = request.code, files, request.parameters, request.parameter_types
    text = json.dumps([*parts, request.usings, request.entry])
    return hashlib.sha256(text.encode()).hexdigest()[:24]
