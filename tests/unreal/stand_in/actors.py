"""Actors and their components."""

from .engine import reflected
from .levels import editor, world_location
from .objects import Object, kinds, unwrap, wrap
from .values import Name, Rotator, Transform, Vector, numbers


@reflected
class ActorComponent(Object):
    def get_owner(self):
        return wrap(self._thing["owner"])

    def deactivate(self):
        self._thing.properties["active"] = False


@reflected
class SceneComponent(ActorComponent):
    def set_visibility(self, new_visibility, propagate_to_children=False):
        self._thing.properties["visible"] = new_visibility
        for child in self._thing.ever_attached if propagate_to_children else ():
            child.properties["visible"] = new_visibility


@reflected
class PointLightComponent(SceneComponent, properties="intensity"):
    def set_intensity(self, new_intensity):
        self._thing.properties["intensity"] = new_intensity


@reflected
class MeshComponent(SceneComponent, properties="override_materials"):
    def get_num_materials(self):
        return len(self._own_materials())

    def get_material(self, element_index):
        overrides = dict(enumerate(self._thing["override_materials"]))
        return wrap(overrides.get(element_index) or self._own_materials()[element_index])

    def set_material(self, element_index, material):
        materials = list(self._thing["override_materials"])
        materials += [None] * (element_index + 1 - len(materials))
        materials[element_index] = unwrap(material)
        self._thing.properties["override_materials"] = tuple(materials)

    def _own_materials(self):
        mesh = self._thing["static_mesh"]
        return mesh["materials"] if mesh else ()


@reflected
class StaticMeshComponent(MeshComponent, properties="static_mesh"):
    @property
    def static_mesh(self):
        return wrap(self._thing["static_mesh"])

    def set_static_mesh(self, new_mesh):
        self._thing.properties["static_mesh"] = unwrap(new_mesh)


@reflected
class SkinnedMeshComponent(MeshComponent):
    def get_skinned_asset(self):
        return wrap(self._thing["static_mesh"])

    def set_skinned_asset_and_update(self, new_mesh, reinit_pose=True):
        self._thing.properties["static_mesh"] = unwrap(new_mesh)


@reflected
class Actor(Object, properties="tags"):
    @property
    def _root(self):
        return self._thing["components"][0]

    @property
    def root_component(self):
        return wrap(self._root)

    def modify(self, always_mark_dirty=True):
        self._thing.modify(always_mark_dirty)
        return self._root.modify(always_mark_dirty)

    @property
    def tags(self):
        return self._live("tags")

    @tags.setter
    def tags(self, value):
        self._thing.properties["tags"] = unwrap(value)

    def get_attached_actors(self, reset_array=True, recursively_include_attached_actors=False):
        found = [self._root]
        for parent in found if recursively_include_attached_actors else found[:]:
            found += [
                root
                for root in parent.ever_attached
                if root["parent"] is parent and root["owner"]["alive"]
            ]
        return wrap([root["owner"] for root in found[1:]])

    def get_components_by_class(self, component_class=None):
        components = self._thing["components"]
        return wrap([each for each in components if issubclass(kinds[each.kind], component_class)])

    def get_actor_label(self, create_if_none=True):
        return self._thing["label"]

    def set_actor_label(self, new_actor_label, mark_dirty=True):
        self._record("label", new_actor_label)

    def get_folder_path(self):
        return Name(self._thing["folder"])

    def set_folder_path(self, new_folder_path):
        self._record("folder", str(new_folder_path))

    def get_actor_transform(self):
        root = self._root
        return Transform(world_location(root), root["rotation"], root["scale"])

    def get_actor_location(self):
        return Vector(*world_location(self._root))

    def get_actor_rotation(self):
        return Rotator(*self._root["rotation"])

    def get_actor_bounds(self, only_colliding_components, include_from_child_actors=False):
        return Vector(*world_location(self._root)), Vector(*self._root["scale"]) * 50

    def set_actor_transform(self, new_transform, sweep, teleport):
        self._move(numbers(new_transform.translation))
        self._root.properties["rotation"] = numbers(new_transform.rotation._rotator())
        self._root.properties["scale"] = numbers(new_transform.scale3d)

    def set_actor_location(self, new_location, sweep, teleport):
        self._move(numbers(new_location))

    def set_actor_rotation(self, new_rotation, teleport_physics):
        self._root.properties["rotation"] = numbers(new_rotation)

    def set_actor_scale3d(self, new_scale3d):
        self._root.properties["scale"] = numbers(new_scale3d)

    def get_attach_parent_actor(self):
        return wrap(self._root["parent"] and self._root["parent"]["owner"])

    def get_attach_parent_socket_name(self):
        return Name()

    def attach_to_actor(
        self,
        parent_actor,
        socket_name,
        location_rule,
        rotation_rule,
        scale_rule,
        weld_simulated_bodies=True,
    ):
        self._reparent(parent_actor._root)

    def detach_from_actor(self, location_rule=None, rotation_rule=None, scale_rule=None):
        self._reparent(None)

    def destroy_actor(self):
        editor.level.destroy(self._thing)

    def _record(self, name, value):
        if self._thing[name] != value:
            self._thing.modify()
            self._thing.properties[name] = value

    def _move(self, location):
        parent = self._root["parent"]
        origin = world_location(parent) if parent else (0, 0, 0)
        self._root.properties["location"] = numbers(Vector(*location) - Vector(*origin))

    def _reparent(self, parent):
        location = world_location(self._root)
        if self._root["parent"]:  # Detaching records itself, and attaching does not.
            self._root.modify()
        self._root.properties["parent"] = parent
        if parent:
            parent.ever_attached.add(self._root)
        self._move(location)


class StaticMeshActor(Actor): ...


@reflected
class Light(Actor):
    def set_brightness(self, new_brightness):
        self._root.properties["intensity"] = new_brightness


class PointLight(Light): ...
