"""The author's parts laid out as a program. `#line` directives keep each one's place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from . import roslyn
from .roslyn import Tree, bounds
from .source import Source

CLASS, METHOD = "__Snippet", "__Top__"
REQUEST_FILE = "<request>"
_GENERATED = '\n#line 1 "<generated>"\n'


@dataclass(frozen=True)
class LastExpression:
    """It stands as `(expression);` until its type is known."""

    position: int
    is_result: bool
    has_semicolon: bool


@dataclass(frozen=True)
class Layout:
    body: Tree
    declarations: list[Tree]
    last_expressions: list[LastExpression]


def with_main_as_caller(image: bytes) -> bytes:
    """Have `[CallerMemberName]` give the name that top-level statements have in any C# program.

    No source can spell that name, so the string is changed in the assembly. It is as long as ours.
    """
    ours, usual = (b"\x0f" + name.encode("utf-16-le") for name in (METHOD, "<Main>$"))
    return image.replace(ours, usual)


def from_request(text: str) -> str:
    """Mark code whose faults are the request's, not the author's."""
    return f'\n#line 1 "{REQUEST_FILE}"\n{text}{_GENERATED}'


def lay_out(sources: Sequence[Source], prologue: str, epilogue: str, is_async: bool) -> Layout:
    """The statements of all sources run in order in one method. The snippet is the last."""
    runnable = [source for source in sources if source.statements or source.result]
    usings = {
        source.placed(using).rpartition("\n")[2].strip(): source.placed(using)
        for source in sources
        for using in source.usings
        if source in runnable or source is sources[-1]
    }
    is_async = is_async or any(source.awaits() for source in runnable)
    returns = "async global::System.Threading.Tasks.Task<object>" if is_async else "object"
    text = "".join(usings.values())
    text += f"{_GENERATED}static class {CLASS} {{ public static {returns} {METHOD}() {{{prologue}"
    last_expressions = []
    for source in runnable:
        text += source.placed_statements
        if source.result:
            text += source.directive(source.result[0])
            is_result, position = source is sources[-1], roslyn.units(text)
            last_expressions.append(
                LastExpression(position, is_result, source.result_has_semicolon)
            )
            text += f"({source.placed(source.result)});"
    text += f"{_GENERATED}{epilogue} return null; }} static string[] args => []; }}"
    return Layout(roslyn.parse(text), declaration_trees(sources), last_expressions)


def declaration_trees(sources: Iterable[Source]) -> list[Tree]:
    trees = []
    for number, source in enumerate(sources):
        if not (source.declarations or source.extensions):
            continue
        text = source.placed(*source.usings, *source.declarations)
        for node in source.extensions:
            static = "" if "static" in roslyn.modifiers(node) else "static"
            text += f"{_GENERATED}static partial class __Extensions{number} {{ public {static}"
            text += f"{source.placed(bounds(node))} }}"
        trees.append(roslyn.parse(text, f"{number}.cs"))
    return trees
