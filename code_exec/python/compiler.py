"""Source text to code objects, cached by content."""

from __future__ import annotations
import __future__

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from inspect import CO_COROUTINE
from types import CodeType

from ..contract import Diagnostic, Refusal
from ..errors import Fault, Frame, cap_diagnostics, format_error
from ..sources import dedent, margin
from . import rewrite
from .compile_warnings import Caught
from .free_names import Names, code_tree, scan_names

SNIPPET = "snippet.py"
INCLUDED = "__include_"

Transform = Callable[[ast.Module], None]
"""A host's own change to a syntax tree, made in place."""

_CACHED_UNITS = 1_500
_CACHED_CHARS = 8_000_000
_FUTURE_FLAGS = __future__.annotations.compiler_flag
_UP_TO_LAST_STATEMENT = re.compile(r"(?s).*\n(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)")

# The names that call for each of `guards.extras`.
NEEDS = {
    "stack": "sort sorted",
    "loggers": "dictConfig fileConfig loggerDict",
    "simple queue": "SimpleQueue",
    "processes": "multiprocessing",
}
_NEED_OF = {name: need for need, names in NEEDS.items() for name in names.split()}

_cache: dict[tuple[str, str, tuple[str, ...], Transform | None], Unit] = {}
_cached_chars = 0


class Unit:
    """One compiled file: code objects to run in order in one namespace."""

    def __init__(self, name: str, filename: str, source: str, codes: list[CodeType]) -> None:
        self.name = name
        self.filename = filename
        self.source = source
        self.codes = codes
        self.awaits = bool((codes[0].co_flags | codes[-1].co_flags) & CO_COROUTINE)
        self.lines = [f"{line}\n" for line in source.split("\n")]
        self.linecache_entry = len(source), None, self.lines, filename
        self.all_codes = code_tree(codes)
        self.mentioned = {name for code in self.all_codes for name in code.co_names}
        self.needs = {_NEED_OF[name] for name in self.mentioned if name in _NEED_OF}
        # Any name may lead to a regular expression.
        self.may_hold_gil = bool(self.mentioned) or "**" in source
        self.may_add_folders = {"sys", "path"} <= self.mentioned or "addsitedir" in self.mentioned
        self.warnings: list[str] = []

    @cached_property
    def module_name(self) -> str:
        """The `__name__` of an included file while it runs in the snippet's namespace."""
        # To `pickle` and `logging`, a dot would name a package.
        return INCLUDED + self.name.removesuffix(".py").replace(".", ":") + "__"

    @cached_property
    def names(self) -> Names:
        return scan_names(self.all_codes)

    @cached_property
    def cleanup_lines(self) -> set[int]:
        """The lines of `finally` blocks, except for a `continue` that leaves one."""
        lines: set[int] = set()
        if "finally" in self.source:
            for node in ast.walk(self._tree()):
                if block := getattr(node, "finalbody", None):
                    lines.update(range(block[0].lineno, block[-1].end_lineno + 1))
                    lines.difference_update(_continue_lines(block))
        return lines

    def frame(self, line: int, function: str) -> Frame:
        return Frame(self.name, line, function, "".join(self.lines[line - 1 : line]))

    def last_statement(self) -> list[Frame]:
        return [self.frame(statement.lineno, "<module>") for statement in self._tree().body[-1:]]

    def _tree(self) -> ast.Module:
        with Caught(SNIPPET):
            return _parse(self.source, SNIPPET, 0)


def compile_unit(
    text: str,
    name: str,
    filename: str,
    parameters: tuple[str, ...] = (),
    transform: Transform | None = None,
) -> tuple[Unit, bool]:
    """Return the unit and whether it was cached, or raise SyntaxError."""
    global _cached_chars
    key = text, filename, parameters, transform
    if (unit := _cache.get(key)) and unit.name == name:
        return unit, True
    source = text
    try:
        with Caught(filename) as caught:
            source = _dedent(text, filename)
            unit = Unit(name, filename, source, _compile(source, filename, parameters, transform))
        for message in caught.messages:
            # A filter is not told the line, but an error has one.
            with Caught(filename), Caught(filename, fatal=message):
                try:
                    _rewritten(source, filename, _flags(filename), ())
                except SyntaxError as error:
                    unit.warnings.append(f"{name}:{error.lineno}: SyntaxWarning: {message}")
    except SyntaxError as error:
        if error.offset and source is not text:
            error.offset += len(margin(text))
        error.filename = name
        raise
    except (ValueError, RecursionError, MemoryError, OverflowError) as error:
        raise _unreadable(source, name, error) from None
    _cached_chars += len(text)
    if len(_cache) >= _CACHED_UNITS or _cached_chars > _CACHED_CHARS:
        _cache.clear()
        _cached_chars = len(text)
    _cache[key] = unit
    return unit, False


