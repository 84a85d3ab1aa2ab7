"""Reading the forms that the addon's state/codec.gd writes."""

import base64
import math
import re
import struct
from typing import Any

from ..wire import FIELDS

NULL = "null"
HIDDEN = ":hidden/"  # as in the addon's state/hidden.gd
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)(?![\w.])")
_TEXT = re.compile(r'(?:&|NodePath\()?"(.*)"\)?', re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_WORDS = {"null": None, "true": True, "false": False}
_FLOAT, _BYTES, _INTEGERS = 3, 29, 30  # Variant types


def shown(data: Any, paths: dict[str, str]) -> Any:
    """As typed JSON, the way a run's result is. `paths` says what to call the keys of objects."""
    match data:
        case None:
            return None
        case str():
            return _literal(data)
        case {"items": items}:
            return [shown(item, paths) for item in items]
        case {"pairs": pairs}:
            return {str(shown(key, paths)): shown(item, paths) for key, item in pairs}
        case {"ref": key}:
            return paths.get(key) or key.removeprefix("::").rpartition("_")[0] or key
        case {"file": file}:
            return file if file.startswith("/") or ":" in file else f"res://{file}"
        case {"binary": _}:
            return _binary(data)
    return "<not saved>"


def numbers(literal: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(literal.replace("inf_neg", "-inf"))]


def payload(data: Any) -> bytes:
    """The content of a packed array of bytes or integers. An absent one is empty."""
    if not isinstance(data, dict):
        return b""
    raw = base64.b64decode(data["binary"])
    kind, count = struct.unpack_from("<HxxI", raw)
    return raw[8 : 8 + count * (1 if kind == _BYTES else 4)]


def packed(content: bytes, is_integers: bool) -> dict[str, str]:
    header = (_INTEGERS, len(content) // 4) if is_integers else (_BYTES, len(content))
    raw = struct.pack("<II", *header) + content + bytes(-len(content) % 4)
    return {"binary": base64.b64encode(raw).decode()}


def resembles(first: Any, second: Any) -> bool:
    """Whether they are equal but for the last digits of 32-bit numbers."""
    first, second = (repr(_binary(v)) if _is_float(v) else v for v in (first, second))
    if isinstance(first, str) and isinstance(second, str):
        if '"' in first or "." not in first + second:
            return first == second
        if _NUMBER.sub("", first) != _NUMBER.sub("", second):
            return False
        ours, theirs = numbers(first), numbers(second)
        # A rotation's zeros come back as tiny numbers, beside its ones.
        noise = 1e-6 if len(ours) > 1 else 0
        return all(
            math.isclose(a, b, rel_tol=1e-6, abs_tol=noise)
            for a, b in zip(ours, theirs, strict=True)
        )
    if isinstance(first, dict) and isinstance(second, dict):
        if not ({"items", "pairs"} & first.keys()) or first.keys() != second.keys():
            return first == second
        return all(resembles(first[name], second[name]) for name in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(resembles, first, second))
    return False


def _is_float(data: Any) -> bool:
    is_binary = isinstance(data, dict) and "binary" in data
    return is_binary and base64.b64decode(data["binary"][:4])[0] == _FLOAT


def _binary(data: dict[str, str]) -> Any:
    raw = base64.b64decode(data["binary"])
    if raw[0] == _FLOAT:
        return struct.unpack("<d" if len(raw) == 12 else "<f", raw[4:])[0]
    content = payload(data)
    if raw[0] == _BYTES:
        return f"<{len(content):,} bytes>"
    return [number for (number,) in struct.iter_unpack("<i", content)]


def _literal(literal: str) -> Any:
    if literal in _WORDS:
        return _WORDS[literal]
    if text := _TEXT.fullmatch(literal):
        return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text[1])
    if re.fullmatch(r"-?\d+", literal):
        return int(literal)
    if _NUMBER.fullmatch(literal):
        return float(literal)
    kind, _, inside = literal.partition("(")
    if kind in FIELDS:
        values = numbers(inside)
        return dict(zip(FIELDS[kind], map(int, values) if kind[-1] == "i" else values, strict=True))
    return literal
