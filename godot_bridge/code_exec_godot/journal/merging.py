"""Making one change to a value that has had others, where they concern different parts of it."""

import json
import re
from collections.abc import Hashable
from typing import Any, TypeVar

from code_exec_service.journal.orders import merge_order
from code_exec_service.journal.state import Unmergeable

from . import transforms
from .cells import cell_format

Key = TypeVar("Key", bound=Hashable)
# Properties that number their items by position, and imply how many there are. Others have ids, as
# `sources/3` does, or a length of their own, and then save nothing of an item that is the default.
_NUMBERED = re.compile(r"(tracks|bones|joints|settings)/(\d+)/|(\w*?(?:layer|point|set))_(\d+)/")


def list_with_a_gap(names: list[str]) -> str | None:
    """What a list is of, if an item would leave it while a later one stays."""
    numbers: dict[str, set[int]] = {}
    for found in filter(None, map(_NUMBERED.match, names)):
        items = found[1] or f"{found[3]}s".replace("_", " ")
        numbers.setdefault(items, set()).add(int(found[2] or found[4]))
    return next((items for items, taken in numbers.items() if max(taken) >= len(taken)), None)


def merge(name: str, present: Any, old: Any, new: Any) -> Any:
    if cells := cell_format(name, present, old, new):
        return cells.write(_merge_parts(*map(cells.read, (present, old, new))))
    values = present, old, new
    if name == "transform" and transforms.are_transforms(*values):
        return transforms.merge(*values)
    # Such as the animations of a library. An absent one is taken as empty.
    if all(value is None or (isinstance(value, dict) and "pairs" in value) for value in values):
        merged = _merge_parts(*map(_by_key, values))
        pairs = [[json.loads(key), merged[key]] for key in sorted(merged, key=_text_order)]
        return {**(present or new), "pairs": pairs} if pairs or (new and not new["pairs"]) else None
    raise Unmergeable


def _by_key(dictionary: Any) -> dict[str, Any]:
    return {json.dumps(key): value for key, value in (dictionary["pairs"] if dictionary else ())}


def _text_order(key: str) -> str:
    return str(json.loads(key)).removeprefix("&").strip('"')


def _merge_parts(
    present: dict[Key, Any], old: dict[Key, Any], new: dict[Key, Any]
) -> dict[Key, Any]:
    merged = dict(present)
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            if present.get(key) not in (old.get(key), new.get(key)):
                raise Unmergeable
            merged[key] = new.get(key)
    order = merge_order([*present], [*old], [*new], lambda key: True, may_rearrange=False)
    return {key: merged[key] for key in order or () if merged[key] is not None}
