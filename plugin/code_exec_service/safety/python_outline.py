"""What the safety check needs of one file's syntax tree. An unchanged include is read once."""

import ast
import contextlib
import functools
from collections import defaultdict
from typing import NamedTuple

from .python_names import Bindings

_ONLY_LOOK = ("isinstance", "issubclass", "help", "dir", "type", "print", "repr", "callable")


class Outline(NamedTuple):
    bindings: Bindings
    mentions: dict[str, list[ast.expr]]  # what is read, by its last word
    calls: dict[ast.expr, ast.Call]  # by what they call
    handed_on: dict[ast.expr, bool]  # arguments, and whether their function may call them


def _outline(text: str) -> Outline:
    nodes = _nodes(text)
    found = Outline(Bindings(nodes), defaultdict(list), {}, {})
    for node in nodes:
        match node:
            case (
                ast.Name(word, ast.Load())
                | ast.Attribute(_, word, ast.Load())
                | ast.Call(ast.Name("getattr"), [_, ast.Constant(str(word)), *_])
            ):
                found.mentions[word].append(node)
        if isinstance(node, ast.Call):
            found.calls[node.func] = node
            looks = isinstance(node.func, ast.Name) and node.func.id in _ONLY_LOOK
            arguments = (*node.args, *(each.value for each in node.keywords))
            found.handed_on.update(dict.fromkeys(arguments, not looks))
    return found


# An outline takes a hundred times the room of its text, and most snippets come only once.
outline_of_include = functools.lru_cache(maxsize=256)(_outline)
outline_of_snippet = functools.lru_cache(maxsize=4)(_outline)


def _nodes(text: str) -> list[ast.AST]:
    """Every node but those of annotations. A file that does not parse cannot run either."""
    try:
        nodes: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError):
        return []
    for node in nodes:
        match node:
            case ast.Call(ast.Name("exec" | "eval"), [ast.Constant(str(inner)), *_]):
                with contextlib.suppress(SyntaxError, ValueError, RecursionError):
                    nodes.append(ast.increment_lineno(ast.parse(inner), node.lineno - 1))
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        nodes += (child for child in ast.iter_child_nodes(node) if child is not annotation)
    return nodes
