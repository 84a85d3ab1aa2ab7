"""One file of the author's, sorted into usings, declarations, statements and a last expression."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from Microsoft.CodeAnalysis.CSharp import SyntaxFactory

from . import roslyn
from .depth import parse_within_depth
from .roslyn import NEVER, Node, bounds, kind

Range = tuple[int, int]

SNIPPET_FILE = "snippet.cs"
DECLARATIONS = {
    *("ClassDeclaration", "StructDeclaration", "RecordDeclaration", "InterfaceDeclaration"),
    *("EnumDeclaration", "DelegateDeclaration"),
    *("NamespaceDeclaration", "FileScopedNamespaceDeclaration"),
}
FUNCTIONS = {
    *("LocalFunctionStatement", "SimpleLambdaExpression", "ParenthesizedLambdaExpression"),
    "AnonymousMethodExpression",
}
_ACCESS = {"public", "private", "protected", "internal"}
_MEMBER_MODIFIERS = {
    "LocalFunctionStatement": _ACCESS,
    "MethodDeclaration": _ACCESS,
    "LocalDeclarationStatement": _ACCESS | {"static", "readonly"},
    "FieldDeclaration": _ACCESS | {"static", "readonly"},
}
_ONLY_IN_TYPES = {
    *("PropertyDeclaration", "IndexerDeclaration", "EventDeclaration", "EventFieldDeclaration"),
    *("OperatorDeclaration", "ConversionOperatorDeclaration", "ExtensionBlockDeclaration"),
    *("ConstructorDeclaration", "DestructorDeclaration"),
}
_KEPT_DIRECTIVES = ("#nullable", "#pragma")
_LATE_USING, _LATE_STATEMENT, _NO_SEMICOLON = "CS1529", "CS8803", "CS1002"
_NO_ENDIF = "CS1027"
_MAX_MISREAD_MEMBERS = 4
_EFFECTS = re.compile(r"\w*(Assignment|Increment|Decrement)Expression")


class Source:
    def __init__(self, name: str, text: str, functions_only: bool = False) -> None:
        """A file from an included folder offers its types and functions, and is not run."""
        self.name = name
        self.lines = roslyn.lines(text)
        self._written = text
        self._addressed = set(re.findall(r"&(\w+)", text))
        self._original = self._tree = parse_within_depth(name, text)
        self.errors: list[Any] = []
        self.usings: list[Range] = []
        self._late_usings: set[Range] = set()
        self.declarations: list[Range] = []
        self.extensions: list[Node] = []
        self.statements: list[Node] = []
        self.result: Range | None = None
        self.result_has_semicolon = False
        self._unterminated = -1  # the end of a last statement that lacks its semicolon
        self._tidy()
        self._sort()
        self._find_result()
        if functions_only:
            self.result = None
            self.statements = [s for s in self.statements if kind(s) == "LocalFunctionStatement"]

    def variables(self) -> set[str]:
        """The names that are declared at the top level."""
        found = (s for s in self.statements if kind(s) == "LocalDeclarationStatement")
        return {v.Identifier.ValueText for s in found for v in s.Declaration.Variables}

    def misplaced(self) -> list[Node]:
        """The members that only a type can have."""
        return [node for node in self.statements if kind(node) in _ONLY_IN_TYPES]

    def yields(self) -> list[Node]:
        """Those at the top level, which would make an iterator of the method around them."""
        if "yield" not in self._written:
            return []
        statements = [node for node in self.statements if kind(node) != "MethodDeclaration"]
        return [n for n in _outside_functions("yield", statements) if kind(n) == "YieldStatement"]

    def main_function(self) -> Node:
        """`Main`, if the file only defines things and nothing in it names `Main` again."""
        if self.result or any(kind(node) not in _MEMBER_MODIFIERS for node in self.statements):
            return None
        tokens = self._tree.GetRoot(NEVER).DescendantTokens(None, False)
        if "Main" not in self._written or sum(t.Text == "Main" for t in tokens) != 1:
            return None
        functions = (node for node in self.statements if hasattr(node, "ParameterList"))
        return next((node for node in functions if node.Identifier.Text == "Main"), None)

    def awaits(self) -> bool:
        if "await" not in self._written:
            return False
        nodes = list(self.statements)
        if self.result:
            # On its own, `await (x)` would be read as a call.
            function = f"async void F() {{ _ = {self._text(*self.result)}; }}"
            nodes.append(SyntaxFactory.ParseStatement(function).Body)
        found = _outside_functions("await", nodes)
        return any(hasattr(node, "AwaitKeyword") and node.AwaitKeyword.Text for node in found)

    @cached_property
    def placed_statements(self) -> str:
        return self.placed(*map(bounds, self.statements))

    def placed(self, *parts: Range) -> str:
        """Parts of the text, with the directives and spaces that keep their lines and columns."""
        lines = self._original.GetText(NEVER).Lines
        pieces, reached = [], -1
        for start, end in parts:
            line_start = lines.GetLineFromPosition(start).Start
            if not line_start <= reached <= start:
                pieces.append(self.directive(start))
                reached = line_start
            pieces += " " * (start - reached), self._text(start, end)
            reached = end
            if end == self._unterminated:
                pieces.append(";")
                reached = -1
        return "".join(pieces)

    def directive(self, position: int) -> str:
        line = self._original.GetText(NEVER).Lines.IndexOf(position) + 1
        return f'\n#line {line} "{self.name}"\n'

    def _text(self, start: int, end: int) -> str:
        tree = self._original if (start, end) in self._late_usings else self._tree
        return roslyn.text_between(tree, start, end)

    def _tidy(self) -> None:
        """Blank what cannot stay once the parts are moved. Every position stays as it was."""
        root = self._tree.GetRoot(NEVER)
        blanks = self._directives(root) if root.ContainsDirectives else []
        for member in root.Members:
            node = member.Statement if kind(member) == "GlobalStatement" else member
            unwanted = _MEMBER_MODIFIERS.get(kind(node))
            if unwanted is _ACCESS and self._may_lose_static(node):
                unwanted = _ACCESS | {"static"}
            if kind(node) in DECLARATIONS and self.name == SNIPPET_FILE:
                unwanted = {"file"}  # its statements will stand in another tree
            if unwanted:
                blanks += (bounds(word) for word in node.Modifiers if word.Text in unwanted)
        self.usings = [bounds(using) for using in root.Usings]
        if root.ContainsDiagnostics:
            for error in roslyn.errors(root.GetDiagnostics()):
                span = error.Location.SourceSpan
                node = root.FindToken(span.Start, False).Parent
                if error.Id == _LATE_USING and not _in_namespace(node, span.Start):
                    self.usings.append((span.Start, span.End))
                    self._late_usings.add((span.Start, span.End))
                    blanks.append((span.Start, span.End))
                elif error.Id == _NO_ENDIF or any(
                    start <= span.Start < end and self._is_directive(start) for start, end in blanks
                ):
                    self.errors.append(error)
        spaces = ((start, end, self._blank(start, end)) for start, end in sorted(set(blanks)))
        self._tree = roslyn.changed(self._tree, spaces)

    def _may_lose_static(self, function: Node) -> bool:
        """Authors write `static` as on a method, which may use the fields and other methods."""
        is_pointed_to = function.Identifier.Text in self._addressed
        return not (
            is_pointed_to or _is_extension(function) or "extern" in roslyn.modifiers(function)
        )

    def _is_directive(self, position: int) -> bool:
        return self._text(position, position + 1) == "#"

    def _directives(self, root: Node) -> list[Range]:
        found = []
        for trivia in root.DescendantTrivia(None, False):
            if trivia.IsDirective:
                if not trivia.ToString().startswith(_KEPT_DIRECTIVES):
                    found.append(bounds(trivia))
            elif str(roslyn.syntax_kind(trivia)) == "DisabledTextTrivia":
                found.append(bounds(trivia))
        return found

    def _blank(self, start: int, end: int) -> str:
        lines = self._text(start, end).split("\n")
        return "\n".join(" " * roslyn.units(line) for line in lines)

    def _sort(self) -> None:
        root = self._tree.GetRoot(NEVER)
        self.declarations = [bounds(attributes) for attributes in root.AttributeLists]
        for member in root.Members:
            node = member.Statement if kind(member) == "GlobalStatement" else member
            if kind(node) in DECLARATIONS:
                self.declarations.append(bounds(node))
            elif _is_extension(node):
                self.extensions.append(node)
            elif kind(node) != "EmptyStatement":
                self.statements.append(node)

    def _find_result(self) -> None:
        """The parser reads a last `x * y` or `x` as a broken declaration, so it is read again."""
        root = self._tree.GetRoot(NEVER)
        faults = roslyn.errors(root.GetDiagnostics()) if root.ContainsDiagnostics else []
        faults = [fault for fault in faults if fault.Id != _LATE_STATEMENT]
        runnable = [
            node
            for node in self.statements
            if kind(node) != "LocalFunctionStatement" or not (node.Body or node.ExpressionBody)
        ]
        end = self._end_of(runnable[-1]) if runnable else 0
        for first in runnable[-_MAX_MISREAD_MEMBERS:]:
            if self._read_result(first, runnable[-1], end):
                start = first.SpanStart
                self.statements = [s for s in self.statements if not start <= s.SpanStart < end]
                faults = [fault for fault in faults if not _is_about(fault, start, end)]
                break
        last_end = runnable[-1].Span.End if runnable else -1
        for fault in faults:
            if fault.Id == _NO_SEMICOLON and fault.Location.SourceSpan.Start == last_end:
                self._unterminated = last_end
            else:
                self.errors.append(fault)

    def _end_of(self, last: Node) -> int:
        """Where the next part begins. Tokens that the parser skipped lie beyond the node's span."""
        starts = [node.SpanStart for node in (*self.statements, *self.extensions)]
        starts += (start for start, _ in self.declarations)
        return min((s for s in starts if s > last.SpanStart), default=int(self._tree.Length))

    def _read_result(self, first: Node, last: Node, end: int) -> bool:
        start = first.SpanStart
        if not first.ContainsDiagnostics and first.ToString().endswith((";", "}")):
            is_product = (
                kind(first) == "LocalDeclarationStatement"
                and kind(first.Declaration.Type) == "PointerType"
                and "=" not in first.ToString()
            )
            if start != last.SpanStart or not (is_product or kind(first) == "ExpressionStatement"):
                return False
        text = self._text(start, end)
        expression = SyntaxFactory.ParseExpression(text, 0, roslyn.OPTIONS, False)
        length = expression.Span.End
        rest = SyntaxFactory.ParseCompilationUnit(self._text(start + length, end))
        leftovers = [token.Text for token in rest.DescendantTokens(None, False) if token.Text]
        if roslyn.errors(expression.GetDiagnostics()) or rest.ContainsSkippedText:
            return False
        if set(leftovers) - {";"} or kind(expression) == "ThrowExpression":
            return False
        if leftovers and _EFFECTS.fullmatch(str(roslyn.syntax_kind(expression))):
            return False
        self.result, self.result_has_semicolon = (start, start + length), bool(leftovers)
        return True


def _is_about(fault: Any, start: int, end: int) -> bool:
    """A semicolon that is missing at the start belongs to the statement before."""
    return bool(start + (fault.Id == _NO_SEMICOLON) <= fault.Location.SourceSpan.Start <= end)


def _is_extension(node: Node) -> bool:
    if kind(node) not in ("LocalFunctionStatement", "MethodDeclaration"):
        return False
    return any("this" in roslyn.modifiers(given) for given in node.ParameterList.Parameters)


def _in_namespace(node: Node, position: int) -> bool:
    return any(
        "Namespace" in kind(outer) and outer.SpanStart <= position < outer.Span.End
        for outer in node.AncestorsAndSelf(True)
    )


def _outside_functions(word: str, nodes: Sequence[Node]) -> Iterator[Node]:
    """Those that have the word. Not by recursion: a long sum is as deep as it has terms."""
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        name = kind(node)
        if name not in FUNCTIONS and (name == "BinaryExpression" or word in node.ToString()):
            yield node
            waiting += node.ChildNodes()
