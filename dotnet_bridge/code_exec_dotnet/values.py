"""A result as the host copied it, turned into the contract's text and data."""

from decimal import Decimal
from typing import Any

from code_exec.limits import mark_cut
from code_exec.values import COUNTED_EXCESS, VALUE_HINT, Value, convert_value


class _Key:
    """Different keys may have the same text, and neither may be lost."""

    def __init__(self, key: object) -> None:
        self._text = convert_value(key, 0).text or "null"

    def __str__(self) -> str:
        return self._text


def value_room(limit: int) -> int:
    return min(limit + COUNTED_EXCESS if limit else 2**31, 2**31 - 1)


def read_value(copy: dict[str, Any], static_type: str | None, limit: int) -> Value:
    data = _plain(copy["data"])
    value = convert_value(data, limit)._replace(type_name=static_type)
    if isinstance(copy["data"], dict) and "number" in copy["data"]:
        return value._replace(text=copy["data"]["number"])  # as C# prints it: 1, not 1.0
    if not copy["cut"] or value.text is None:
        return value
    if isinstance(data, str):
        text = mark_cut(value.text[:limit], f"of {copy['size']} characters shown", VALUE_HINT)
        return value._replace(text=text, data=text, truncated=True)
    extent = f"characters shown of a {static_type or 'value'} with {copy['size']} items"
    return value._replace(text=mark_cut(value.text[:limit], extent, VALUE_HINT), truncated=True)


def _plain(data: Any) -> Any:
    match data:
        case list():
            return [_plain(item) for item in data]
        case {"pairs": pairs}:
            whole = (pair for pair in pairs if isinstance(pair, list))
            return {_Key(_plain(key)): _plain(item) for key, item in whole}
        case {"number": text}:
            return _number(text)
    return data


def _number(text: str) -> int | float | str:
    if text.lstrip("-").isdigit() and text != "-0":
        return int(text)
    number = float(text)
    # A decimal can have more digits than a float keeps.
    is_decimal = "E" not in text and len(text.replace(".", "").strip("-0")) > 17
    return text if is_decimal and Decimal(text) != Decimal(repr(number)) else number
