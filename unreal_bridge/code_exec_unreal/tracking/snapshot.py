"""What is tracked of each actor, read in at most ten engine calls for an actor with one mesh."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

import unreal

from ..editor import world

FULL_UP_TO = 5_000
PLACES_UP_TO = 25_000
# It stands for any material that is no asset: a construction script makes them anew as it runs.
DYNAMIC = "<dynamic>"


class Detail(IntEnum):
    PRESENCE = 0
    PLACES = 1
    FULL = 2


class Place(str):
    """A world transform as text, which compares without an engine call, and exactly as a struct.

    The struct is a copy, and refers to no object.
    """

    __slots__ = ("transform",)
    transform: Any


class Mesh(NamedTuple):
    component: str  # empty for an actor's only mesh
    asset: str | None
    materials: tuple[str | None, ...]  # None, or no entry, where the asset's own shows


class Parent(NamedTuple):
    path: str
    socket: str


class State(NamedTuple):
    type: str
    place: Place | None = None
    label: str = ""
    folder: str = ""
    parent: Parent | None = None
    meshes: tuple[Mesh, ...] = ()


def take(detail: Detail | None = None) -> dict[str, State]:
    """By default, in as much detail as the level's size allows."""
    actors = world.actor_subsystem().get_all_level_actors()
    return read(actors, detail_for(len(actors)) if detail is None else detail)


def read(actors: Iterable[Any], detail: Detail) -> dict[str, State]:
    return _Reader(detail).read(actors)


def detail_for(actor_count: int) -> Detail:
    return Detail((actor_count <= FULL_UP_TO) + (actor_count <= PLACES_UP_TO))


def mesh_components(actor: Any) -> dict[str, Any]:
    components = actor.get_components_by_class(unreal.MeshComponent)
    if len(components) == 1:
        return {"": components[0]}
    return {component.get_name(): component for component in components}


class _Reader:
    def __init__(self, detail: Detail) -> None:
        self._detail = detail
        self._paths: dict[Any, str | None] = {None: None}  # Many actors share a mesh or a parent.

    def read(self, actors: Iterable[Any]) -> dict[str, State]:
        return {self._path(actor): self._state(actor) for actor in actors}

    def _state(self, actor: Any) -> State:
        kind = type(actor).__name__
        if self._detail is Detail.PRESENCE:
            return State(kind)
        transform = actor.get_actor_transform()
        place = Place(transform.export_text())
        place.transform = transform
        if self._detail is Detail.PLACES:
            return State(kind, place)
        parent = actor.get_attach_parent_actor()
        if parent is not None:
            parent = Parent(self._path(parent), str(actor.get_attach_parent_socket_name()))
        meshes = sorted(self._mesh(*named) for named in mesh_components(actor).items())
        label, folder = actor.get_actor_label(), str(actor.get_folder_path())
        return State(kind, place, label, folder, parent, tuple(meshes))

    def _mesh(self, name: str, component: Any) -> Mesh:
        asset = None
        if isinstance(component, unreal.StaticMeshComponent):
            asset = component.static_mesh
        elif isinstance(component, unreal.SkinnedMeshComponent):
            asset = component.get_skinned_asset()
        materials = component.get_editor_property("override_materials")
        return Mesh(name, self._asset(asset), tuple(map(self._asset, materials)))

    def _asset(self, asset: Any) -> str | None:
        path: str | None = self._path(asset)
        return DYNAMIC if path and (":" in path or path.startswith("/Engine/Transient")) else path

    def _path(self, thing: Any) -> Any:
        if thing not in self._paths:
            self._paths[thing] = thing.get_path_name()
        return self._paths[thing]
