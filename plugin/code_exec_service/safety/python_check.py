"""Finding destructive calls in Python's syntax tree, through imports and aliases."""

import ast
import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..records import Finding
from .python_names import OWN, Names

Kind = Literal["destructive", "leaves_level", "saves"]

MAX_FINDINGS = 50
_ONLY_LOOK = ("isinstance", "issubclass", "help", "dir", "type", "print", "repr", "callable")


class Rule(NamedTuple):
    """`name` is a dotted name, or `*.method` for that method of any object.

    `when` narrows the rule to some calls, by their arguments.
    """

    name: str
    reason: str
    kind: Kind = "destructive"
    when: Callable[[ast.Call], bool] | None = None


def rules_for(reason: str, names: str, kind: Kind = "destructive") -> list[Rule]:
    return [Rule(name, reason, kind) for name in names.split()]


def check_python(
    code: str,
    includes: Sequence[tuple[str, str, bool]],
    rules: tuple[Rule, ...],
    imports: Sequence[str] = (),
) -> list[Finding]:
    """Each include is its name, its text, and whether it runs in the snippet's namespace.

    The attributes of `imports` need no module before them.
    """
    files = (*includes, ("snippet.py", code, True))
    by_word, any_word = _index(rules)
    # Most snippets never spell the last word of any rule, and need no parsing.
    if not any(any_word.search(text) or not text.isascii() for _, text, _ in files):
        return []
    trees = [(name, _parse(text), shared) for name, text, shared in files]
    shared_names = Names([tree for _, tree, shared in trees if shared], imports)
    findings: list[Finding] = []
    for name, tree, shared in trees:
        found = _findings(name, tree, shared_names if shared else Names([tree], imports), by_word)
        findings += sorted(found, key=lambda finding: finding["line"])
    return sorted(findings, key=lambda finding: finding["kind"])[:MAX_FINDINGS]


@functools.cache
def _index(rules: tuple[Rule, ...]) -> tuple[dict[str, list[Rule]], re.Pattern[str]]:
    by_word = defaultdict(list)
    for rule in rules:
        by_word[rule.name.rpartition(".")[2]].append(rule)
    return dict(by_word), re.compile(rf"\b(?:{'|'.join(by_word)})\b")


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> tuple[ast.AST, ...]:
    """Every node but those of annotations. A file that does not parse cannot run either."""
    try:
        nodes: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError):
        return ()
    for node in nodes:
        match node:
            case ast.Call(ast.Name("exec" | "eval"), [ast.Constant(str(inner)), *_]):
                with contextlib.suppress(SyntaxError, ValueError, RecursionError):
                    nodes.append(ast.increment_lineno(ast.parse(inner), node.lineno - 1))
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        nodes += (child for child in ast.iter_child_nodes(node) if child is not annotation)
    return tuple(nodes)


def _findings(
    file: str, tree: Sequence[ast.AST], names: Names, by_word: dict[str, list[Rule]]
) -> Iterator[Finding]:
    """A mention counts as well as a call, because `map(os.remove, paths)` deletes too."""
    calls = {node.func: node for node in tree if isinstance(node, ast.Call)}
    handed_on: dict[ast.expr, bool] = {}  # to a function that may call it, or to one that will not
    for function, call in calls.items():
        looks = isinstance(function, ast.Name) and function.id in _ONLY_LOOK
        handed_on |= dict.fromkeys((*call.args, *(each.value for each in call.keywords)), not looks)
    seen = set()
    for node in tree:
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
            continue
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            continue
        for dotted in sorted(names.resolve(node)):
            owner, _, word = dotted.rpartition(".")
            for rule in by_word.get(word, ()):
                if not rule.name.startswith("*."):
                    matches = dotted == rule.name and handed_on.get(node, True)
                elif owner == OWN and word in names.own_methods:
                    matches = False  # it is judged by what it does, not by its name
                else:  # by the name alone, it may as well be somebody's plain attribute
                    matches = bool(owner) and handed_on.get(node, node in calls)
                if rule.when is not None:
                    matches = matches and node in calls and rule.when(calls[node])
                if matches and (node.lineno, word, rule.kind) not in seen:
                    seen.add((node.lineno, word, rule.kind))
                    yield {
                        "file": file,
                        "line": node.lineno,
                        "call": dotted.removeprefix("?.").removeprefix(f"{OWN}."),
                        "reason": rule.reason,
                        "kind": rule.kind,
                    }
