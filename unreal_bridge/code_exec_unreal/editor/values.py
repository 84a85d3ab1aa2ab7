"""Unreal's objects, structs, enums, names and containers as plain values."""

import functools
import re
from typing import Any

import unreal

# A type's documentation is the one place that lists its editor properties on every version.
EDITOR_PROPERTY = re.compile(r"^\s*- ``(\w+)`` \((.*?)\):\s*(.*)", re.MULTILINE)


def convert(value: Any) -> object:
    """The runtime asks this at every depth, so what is returned may hold engine values again."""
    if isinstance(value, unreal.Name | unreal.Text):
        return str(value)
    if isinstance(value, unreal.EnumBase):
        return f"{type(value).__name__}.{value.name}"
    try:
        if isinstance(value, unreal.Object):
            return value.get_path_name()
        if isinstance(value, unreal.StructBase):
            return _struct(value)
        if isinstance(value, unreal.Array | unreal.FixedArray | unreal.Set):
            return list(value)
        if isinstance(value, unreal.Map):
            return {_key(key): item for key, item in value.items()}
    except Exception:  # When a world unloads, even str() of what was in it raises.
        return f"<{type(value).__name__} that is no longer loaded>"
    return NotImplemented


def transform_parts(transform: Any) -> dict[str, Any]:
    """As the Details panel shows it, and not with a quaternion."""
    rotation = transform.rotation.rotator()
    return {"location": transform.translation, "rotation": rotation, "scale": transform.scale3d}


def _struct(struct: Any) -> object:
    if isinstance(struct, unreal.Transform):
        return transform_parts(struct)
    if isinstance(struct, unreal.AssetData):
        return f"{struct.package_name}.{struct.asset_name}"
    try:
        fields = {name: struct.get_editor_property(name) for name in _field_names(struct.__doc__)}
    except Exception:  # A listed field may be protected.
        fields = {}
    return fields or struct.export_text()


@functools.cache
def _field_names(documentation: str | None) -> list[str]:
    return [name for name, _, _ in EDITOR_PROPERTY.findall(documentation or "")]


def _key(key: Any) -> object:
    return key.export_text() if isinstance(key, unreal.StructBase) else key
