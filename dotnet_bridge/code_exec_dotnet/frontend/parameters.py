"""A request's parameters as C# variables. JSON data is written as a literal of the wanted type."""

import contextlib
import json
import math
from collections.abc import Iterable
from typing import Any

from Microsoft.CodeAnalysis.CSharp import SyntaxFactory

from code_exec.contract import Refusal
from code_exec.request import Request

from . import roslyn
from .edits import Edits
from .layout import from_request
from .roslyn import Model, Node, Symbol, kind

_INTEGER_BITS = {"SByte": 8, "Int16": 16, "Int32": 32, "Int64": 64, "IntPtr": 64}
_UNSIGNED_BITS = {"Byte": 8, "UInt16": 16, "UInt32": 32, "UInt64": 64, "UIntPtr": 64}
_REAL_SUFFIXES = {"Single": "f", "Double": "d", "Decimal": "m"}
_PARSED = ("Guid", "TimeSpan", "DateTime", "DateTimeOffset", "Version", "BigInteger")
_MAX_TYPE_CHARS = 3_000  # Roslyn parses and binds nested type arguments by recursion.
_GENERIC = "global::System.Collections.Generic"


class _Mismatch(Exception):
    """The value is not one of the type's."""


def declare(request: Request, declared: set[str]) -> str:
    """Variables for the parameters that the code does not declare. `bind` gives them values."""
    lines = []
    for name, value in request.parameters.items():
        if name not in declared:
            written = request.parameter_types.get(name) or _natural_type(value)
            is_plausible = len(written) <= _MAX_TYPE_CHARS and "\n" not in written
            if not is_plausible or SyntaxFactory.ParseTypeName(written).ContainsDiagnostics:
                raise Refusal("InvalidRequest", f"The type of the parameter {name!r} is not C#.")
            lines.append(from_request(f"{written} @{name} = default;"))
    return "".join(lines)


def bind(request: Request, model: Model, edits: Edits, statements: Iterable[Node]) -> None:
    """Put each parameter's value in place of the initializer of its top-level variable."""
    for statement in statements:
        if kind(statement) != "LocalDeclarationStatement":
            continue
        for variable in statement.Declaration.Variables:
            if (name := variable.Identifier.ValueText) not in request.parameters:
                continue
            value = request.parameters[name]
            wanted = roslyn.declared(model, variable).Type
            text = literal(name, value, wanted)
            if variable.Initializer:
                edits.replace(variable.Initializer.Value, text)
            else:
                edits.append(variable, f" = {text}")


def literal(name: str, value: Any, wanted: Symbol) -> str:
    with contextlib.suppress(_Mismatch):
        return _literal(value, wanted)
    if isinstance(value, str):  # a form or a command line gives everything as text
        with contextlib.suppress(_Mismatch, ValueError):
            return _literal(json.loads(value), wanted)
    shown, expected = json.dumps(value, ensure_ascii=False)[:100], roslyn.short_name(wanted)
    raise Refusal("InvalidRequest", f"The parameter {name!r} must be {expected}, not {shown}.")


def _literal(value: Any, wanted: Symbol) -> str:
    wanted = roslyn.concrete(wanted)
    name, code, sort = wanted.Name, roslyn.code_name(wanted), str(wanted.TypeKind)
    if sort == "Error":
        return "default"  # the compiler names the unknown type
    if value is None:
        _require(wanted.IsReferenceType or name == "Nullable")
        return f"({code})null"
    if name == "Nullable":
        return f"({code})({_literal(value, wanted.TypeArguments[0])})"
    if name in ("Object", "dynamic"):
        return f"({code})({_natural_literal(value)})"
    if sort == "Enum":
        return _enum(value, wanted, code)
    if str(wanted.SpecialType) != "None" and name not in (*_PARSED, "IEnumerable"):
        return _primitive(value, name, code)
    if isinstance(value, str) and name in _PARSED:
        culture = (
            ""
            if name in ("Guid", "Version")
            else ", global::System.Globalization.CultureInfo.InvariantCulture"
        )
        return f"{code}.Parse({json.dumps(value)}{culture})"
    if isinstance(value, list):
        return _from_list(value, wanted, code)
    _require(isinstance(value, dict) and sort != "Array")
    return _from_object(value, wanted, code)


