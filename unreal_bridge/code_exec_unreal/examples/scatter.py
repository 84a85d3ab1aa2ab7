"""Scatter copies of a mesh in a circle, around the first selected actor or else the origin."""

import math
import random

mesh_path: str = "/Engine/BasicShapes/Cube"
count: int = 20
radius: float = 1000
seed: int = 1

editor = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
mesh = unreal.load_asset(mesh_path)
if mesh is None:
    raise ValueError(f"There is no mesh {mesh_path}.")
selected = editor.get_selected_level_actors()
centre = selected[0].get_actor_location() if selected else unreal.Vector()
chance = random.Random(seed)

for number in range(count):
    angle = chance.uniform(0, math.tau)
    distance = radius * math.sqrt(chance.random())  # The root spreads them evenly over the area.
    offset = unreal.Vector(math.cos(angle), math.sin(angle), 0) * distance
    actor = editor.spawn_actor_from_object(
        mesh, centre + offset, unreal.Rotator(yaw=chance.uniform(0, 360))
    )
    actor.set_actor_label(f"{mesh.get_name()}_{number + 1:02}")
    actor.set_folder_path("Scattered")
    progress(number + 1, count)

f"Scattered {count} of {mesh.get_name()}."
