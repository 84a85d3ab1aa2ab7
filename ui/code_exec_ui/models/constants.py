"""A snippet's typed top-level constants, which the panel shows as a form.

They are read by pattern, because code that is being typed seldom parses.
"""

import ast
import json
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from code_exec.sources import margin

from .languages import SYNTAX
from .messages import Problem

NUMBER = r"(?:0[xXbB][\da-fA-F_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?[fFdDmMlL]?)"
_KINDS: dict[str, type] = {
    **dict.fromkeys(("int", "long"), int),
    **dict.fromkeys(("float", "double", "decimal"), float),
    **dict.fromkeys(("str", "String", "string"), str),
    "bool": bool,
}
_READERS: dict[type, tuple[Callable[[str], object], str]] = {
    int: (int, "a whole number"),
    float: (float, "a number such as 2.5"),
}
_UNKNOWN_ESCAPE = re.compile(r"""\\(?:([\\'"abfnrtv0xuU\n])|)""")


# A field's name -> what it showed, and what the designer made of that.
Typed = dict[str, list[Any]]


class Constant(NamedTuple):
    name: str
    value: Any
    note: str = ""  # the comment on its line
    span: tuple[int, int] = (0, 0)  # of the value in the code


def find_constants(code: str, language: str) -> list[Constant]:
    found: dict[str, Constant] = {}
    spaced = code.replace("\xa0", " ")  # as pasted from a web page, and as C# takes it
    for match in _pattern(language, margin(code)).finditer(spaced):
        if match["name"] and match["name"] not in found:
            value = read_literal(code[slice(*match.span("value"))], language)
            inferred = match["type"] in ("", "var")
            kind = type(value) if inferred else _KINDS.get(match["type"])
            if kind is float and type(value) is int and abs(value) < 2**63:
                value = float(value)
            if value is not None and type(value) is kind:
                note = (match["note"] or "").strip("#/ ")
                found[match["name"]] = Constant(match["name"], value, note, match.span("value"))
    return list(found.values())


def read_literal(text: str, language: str) -> int | float | str | bool | None:
    """None for anything but a plain number, string or truth value."""
    if text in (booleans := SYNTAX[language].booleans):
        return text == booleans[True]
    try:
        if text[0] == '"' or (text[0] == "'" and language != "csharp"):
            # Python would warn of an escape that it does not know, and then keep the backslash.
            known = _UNKNOWN_ESCAPE.sub(lambda escape: escape[0] if escape[1] else r"\\", text)
            return str(ast.literal_eval(known))
        if re.fullmatch(r"-?(0[xXbB]\w+|[\d_]+[lL]?)", text):
            return int(text.rstrip("lL"), 0)
        number = float(text.rstrip("fFdDmM"))
    except (ValueError, SyntaxError):
        return None
    return number if math.isfinite(number) else None


def write_literal(value: object, language: str) -> str:
    if isinstance(value, bool):
        return SYNTAX[language].booleans[value]
    return json.dumps(value, ensure_ascii=False)


def field_value(constant: Constant) -> str | bool:
    """A tick or a text. A value that one line cannot hold as it is, such as a list, is JSON."""
    value = constant.value
    if isinstance(value, bool) or _is_one_line(value):
        return value  # type: ignore[no-any-return]
    return json.dumps(value, ensure_ascii=False)


def still_typed(constants: list[Constant], typed: Typed) -> Typed:
    """A field keeps what was typed into it while its constant stays as it is."""
    shown = {constant.name: field_value(constant) for constant in constants}
    return {name: pair for name, pair in typed.items() if shown.get(name) == pair[0] != pair[1]}


def typed_values(constants: list[Constant], typed: Typed) -> dict[str, Any]:
    """Raise Problem unless each is a value of its constant's kind."""
    return {c.name: _read_field(c, typed[c.name][1]) for c in constants if c.name in typed}


def _read_field(constant: Constant, text: str) -> object:
    if isinstance(constant.value, bool) or _is_one_line(constant.value):
        return text
    read, kind = _READERS.get(type(constant.value), (json.loads, "JSON"))
    try:
        value = read(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        raise Problem(f"Nothing was run: {constant.name} takes {kind}, not '{text}'.") from None
    return value


def _is_one_line(value: object) -> bool:
    return isinstance(value, str) and not re.search(r"[\x00-\x1f]", value)


def parameters_of(request: dict[str, Any]) -> dict[str, Any]:
    given = request.get("parameters") or {}
    return dict(given) if isinstance(given, dict) else {p["name"]: p.get("value") for p in given}


def with_values(constants: list[Constant], parameters: dict[str, Any]) -> list[Constant]:
    """The fields of a form: the constants at these values, and then the other parameters."""
    fields = {constant.name: constant for constant in constants}
    for name, value in parameters.items():
        field = fields.get(name, Constant(name, value))
        is_whole_float = type(field.value) is float and type(value) is int and abs(value) < 2**63
        fields[name] = field._replace(value=float(value) if is_whole_float else value)
    return list(fields.values())


@cache
def _pattern(language: str, indent: str) -> re.Pattern[str]:
    """Strings and comments are matched too, so that nothing is found inside one."""
    syntax = SYNTAX[language]
    value = rf"(?P<value>-?{NUMBER}|\w+|(?>{syntax.strings}))"
    end = rf"[ \t]*;?[ \t]*(?P<note>{syntax.comment}[^\n]*)?$"
    constant = rf"^{indent}{syntax.constant} *{value}{end}"
    return re.compile(f"{constant}|{syntax.comments}|{syntax.strings}", re.MULTILINE | re.DOTALL)
