@tool
extends RefCounted
## The properties that a scene's animation trees write in every frame, also in the editor, and
## those that a container or a dialog sets for its controls whenever it is laid out.

const BONE_PARTS: Array[String] = ["position", "rotation", "scale"]
const OFFSETS: Array[String] = ["offset_left", "offset_top", "offset_right", "offset_bottom"]

var _unread: Array
var _names: Dictionary[Node, Array] = {}


func _init(root: Node) -> void:
	_unread = root.find_children("*", "AnimationTree", true, true).filter(
		func(tree: AnimationTree) -> bool: return tree.active and tree.tree_root != null
	)


func names_of(node: Node) -> Array:
	for tree: AnimationTree in _unread.duplicate():
		var top := tree.get_node_or_null(tree.root_node)
		if top and (top == node or top.is_ancestor_of(node)):
			_unread.erase(tree)
			_read(tree, top)
	var parent := node.get_parent()
	var is_laid_out := parent is Container or parent is PopupPanel or parent is AcceptDialog
	return _names.get(node, []) + (OFFSETS if is_laid_out else [])


func _read(tree: AnimationTree, top: Node) -> void:
	var paths := {}
	for name in tree.get_animation_list():
		var animation := tree.get_animation(name)
		for track in animation.get_track_count():
			paths[animation.track_get_path(track)] = true
	for path: NodePath in paths:
		var target := top.get_node_or_null(NodePath(path.get_concatenated_names()))
		if target:
			_names.get_or_add(target, []).append_array(_names_for(target, path))


static func _names_for(target: Node, path: NodePath) -> Array:
	var name := String(path.get_subname(0)) if path.get_subname_count() else "transform"
	var bone: int = target.find_bone(name) if target is Skeleton3D else -1
	if bone >= 0:
		return BONE_PARTS.map(func(part: String) -> String: return "bones/%d/%s" % [bone, part])
	var is_a_part := target is Node3D and name in BONE_PARTS + ["quaternion", "rotation_degrees"]
	return ["transform"] if is_a_part else [name, "blend_shapes/" + name]
