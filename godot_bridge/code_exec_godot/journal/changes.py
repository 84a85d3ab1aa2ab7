"""An edit in the designer's terms: cells and not bytes, a position and not a matrix."""

import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from code_exec_service.journal.entry import Edit
from code_exec_service.records import Change

from . import tracks, transforms
from .actions import events_of
from .cells import cell_format
from .excerpts import Row, excerpts
from .values import HIDDEN, NULL, shown

_NAMES = {"script/source": "source_code", ":instance": "instance of"}
_LINK = re.compile(r'"ref": "([^"]+)"')
_ANIMATION = re.compile(r"^(?:libraries/([^:]*):)?_data/([^:]+):")
_TILE = re.compile(r"(\d+):(\d+)/(?:(\d+)(?:/|$))?")


def describe(edit: Edit) -> Iterator[Change]:
    # A node that comes or goes with its instance is told of by that.
    for label, was, now in () if edit.get("isImplied") else _all_rows(edit):
        yield {
            "path": edit["path"],
            "property": _tile_name(_animation_name(edit.get("route", "")) + label),
            "old": was,
            "new": now,
            "file": edit["file"],
        }


def _all_rows(edit: Edit) -> Iterator[Row]:
    old, new, defaults = edit["old"] or {}, edit["new"] or {}, edit.get("defaults", {})
    hints = edit.get("hints") or {}
    paths = {key: hint[0] for key, hint in hints.get("nodes", {}).items()}
    paths |= {".": ".", **hints.get("types", {})}
    names = [name for name in {**old, **new} if not name.startswith(HIDDEN)]
    if edit["type"] == "Animation" and (
        found := [*tracks.rows(defaults | old, defaults | new, lambda value: shown(value, paths))]
    ):
        yield from found
        names = [name for name in names if not tracks.is_of_a_track(name)]
    for name in names:
        values = (state.get(name, defaults.get(name)) for state in (old, new))
        yield from _rows(edit, name, *values, paths=paths)


def former_path(edit: Edit) -> str | None:
    old = edit["old"]
    if not old or edit["new"] is None or edit["path"] == "." or not {":name", ":parent"} & {*old}:
        return None
    parent, _, name = edit["path"].rpartition("/")
    if ":parent" in old:
        nodes = (edit.get("hints") or {}).get("nodes", {})
        parent = _path(old[":parent"]["ref"], {key: hint[0] for key, hint in nodes.items()})
    name = shown(old[":name"], {}) if ":name" in old else name
    return name if parent in ("", ".") else f"{parent}/{name}"


def _rows(edit: Edit, name: str, old: Any = None, new: Any = None, *, paths: Any) -> Iterator[Row]:
    if name.startswith("#"):
        yield from _order_rows(name, old or [], new or [], paths)
    elif edit.get("isSettings"):
        yield name, _setting(old), _setting(new)
    elif name.startswith(":group/"):
        is_brought = NULL in (old, new)
        was, now = (value == "true" or (is_brought and value is None) for value in (old, new))
        yield f"group {name.removeprefix(':group/')}", was, now
    elif name.startswith(":connection/"):
        sender, signal, method = name.removeprefix(":connection/").rsplit(":", 2)
        text, is_brought = f"{_path(sender, paths)}.{signal} -> {method}", NULL in (old, new)
        was, now = (v != NULL and (v is not None or is_brought) for v in (old, new))
        yield "connection", text if was else None, text if now else None
    elif name in (":editable", ":placeholder"):
        yield name[1:], old is not None, new is not None
    elif cells := cell_format(name, old, new):
        before, after = cells.read(old), cells.read(new)
        layer = name.rpartition("/")[0]
        for position in {**before, **after}:
            if before.get(position) != after.get(position):
                label = f"{layer} cell {cells.position(position)}".lstrip()
                yield label, cells.content(before.get(position)), cells.content(after.get(position))
    elif name == "transform" and transforms.are_transforms(old, new):
        yield from transforms.rows(old, new)
    elif name == "rotation" and all(isinstance(shown(v, {}), int | float) for v in (old, new)):
        angles = [round(math.degrees(shown(value, {})), 4) for value in (old, new)]
        yield "rotation_degrees", angles[0], angles[1]
    elif name == "pixels":
        yield name, "as before", "painted"
    elif name == "_surfaces":
        yield from _surface_rows(_surfaces(old), _surfaces(new), paths)
    # A parent that has taken another's place is among the nodes that were added.
    elif name != ":parent" or shown(old, paths) != shown(new, paths):
        yield from excerpts(_label(edit["type"], name), *_told_apart(old, new, paths))


def _surfaces(value: Any) -> list[dict[str, Any]]:
    items = value["items"] if isinstance(value, dict) else ()
    return [{shown(key, {}): field for key, field in item["pairs"]} for item in items]


def _surface_rows(old: list[Any], new: list[Any], paths: Any) -> Iterator[Row]:
    absent: dict[str, Any] = {}
    for number, (before, after) in enumerate(itertools.zip_longest(old, new, fillvalue=absent)):
        changed = {name for name in {**before, **after} if before.get(name) != after.get(name)}
        if changed - {"material", "name"}:
            was, now = (f"{s['vertex_count']} vertices" if s else None for s in (before, after))
            yield f"surface {number}", was, now if now != was else f"{now}, reshaped"
        for name in sorted(changed & {"material", "name"}):
            yield f"surface {number} {name}", *_told_apart(before.get(name), after.get(name), paths)


def _label(kind: str, name: str) -> str:
    if name == "_data":
        name = "animations" if kind == "AnimationLibrary" else "points" if "Curve" in kind else name
    return _NAMES.get(name, name.removeprefix(":"))


def _told_apart(old: Any, new: Any, paths: dict[str, str]) -> tuple[Any, Any]:
    """An object is shown by its class or its path, which may be that of the one it replaces."""
    was, now = shown(old, paths), shown(new, paths)
    if was != now:
        return was, now
    before, after = (set(_LINK.findall(json.dumps(value))) for value in (old, new))
    if isinstance(now, str) and before and not after:  # it has what its own scene gives it again
        return was, f"its default {now}"
    others = {key: f"another {shown({'ref': key}, paths)}" for key in after - before}
    return was, shown(new, paths | others)


def _order_rows(name: str, old: list[str], new: list[str], paths: Any) -> Iterator[Row]:
    stayed = set(old).intersection(new)
    before, after = ([key for key in keys if key in stayed] for keys in (old, new))
    if name == "#children" and before != after:
        was, now = ([_path(k, paths).rpartition("/")[2] for k in keys] for keys in (before, after))
        yield "child order", was, now


def _path(key: str, paths: dict[str, str]) -> str:
    top, _, inner = key.partition("/")
    return f"{paths.get(top, top)}/{inner}".removeprefix("./").rstrip("/") or "."


def _animation_name(route: str) -> str:
    return _ANIMATION.sub(lambda m: f"animation {'/'.join(filter(None, m.groups()))}:", route)


def _tile_name(label: str) -> str:
    """A tile set has `0:1/0/z_index` for the tile at (0, 1)."""

    def name(found: re.Match[str]) -> str:
        alternative = f"alternative {found[3]} " if found[3] not in (None, "0") else ""
        return f"tile ({found[1]}, {found[2]}) {alternative}"

    return _TILE.sub(name, label).rstrip() if "sources/" in label else label


def _setting(text: Any) -> Any:
    return events_of(text) if isinstance(text, str) and '"events"' in text else shown(text, {})
