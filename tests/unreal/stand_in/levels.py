"""Levels and assets: making, loading, saving and playing them."""

import gc
import os
import stat

from .engine import engine
from .objects import wrappers
from .things import SELECTION, Thing, things, undo_buffer, unique

START = "/Game/Maps/Start"


class Level:
    def __init__(self, name):
        self.name = name
        self.package = Thing("Package", name, is_map=True)
        self.world = Thing("World", f"{name}.{name.rpartition('/')[2]}", self.package)
        self._actors = []

    @property
    def actors(self):
        return [actor for actor in self._actors if actor["alive"]]

    def spawn(self, kind, location=(0, 0, 0), rotation=(0, 0, 0), mesh=None, label=None):
        name = unique(kind)
        path = f"{self.world.path}:PersistentLevel.{name}"
        root_kind = {"StaticMeshActor": "StaticMeshComponent", "PointLight": "PointLightComponent"}
        root_kind = root_kind.get(kind, "SceneComponent")
        actor = Thing(kind, path, self.package, alive=False, label=label or name, folder="None")
        place = {"location": location, "rotation": rotation, "scale": (1, 1, 1), "parent": None}
        root = Thing(root_kind, f"{path}.{root_kind}0", self.package, owner=actor, **place)
        root.properties |= {"static_mesh": mesh, "override_materials": (), "intensity": 5000.0}
        actor.properties |= {"components": (root,), "tags": ()}
        actor.modify()
        actor.properties["alive"] = True
        self._actors.append(actor)
        return actor

    def destroy(self, actor):
        for child in self.actors:
            if (root := child["components"][0])["parent"] is actor["components"][0]:
                root.modify()
                root.properties |= {"location": world_location(root), "parent": None}
        actor.modify()
        actor.properties["alive"] = False

    def unload(self):
        """Wrappers of the world and its contents are emptied. That of its package is not."""
        for thing in [thing for thing in things.values() if thing.package is self.package]:
            thing.purged = thing is not self.package
            del things[thing.path]
        gc.collect()
        if self.package in wrappers:
            engine.log("LogEditorServer", f"World Memory Leaks: {self.name}", "Fatal")
            engine.flush_log()
            os._exit(3)


class Editor:
    level = game = None

    def open_level(self, name, count=5):
        """It has cubes in a row, labelled Cube0, Cube1 and so on."""
        undo_buffer.reset()
        SELECTION.properties["actors"] = ()
        if self.level:
            self.level.unload()
        self.level, cube = Level(name), things["/Engine/BasicShapes/Cube.Cube"]
        for number in range(count):
            place = (100.0 * number, 0.0, 0.0)
            self.level.spawn("StaticMeshActor", place, mesh=cube, label=f"Cube{number}")
        self.level.package.dirty = False
        engine.tick_slate()  # its progress dialog

    def begin_play(self):
        folder, _, name = self.level.name.rpartition("/")
        self.game = Level(f"{folder}/UEDPIE_0_{name}")
        for actor in self.level.actors:
            location = world_location(actor["components"][0])
            self.game.spawn(actor.kind, location, label=actor["label"])

    def end_play(self):
        game, self.game = self.game, None
        if game:
            game.unload()

    def can_edit(self):
        if self.game:
            engine.log("LogUtils", "The Editor is currently in a play mode.", "Error")
        return not self.game


editor = Editor()


def world_location(component):
    parent = component["parent"]
    origin = world_location(parent) if parent else (0, 0, 0)
    return tuple(map(sum, zip(origin, component["location"], strict=True)))


def add_asset(kind, name, **properties):
    package = Thing("Package", name, is_map=False)
    return Thing(kind, f"{name}.{name.rpartition('/')[2]}", package, **properties)


def add_starter_assets():
    grey = add_asset("Material", "/Engine/BasicShapes/BasicShapeMaterial")
    grid = add_asset("Material", "/Engine/EngineMaterials/WorldGridMaterial")
    for name in ("Red", "Blue"):
        add_asset("Material", f"/Game/Materials/M_{name}", two_sided=False)
    add_asset("StaticMesh", "/Engine/BasicShapes/Cube", materials=(grey,))
    add_asset("StaticMesh", "/Engine/BasicShapes/Sphere", materials=(grey,))
    add_asset("StaticMesh", "/Game/Meshes/Rock", materials=(grid,))


def dirty_packages(is_map):
    packages = (thing for thing in things.values() if thing.dirty and "UEDPIE" not in thing.path)
    return [package for package in packages if package["is_map"] == is_map]


def save(package):
    """Python's ticks are skipped during a save."""
    extension = ".umap" if package["is_map"] else ".uasset"
    file = engine.project / "Content" / (package.path.removeprefix("/Game/") + extension)
    if file.exists() and not file.stat().st_mode & stat.S_IWUSR:
        engine.log("LogSavePackage", f"Cannot remove '{file}' as it is read only!", "Error")
        return False
    engine.saving = True
    engine.tick_slate()
    engine.saving = package.dirty = False
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(unique("saved"))
    engine.log("LogSavePackage", f"Moving output files for package: {package.path}")
    return True
