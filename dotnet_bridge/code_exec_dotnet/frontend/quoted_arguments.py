"""`[CallerArgumentExpression]` quotes an argument's source. It must be what the author wrote."""

import json
from collections.abc import Iterable

from . import roslyn
from .edits import Edits
from .roslyn import Model, Node, Symbol


def keep_quotations(model: Model, edits: Edits, argument_lists: Iterable[Node]) -> None:
    """Pass the text explicitly wherever an edit has changed the arguments."""
    for arguments in edits.touched(argument_lists):
        method = roslyn.symbol_of(model, arguments.Parent)
        parameters = list(getattr(method, "Parameters", ()))
        quoting = {p.Name: quoted for p in parameters if p.IsOptional and (quoted := _quoted(p))}
        if not quoting:
            continue
        given = {
            argument.NameColon.Name.Identifier.ValueText
            if argument.NameColon
            else parameter.Name: (argument.Expression.ToString())
            for argument, parameter in zip(arguments.Arguments, parameters, strict=False)
        }
        for name, quoted in quoting.items():
            if name not in given and quoted in given:
                passed = f", @{name}: {json.dumps(given[quoted])}"
                edits.wrap(arguments.CloseParenToken, passed, "", optional=True)


def _quoted(parameter: Symbol) -> str | None:
    for attribute in parameter.GetAttributes():
        if attribute.AttributeClass.Name == "CallerArgumentExpressionAttribute":
            return next((str(given.Value) for given in attribute.ConstructorArguments), None)
    return None
