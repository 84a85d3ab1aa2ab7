@tool
extends RefCounted
## What Godot itself has changed in a scene by saving and loading it, which is no later edit.

const Driven = preload("../state/driven.gd")
const Step = preload("step.gd")
const Whereabouts = preload("../state/whereabouts.gd")

var _root: Node
var _is_copy: bool
# By the path of a node, the names of the properties that the file has for it.
var _saved: Dictionary[NodePath, Array] = {}


func _init(root: Node, is_copy: bool) -> void:
	_root = root
	_is_copy = is_copy


## Takes those changes out of the reading of an object, for the edit with these hints.
func excuse(reading: Dictionary, object: Object, hints: Dictionary, is_leaving: bool) -> void:
	var resets: Dictionary = hints.get("resets", {})
	var is_placed: bool = is_leaving and object is Control and object.scene_file_path != ""
	if not (resets or is_placed or object is CurveTexture) or not _is_as_loaded(hints):
		return
	for name: String in resets:
		if var_to_str(object.get(name)) == resets[name]:
			reading.transient.append(name)
	if object is CurveTexture and _is_made_up(object.curve):
		reading.transient.append("curve")
	# Loading an instance's layout mode moves it, unless the file goes on to give its offsets.
	for name: String in Driven.OFFSETS if is_placed else []:
		if name not in _saved_names(object):
			reading.state.erase(name)


# Whether the scene has been loaded since the edit, and nobody has touched it after that.
func _is_as_loaded(hints: Dictionary) -> bool:
	if _is_copy:
		return true
	var context := Step.context_of(_root)
	if context == null or Whereabouts.name_of(_root) == hints.get("scene"):
		return false
	var manager := EditorInterface.get_editor_undo_redo()
	var history := manager.get_history_undo_redo(manager.get_object_history_id(context))
	return history == null or history.get_history_count() == 0


# A particle material gives a flat curve to a texture without one. One from a file has a path.
func _is_made_up(curve: Curve) -> bool:
	if curve == null or curve.resource_path or curve.point_count != 2:
		return false
	return [curve.get_point_position(0), curve.get_point_position(1)] == [Vector2.DOWN, Vector2.ONE]


func _saved_names(node: Node) -> Array:
	if _saved.is_empty() and FileAccess.file_exists(_root.scene_file_path):
		var scene := (
			ResourceLoader.load(_root.scene_file_path, "", ResourceLoader.CACHE_MODE_IGNORE)
			as PackedScene
		)
		var state := scene.get_state() if scene else null
		for index in state.get_node_count() if state else 0:
			var names: Array = _saved.get_or_add(state.get_node_path(index), [])
			for at in state.get_node_property_count(index):
				names.append(String(state.get_node_property_name(index, at)))
	return _saved.get(NodePath("./%s" % _root.get_path_to(node)), Driven.OFFSETS)
