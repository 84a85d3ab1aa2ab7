"""A request, checked once for every language."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .contract import Refusal
from .limits import Limits

DEFAULT_LIMITS = Limits()
_LIMIT_FIELDS = {
    "maxValueChars": "value",
    "maxLogChars": "log",
    "maxLogLineChars": "log_line",
    "maxErrorChars": "error",
}
_LARGEST_NUMBER = 2**53


@dataclass
class Request:
    """Treat it as frozen; a dataclass that is takes three times as long to create."""

    code: str
    include: tuple[str, ...] = ()
    include_root: str | None = None
    include_outside_root: bool = False
    imports: tuple[str, ...] = ()
    parameters: dict[str, Any] = field(default_factory=dict)
    parameter_types: dict[str, str] = field(default_factory=dict)
    timeout_ms: int = 0
    limits: Limits = DEFAULT_LIMITS
    usings: tuple[str, ...] = ()
    entry: tuple[str, str] | None = None
    """C# only: the type and the method to call."""


def parse_request(fields: Mapping[str, object]) -> Request:
    """Read a request from its JSON names. Null counts as absent; unknown keys are ignored."""
    if not isinstance(fields, (dict, Mapping)):
        raise _wrong("The request", "an object", fields)
    code = fields.get("code")
    if code is not None and not isinstance(code, str):
        raise _wrong("code", "a string", code)
    if not code or code.isspace() or not code.lstrip("\ufeff").strip():
        raise Refusal("InvalidRequest", "code is required, and must not be blank.")
    options: dict[str, Any] = {}
    limits = {}
    for name, value in fields.items():
        if value is None or name == "code":
            continue
        if name in _LIMIT_FIELDS:
            limits[_LIMIT_FIELDS[name]] = _count(name, value)
        elif name == "timeoutMs":
            options["timeout_ms"] = _count(name, value)
        elif name in ("include", "imports", "usings"):
            options[name] = _texts(name, value)
        elif name == "includeRoot":
            options["include_root"] = _text(name, value)
        elif name == "includeOutsideRoot":
            if not isinstance(value, bool):
                raise _wrong(name, "true or false", value)
            options["include_outside_root"] = value
        elif name == "parameters":
            options["parameters"], options["parameter_types"] = _parameters(value)
        elif name == "entry":
            if not isinstance(value, Mapping):
                raise _wrong(name, "an object with a type and a method", value)
            options[name] = tuple(
                _text(f"entry.{key}", value.get(key)) for key in ("type", "method")
            )
    if limits:
        options["limits"] = Limits(**limits)
    return Request(code, **options)


def _count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise _wrong(name, "an integer", value)
    if value < 0:
        raise Refusal("InvalidRequest", f"{name} must not be negative.")
    return min(value, _LARGEST_NUMBER)


def _text(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str):
        raise _wrong(name, "a string", value)
    return value


def _texts(name: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, (list, tuple)):
        raise _wrong(name, "a list of strings", value)
    texts = tuple(_text(f"Each item of {name}", item) for item in value)
    if not all(text.strip() for text in texts):
        raise Refusal("InvalidRequest", f"{name} must not hold a blank item.")
    return texts


def _parameters(given: object) -> tuple[dict[str, Any], dict[str, str]]:
    values: dict[str, Any] = {}
    types: dict[str, str] = {}
    if isinstance(given, Mapping):
        values.update(given)
    elif isinstance(given, (list, tuple)):
        for item in given:
            if not isinstance(item, Mapping):
                raise _wrong("Each item of parameters", "an object with a name and a value", item)
            name = _text("A parameter's name", item.get("name"))
            if name in values:
                raise Refusal("InvalidRequest", f"The parameter {name!r} is given twice.")
            values[name] = item.get("value")
            if item.get("type") is not None:
                types[name] = _text(f"The type of the parameter {name!r}", item["type"])
    else:
        raise _wrong("parameters", "an object, or a list of {name, type, value}", given)
    for name in values:
        if not (isinstance(name, str) and name.isidentifier()):
            raise Refusal("InvalidRequest", f"The parameter name {name!r} is not an identifier.")
    return values, types


def _wrong(name: str, expected: str, value: object) -> Refusal:
    found = "null" if value is None else type(value).__name__
    return Refusal("InvalidRequest", f"{name} must be {expected}, not {found}.")
