"""What a Python snippet's names stand for, through imports and aliases."""

import ast
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

MAX_MEANINGS = 64
ALIAS_PASSES = 3
OWN = "<own>"  # the author's own class, or an object of it
_SAME_MODULE = {"posix": "os", "nt": "os"}
_IMPORTERS = ("__import__", "importlib.import_module")


class Bindings:
    """What one file binds."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.own_methods: set[str] = set()
        self.bound: set[str] = set()
        self.meanings: dict[str, set[str]] = defaultdict(set)
        self.assignments: list[tuple[str, ast.expr]] = []
        self.star_modules: list[str] = []
        for node in nodes:
            self._note(node)
        self.assignments.sort(key=lambda assignment: assignment[1].lineno)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, ast.Store()):
                self.bound.add(name)
            case ast.ClassDef(name, body=body):
                self.meanings[name].add(OWN)
                self.own_methods.update(getattr(member, "name", "") for member in body)
            case ast.arg("self" | "cls" as name):
                self.meanings[name].add(OWN)
            case ast.arg(name) if name not in sys.stdlib_module_names:  # it hides none elsewhere
                self.bound.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self.bound.add(name)
            case ast.Import(aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.meanings[alias.asname or module].add(_SAME_MODULE.get(module, module))
            case ast.ImportFrom(source, aliases):
                module = _SAME_MODULE.get(source or "?", source or "?")
                for alias in aliases:
                    if alias.name == "*":
                        self.star_modules.append(module)
                    self.meanings[alias.asname or alias.name].add(f"{module}.{alias.name}")
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self._assign(target, value)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(name), _:
                self.assignments.append((name, value))
            case ast.Tuple(targets) | ast.List(targets), ast.Tuple(values) | ast.List(values):
                for pair in zip(targets, values, strict=False):
                    self._assign(*pair)


class Names:
    """What each name of a namespace may stand for, whatever the order or scope of its bindings."""

    def __init__(self, files: Sequence[Bindings], star_modules: Sequence[str]) -> None:
        self.own_methods = {name for file in files for name in file.own_methods}
        self._bound = {name for file in files for name in file.bound}
        self._star_modules = [*star_modules, *(m for file in files for m in file.star_modules)]
        self._meanings: dict[str, set[str]] = defaultdict(set)
        for file in files:
            for name, meanings in file.meanings.items():
                self._meanings[name] |= meanings
        self._follow([assignment for file in files for assignment in file.assignments])

    def aliases_of(self, words: Container[str]) -> set[str]:
        """The names that may stand for something whose last word is among these."""
        return {
            name
            for name, meanings in self._meanings.items()
            if any(dotted.rpartition(".")[2] in words for dotted in meanings)
        }

    def resolve(self, node: ast.expr) -> set[str]:
        """The dotted names that an expression may be. `?` is unknown; `f()` is f's result."""
        match node:
            case ast.Name(name):
                return self._resolve_name(name)
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]
            ):
                return {f"{prefix}.{name}" for prefix in self.resolve(owner) or {"?"}}
            case ast.Call(function, arguments):
                called = self.resolve(function)
                match arguments:
                    case [ast.Constant(str(module)), *_] if called.intersection(_IMPORTERS):
                        return {module}
                return {name if name == OWN else f"{name}()" for name in called}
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

    def _follow(self, assignments: list[tuple[str, ast.expr]]) -> None:
        """In source order, and again for aliases that a function uses before they are made."""
        for _ in range(ALIAS_PASSES):
            for name, value in assignments:
                # Short names only, or `node = node.parent` would make ever more of them.
                found = {dotted for dotted in self.resolve(value) if dotted.count(".") < 3}
                if len(known := self._meanings[name]) < MAX_MEANINGS:
                    known |= found