def refusal(error: SyntaxError, text: str) -> Refusal:
    """Describe what `compile_unit` raised for `text`."""
    file, kind, lines = str(error.filename), type(error).__name__, text.split("\n")
    line = error.lineno or text.count("\n", 0, max(text.find("\0"), 0)) + 1
    line = min(line, len(lines))
    diagnostic: Diagnostic = {
        "file": file,
        "line": line,
        "column": max(error.offset or 0, 0),
        "id": kind,
        "severity": "error",
        "message": error.msg,
    }
    fault = Fault(kind, error.msg, [Frame(file, line, "<module>", lines[line - 1])])
    return Refusal("Compile", format_error(fault), cap_diagnostics([diagnostic]))


def _dedent(text: str, filename: str) -> str:
    if text[:1].isalnum() or (source := dedent(text)) is text:
        return text
    indent = margin(text)
    if any(line.strip() and not line.startswith(indent) for line in text.split("\n")):
        # Only strings, comments and brackets may reach into the margin. A statement that did
        # would end up in another block than the one that its author sees it in.
        try:
            if len(_parse(f"if 1:\n{text}", filename, 0).body) > 1:
                return text
        except IndentationError:
            return text
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return source
    return source


def _flags(filename: str) -> int:
    return ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if filename == SNIPPET else 0


def _compile(
    source: str, filename: str, parameters: tuple[str, ...], transform: Transform | None
) -> list[CodeType]:
    flags = _flags(filename)
    # A syntax tree triples the time to compile, so it is built only for what has to be rewritten.
    if not (parameters or transform or rewrite.loops_can_hide(source)):
        if filename != SNIPPET:
            return [compile(source, filename, "exec", flags, True, 0)]
        if "\n" not in source or not (cut := _UP_TO_LAST_STATEMENT.match(source)):
            return [_last_statement(source, flags)]
        # If the text before the cut compiles alone, the cut is truly between two statements.
        with suppress(SyntaxError):
            head = compile(cut[0], filename, "exec", flags, True, 0)
            last = "\n" * cut[0].count("\n") + source[cut.end() :]
            return [head, _last_statement(last, flags | head.co_flags & _FUTURE_FLAGS)]
    return [_rewritten(source, filename, flags, parameters, transform)]


def _last_statement(source: str, flags: int) -> CodeType:
    try:
        code: CodeType = compile(source, SNIPPET, "eval", flags, True, 0)
    except SyntaxError:
        code = _rewritten(source, SNIPPET, flags, ())
    return code


def _rewritten(
    source: str,
    filename: str,
    flags: int,
    parameters: tuple[str, ...],
    transform: Transform | None = None,
) -> CodeType:
    tree = _parse(source, filename, flags)
    if transform:
        transform(tree)
    if parameters:
        rewrite.prefer_parameters(tree, parameters)
    if rewrite.loops_can_hide(source):
        rewrite.expose_loops(tree)
    if filename == SNIPPET:
        rewrite.keep_last_expression(tree)
        if "return" in source:
            rewrite.allow_return(tree)
    code: CodeType = compile(tree, filename, "exec", flags, True, 0)
    return code


def _parse(source: str, filename: str, flags: int) -> ast.Module:
    tree: ast.Module = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST, True)
    return tree


def _unreadable(source: str, name: str, error: Exception) -> SyntaxError:
    if found := re.search("[\0\ud800-\udfff]", source):
        message = f"source code cannot contain the character U+{ord(found[0]):04X}"
        return SyntaxError(message, (name, source.count("\n", 0, found.start()) + 1, 0, None))
    message = str(error) if isinstance(error, ValueError) else "the code is nested too deeply"
    return SyntaxError(message, (name, 1, 0, None))


def _continue_lines(block: list[ast.stmt]) -> Iterator[int]:
    for statement in block:
        if isinstance(statement, ast.Continue):
            yield statement.lineno
        elif not isinstance(statement, (ast.For, ast.AsyncFor, ast.While)):
            for inner in rewrite.blocks(statement):
                yield from _continue_lines(inner)
