"""Move the actors that lie loose in the Outliner into one folder for each class."""

from collections import Counter

parent_folder: str = "Sorted"

moved = Counter()
for actor in unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_all_level_actors():
    is_loose = str(actor.get_folder_path()) == "None" and actor.get_attach_parent_actor() is None
    if is_loose:
        kind = actor.get_class().get_name().removesuffix("_C")
        actor.set_folder_path(f"{parent_folder}/{kind}")
        moved[kind] += 1

dict(moved)
