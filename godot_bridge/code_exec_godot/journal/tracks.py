"""An animation's tracks by what they animate. Godot numbers them, so a removal shifts the rest."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any

from .excerpts import Row, excerpts
from .values import numbers

Track = dict[str, Any]
_PROPERTY = re.compile(r"tracks/(\d+)/(.+)")


def is_of_a_track(name: str) -> bool:
    return _PROPERTY.fullmatch(name) is not None


def rows(old: dict[str, Any], new: dict[str, Any], show: Callable[[Any], Any]) -> Iterator[Row]:
    """Both states have every track's path and type, and all else that may differ."""
    before, after = _tracks(old, show), _tracks(new, show)
    matcher = SequenceMatcher(None, [*map(_name, before)], [*map(_name, after)], autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        was, now = before[start:end], after[new_start:new_end]
        if [track.get("type") for track in was] == [track.get("type") for track in now]:
            for pair in zip(was, now, strict=True):
                yield from _differences(*pair)
        else:
            yield from (("track", _name(track), None) for track in was)
            yield from (("track", None, _name(track)) for track in now)


def _tracks(state: dict[str, Any], show: Callable[[Any], Any]) -> list[Track]:
    tracks: dict[int, Track] = {}
    for name, value in state.items():
        if (found := _PROPERTY.fullmatch(name)) and (value := show(value)) is not None:
            tracks.setdefault(int(found[1]), {})[found[2]] = value
    return [tracks[number] for number in sorted(tracks)]


def _name(track: Track) -> str:
    kind, path = track.get("type", "value"), track.get("path") or "without a path"
    return path if kind == "value" else f"{path} ({kind.removesuffix('_3d')})"


def _differences(old: Track, new: Track) -> Iterator[Row]:
    for name in {**old, **new}:
        label, was, now = f"track {_name(old)}", old.get(name), new.get(name)
        if was == now:
            continue
        before, after = (_keys(track) if name == "keys" else {} for track in (old, new))
        if before == after:
            yield from excerpts(f"{label} {name}", was, now)
        for time in sorted({**before, **after}):
            if before.get(time) != after.get(time):
                yield from excerpts(f"{label} key at {time:g}", before.get(time), after.get(time))


def _keys(track: Track) -> dict[float, Any]:
    """By time, for the kinds of track whose keys are plain values."""
    keys = track.get("keys")
    if isinstance(keys, dict) and "values" in keys:
        return dict(zip(numbers(keys["times"]), keys["values"], strict=False))
    axes = {"position_3d": "xyz", "scale_3d": "xyz", "rotation_3d": "xyzw"}.get(
        track.get("type", "")
    )
    if not (axes and isinstance(keys, str)):
        return {}
    # Each is a time, an easing and a value.
    flat, size = numbers(keys), 2 + len(axes)
    starts = range(0, len(flat), size)
    return {flat[at]: dict(zip(axes, flat[at + 2 : at + size], strict=False)) for at in starts}
