"""A limit on nesting. Past it Roslyn's parser takes minutes, and its binder overflows the stack."""

from itertools import accumulate

from Microsoft.CodeAnalysis.CSharp import SyntaxFactory

from code_exec.contract import Diagnostic, Refusal, encodable
from code_exec.errors import compile_refusal

from . import roslyn
from .roslyn import NEVER, Tree, bounds, kind

MAX_DEPTH = 500
_NOT_IN_TYPES = (";", "{", "=>", "&&", "||")
_STEPS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def parse_within_depth(name: str, text: str) -> Tree:
    if sum(map(text.count, "([{<")) > MAX_DEPTH:
        _check_brackets(name, text)
    tree = roslyn.parse(text)
    if len(text) > 2 * MAX_DEPTH:
        _check_nodes(name, tree)
    return tree


def _check_brackets(name: str, text: str) -> None:
    # An interpolated string is one token, and the lexer itself recurses into its holes.
    if "$" in text and max(accumulate((c == "{") - (c == "}") for c in text)) > 2 * MAX_DEPTH:
        raise _too_deep(name, 1)
    depth, angles, line = 0, 0, 1
    for token in SyntaxFactory.ParseTokens(encodable(text), 0, 0, roslyn.OPTIONS):
        word = token.Text
        depth = max(depth + _STEPS.get(word, 0), 0)
        # A `<` may be a comparison, which nothing closes, but type arguments hold no `;` or `&&`.
        angles = 0 if word in _NOT_IN_TYPES else max(angles + (word == "<") - (word == ">"), 0)
        if depth + angles > MAX_DEPTH:
            raise _too_deep(name, line)
        line += token.ToFullString().count("\n")


def _check_nodes(name: str, tree: Tree) -> None:
    ends: list[int] = []
    for node in tree.GetRoot(NEVER).DescendantNodes(None, False):
        if kind(node) != "BinaryExpression":  # Roslyn handles a long sum without recursion
            start, end = bounds(node)
            while ends and ends[-1] <= start:
                ends.pop()
            ends.append(end)
            if len(ends) > MAX_DEPTH:
                raise _too_deep(name, tree.GetText(NEVER).Lines.IndexOf(start) + 1)


def _too_deep(name: str, line: int) -> Refusal:
    fault: Diagnostic = {
        "file": name,
        "line": line,
        "column": 0,
        "id": "CS8078",
        "severity": "error",
        "message": f"The code nests more than {MAX_DEPTH} levels deep.",
    }
    return compile_refusal([fault])
