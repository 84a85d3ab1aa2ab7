"""Give the selected actors a random turn and size, so that copies look less alike."""

import random

max_turn: float = 180
min_scale: float = 0.8
max_scale: float = 1.25
seed: int = 1

actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors()
if not actors:
    raise ValueError("Select some actors first.")

chance = random.Random(seed)
for actor in actors:
    rotation = actor.get_actor_rotation()
    rotation.yaw += chance.uniform(-max_turn, max_turn)
    actor.set_actor_rotation(rotation, True)
    actor.set_actor_scale3d(unreal.Vector(1, 1, 1) * chance.uniform(min_scale, max_scale))

f"Varied {len(actors)} actors."
