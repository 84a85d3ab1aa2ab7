"""Pygments, which is slow to load and so is loaded in the background."""

from collections.abc import Iterator
from functools import cache
from typing import Any

Span = tuple[int, int, str]  # start, length and kind

MAX_COLOURED_COLUMNS = 2_000
_PAUSE_FROM_COLUMN = 200
_KINDS = (
    ("Comment", "comment"),
    ("Literal.String", "string"),
    ("Literal.Number", "number"),
    ("Keyword.Type", "builtin"),
    ("Keyword", "keyword"),
    ("Operator.Word", "keyword"),
    ("Name.Builtin", "builtin"),
    ("Name.Exception", "builtin"),
    ("Name.Function", "function"),
    ("Name.Class", "function"),
    ("Name.Decorator", "decorator"),
)


@cache
def lexer_for(language: str) -> Any:
    from pygments.lexer import inherit
    from pygments.token import Keyword, Name

    if language == "python":
        from pygments.lexers.python import PythonLexer

        return PythonLexer()
    if language == "csharp":
        from pygments.lexers.dotnet import CSharpLexer

        return CSharpLexer(unicodelevel="none")  # type: ignore[no-untyped-call]
    from pygments.lexers.gdscript import GDScriptLexer

    class Godot4Lexer(GDScriptLexer):
        tokens = {  # noqa: RUF012
            "root": [(r"@\w+", Name.Decorator), (r"\b(await|when|super)\b", Keyword), inherit]
        }

    return Godot4Lexer()


def lines_of_spans(lexer: Any, code: str) -> Iterator[tuple[int, list[Span]] | None]:
    """Each line's number and spans, and within a long line a None where the caller may pause.

    The whole text is lexed, for strings of several lines. Columns count UTF-16 units. A very long
    line gets no spans: they would have Qt lay it out a second time at every key.
    """
    spans: list[Span] = []
    line = column = 0
    for _, token, text in lexer.get_tokens_unprocessed(f"{code}\n"):
        kind = _kind(token)
        for number, piece in enumerate(text.split("\n")):
            if number:
                yield line, spans if column <= MAX_COLOURED_COLUMNS else []
                spans, line, column = [], line + 1, 0
            length = utf16_length(piece)
            if kind and length and column <= MAX_COLOURED_COLUMNS:
                spans.append((column, length, kind))
            column += length
        if column > _PAUSE_FROM_COLUMN:
            yield None


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


@cache
def _kind(token: object) -> str:
    return next((kind for name, kind in _KINDS if str(token).startswith(f"Token.{name}")), "")
