"""Rename the selected actors to a name and a number, in the order in which they were selected."""

name: str = "Prop"
first_number: int = 1
digits: int = 2

actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors()
if not actors:
    raise ValueError("Select some actors first.")

renamed = []
for number, actor in enumerate(actors, first_number):
    label = f"{name}_{number:0{digits}}"
    renamed.append({"was": actor.get_actor_label(), "now": label})
    actor.set_actor_label(label)

renamed
