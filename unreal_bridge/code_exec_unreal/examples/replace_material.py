"""Swap one material for another on the selected actors, or with none selected, in the level."""

old_path: str = "/Engine/EngineMaterials/WorldGridMaterial"
new_path: str = "/Engine/BasicShapes/BasicShapeMaterial"

old, new = unreal.load_asset(old_path), unreal.load_asset(new_path)
if old is None or new is None:
    raise ValueError(f"There is no material {old_path if old is None else new_path}.")
editor = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)

replaced = 0
for actor in editor.get_selected_level_actors() or editor.get_all_level_actors():
    for component in actor.get_components_by_class(unreal.MeshComponent):
        for slot in range(component.get_num_materials()):
            if component.get_material(slot) == old:
                component.set_material(slot, new)
                replaced += 1

f"Replaced the material in {replaced} slots."
