"""The rewrite by which the journal hears of a write to a file before it happens."""

from collections.abc import Callable

from . import roslyn
from .edits import Edits
from .roslyn import SUPPORT, Model, Node, Symbol
from .stand_ins import StandIns
from .waits import access_of, is_in_nameof

_WRITES = f"global::{SUPPORT}.Writes"


def _calls(owner: str, announcements: dict[str, str]) -> dict[str, str]:
    return {
        f"System.{owner}.{name}": announcement
        for names, announcement in announcements.items()
        for name in names.split()
    }


def _of_both(owner: str, static: dict[str, str], by_instance: dict[str, str]) -> dict[str, str]:
    return _calls(f"IO.{owner}", static) | _calls(f"IO.{owner}Info", by_instance)


# Each method's call of `Writes`. {0} is its first argument, or its receiver's path.
_ANNOUNCEMENTS = {
    **_of_both(
        "File",
        {
            "Create CreateText OpenWrite": "Overwrite({0})",
            "WriteAllText WriteAllBytes WriteAllLines": "Overwrite({0})",
            "WriteAllTextAsync WriteAllBytesAsync WriteAllLinesAsync": "Overwrite({0})",
            "AppendAllText AppendAllBytes AppendAllLines AppendText": "Amend({0})",
            "AppendAllTextAsync AppendAllBytesAsync AppendAllLinesAsync": "Amend({0})",
            "CreateSymbolicLink SetAttributes SetUnixFileMode": "Amend({0})",
            "Open OpenHandle": "Open({all})",
            "Copy": "Overwrite({1})",
            "Move": "Move({0}, {1})",
            "Replace": "Replace({0}, {1}, {2})",
            "Delete": "Remove({0})",
        },
        {
            "Create CreateText OpenWrite": "Overwrite({0})",
            "AppendText": "Amend({0})",
            "Open": "Open({all})",
            "CopyTo": "Overwrite({1})",
            "MoveTo": "Move({0}, {1})",
            "Replace": "Replace({0}, {1}, {2})",
            "Delete": "Remove({0})",
        },
    ),
    **_of_both(
        "Directory",
        {
            "CreateDirectory CreateSymbolicLink": "Amend({0})",
            "Move": "Move({0}, {1})",
            "Delete": "Remove({all})",
        },
        {"Create": "Amend({0})", "MoveTo": "Move({0}, {1})", "Delete": "Remove({all})"},
    ),
    **_calls("IO.FileSystemInfo", {"Delete": "Remove({0})", "CreateAsSymbolicLink": "Amend({0})"}),
    **_calls("Xml", {"XmlWriter.Create": "Overwrite({0})", "XmlDocument.Save": "Overwrite({1})"}),
    **_calls("Xml.Linq", {"XDocument.Save XElement.Save": "Overwrite({1})"}),
}
_NAMES = {name.rpartition(".")[2] for name in _ANNOUNCEMENTS}
_STREAMS = ("System.IO.FileStream", "System.IO.StreamWriter")
_TELLING = ("path", "mode", "access", "append", "options")


class Writes:
    def __init__(self, model: Model, edits: Edits, stand_ins: StandIns) -> None:
        self._model, self._edits, self._stand_ins = model, edits, stand_ins
        self.visitors: dict[str, Callable[[Node], None]] = {
            "IdentifierName": self._name,
            "ObjectCreationExpression": self._creation,
            "ImplicitObjectCreationExpression": self._creation,
        }

    def _name(self, name: Node) -> None:
        if name.Identifier.ValueText not in _NAMES:
            return
        method = roslyn.symbol_of(self._model, access := access_of(name))
        announcement = _ANNOUNCEMENTS.get(roslyn.dotted_name(method))
        if announcement is None or is_in_nameof(access):
            return
        arguments = [parameter.Name for parameter in method.Parameters]
        is_path = [parameter.Type.Name == "String" for parameter in method.Parameters]
        if not method.IsStatic:
            arguments, is_path = ["self.FullName", *arguments], [True, *is_path]
        if not is_path["{0}" not in announcement and "{1}" in announcement]:  # a stream, a handle
            return
        before = f"{_WRITES}.{announcement.format(*arguments, all=', '.join(arguments))};"
        is_stream = roslyn.dotted_name(method.ReturnType) in _STREAMS
        stand_in = self._stand_ins.preceded(method, before, f"{_WRITES}.Opened" * is_stream)
        self._stand_ins.put(self._edits, stand_in, method, access, name)

    def _creation(self, node: Node) -> None:
        """A constructor can have no stand-in, so its arguments are noted as they are passed."""
        created = roslyn.type_info(self._model, node).Type
        if created is None or created.Name not in ("FileStream", "StreamWriter"):
            return
        method = roslyn.symbol_of(self._model, node)
        if method is None or (name := roslyn.dotted_name(created)) not in _STREAMS:
            return
        telling = [pair for pair in _bound(node, method) if pair[1].Name in _TELLING]
        if not any(parameter.Name == "path" for _, parameter in telling):
            return
        self._edits.wrap(node, f"{_WRITES}.Opened<global::{name}>(", ")", optional=True)
        variable = f"__opening{node.SpanStart}"
        for position, (expression, parameter) in enumerate(telling, 1):
            opening = f"{_WRITES}.Opening(out var {variable})" if position == 1 else variable
            verb = "Last" if position == len(telling) else "Next"
            before = f"{opening}.{verb}<{roslyn.code_name(parameter.Type)}>("
            self._edits.wrap(expression, before, ")", optional=True)


def _bound(node: Node, method: Symbol) -> list[tuple[Node, Symbol]]:
    """Each argument with its parameter, in the order in which they are evaluated."""
    parameters = list(method.Parameters)
    by_name = {parameter.Name: parameter for parameter in parameters}
    return [
        (
            argument.Expression,
            by_name[argument.NameColon.Name.Identifier.ValueText] if argument.NameColon else other,
        )
        for argument, other in zip(node.ArgumentList.Arguments, parameters, strict=False)
    ]
