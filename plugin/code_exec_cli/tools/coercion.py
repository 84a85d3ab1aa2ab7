"""Arguments as MCP clients really send them: take what is clear, and refuse the rest by name."""

import json
from collections.abc import Mapping
from typing import Any

from code_exec.errors import nearest
from code_exec_service.records import preview
from code_exec_service.rpc import CallError

from .definitions import Definition

_TAKES = {
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list of paths",
    "object": "an object",
}


def read_arguments(tool: Definition, sent: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {}
    for name, value in sent.items():
        if value is None:
            continue
        if name not in tool.arguments:
            hint = nearest(name, tool.arguments)
            advice = f"Did you mean {hint}?" if hint else f"It takes {', '.join(tool.arguments)}."
            raise CallError("InvalidRequest", f"{tool.name} has no argument {name!a}. {advice}")
        schema = tool.arguments[name]
        is_free_text = schema["type"] == "string" and "enum" not in schema
        if not is_free_text and isinstance(value, str) and value.strip() in ("", "null"):
            continue
        if (taken := _take(value, schema)) is None:
            takes = ", ".join(schema["enum"]) if "enum" in schema else _TAKES[schema["type"]]
            shown = preview(json.dumps(value), 80)
            raise CallError("InvalidRequest", f"{name} takes {takes}, not {shown}.")
        arguments[name] = taken
    return arguments


def _take(value: Any, schema: Mapping[str, Any]) -> Any:
    """The value in the schema's type, or None."""
    kind = schema["type"]
    if isinstance(value, str) and kind != "string":
        text = value.strip()
        if kind == "array" and not text.startswith("["):
            return [text]
        try:
            value = json.loads(text.lower() if kind == "boolean" else text)
        except (ValueError, RecursionError):
            return None
    match kind, value:
        case "string", str() if "enum" in schema:
            return word if (word := value.strip().lower()) in schema["enum"] else None
        case "string", str():
            return value
        case "boolean", int() if value in (0, 1):
            return bool(value)
        case "integer", bool():
            return None
        case "integer", int() | float() if value % 1 == 0:
            return int(value)
        case "array", list() if all(isinstance(item, str) for item in value):
            return value
        case "object", dict() | list():  # a list of {name, type, value}
            return value
    return None
