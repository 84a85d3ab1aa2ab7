"""Reading a call's arguments, refusing a wrong one by its name."""

import time
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from code_exec.contract import Refusal

from .records import preview

T = TypeVar("T")
Default = TypeVar("Default")

_WORDS: dict[type, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_LARGEST = 2**63 - 1  # SQLite's


def argument(params: Mapping[str, Any], name: str, kind: type[T], default: Default) -> T | Default:
    value = params.get(name)
    if value is None:
        return default
    if type(value) not in ((int, float) if kind is float else (kind,)):
        shown = preview(ascii(value), 60)
        raise Refusal("InvalidRequest", f"{name} takes {_WORDS[kind]}, not {shown}.")
    if isinstance(value, int) and abs(value) > _LARGEST:
        raise Refusal("InvalidRequest", f"{name} is too large.")
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise Refusal(
                "InvalidRequest", f"{name} is not valid Unicode at character {error.start + 1}."
            ) from None
    return cast(T, value)


def required(params: Mapping[str, Any], name: str, kind: type[T]) -> T:
    value = argument(params, name, kind, None)
    if value is None:
        raise Refusal("InvalidRequest", f"{name} is missing. It takes {_WORDS[kind]}.")
    return value


def texts(params: Mapping[str, Any], name: str) -> list[str]:
    items: list[Any] = argument(params, name, list, [])
    return [required({name: item}, name, str) for item in items]


def sent_at(params: Mapping[str, Any]) -> float:
    """On the monotonic clock. A request may lie unread for long while a call holds the GIL."""
    age = time.time() - argument(params, "sentAt", float, float("inf"))
    return time.monotonic() - (age if age > 0 else 0)
