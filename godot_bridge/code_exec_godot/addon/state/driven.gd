@tool
extends RefCounted
## The properties that a scene's animation trees and playing players write in every frame, also in
## the editor, and those that a container or a dialog sets for its controls whenever it is laid out.

const BONE_PARTS: Array[String] = ["position", "rotation", "scale"]
const OFFSETS: Array[String] = ["offset_left", "offset_top", "offset_right", "offset_bottom"]

var _unread: Array
var _names: Dictionary[Node, Array] = {}
# For each node, the players that write to it, with the names that they write.
var _players: Dictionary[Node, Dictionary] = {}


func _init(root: Node) -> void:
	_unread = root.find_children("*", "AnimationMixer", true, true).filter(_is_running)


func names_of(node: Node) -> Array:
	_read_those_above(node)
	var parent := node.get_parent()
	var is_laid_out := parent is Container or parent is PopupPanel or parent is AcceptDialog
	return _names.get(node, []) + (OFFSETS if is_laid_out else [])


## Ends the previews that would write over these properties in the next frame.
func pause_players_of(node: Node, names: Array) -> void:
	_read_those_above(node)
	for player: AnimationPlayer in _players.get(node, {}):
		if _players[node][player].any(names.has):
			player.pause()


func _read_those_above(node: Node) -> void:
	for mixer: AnimationMixer in _unread.duplicate():
		var top := mixer.get_node_or_null(mixer.root_node)
		if top and (top == node or top.is_ancestor_of(node)):
			_unread.erase(mixer)
			_read(mixer, top)


func _read(mixer: AnimationMixer, top: Node) -> void:
	var is_a_player := mixer is AnimationPlayer
	var paths := {}
	for name: StringName in mixer.get_animation_list():
		if not is_a_player or name == mixer.current_animation:
			var animation := mixer.get_animation(name)
			for track in animation.get_track_count():
				paths[animation.track_get_path(track)] = true
	for path: NodePath in paths:
		var target := top.get_node_or_null(NodePath(path.get_concatenated_names()))
		if target:
			var names := _names_for(target, path)
			_names.get_or_add(target, []).append_array(names)
			if is_a_player:
				_players.get_or_add(target, {}).get_or_add(mixer, []).append_array(names)


static func _is_running(mixer: AnimationMixer) -> bool:
	if mixer is AnimationPlayer:
		return mixer.active and mixer.is_playing()
	return mixer.active and mixer is AnimationTree and mixer.tree_root != null


static func _names_for(target: Node, path: NodePath) -> Array:
	var name := String(path.get_subname(0)) if path.get_subname_count() else "transform"
	var bone: int = target.find_bone(name) if target is Skeleton3D else -1
	if bone >= 0:
		return BONE_PARTS.map(func(part: String) -> String: return "bones/%d/%s" % [bone, part])
	var is_a_part := target is Node3D and name in BONE_PARTS + ["quaternion", "rotation_degrees"]
	return ["transform"] if is_a_part else [name, "blend_shapes/" + name]