def _primitive(value: Any, name: str, code: str) -> str:
    if name == "String":
        _require(not isinstance(value, list | dict))
        return json.dumps(value if isinstance(value, str) else json.dumps(value))
    if name == "Char":
        _require(isinstance(value, str) and roslyn.units(value) == 1)
        return f"(char){ord(value)}"
    if name == "Boolean":
        _require(isinstance(value, bool))
        return json.dumps(value)
    _require(type(value) is int or (type(value) is float and math.isfinite(value)))
    if name in _REAL_SUFFIXES:
        _require(abs(value) < {"Single": 3.4028235e38, "Decimal": 7.9e28}.get(name, 1.79e308))
        return f"{value!r}{_REAL_SUFFIXES[name]}"
    if bits := _INTEGER_BITS.get(name):
        _require(-(2 ** (bits - 1)) <= value < 2 ** (bits - 1))
    else:
        _require(name in _UNSIGNED_BITS and 0 <= value < 2 ** _UNSIGNED_BITS[name])
    _require(value == int(value))
    return f"({code})({int(value)})"


def _enum(value: Any, wanted: Symbol, code: str) -> str:
    if type(value) is int:
        return f"({code})({_literal(value, wanted.EnumUnderlyingType)})"
    _require(isinstance(value, str))
    members = [part.strip().rpartition(".")[2] for part in value.replace("|", ",").split(",")]
    _require(set(members) <= set(wanted.MemberNames))
    return " | ".join(f"{code}.@{member}" for member in members)


def _from_list(items: list[Any], wanted: Symbol, code: str) -> str:
    if str(wanted.TypeKind) == "Array":
        return f"new {code} {{ {', '.join(_literal(item, wanted.ElementType) for item in items)} }}"
    if wanted.TypeArguments.Length == 1 and "System.Collections" in code.partition("<")[0]:
        element = wanted.TypeArguments[0]
        elements = ", ".join(_literal(item, element) for item in items)
        array = f"new {roslyn.code_name(element)}[] {{ {elements} }}"
        return f"({code}){array}" if str(wanted.TypeKind) == "Interface" else f"new {code}({array})"
    for constructor in wanted.InstanceConstructors:
        types = [parameter.Type for parameter in constructor.Parameters]
        if len(types) == len(items) and str(constructor.DeclaredAccessibility) == "Public":
            with contextlib.suppress(_Mismatch):
                arguments = ", ".join(map(_literal, items, types))
                return f"({arguments})" if wanted.IsTupleType else f"new {code}({arguments})"
    raise _Mismatch


def _from_object(fields: dict[str, Any], wanted: Symbol, code: str) -> str:
    if wanted.Name.endswith("Dictionary") and wanted.TypeArguments.Length == 2:
        keys, values = wanted.TypeArguments
        if str(wanted.TypeKind) == "Interface":
            code = f"{_GENERIC}.Dictionary<{roslyn.code_name(keys)}, {roslyn.code_name(values)}>"
        entries = (f"[{literal(k, k, keys)}] = {_literal(v, values)}" for k, v in fields.items())
        return f"new {code} {{ {', '.join(entries)} }}"
    members = {
        member.Name.lower(): roslyn.concrete(member)
        for member in wanted.GetMembers()
        if str(member.Kind) in ("Field", "Property")
        and str(member.DeclaredAccessibility) == "Public"
    }
    given = {name.lower(): value for name, value in fields.items()}
    for constructor in wanted.InstanceConstructors:
        names = [parameter.Name.lower() for parameter in constructor.Parameters]
        if names and set(names) == set(given):
            return _from_list([given[name] for name in names], wanted, code)
    _require(set(given) <= set(members))
    assignments = (f"@{members[k].Name} = {_literal(v, members[k].Type)}" for k, v in given.items())
    return f"new {code} {{ {', '.join(assignments)} }}"


def _natural_type(value: Any) -> str:
    match value:
        case bool():
            return "bool"
        case int() if -(2**63) <= value < 2**64:
            return "int" if -(2**31) <= value < 2**31 else "long" if value < 2**63 else "ulong"
        case int():
            return "decimal"
        case float():
            return "double"
        case str():
            return "string"
        case list():
            return f"{_common_type(value)}[]"
        case dict():
            return f"{_GENERIC}.Dictionary<string, {_common_type(value.values())}>"
    return "object"


def _common_type(values: Iterable[Any]) -> str:
    types = set(map(_natural_type, values))
    if len(types) == 1:
        return types.pop()
    widest = {frozenset({"int", "long"}): "long", frozenset({"int", "double"}): "double"}
    return widest.get(frozenset(types), "object")


def _natural_literal(value: Any) -> str:
    written = _natural_type(value)
    if isinstance(value, list):
        return f"new {written} {{ {', '.join(map(_natural_literal, value))} }}"
    if isinstance(value, dict):
        entries = (f"[{json.dumps(key)}] = {_natural_literal(item)}" for key, item in value.items())
        return f"new {written} {{ {', '.join(entries)} }}"
    return "(object)null" if value is None else json.dumps(value) + "m" * (written == "decimal")


def _require(condition: bool) -> None:
    if not condition:
        raise _Mismatch
