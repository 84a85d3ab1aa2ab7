@tool
extends RefCounted
## Tracks, tiles, bones and the like can be added by setting properties, but not taken away.
##
## `reset_state` is the engine's way, but some classes lack it, and a tile set's source forgets its
## tile set over it, which costs every tile its collision. Those have removers of their own.

const Layout = preload("../state/layout.gd")


## Whether the object refuses new values while it has content.
static func must_come_first(object: Object) -> bool:
	if object is AnimationNodeBlendTree or object is AnimationNodeStateMachine:
		return true
	return object is MultiMesh or object is ArrayMesh


## Whether null is how a property is left without a value. Elsewhere it would make an empty item.
static func takes_null(object: Object, name: String) -> bool:
	if Layout.of(object).has(name) or name == "script" or not Layout.of(object).is_dynamic:
		return true
	return "shader_parameter" in name or object.get_script() != null and "/" not in name


## Says whether there was anything to do for its class.
static func empty(object: Object) -> bool:
	if object is Node:
		return _empty_node(object)
	if object is MultiMesh:
		object.instance_count = 0
	elif object is TileSetAtlasSource:
		while object.get_tiles_count():
			object.remove_tile(object.get_tile_id(object.get_tiles_count() - 1))
	elif object is TileSetScenesCollectionSource:
		while object.get_scene_tiles_count():
			object.remove_scene_tile(object.get_scene_tile_id(0))
	elif object is AnimationNode:
		_empty_graph(object)
	elif object is VisualShader:
		_empty_visual_shader(object)
	elif Layout.of(object).is_dynamic and object is not ShaderMaterial:
		_reset(object)
	else:
		return false
	return true


static func _empty_node(node: Node) -> bool:
	if node is AnimationMixer:
		_empty_mixer(node)
	elif node is Skeleton3D:
		node.clear_bones()
		# That also unbinds the skins, and the meshes would no longer follow the bones.
		for mesh: MeshInstance3D in node.find_children("*", "MeshInstance3D", false, false):
			mesh.set_deferred(&"skeleton", mesh.skeleton)
	elif node is GraphNode:
		node.clear_all_slots()
	elif node.is_class("TileMap"):
		while node.get_layers_count():
			node.remove_layer(node.get_layers_count() - 1)
	else:
		return false
	return true


static func _reset(resource: Resource) -> void:
	if resource is Animation:
		for marker: StringName in resource.get_marker_names():
			resource.remove_marker(marker)
	while resource is TileSet and resource.get_patterns_count():
		resource.remove_pattern(0)
	resource.reset_state()


# In silence, or each tree that uses the graph would forget the parameters of all of its nodes.
static func _empty_graph(graph: AnimationNode) -> void:
	graph.set_block_signals(true)
	if graph is AnimationNodeBlendSpace1D or graph is AnimationNodeBlendSpace2D:
		while graph.get_blend_point_count():
			graph.remove_blend_point(graph.get_blend_point_count() - 1)
	elif graph is AnimationNodeBlendTree or graph is AnimationNodeStateMachine:
		var fixed := [&"output"] if graph is AnimationNodeBlendTree else [&"Start", &"End"]
		for name: StringName in graph.get_node_list():
			if name not in fixed:
				graph.remove_node(name)
	else:
		_reset(graph)
	while graph is AnimationNodeStateMachine and graph.get_transition_count():
		graph.remove_transition_by_index(0)
	graph.set_block_signals(false)
	graph.tree_changed.emit()


static func _empty_mixer(mixer: AnimationMixer) -> void:
	if mixer is AnimationPlayer:
		var times: Array = mixer.get(&"blend_times")
		for at in range(0, times.size(), 3):
			if mixer.has_animation(times[at]) and mixer.has_animation(times[at + 1]):
				mixer.set_blend_time(times[at], times[at + 1], 0)
		for name in mixer.get_animation_list():
			mixer.animation_set_next(name, &"")
	for library in mixer.get_animation_library_list():
		mixer.remove_animation_library(library)


static func _empty_visual_shader(shader: VisualShader) -> void:
	for type in VisualShader.TYPE_MAX:
		for id in shader.get_node_list(type):
			if id > VisualShader.NODE_ID_OUTPUT + 1:
				shader.remove_node(type, id)
	for property in shader.get_property_list():
		if property.name.begins_with("varyings/"):
			shader.remove_varying(property.name.trim_prefix("varyings/"))
