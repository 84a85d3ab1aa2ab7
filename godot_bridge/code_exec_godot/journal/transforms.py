"""A 3D node's position, rotation and scale, which Godot saves as one matrix."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from code_exec_service.journal.state import Unmergeable

from .excerpts import Row
from .values import numbers

Numbers = list[float]
# A matrix that has been taken apart into angles and put together again is off by this much, as when
# a save resets what is animated and then restores it.
_NOISE = 1e-5


class _Parts(NamedTuple):
    position: Numbers
    rotation: Numbers  # a matrix, by rows, with any shear
    scale: Numbers


def are_transforms(*values: Any) -> bool:
    return all(isinstance(value, str) and value.startswith("Transform3D(") for value in values)


def rows(old: str, new: str) -> Iterator[Row]:
    """The parts that differ, as the Inspector shows them."""
    was, now = (dict(zip("xyz", _numbers(_texts(each)[9:]), strict=True)) for each in (old, new))
    if was != now:
        yield "position", was, now
    if _texts(old)[:9] == _texts(new)[:9]:
        return
    before, after = _parts(old), _parts(new)
    _, is_turned, is_scaled = _changed(before, after)
    if is_turned:
        angles = _angles(before.rotation), _angles(after.rotation)
        yield ("rotation_degrees", *angles) if angles[0] != angles[1] else ("transform", old, new)
    if is_scaled:
        yield "scale", _vector(before.scale, 5), _vector(after.scale, 5)


def merge(present: str, old: str, new: str) -> str:
    """`present`, with those parts of `new` that differ from `old`'s."""
    ours, base, theirs = map(_parts, (present, old, new))
    since, wanted, apart = _changed(base, ours), _changed(base, theirs), _changed(ours, theirs)
    if any(map(all, zip(since, wanted, apart, strict=True))):
        raise Unmergeable
    position = _texts(new if wanted[0] else present)[9:]
    # Where one side has the whole basis, it keeps every digit.
    if not any(wanted[1:]):
        basis = _texts(present)[:9]
    elif not any(since[1:]):
        basis = _texts(new)[:9]
    else:
        rotation, scale = (theirs[at] if wanted[at] else ours[at] for at in (1, 2))
        basis = [repr(value * scale[at % 3]) for at, value in enumerate(rotation)]
    return f"Transform3D({', '.join(basis + position)})"


def _texts(literal: str) -> list[str]:
    return literal.removeprefix("Transform3D(").removesuffix(")").split(", ")


def _numbers(texts: list[str]) -> Numbers:
    return numbers(" ".join(texts))


def _parts(literal: str) -> _Parts:
    values = _numbers(_texts(literal))
    a, b, c, d, e, f, g, h, i = basis = values[:9]
    sign = math.copysign(1, a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
    scale = [sign * math.hypot(*basis[column::3]) for column in range(3)]
    return _Parts(values[9:], [v / (scale[at % 3] or 1) for at, v in enumerate(basis)], scale)


def _changed(first: _Parts, second: _Parts) -> list[bool]:
    """For each part, whether it differs by more than rounding."""

    def differ(ours: Numbers, theirs: Numbers, **tolerance: float) -> bool:
        return not all(math.isclose(a, b, **tolerance) for a, b in zip(ours, theirs, strict=True))

    return [
        first.position != second.position,
        differ(first.rotation, second.rotation, abs_tol=_NOISE),
        differ(first.scale, second.scale, rel_tol=_NOISE),
    ]


def _angles(rotation: Numbers) -> dict[str, float]:
    """In degrees, with the Inspector's order of rotations."""
    m = [rotation[at : at + 3] for at in (0, 3, 6)]
    if abs(m[1][2]) < 0.999999:
        angles = -math.asin(m[1][2]), math.atan2(m[0][2], m[2][2]), math.atan2(m[1][0], m[1][1])
    else:
        up = -math.copysign(1, m[1][2])
        angles = up * math.pi / 2, up * math.atan2(m[0][1], m[0][0]), 0.0
    return _vector([*map(math.degrees, angles)], 3)


def _vector(values: Numbers, digits: int) -> dict[str, float]:
    return {axis: round(value, digits) + 0.0 for axis, value in zip("xyz", values, strict=True)}
