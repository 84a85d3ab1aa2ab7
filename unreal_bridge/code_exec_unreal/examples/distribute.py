"""Space the selected actors evenly along one axis, from the lowest of them."""

axis: str = "x"
spacing: float = 200

actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors()
if len(actors) < 2:
    raise ValueError("Select two or more actors first.")

in_order = sorted(actors, key=lambda actor: getattr(actor.get_actor_location(), axis.lower()))
start = getattr(in_order[0].get_actor_location(), axis.lower())
for number, actor in enumerate(in_order):
    location = actor.get_actor_location()
    setattr(location, axis.lower(), start + number * spacing)
    actor.set_actor_location(location, False, True)

f"Spaced {len(actors)} actors {spacing:g} apart."
