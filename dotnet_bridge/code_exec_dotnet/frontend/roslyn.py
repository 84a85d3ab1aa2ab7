"""Roslyn calls in the form that pythonnet binds. Positions count UTF-16 units, so text is cut and
joined on the .NET side, never by slicing a Python string."""

import json
import re
from collections.abc import Iterable
from typing import Any

from Microsoft import CodeAnalysis
from Microsoft.CodeAnalysis import (
    DiagnosticSeverity,
    DocumentationMode,
    ModelExtensions,
    SymbolDisplayFormat,
)
from Microsoft.CodeAnalysis.CSharp import (
    CSharpParseOptions,
    CSharpSyntaxTree,
    LanguageVersion,
    SymbolDisplay,
    SyntaxKind,
)
from Microsoft.CodeAnalysis.Text import SourceText, TextChange, TextSpan
from System import Array
from System.Text import UTF8Encoding
from System.Threading import CancellationToken

from code_exec.contract import encodable

Node = Any
Symbol = Any
Tree = Any
Model = Any
Compilation = Any

NEVER = getattr(CancellationToken, "None")
SUPPORT = "__CodeExec"  # a namespace that no type of an author's can hide
GUARD = f"global::{SUPPORT}.Guard"
OPTIONS = CSharpParseOptions(LanguageVersion.Latest, getattr(DocumentationMode, "None"))
_UTF8 = UTF8Encoding(False)


def parse(text: str, path: str = "") -> Tree:
    source = SourceText.From(encodable(text), _UTF8)
    return CSharpSyntaxTree.ParseText(source, OPTIONS, path, NEVER)


def changed(tree: Tree, changes: Iterable[tuple[int, int, str]]) -> Tree:
    """Replace each range `(start, end)` by its text. They are in order and do not overlap."""
    edits = [TextChange(TextSpan(start, end - start), text) for start, end, text in changes]
    if not edits:
        return tree
    text = tree.GetText(NEVER).WithChanges(Array[TextChange](edits))
    return parse(text.ToString(), tree.FilePath)


def text_between(tree: Tree, start: int, end: int) -> str:
    return str(tree.GetText(NEVER).ToString(TextSpan(start, end - start)))


def kind(node: Node) -> str:
    """The node's class without its suffix, such as `WhileStatement`."""
    return type(node).__name__.removesuffix("Syntax")


def syntax_kind(element: Any) -> Any:
    """Finer than `kind`, and also for tokens and trivia."""
    return SyntaxKind(element.RawKind)


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def lines(text: str) -> list[str]:
    """Split a cleaned text wherever C# ends a line."""
    return re.split("[\n\x85\u2028]", text)


def bounds(node: Node) -> tuple[int, int]:
    span = node.Span
    return span.Start, span.End


def modifiers(node: Node) -> list[str]:
    return str(node.Modifiers.ToString()).split()


def errors(diagnostics: Iterable[Any]) -> list[Any]:
    return [item for item in diagnostics if item.Severity == DiagnosticSeverity.Error]


def emit(
    compilation: Compilation, image: Any, symbols: Any = None, options: Any = None
) -> list[Any]:
    """Write to the streams, or return the errors."""
    result = compilation.Emit(
        image, symbols, None, None, None, options, None, None, None, None, NEVER
    )
    return [] if result.Success else errors(result.Diagnostics)


def concrete(symbol: Symbol) -> Symbol:
    """pythonnet shows only the interface that a call declares, such as ISymbol."""
    if symbol is None:
        return None
    interface = getattr(CodeAnalysis, f"I{symbol.Kind}Symbol", None)
    return interface(symbol) if interface else symbol


def symbol_of(model: Model, node: Node) -> Symbol:
    return concrete(ModelExtensions.GetSymbolInfo(model, node, NEVER).Symbol)


def declared(model: Model, node: Node) -> Symbol:
    return concrete(ModelExtensions.GetDeclaredSymbol(model, node, NEVER))


def type_info(model: Model, node: Node) -> Any:
    return ModelExtensions.GetTypeInfo(model, node, NEVER)


def display(symbol: Symbol, form: Any) -> str:
    return str(SymbolDisplay.ToDisplayString(symbol, form))


def short_name(symbol: Symbol) -> str:
    """As an author writes it: `List<int>`."""
    return display(symbol, SymbolDisplayFormat.MinimallyQualifiedFormat)


def code_name(symbol: Symbol) -> str:
    """As generated code must write it: `global::System.Collections.Generic.List<int>`."""
    return display(symbol, SymbolDisplayFormat.FullyQualifiedFormat)


def dotted_name(symbol: Symbol) -> str:
    """Without type arguments or keywords: `System.Collections.Generic.List`."""
    parts = []
    while symbol is not None and str(symbol.Kind) != "NetModule":
        parts.append(symbol.Name)
        symbol = symbol.ContainingSymbol
    return ".".join(part for part in reversed(parts) if part)


def result_call(static_type: Symbol) -> str:
    """Opens the call that notes a result's type."""
    is_span = dotted_name(static_type) in ("System.Span", "System.ReadOnlySpan")
    method = "SpanResult" if is_span else "Result"
    return f"{GUARD}.{method}({json.dumps(static_type and short_name(static_type))}, "
