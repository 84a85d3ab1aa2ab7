"""Full-source mode: the statements that call the method which the request names."""

import json
from collections.abc import Iterator

from code_exec.contract import Refusal
from code_exec.errors import nearest
from code_exec.request import Request

from . import roslyn
from .parameters import literal
from .roslyn import Compilation, Node, Symbol

_FLAGS = " | ".join(
    f"global::System.Reflection.BindingFlags.{flag}"
    for flag in ("Public", "NonPublic", "Static", "Instance", "DoNotWrapExceptions")
)


def main_of(compilation: Compilation) -> tuple[str, str] | None:
    """The entry of a whole program that was sent without one."""
    found = [
        roslyn.dotted_name(owner)
        for owner in _types(compilation.Assembly.GlobalNamespace)
        if any(member.IsStatic for member in owner.GetMembers("Main"))
    ]
    return (found[0], "Main") if len(found) == 1 else None


def call_function(main: Node) -> tuple[str, bool]:
    """Like `call`, for a `Main` that was sent without a class around it."""
    returns = str(main.ReturnType.ToString())
    awaits = "Task" in returns.partition("<")[0]
    invocation = f"{'await ' * awaits}Main({'args' * main.ParameterList.Parameters.Count})"
    is_void = returns == "void" or (awaits and "<" not in returns)
    return f"{'' if is_void else 'return '}{invocation};", awaits


def call(compilation: Compilation, entry: tuple[str, str], request: Request) -> tuple[str, bool]:
    """Return the statements, and whether they await. Reflection reaches private methods too."""
    owner = _find_type(compilation, entry[0])
    method = _find_method(owner, entry[1], request)
    parameters = list(method.Parameters)
    types = ", ".join(map(_type_of, parameters))
    arguments = ", ".join(_argument(parameter, request) for parameter in parameters)
    target = "null" if method.IsStatic else "global::System.Activator.CreateInstance(__type, true)"
    invocation = (
        f"__type.GetMethod({json.dumps(method.Name)}, {_FLAGS}, null, "
        f"new global::System.Type[] {{ {types} }}, null)"
        f".Invoke({target}, {_FLAGS}, null, new object[] {{ {arguments} }}, null)"
    )
    result = roslyn.concrete(method.ReturnType)
    awaits = result.Name in ("Task", "ValueTask")
    # The result's type is never named in code, since it may be private.
    statements = f"var __value = {invocation};"
    if result.Name == "ValueTask":
        statements += '__value = __value.GetType().GetMethod("AsTask").Invoke(__value, null);'
    if awaits:
        statements += "await (global::System.Threading.Tasks.Task)__value;"
        result = result.TypeArguments[0] if result.Arity else None
    if result and result.Name != "Void":
        read = '.GetType().GetProperty("Result").GetValue(__value)' if awaits else ""
        statements += f"return {roslyn.result_call(result)}__value{read});"
    find = f"typeof(__Snippet).Assembly.GetType({json.dumps(_metadata_name(owner))})"
    return f"var __type = {find}; {statements}", awaits


def _find_type(compilation: Compilation, wanted: str) -> Symbol:
    types = {roslyn.dotted_name(t): t for t in _types(compilation.Assembly.GlobalNamespace)}
    wanted = wanted.replace("+", ".")
    found = [wanted] if wanted in types else [n for n in types if n.endswith(f".{wanted}")]
    if len(found) == 1:
        return types[found[0]]
    if found:
        raise _not_found(f"The type {wanted!r} could be {' or '.join(found)}.")
    raise _not_found(f"The code declares no type {wanted!r}.", nearest(wanted, types))


def _find_method(owner: Symbol, name: str, request: Request) -> Symbol:
    members = map(roslyn.concrete, owner.GetMembers(name))
    methods = [member for member in members if str(member.Kind) == "Method" and not member.Arity]
    if not methods:
        similar = nearest(name, owner.MemberNames)
        raise _not_found(f"{owner.Name} has no method {name!r} that can be called.", similar)
    given = set(request.parameters)
    for method in sorted(methods, key=lambda method: method.Parameters.Length):
        names = {parameter.Name for parameter in method.Parameters}
        needed = {parameter.Name for parameter in method.Parameters if not _is_optional(parameter)}
        if needed <= given <= names:
            return method
    offered = "; ".join(map(roslyn.short_name, methods))
    message = f"The parameters ({', '.join(sorted(given))}) do not fit {offered}."
    raise Refusal("InvalidRequest", message)


def _type_of(parameter: Symbol) -> str:
    by_reference = "" if str(parameter.RefKind) == "None" else ".MakeByRefType()"
    return f"typeof({roslyn.code_name(parameter.Type)}){by_reference}"


def _is_optional(parameter: Symbol) -> bool:
    is_command_line = parameter.ContainingSymbol.Name == "Main"
    return bool(parameter.IsOptional or parameter.IsParams or is_command_line)


def _argument(parameter: Symbol, request: Request) -> str:
    if parameter.IsOptional and parameter.Name not in request.parameters:
        return "global::System.Type.Missing"
    return literal(parameter.Name, request.parameters.get(parameter.Name, []), parameter.Type)


def _types(container: Symbol) -> Iterator[Symbol]:
    for member in map(roslyn.concrete, container.GetMembers()):
        if str(member.Kind) == "NamedType" and not member.Arity:
            yield member
        if str(member.Kind) in ("NamedType", "Namespace"):
            yield from _types(member)


def _metadata_name(symbol: Symbol) -> str:
    if symbol.ContainingType:
        return f"{_metadata_name(symbol.ContainingType)}+{symbol.MetadataName}"
    return f"{roslyn.dotted_name(symbol.ContainingNamespace)}.{symbol.MetadataName}".lstrip(".")


def _not_found(message: str, similar: str | None = None) -> Refusal:
    return Refusal(
        "EntryPointNotFound", f"{message} Did you mean {similar!r}?" if similar else message
    )
