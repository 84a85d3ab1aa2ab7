"""A request's parameters as GDScript source."""

import json
import math
import re

from code_exec.contract import Refusal

from ..wire import FIELDS
from .text import Strings

_OBVIOUS_TYPES = {
    r"[-+*/%() ]*\d[-+*/%() \d_]*": "int",
    r"([-+*/() \d.]|(?<=\d)[_e]|\b(PI|TAU|INF)\b)+": "float",
    r"true|false": "bool",
    r'r?"\d+"': "String",
}
_CONSTRUCTED = re.compile(r"([A-Z]\w*)(?:\.new)?\([^()]*\)|(Vector\di?|Color)\.[A-Z_]+")


def obvious_type(expression: str) -> str:
    """The type of a literal or a constructor's call, or ''."""
    if found := _CONSTRUCTED.fullmatch(expression):
        return found[1] or found[2]
    matches = (name for shape, name in _OBVIOUS_TYPES.items() if re.fullmatch(shape, expression))
    return next(matches, "")


def literal(value: object, kind: str, strings: Strings) -> str:
    """JSON data as an expression. A list, a mapping or a text may stand for a vector or a color."""
    if fields := FIELDS.get(kind):
        if isinstance(value, dict) and {*value} == {*fields[: len(value)]}:
            value = [value[field] for field in fields[: len(value)]]
        parts = value if isinstance(value, list) else [value]
        return f"{kind}({', '.join(literal(part, '', strings) for part in parts)})"
    if isinstance(value, str):
        return strings.lift(json.dumps(value, ensure_ascii=False))
    if isinstance(value, list):
        inner = kind.removeprefix("Array[").removesuffix("]")
        return f"[{', '.join(literal(item, inner, strings) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{literal(k, '', strings)}: {literal(v, '', strings)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise Refusal("InvalidRequest", f"The parameter value {value} does not fit in 64 bits.")
    if isinstance(value, float) or (kind == "float" and type(value) is int):
        return _float_literal(float(value))
    return json.dumps(value)


def _float_literal(number: float) -> str:
    """Godot reads a long decimal, or one with an exponent, a last digit off."""
    if len(written := repr(number)) <= 16 and "e" not in written:
        return written
    fraction, exponent = math.frexp(number)
    return f"({int(fraction * 2**53)} * pow(2, -52) * pow(2, {exponent - 1}))"
