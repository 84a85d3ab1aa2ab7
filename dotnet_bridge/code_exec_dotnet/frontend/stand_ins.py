"""Methods that take the place of a framework's: of those that block, and those that write files.

Each has the signature of its original and is an extension method if that has a receiver. So only
a call's name is rewritten, and its arguments, `out` variables and `?.` stay as they were.
"""

from . import roslyn
from .edits import Edits
from .roslyn import GUARD, Node, Symbol, code_name

CLASS = "__StandIns"
TASK = "System.Threading.Tasks.Task"
_REF_WORDS = {"Ref": "ref ", "Out": "out "}


class StandIns:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def source(self) -> str:
        methods = "".join(text.replace("NAME", name, 1) for text, name in self._names.items())
        return methods and f"static class {CLASS} {{ {methods} }}"

    def put(self, edits: Edits, stand_in: str, method: Symbol, access: Node, name: Node) -> None:
        """Only the name is replaced, so the method may be called or become a delegate."""
        if method.IsStatic:
            edits.replace(access, f"global::{CLASS}.{stand_in}", optional=True)
        else:
            edits.replace(name, "this." * (access is name) + stand_in, optional=True)

    def preceded(self, method: Symbol, statement: str, around_result: str) -> str:
        """The name of a stand-in that does `statement` first."""
        declared, call = _signature_and_call(method)
        call = call if method.ReturnsVoid else f"return {around_result}({call})"
        returns = code_name(method.ReturnType)
        return self._add(returns, method.ContainingType, declared, f"{statement} {call};")

    def blocking(self, method: Symbol, takes_lock: bool) -> str:
        """The name of a stand-in that a stop can end."""
        method = roslyn.concrete(method.OriginalDefinition)
        owner, (declared, call) = method.ContainingType, _signature_and_call(method)
        returns, after = code_name(method.ReturnType), "" if takes_lock else f"{GUARD}.Check();"
        body = f"using ({GUARD}.Blocking()) "
        if method.ReturnsVoid:
            body += f"{call}; {after}"
        else:
            body = f"{returns} __result; {body} __result = {call}; {after} return __result;"
        if roslyn.dotted_name(owner) == TASK:
            body = _pump(method) + body
        return self._add(returns, owner, declared, body)

    def finished(self, task: Symbol) -> str:
        """The name of a method that waits for a task or value task, and returns it."""
        task = roslyn.concrete(task.OriginalDefinition)
        name, result = code_name(task), f"{GUARD}.Finished(self)"
        if task.IsValueType:
            result = f"self.IsCompleted ? self : new {name}({GUARD}.Finished(self.AsTask()))"
        return self._add(name, task, f"this {name} self", f"return {result};")

    def _add(self, returns: str, owner: Symbol, parameters: str, body: str) -> str:
        types = ", ".join(given.Name for given in owner.TypeParameters)
        text = f"public static {returns} NAME{types and f'<{types}>'}({parameters}) {{ {body} }}"
        return self._names.setdefault(text, f"__StandIn{len(self._names)}")


def _signature_and_call(method: Symbol) -> tuple[str, str]:
    owner, parameters = code_name(method.ContainingType), list(method.Parameters)
    declared = [_declaration(parameter) for parameter in parameters]
    if not method.IsStatic:
        declared.insert(0, f"this {owner} self")
    passed = ", ".join(_ref_word(parameter) + parameter.Name for parameter in parameters)
    return ", ".join(declared), f"{owner if method.IsStatic else 'self'}.{method.Name}({passed})"


def _ref_word(parameter: Symbol) -> str:
    return _REF_WORDS.get(str(parameter.RefKind), "")


def _declaration(parameter: Symbol) -> str:
    word = "params " if parameter.IsParams else _ref_word(parameter)
    default = " = default" if parameter.IsOptional else ""
    if parameter.HasExplicitDefaultValue and str(parameter.Type.TypeKind) == "Enum":
        default = f" = ({code_name(parameter.Type)}){parameter.ExplicitDefaultValue}"
    return f"{word}{code_name(parameter.Type)} {parameter.Name}{default}"


def _pump(method: Symbol) -> str:
    """Without this, waiting on the main thread for the snippet's own async function deadlocks."""
    by_type = {parameter.Type.Name: parameter.Name for parameter in method.Parameters}
    before, tasks = "", "tasks" if method.IsStatic else "new[] { self }"
    if "ReadOnlySpan" in by_type:
        tasks = "tasks.ToArray()"
    elif "IEnumerable" in by_type:
        before, tasks = (
            "var all = global::System.Linq.Enumerable.ToArray(tasks); tasks = all;",
            "all",
        )
    time = by_type.get("Int32") or by_type.get("TimeSpan")
    for_all, token = str(method.Name != "WaitAny").lower(), by_type.get("CancellationToken")
    pump = f"{GUARD}.Pump({tasks}, {for_all}, {time or -1}, {token or 'default'});"
    return f"{before} {time or '_'} = {pump}"
