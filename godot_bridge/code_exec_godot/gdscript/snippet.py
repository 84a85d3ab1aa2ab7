"""A parsed snippet, and the way from its script's lines back to the author's."""

import functools
from collections.abc import Container, Iterable

from code_exec.contract import Diagnostic
from code_exec.errors import Frame
from code_exec.request import Request
from code_exec.sources import SourceFile

from ..remote import EngineFrame
from .guards import Unreadable
from .script import Script, build_script, build_unguarded
from .text import KEPT_INCLUDES, Origin, Text, descendants

SNIPPET_NAME = "snippet.gd"
NOT_GUARDED = (
    "Code Exec cannot read this line, and does not run what it cannot guard. "
    "Write it in a plainer way, with one statement to a line."
)
_include_text = functools.lru_cache(KEPT_INCLUDES)(Text)


class Snippet:
    def __init__(
        self,
        request: Request,
        includes: tuple[SourceFile, ...],
        classes: frozenset[str],
        void_methods: Container[str],
    ) -> None:
        sources = {file.name: file.text for file in includes}
        self.files = [_include_text(name, text) for name, text in sources.items()]
        self.files.append(Text(SNIPPET_NAME, request.code))
        self.unparsed = next(filter(None, map(_first_error, self.files)), None)
        """Where the parser gave up. Godot then gets the code only to say what is wrong."""
        self._request, self._classes, self._void_methods = request, classes, void_methods
        try:
            self.script = build_unguarded(self.files) if self.unparsed else self.rebuilt()
        except Unreadable as unreadable:
            self.unparsed, self.script = unreadable.args[0], build_unguarded(self.files)

    def rebuilt(self, game: bool = False, returns_last: bool = True) -> Script:
        void_methods = self._void_methods if returns_last else None
        return build_script(self.files, self._request, game, self._classes, void_methods)

    def frames(self, script: Script, frames: Iterable[EngineFrame]) -> list[Frame]:
        """Outermost first, where the engine has the innermost first."""
        authors = []
        for file, line, function in frames:
            if file:
                authors.append(Frame(file, line, function))
            elif origin := script.origin(line):
                name = "<snippet>" if function.startswith(("__main", "__include")) else function
                name = "_init" if name == "__init" else name
                authors.append(Frame(origin.file, origin.line, name, self._quote(origin)))
        return authors[::-1]

    def diagnostic(self, origin: Origin | None, message: str) -> Diagnostic:
        file, line = origin or (SNIPPET_NAME, self.files[-1].code.rstrip().count("\n") + 1)
        return {
            "file": file,
            "line": line,
            "column": 0,
            "id": "ParseError",
            "severity": "error",
            "message": message,
        }

    def _quote(self, origin: Origin) -> str:
        file = next(file for file in reversed(self.files) if file.name == origin.file)
        return file.author_lines[origin.line - 1]


def _first_error(file: Text) -> Origin | None:
    if not file.root.has_error:
        return None
    broken = [node for node in descendants(file.root) if node.has_error]
    return file.origin(next((node for node in broken if node.is_error), broken[-1]))
