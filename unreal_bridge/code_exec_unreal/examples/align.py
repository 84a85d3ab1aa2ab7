"""Line the selected actors up on one axis, with the first one that was selected."""

axis: str = "z"

actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors()
if len(actors) < 2:
    raise ValueError("Select two or more actors first.")

target = getattr(actors[0].get_actor_location(), axis.lower())
for actor in actors:
    location = actor.get_actor_location()
    setattr(location, axis.lower(), target)
    actor.set_actor_location(location, False, True)

f"Aligned {len(actors)} actors at {axis} = {target:g}."
