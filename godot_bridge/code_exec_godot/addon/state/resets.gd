@tool
extends RefCounted
## The values that a save takes from a scene's RESET animations, whatever its nodes have.

# By node and then by property. A track for a part of a property is left out.
var _values: Dictionary[Node, Dictionary] = {}


func _init(root: Node) -> void:
	for mixer: AnimationMixer in root.find_children("*", "AnimationMixer", true, true):
		var top := mixer.get_node_or_null(mixer.root_node)
		if top and mixer.active and mixer.reset_on_save and mixer.has_animation(&"RESET"):
			_read(mixer.get_animation(&"RESET"), top)


## By name, as text, for those of the properties that have one.
func of(node: Node, names: Array) -> Dictionary:
	var found := {}
	for name: String in _values.get(node, {}):
		if name in names:
			found[name] = var_to_str(_values[node][name])
	return found


func _read(animation: Animation, top: Node) -> void:
	for track in animation.get_track_count():
		var path := animation.track_get_path(track)
		if animation.track_get_type(track) != Animation.TYPE_VALUE or path.get_subname_count() != 1:
			continue
		var node := top.get_node_or_null(NodePath(path.get_concatenated_names()))
		if node and animation.track_is_enabled(track) and animation.track_get_key_count(track):
			var value: Variant = animation.track_get_key_value(track, 0)
			if typeof(value) < TYPE_RID:
				_values.get_or_add(node, {})[String(path.get_subname(0))] = value
