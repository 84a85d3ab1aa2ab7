"""Drop each selected actor until its underside rests on whatever is below it."""

max_drop: float = 10000
sink: float = 0

actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors()
if not actors:
    raise ValueError("Select some actors first.")

world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
visibility = unreal.TraceTypeQuery.TRACE_TYPE_QUERY1
over_nothing = []
for actor in actors:
    centre, extent = actor.get_actor_bounds(False)
    below = centre - unreal.Vector(0, 0, extent.z + max_drop)
    hit = unreal.SystemLibrary.line_trace_single(
        world, centre, below, visibility, True, actors, unreal.DrawDebugTrace.NONE
    )
    if hit is None:
        over_nothing.append(actor.get_actor_label())
        continue
    ground = hit.to_tuple()[5]  # the impact point
    drop = centre.z - extent.z - ground.z + sink
    actor.set_actor_location(actor.get_actor_location() - unreal.Vector(0, 0, drop), False, True)

{"dropped": len(actors) - len(over_nothing), "over nothing": over_nothing}
