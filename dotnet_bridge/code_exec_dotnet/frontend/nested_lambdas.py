"""A limit on what nested lambdas may cost.

Roslyn binds a lambda once for each overload of the call around it, so each level multiplies the
time. It heeds no cancellation meanwhile, and aborting its thread can end the process. So a deep
nest is tried one level at a time, and given up while that is still cheap.
"""

from collections import defaultdict
from time import thread_time

from Microsoft.CodeAnalysis.CSharp.Syntax import (
    AnonymousFunctionExpressionSyntax,
    QueryExpressionSyntax,
)
from System.Linq import Enumerable

from . import roslyn
from .roslyn import NEVER, Compilation, Node, Tree, bounds

HARMLESS_LEVELS = 4
_ANY_BODY = "((dynamic)null)()"  # a statement, and a value of any type


def too_deep_lambda(compilation: Compilation, tree: Tree, seconds: float) -> Node:
    """A lambda or query in a nest whose outer levels alone take this long to bind. Mostly None."""

    def seconds_down_to(level: list[Node]) -> float:
        bodies = (getattr(node, "Body", node) for node in level)
        cut = roslyn.changed(tree, ((*bounds(body), _ANY_BODY) for body in bodies))
        model = compilation.ReplaceSyntaxTree(tree, cut).GetSemanticModel(cut, False)
        began = thread_time()
        model.GetMethodBodyDiagnostics(None, NEVER)
        return thread_time() - began

    trials = _levels(tree)[HARMLESS_LEVELS - 2 : -1]
    if len(trials) < 2:
        return None
    limit = seconds + 2 * seconds_down_to(trials[0])  # a long file takes its time anyway
    return next((level[0] for level in trials[1:] if seconds_down_to(level) > limit), None)


def _levels(tree: Tree) -> list[list[Node]]:
    """The lambdas and queries, by how many others are around them."""
    nodes = tree.GetRoot(NEVER).DescendantNodes(None, False)
    sorts = AnonymousFunctionExpressionSyntax, QueryExpressionSyntax
    found = [node for sort in sorts for node in Enumerable.OfType[sort](nodes)]
    levels: dict[int, list[Node]] = defaultdict(list)
    ends: list[int] = []
    for node in sorted(found, key=bounds):
        start, end = bounds(node)
        while ends and ends[-1] <= start:
            ends.pop()
        levels[len(ends)].append(node)
        ends.append(end)
    return list(levels.values())
