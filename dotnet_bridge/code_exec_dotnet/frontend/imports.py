"""What can be done about an unknown name: import its one namespace, or else advise the author."""

from typing import Any

from Microsoft.CodeAnalysis import SymbolFilter

from code_exec.errors import nearest

from . import roslyn
from .references import Library
from .roslyn import NEVER, Compilation, Node, Symbol, kind

_UNKNOWN_TYPE, _UNKNOWN_NAME = "CS0246", "CS0103"
_UNKNOWN_MEMBER, _UNKNOWN_STATIC_MEMBER, _WRONG_RECEIVER = "CS1061", "CS0117", "CS1929"
_UNKNOWN = (_UNKNOWN_TYPE, _UNKNOWN_NAME, _UNKNOWN_MEMBER, _UNKNOWN_STATIC_MEMBER, _WRONG_RECEIVER)


class UnknownName:
    def __init__(self, library: Library, compilation: Compilation, error: Any, node: Node) -> None:
        self._library, self._compilation, self._node = library, compilation, node
        self._model = compilation.GetSemanticModel(node.SyntaxTree, False)
        self._name = node.Identifier.ValueText
        self._is_member = error.Id not in (_UNKNOWN_TYPE, _UNKNOWN_NAME)
        self._may_be_type = (
            error.Id == _UNKNOWN_TYPE or kind(node.Parent) == "MemberAccessExpression"
        )

    @classmethod
    def of(cls, library: Library, compilation: Compilation, error: Any) -> "UnknownName | None":
        if error.Id not in _UNKNOWN or not error.Location.IsInSource:
            return None
        root = error.Location.SourceTree.GetRoot(NEVER)
        node = root.FindNode(error.Location.SourceSpan, False, True)
        if error.Id == _WRONG_RECEIVER and kind(node.Parent) == "MemberAccessExpression":
            node = node.Parent
        node = getattr(node, "Name", node)
        if kind(node) not in ("IdentifierName", "GenericName"):
            return None
        return cls(library, compilation, error, node)

    def namespaces(self) -> list[str]:
        """Those that have such a type, or such an extension method for the receiver."""
        if self._is_member:
            found = self._with_extension()
        else:
            found = self._with_type() if self._may_be_type else set()
        return sorted(found - {""})

    def advice(self) -> str:
        if len(namespaces := self.namespaces()) > 1:
            return f" It is in several namespaces; add a using for one: {', '.join(namespaces)}."
        receiver = self._receiver() if self._is_member else None
        visible = self._model.LookupSymbols(self._node.SpanStart, receiver, None, self._is_member)
        names = {symbol.Name for symbol in visible}
        if self._may_be_type and not self._is_member:
            names |= {found.name for found in self._library.types}
        similar = nearest(self._name, names)
        return f" Did you mean '{similar}'?" if similar else ""

    def _with_type(self) -> set[str]:
        names = {self._name}
        if kind(self._node.Parent) == "Attribute":
            names.add(f"{self._name}Attribute")
        arity = self._node.Arity
        named = (t for t in self._library.types if t.name in names and not t.is_nested)
        found = {t.namespace for t in named if t.arity == arity}
        for name in names:
            declared = self._compilation.GetSymbolsWithName(name, SymbolFilter.Type, NEVER)
            found |= {_namespace(own) for own in declared if own.ContainingType is None}
        return found

    def _with_extension(self) -> set[str]:
        if (receiver := self._receiver()) is None:
            return set()
        members = list(self._compilation.GetSymbolsWithName(self._name, SymbolFilter.Member, NEVER))
        for owner in self._library.types:
            if owner.may_extend and self._name in owner.members:
                members += owner.symbol(self._compilation).GetMembers(self._name)
        return {
            _namespace(method)
            for method in map(roslyn.concrete, members)
            if str(method.Kind) == "Method"
            and method.IsExtensionMethod
            and (str(method.DeclaredAccessibility) == "Public" or method.Locations[0].IsInSource)
            and method.ReduceExtensionMethod(receiver)
        }

    def _receiver(self) -> Symbol:
        access = self._node.Parent
        if kind(access) == "MemberBindingExpression":
            outer = access.Ancestors(True)
            access = next(node for node in outer if kind(node) == "ConditionalAccessExpression")
        elif kind(access) == "AssignmentExpression":  # in an object initializer
            return roslyn.type_info(self._model, access.Parent.Parent).Type
        elif kind(access) != "MemberAccessExpression":
            return None
        return roslyn.type_info(self._model, access.Expression).Type


def _namespace(symbol: Symbol) -> str:
    return roslyn.dotted_name(symbol.ContainingNamespace)
