"""Of two long values, the part in which they differ."""

import json
import re
from collections.abc import Iterator
from typing import Any

from code_exec_service.wording import MAX_VALUE_CHARS

Row = tuple[str, Any, Any]
MAX_LENGTH = 600
_PACKED = re.compile(r"Packed(\w+)Array\((.*)\)", re.DOTALL)
_NUMBERS_IN = {"Vector2": 2, "Vector3": 3, "Vector4": 4, "Color": 4}


def excerpts(label: str, old: Any, new: Any, is_part: bool = False) -> Iterator[Row]:
    if not (_is_long(old) or _is_long(new) or (is_part and isinstance(old, dict))):
        yield label, old, new
    elif isinstance(old, dict) and isinstance(new, dict) and old != new:
        for key in {**old, **new}:
            if old.get(key) != new.get(key):
                yield from excerpts(f"{label}[{key}]", old.get(key), new.get(key))
    elif (before := _items(old)) is not None and (after := _items(new)) is not None:
        start, before, after = _differing(before, after)
        if len(before) == len(after) == 1 and _is_long(before + after):
            yield from excerpts(f"{label}[{start}]", before[0], after[0], is_part=True)
        else:
            yield f"{label} from item {start}", _cut(before), _cut(after)
    elif isinstance(old, str) and isinstance(new, str):
        start, before, after = _differing(old.splitlines(True), new.splitlines(True))
        was, now, place = "".join(before), "".join(after), f"line {start + 1}"
        if (alike := _common([*was], [*now])) > MAX_VALUE_CHARS // 2:
            was, now, place = was[alike:], now[alike:], f"{place}, column {alike + 1}"
        yield f"{label} from {place}", _cut(was), _cut(now)
    else:
        yield label, _cut(old), _cut(new)


def _is_long(value: Any) -> bool:
    return len(_text(value)) > MAX_VALUE_CHARS


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _items(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value
    packed = _PACKED.fullmatch(value) if isinstance(value, str) else None
    if packed is None or packed[1] == "String":
        return None
    numbers, size = packed[2].split(", ") if packed[2] else [], _NUMBERS_IN.get(packed[1], 1)
    return [", ".join(numbers[at : at + size]) for at in range(0, len(numbers), size)]


def _differing(old: list[Any], new: list[Any]) -> tuple[int, list[Any], list[Any]]:
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])
    return start, old[start : len(old) - end], new[start : len(new) - end]


def _common(old: list[Any], new: list[Any]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))


def _cut(value: Any) -> Any:
    text = _text(value)
    return f"{text[:MAX_LENGTH]}... ({len(text):,} characters)" if len(text) > MAX_LENGTH else value
