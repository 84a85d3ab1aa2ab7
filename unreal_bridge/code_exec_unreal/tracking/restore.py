"""Writing tracked values back, because the engine does not record what plain setters do."""

from collections.abc import Mapping
from typing import Any

import unreal

from ..editor import world
from .edits import Edits, Field, is_near
from .snapshot import DYNAMIC, Parent, mesh_components


def record_plain_setters(edits: Edits, saved: set[str]) -> None:
    """Put the edits into the open transaction, for Ctrl+Z, and mark their packages as unsaved.

    The editor records an object as it is when `modify()` is first called. So each edit is taken
    back, the object recorded, and the edit made again. The `saved` actors are recorded already.
    """
    # Detaching records the actor as still attached, so a new parent cannot be taken back this way,
    # and neither can the places that depend on it.
    reparented = {key.path for key in edits.changed if key.name == "parent"}

    def can_go_back(key: Field, values: tuple[Any, Any]) -> bool:
        if key.name == "place":
            return not (key.path in reparented or (reparented and edits.after[key.path].parent))
        return key.name in ("mesh", "material") and DYNAMIC not in values

    changed = (pair for pair in edits.changed.items() if pair[0].path not in saved)
    pairs = {key: values for key, values in changed if can_go_back(key, values)}
    try:
        for thing in put({key: old for key, (old, _) in pairs.items()}):
            thing.modify()
    finally:
        put({key: new for key, (_, new) in pairs.items()})


def put(values: Mapping[Field, Any]) -> list[Any]:
    """Set each field that can be set, and return the objects that were written to."""
    actors = {path: world.find_actor(path) for path in {key.path for key in values}}
    keys = [key for key in values if actors[key.path]]
    places = [key for key in keys if key.name == "place"]
    written = [_put(actors[key.path], key, values[key]) for key in keys if key.name != "place"]
    # Parents first, and only now that each has its own: they take their children along.
    for key in sorted(places, key=lambda key: _depth(actors[key.path])):
        actor, transform = actors[key.path], values[key].transform
        if not is_near(actor.get_actor_transform(), transform):
            actor.set_actor_transform(transform, False, True)
            written.append(actor)
    return [thing for thing in written if thing]


def _put(actor: Any, key: Field, value: Any) -> Any:
    match key.name:
        case "label":
            actor.set_actor_label(value)
        case "folder":
            actor.set_folder_path(value)
        case "parent":
            _attach(actor, value)
        case "mesh" | "material" if value != DYNAMIC:
            component = mesh_components(actor).get(key.component)
            return component and _put_asset(component, key, value)
        case _:
            return None
    return actor


def _put_asset(component: Any, key: Field, path: str | None) -> Any:
    asset = unreal.load_object(None, path) if path else None
    if path and asset is None:
        return None
    if key.name == "material":
        component.set_material(key.slot, asset)
    elif isinstance(component, unreal.StaticMeshComponent):
        component.set_static_mesh(asset)
    else:
        component.set_skinned_asset_and_update(asset)
    return component


def _attach(actor: Any, parent: Parent | None) -> None:
    if parent is None:
        keep = unreal.DetachmentRule.KEEP_WORLD
        actor.detach_from_actor(keep, keep, keep)
    elif target := world.find_actor(parent.path):
        keep = unreal.AttachmentRule.KEEP_WORLD
        actor.attach_to_actor(target, parent.socket, keep, keep, keep, False)


def _depth(actor: Any) -> int:
    depth = 0
    while actor := actor.get_attach_parent_actor():
        depth += 1
    return depth
