"""The difference between two snapshots, and how a change report words it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from code_exec_service.records import Change, Item

from ..editor.values import transform_parts
from .snapshot import Place, State

_TOLERANCE = 1e-5
_OF_THE_ACTOR = "label", "folder", "parent", "place"
_AXES = {
    "location": ("x", "y", "z"),
    "rotation": ("roll", "pitch", "yaw"),
    "scale": ("x", "y", "z"),
}


class Field(NamedTuple):
    """One tracked property of one actor."""

    path: str
    name: str  # label, folder, parent, place, meshes, mesh or material
    component: str = ""
    slot: int = 0

    def __str__(self) -> str:
        name = f"material[{self.slot}]" if self.name == "material" else self.name
        name = "transform" if name == "place" else name
        return f"{self.component}.{name}" if self.component else name


@dataclass
class Edits:
    added: dict[str, State] = field(default_factory=dict)
    removed: dict[str, State] = field(default_factory=dict)
    changed: dict[Field, tuple[Any, Any]] = field(default_factory=dict)  # old and new
    after: dict[str, State] = field(default_factory=dict)  # the added and the changed actors

    @classmethod
    def between(cls, before: dict[str, State], after: dict[str, State]) -> "Edits":
        edits = cls(removed={path: state for path, state in before.items() if path not in after})
        for path, state in after.items():
            if (old := before.get(path)) is None:
                edits.added[path] = edits.after[path] = state
            elif old != state and (changed := dict(differences(path, old, state))):
                edits.changed |= changed
                edits.after[path] = state
        return edits

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    def extend(self, later: "Edits") -> None:
        """Field by field, so that what the designer did in between is left out."""
        for key, (old, new) in later.changed.items():
            if key.path not in self.added:
                first = self.changed.pop(key, (old,))[0]
                if not same(first, new):
                    self.changed[key] = first, new
        self.after |= later.after
        self.added |= later.added
        for path, state in later.removed.items():
            self.after.pop(path, None)
            if self.added.pop(path, None) is None:
                self.removed[path] = state

    def astray(self, left: dict[str, State], now: dict[str, State]) -> dict[Field, Any]:
        """What fields should be and are not, when the level was `left` before it was reverted.

        The editor may have recorded an actor half-way through the run, so any field can be off.
        """
        reference = left | self.removed
        wanted = {
            key: was
            for path, state in now.items()
            if path not in self.added and reference.get(path, state) != state
            for key, (was, _) in differences(path, reference[path], state)
            if key not in self.changed
        }
        for key, (old, _) in self.changed.items():
            if key.path in now and not same(old, _value(key, now)):
                wanted[key] = old
        return wanted

    def overwritten(self, now: dict[str, State]) -> set[Field]:
        """The changed fields that somebody has changed again."""
        present = ((key, new) for key, (_, new) in self.changed.items() if key.path in now)
        return {key for key, new in present if not same(new, _value(key, now))}

    def added_items(self) -> list[Item]:
        return [_item(path, self.after[path]) for path in self.added]

    def removed_items(self) -> list[Item]:
        return [_item(path, state) for path, state in self.removed.items()]

    def changes(self) -> Iterator[Change]:
        for key, (old, new) in self.changed.items():
            if key.path in self.removed:
                continue
            label = name_of(key.path, self.after[key.path])
            news = _shown(key, new)
            for name, was in _shown(key, old).items():
                if was != news[name]:
                    yield Change(
                        path=key.path,
                        label=label,
                        property=name,
                        old=was,
                        new=news[name],
                        file=_level(key.path),
                    )


def differences(path: str, old: State, new: State) -> Iterator[tuple[Field, tuple[Any, Any]]]:
    was, now = _fields(path, old), _fields(path, new)
    if _components(old) != _components(new):  # Then one mesh cannot be told from another.
        names = [key for key in was if key.name not in ("mesh", "material")]
    else:
        names = [key for key in was | now if key.name != "meshes"]
    pairs = ((key, (was.get(key), now.get(key))) for key in names)
    return ((key, values) for key, values in pairs if not same(*values))


def _fields(path: str, state: State) -> dict[Field, Any]:
    fields = {Field(path, name): getattr(state, name) for name in _OF_THE_ACTOR}
    fields[Field(path, "meshes")] = [mesh.asset for mesh in state.meshes]
    for mesh in state.meshes:
        fields[Field(path, "mesh", mesh.component)] = mesh.asset
        for slot, material in enumerate(mesh.materials):
            fields[Field(path, "material", mesh.component, slot)] = material
    return fields


def _value(key: Field, states: dict[str, State]) -> Any:
    return _fields(key.path, states[key.path]).get(key)


def _components(state: State) -> list[str]:
    return [mesh.component for mesh in state.meshes]


def same(first: Any, second: Any) -> bool:
    if first != second and isinstance(first, Place):
        return is_near(first.transform, second.transform)
    return bool(first == second)


def is_near(first: Any, second: Any) -> bool:
    """A transform that was worked out again from its parent's may differ in its last digits."""
    return bool(first.is_near_equal(second, 10 * _TOLERANCE, _TOLERANCE, _TOLERANCE))


def name_of(path: str, state: State) -> str:
    return state.label or path.rpartition(".")[2]


def _item(path: str, state: State) -> Item:
    return {"path": path, "type": state.type, "label": name_of(path, state), "file": _level(path)}


def _level(path: str) -> str:
    """An actor's path begins with its level's package."""
    return path.partition(".")[0]


def _shown(key: Field, value: Any) -> dict[str, Any]:
    """By the names of the report's rows."""
    if key.name == "place":
        return {
            name: {axis: round(getattr(part, axis), 5) + 0.0 for axis in _AXES[name]}
            for name, part in transform_parts(value.transform).items()
        }
    if key.name == "parent":
        socket = value.socket if value and value.socket != "None" else None
        return {"parent": value and value.path, "socket": socket}
    return {str(key): None if key.name == "folder" and value in ("", "None") else value}
