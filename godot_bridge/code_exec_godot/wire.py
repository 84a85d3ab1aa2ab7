"""Godot's values as they cross the link. The addon's values.gd holds the other half."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from code_exec.limits import mark_cut
from code_exec.values import VALUE_HINT, Value, convert_value

FIELDS = {
    **dict.fromkeys(("Vector2", "Vector2i"), "xy"),
    **dict.fromkeys(("Vector3", "Vector3i"), "xyz"),
    **dict.fromkeys(("Vector4", "Vector4i", "Quaternion"), "xyzw"),
    "Color": "rgba",
}
_NOT_IN_JSON = {
    "inf": math.inf,
    "-inf": -math.inf,
    "inf_neg": -math.inf,
    "nan": math.nan,
    "-0.0": -0.0,
}

Tagged = dict[str, Any]


def decode(data: Any, special: Callable[[Tagged], Any]) -> Any:
    """`special` makes a value of what has a `literal` or a `handle`."""
    if isinstance(data, list):
        return [decode(item, special) for item in data]
    if not isinstance(data, dict):
        return data
    if "pairs" in data:
        return {_hashable(key): item for key, item in decode(data["pairs"], special)}
    return _NOT_IN_JSON[data["literal"]] if data.get("literal") in _NOT_IN_JSON else special(data)


def parse_literal(literal: str) -> tuple[str, list[float]]:
    """The type and the numbers of a text such as `Vector2(1, 2.5)`."""
    kind, _, numbers = literal.removesuffix(")").partition("(")
    number = int if kind.endswith("i") else float
    return kind, [_NOT_IN_JSON.get(part) or number(part) for part in re.split(", ", numbers)]


def typed(tagged: Tagged) -> Any:
    """A vector or a color by its fields; any other math value as GDScript would write it."""
    kind, numbers = parse_literal(tagged["literal"])
    return dict(zip(FIELDS[kind], numbers, strict=True)) if kind in FIELDS else tagged["literal"]


def room_for(limit: int) -> int:
    """How much the engine should send, so that there is more than fits wherever it cuts."""
    return 2 * limit + 200


def to_value(report: dict[str, Any], limit: int) -> tuple[Value, Any]:
    """A result as the response's value, and as typed data."""
    shown = decode(report["value"], lambda tagged: tagged["text"])
    value = convert_value(json.dumps(shown) if isinstance(shown, bool) else shown, limit)
    if value.text is not None:
        value = value._replace(type_name=report["type"])
    if value.text is not None and "length" in report and not isinstance(shown, str):
        extent = f"characters shown of {report['length']} items"
        value = value._replace(
            text=mark_cut(value.text[:limit], extent, VALUE_HINT), truncated=True
        )
    elif "length" in report:
        text = mark_cut(shown[:limit], f"of {report['length']} characters shown", VALUE_HINT)
        return value._replace(text=text, truncated=True), text
    return value, convert_value(decode(report["value"], typed), limit).result


def _hashable(key: Any) -> Any:
    return json.dumps(key, default=str) if isinstance(key, list | dict) else key
