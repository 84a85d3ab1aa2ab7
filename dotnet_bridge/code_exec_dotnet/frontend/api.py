"""Look-up and completion from the host's assemblies."""

import re

from Microsoft.CodeAnalysis import SymbolDisplayFormat, SymbolDisplayMemberOptions
from Microsoft.CodeAnalysis import SymbolDisplayParameterOptions as ParameterOptions

from code_exec.sources import clean_source
from code_exec_service.api_search import best_matches, starting_with
from code_exec_service.records import ApiEntry, Completions

from ..documentation import Documentation
from ..sdk import Sdk
from . import roslyn
from .depth import parse_within_depth
from .nested_lambdas import too_deep_lambda
from .references import References
from .roslyn import NEVER, Model, Node, Symbol, kind
from .source import SNIPPET_FILE

MAX_OVERLOADS = 8
_CURSOR = "__cursor"
_SIGNATURE = SymbolDisplayFormat.MinimallyQualifiedFormat.AddMemberOptions(
    SymbolDisplayMemberOptions.IncludeModifiers
).AddParameterOptions(ParameterOptions.IncludeExtensionThis)
_KINDS = {"Namespace": "module", "Local": "variable", "Parameter": "variable"}
_TYPE_KINDS = ("NamedType", "Namespace")


class Api:
    def __init__(self, references: References, sdk: Sdk) -> None:
        self._references = references
        self._documentation = Documentation(sdk.reference_files(".xml"))

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        library = self._references.current()
        index = library.names
        entries = []
        # Names that are not public are in the index too, and drop out here.
        for name in best_matches(query, index, 4 * limit):
            symbols = [
                symbol
                for owner, member in index[name]
                for symbol in _public(owner.symbol(library.compilation), member)
            ]
            if symbols:
                path = index[name][0][0].assembly.path
                doc = self._documentation.summary(symbols[0].GetDocumentationCommentId(), path)
                entries.append(_entry(name, symbols, doc))
        return entries[:limit]

    def complete(self, code: str, offset: int) -> Completions:
        before = code[:offset]
        prefix = re.split(r"\W", before)[-1]
        start = offset - len(prefix)
        head = clean_source(before[:start])
        rest = re.sub(r"^\w*", "", code[offset:])
        # The semicolon keeps the next line from being read as the rest of this one.
        rest = re.sub(r"$", ";", rest, count=1, flags=re.MULTILINE)
        tree = parse_within_depth(SNIPPET_FILE, f"{head}{_CURSOR}{rest}")
        position = roslyn.units(head)
        token = tree.GetRoot(NEVER).FindToken(position, False)
        compilation = self._references.current().with_trees([tree])
        # The cursor is no token in a string, a number or a comment.
        if token.Text != _CURSOR or too_deep_lambda(compilation, tree, seconds=0.1):
            return {"start": offset, "items": []}
        model = compilation.GetSemanticModel(tree, False)
        symbols: dict[str, list[Symbol]] = {}
        for symbol in _visible(model, token.Parent, position):
            symbols.setdefault(symbol.Name, []).append(symbol)
        names = starting_with(prefix, filter(str.isidentifier, symbols.keys() - {_CURSOR}))
        return {"start": start, "items": [_entry(name, symbols[name][:1], "") for name in names]}


def _public(owner: Symbol, member: str | None) -> list[Symbol]:
    found = owner.GetMembers(member) if member else [owner]
    return [symbol for symbol in found if str(symbol.DeclaredAccessibility) == "Public"]


def _visible(model: Model, name: Node, position: int) -> list[Symbol]:
    parent = name.Parent
    if kind(parent) == "MemberBindingExpression":
        outer = parent.Ancestors(True)
        left = next(
            node for node in outer if kind(node) == "ConditionalAccessExpression"
        ).Expression
    elif (
        kind(parent) in ("MemberAccessExpression", "QualifiedName") and parent.SpanStart < position
    ):
        left = next(iter(parent.ChildNodes()))
    else:
        return list(model.LookupSymbols(position, None, None, False))
    owner = roslyn.symbol_of(model, left)
    if owner and str(owner.Kind) in _TYPE_KINDS:
        return list(model.LookupStaticMembers(position, owner, None))
    if (instance := roslyn.type_info(model, left).Type) is None:
        return []
    members = model.LookupSymbols(position, instance, None, True)
    return [member for member in members if not member.IsStatic and str(member.Kind) != "NamedType"]


def _entry(name: str, symbols: list[Symbol], doc: str) -> ApiEntry:
    first = roslyn.concrete(symbols[0])
    sort = str(first.TypeKind if str(first.Kind) == "NamedType" else first.Kind)
    shown = symbols
    if sort in ("Class", "Struct") and "." in name:
        shown = [*symbols, *_public(first, ".ctor")]
    signatures = [roslyn.display(symbol, _SIGNATURE) for symbol in shown[:MAX_OVERLOADS]]
    if len(shown) > MAX_OVERLOADS:
        signatures.append(f"... and {len(shown) - MAX_OVERLOADS} more")
    return {
        "name": name,
        "kind": _KINDS.get(sort, sort.lower()),
        "signature": "\n".join(signatures),
        "doc": doc,
    }
