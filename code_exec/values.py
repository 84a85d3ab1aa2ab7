"""A result as text and as JSON data. Only as much is converted as can be shown."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple

from .contract import encodable
from .limits import clip, mark_cut

Converter = Callable[[object], object]

MAX_NESTING = 50
VALUE_HINT = "return less or raise maxValueChars"
_MORE = "... [truncated]"
COUNTED_EXCESS = 20_000  # A value this much over its limit still gets its exact length told.
_JSON_INT_BITS = 14_000  # Python reads and writes no integer of more than 4,300 digits.
_PRINTED_INT_BITS = 400_000  # Printing takes quadratic time, and nothing can interrupt it.
_SORTED_SET_ITEMS = 10_000
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Value(NamedTuple):
    """A converted result. It holds plain data only."""

    text: str | None
    type_name: str | None
    truncated: bool
    data: Any
    limit: int

    @property
    def result(self) -> Any:
        """The value as typed, strict JSON data, within the same limit as `text`."""
        if not self.truncated:
            return self.data
        if isinstance(self.data, (list, dict)):
            return _Walk(self.limit, None).data(self.data, 0)
        return self.text


NO_VALUE = Value(None, None, False, None, 0)


def convert_value(value: object, limit: int, convert: Converter | None = None) -> Value:
    """Convert any value. `convert` is asked first at every depth, and may say NotImplemented."""
    if value is None:
        return NO_VALUE
    type_name = type(value).__name__
    if convert is None and type(value) is int and value.bit_length() < 64 <= limit:
        return Value(str(value), type_name, False, value, limit)
    walk = _Walk(limit and limit + COUNTED_EXCESS, convert)
    shown = walk.converted(value)
    if shown is None:
        return Value(None, type_name, False, None, limit)
    if isinstance(shown, (dict, list, tuple, set, frozenset)):
        data = walk.collection(shown, id(value), 0)
        text = _encode(data)
        if walk.room < 0:
            extent = f"characters shown of a {type_name} with {len(shown)} items"
            return Value(mark_cut(text[:limit], extent, VALUE_HINT), type_name, True, data, limit)
    else:
        data = walk.scalar(shown)
        text = str(float(shown)) if _is_number(shown, float) else str(data)  # type: ignore[arg-type]
    clipped = clip(text, limit, VALUE_HINT)
    if clipped is not text and isinstance(data, str):
        data = clipped
    return Value(clipped, type_name, walk.lossy or clipped is not text, data, limit)


class _Walk:
    """Copies a value as JSON data until its text would fill the room."""

    def __init__(self, room: int, convert: Converter | None) -> None:
        self.room = room or sys.maxsize
        self.lossy = False
        self._convert = convert
        self._open: set[int] = set()

    def converted(self, value: object) -> object:
        if self._convert is not None:
            # A host's converter that fails must not cost the author their result.
            with suppress(Exception):
                if (replacement := self._convert(value)) is not NotImplemented:
                    return replacement
        return value

    def data(self, value: object, depth: int) -> Any:
        shown = value if self._convert is None else self.converted(value)
        if isinstance(shown, (dict, list, tuple, set, frozenset)):
            return self.collection(shown, id(value), depth)
        data = self.scalar(shown)
        if isinstance(data, str):
            return self._fitted(data)
        self.room -= len(str(data))
        return data

    def collection(self, items: Collection[Any], identity: int, depth: int) -> Any:
        if identity in self._open:
            return self._fitted("<cycle>")
        if depth >= MAX_NESTING:
            self.lossy = True
            return self._fitted(f"<{type(items).__name__} nested too deeply>")
        self._open.add(identity)
        self.room -= 0 if items else 2
        copy = self._dict(items, depth) if isinstance(items, dict) else self._list(items, depth)
        self._open.remove(identity)
        return copy

    def scalar(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return encodable(value)
        if value is None or kind is bool:
            return value
        if kind is int or _is_number(value, int):
            return int(value) if value.bit_length() <= _JSON_INT_BITS else self._digits(value)
        if kind is float or _is_number(value, float):
            return float(value) if math.isfinite(value) else _encode(value)
        try:
            return encodable(str.__str__(str(value)))
        except Exception as error:
            return f"<{kind.__name__} whose __str__ raised {type(error).__name__}>"

    def _list(self, items: Collection[Any], depth: int) -> list[Any]:
        if isinstance(items, (set, frozenset)) and len(items) <= _SORTED_SET_ITEMS:
            with suppress(Exception):
                items = sorted(items)
        copy: list[Any] = []
        for item in items:
            if self.room < 0:
                copy.append(_MORE)
                break
            copy.append(self.data(item, depth + 1))
            self.room -= 2
        return copy

    def _dict(self, items: dict[Any, Any], depth: int) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        for key, item in items.items():
            if self.room < 0:
                copy[self._unused("...", copy)] = _MORE
                break
            shown = self.converted(key)
            name = self._fitted(str(self.scalar(shown)))
            copy[self._unused(name, copy)] = self.data(item, depth + 1)
            self.room -= 4
        return copy

    @staticmethod
    def _unused(name: str, taken: dict[str, Any]) -> str:
        """Keys such as 1 and "1" have the same text, and neither may be lost."""
        return name if name not in taken else f"{name} (item {len(taken) + 1})"

    def _fitted(self, text: str) -> str:
        fitted = clip(text, max(self.room, 80), VALUE_HINT)
        self.room -= len(text) + 2
        return fitted

    def _digits(self, number: int) -> str:
        if number.bit_length() > _PRINTED_INT_BITS:
            self.lossy = True
            return f"<int of about {round(number.bit_length() * math.log10(2))} digits>"
        from decimal import Decimal

        return str(Decimal(number))


def _is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, Enum)
