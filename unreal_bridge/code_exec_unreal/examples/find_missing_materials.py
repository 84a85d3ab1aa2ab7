"""List the level's actors that have no mesh, an empty material slot or the grey checkerboard."""

checkerboard = "/Engine/EngineMaterials/WorldGridMaterial.WorldGridMaterial"

problems = []
for actor in unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_all_level_actors():
    for component in actor.get_components_by_class(unreal.StaticMeshComponent):
        if component.static_mesh is None:
            problems.append({"actor": actor.get_actor_label(), "problem": "no mesh"})
        for slot in range(component.get_num_materials()):
            material = component.get_material(slot)
            if material is None or material.get_path_name() == checkerboard:
                problem = f"no material in slot {slot}"
                problems.append({"actor": actor.get_actor_label(), "problem": problem})

problems
