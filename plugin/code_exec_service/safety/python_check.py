"""Finding destructive calls in Python's syntax tree, through imports and aliases."""

import ast
import functools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..records import Finding

Kind = Literal["destructive", "leaves_level", "saves"]

MAX_FINDINGS = 50
MAX_MEANINGS = 64
ALIAS_PASSES = 3
_SAME_MODULE = {"posix": "os", "nt": "os"}
_IMPORTERS = ("__import__", "importlib.import_module")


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
    code: str, includes: Sequence[tuple[str, str, bool]], rules: tuple[Rule, ...]
) -> list[Finding]:
    """Each include is its name, its text, and whether it runs in the snippet's namespace."""
    files = (*includes, ("snippet.py", code, True))
    by_word, any_word = _index(rules)
    # Most snippets never spell the last word of any rule, and need no parsing.
    if not any(any_word.search(text) or not text.isascii() for _, text, _ in files):
        return []
    trees = [(name, _parse(text), shared) for name, text, shared in files]
    shared_names = _Names([tree for _, tree, shared in trees if shared])
    findings: list[Finding] = []
    for name, tree, shared in trees:
        found = _findings(name, tree, shared_names if shared else _Names([tree]), by_word)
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
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        nodes += (child for child in ast.iter_child_nodes(node) if child is not annotation)
    return tuple(nodes)


class _Names:
    """What each name of a namespace may stand for, whatever the order or scope of its bindings."""

    def __init__(self, trees: Sequence[Sequence[ast.AST]]) -> None:
        self.own_functions: set[str] = set()
        self._bound: set[str] = set()
        self._meanings: dict[str, set[str]] = defaultdict(set)
        self._assignments: list[tuple[str, ast.expr]] = []
        self._star_modules: list[str] = []
        for tree in trees:
            for node in tree:
                self._note(node)
        self._follow_assignments()

    def resolve(self, node: ast.expr) -> set[str]:
        """The dotted names that an expression may be. `?` stands for an unknown object."""
        match node:
            case ast.Name(name):
                return self._resolve_name(name)
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]
            ):
                return {f"{prefix}.{name}" for prefix in self.resolve(owner) or {"?"}}
            case ast.Call(function, [ast.Constant(str(module)), *_]):
                return {module} if self.resolve(function).intersection(_IMPORTERS) else set()
            case ast.Subscript(table, ast.Constant(str(module))):
                return {module} if "sys.modules" in self.resolve(table) else set()
            case ast.NamedExpr(value=value):
                return self.resolve(value)
            case ast.IfExp(body=first, orelse=second):
                return self.resolve(first) | self.resolve(second)
        return set()

    def _resolve_name(self, name: str) -> set[str]:
        if name in self._bound or name in self._meanings:
            return self._meanings.get(name, set())
        # A builtin, or imported for the author.
        return {name, *(f"{module}.{name}" for module in self._star_modules)}

    def _follow_assignments(self) -> None:
        """In source order, and again for aliases that a function uses before they are made."""
        self._assignments.sort(key=lambda assignment: assignment[1].lineno)
        for _ in range(ALIAS_PASSES):
            for name, value in self._assignments:
                # Short names only, or `node = node.parent` would make ever more of them.
                found = {dotted for dotted in self.resolve(value) if dotted.count(".") < 3}
                if len(known := self._meanings[name]) < MAX_MEANINGS:
                    known |= found

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, ast.Store()) | ast.ClassDef(name):
                self._bound.add(name)
            case ast.arg(name) if name not in sys.stdlib_module_names:  # it hides none elsewhere
                self._bound.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self._bound.add(name)
                self.own_functions.add(name)
            case ast.Import(aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._meanings[alias.asname or module].add(_SAME_MODULE.get(module, module))
            case ast.ImportFrom(source, aliases):
                module = _SAME_MODULE.get(source or "?", source or "?")
                for alias in aliases:
                    if alias.name == "*":
                        self._star_modules.append(module)
                    self._meanings[alias.asname or alias.name].add(f"{module}.{alias.name}")
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self._assign(target, value)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(name), _:
                self._assignments.append((name, value))
            case ast.Tuple(targets) | ast.List(targets), ast.Tuple(values) | ast.List(values):
                for pair in zip(targets, values, strict=False):
                    self._assign(*pair)


def _findings(
    file: str, tree: Sequence[ast.AST], names: _Names, by_word: dict[str, list[Rule]]
) -> Iterator[Finding]:
    """A mention counts as well as a call, because `map(os.remove, paths)` deletes too."""
    calls = {node.func: node for node in tree if isinstance(node, ast.Call)}
    seen = set()
    for node in tree:
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
            continue
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            continue
        for dotted in sorted(names.resolve(node)):
            owner, _, word = dotted.rpartition(".")
            for rule in by_word.get(word, ()):
                if rule.name.startswith("*."):
                    # The author's own `def unlink` is checked by what it does, not by its name.
                    matches = bool(owner) and word not in names.own_functions
                else:
                    matches = dotted == rule.name
                call = calls.get(node)
                applies = matches and (rule.when is None or (call and rule.when(call)))
                if applies and (node.lineno, word) not in seen:
                    seen.add((node.lineno, word))
                    yield {
                        "file": file,
                        "line": node.lineno,
                        "call": dotted.removeprefix("?."),
                        "reason": rule.reason,
                        "kind": rule.kind,
                    }
