@tool
extends RefCounted
## Tells of edits that a scene file cannot hold, because they concern what another scene defines.

const Ancestry = preload("ancestry.gd")
const Edit = preload("edit.gd")
const Snapshot = preload("snapshot.gd")
const SCENES: Array[String] = ["tscn", "scn"]
const INSIDE = "%s is inside an instanced scene, so edits to it are not saved."
const INHERITED = "%s comes from another scene, so taking it away is not saved."

var _root: Node
var _places: Dictionary[String, Dictionary] = {}


func _init(root: Node) -> void:
	_root = root


func note_on(edit: Edit, before: Snapshot) -> String:
	if edit.object is Resource:
		var file: String = edit.object.resource_path.get_slice("::", 0)
		var is_foreign := file.get_extension() in SCENES and file != _root.scene_file_path
		return INSIDE % (edit.path + (":" + edit.route).left(-1)) if is_foreign else ""
	var node: Node = edit.object
	if not edit.was_in_scene:
		var is_inner: bool = node.get_script() is GDScript and not node.get_script().source_code
		var problem := "%s has an inner class for its script, which cannot be saved."
		return problem % edit.path if is_inner else ""
	# Even with editable children, another scene's nodes keep their place and their name.
	var has_moved := node != _root and (edit.after.has(":parent") or edit.after.has(":name"))
	if edit.is_inside_instance:
		var instance: Variant = before.rows[node.get_instance_id()][Snapshot.OWNER]
		if not (is_instance_valid(instance) and _root.is_ancestor_of(instance)):
			return ""
		if has_moved or edit.is_in_scene and _is_sealed(edit):
			return INSIDE % edit.path
	elif (
		has_moved and _definitions(Ancestry.base_of(_root), before.path_of(node.get_instance_id()))
	):
		var problem := "%s is inherited, so removing, renaming or moving it is not saved."
		return problem % before.path_of(node.get_instance_id())
	return _note_on_links(edit) if edit.is_in_scene else ""


func _note_on_links(edit: Edit) -> String:
	for name: String in edit.before:
		if edit.after.has(name):
			continue
		if (
			name.begins_with(":connection/")
			and edit.before[name].flags & Snapshot.CONNECT_INHERITED
		):
			return INHERITED % ("The connection to " + edit.path)
		var group := name.trim_prefix(":group/")
		if group != name and _inherits_group(edit.object, group):
			return INHERITED % ("The group %s of %s" % [group, edit.path])
	return ""


# A connection is saved with its sender.
func _is_sealed(edit: Edit) -> bool:
	var owner: Node = edit.object.owner
	if owner == _root or _root.is_editable_instance(owner):
		return false
	return edit.names().any(func(name: String) -> bool: return not name.begins_with(":connection/"))


func _inherits_group(node: Node, group: String) -> bool:
	var holder := node
	while holder:
		var file := Ancestry.base_of(_root) if holder == _root else holder.scene_file_path
		for groups: PackedStringArray in _definitions(file, holder.get_path_to(node)):
			if group in groups:
				return true
		holder = holder.owner
	return false


# The groups that a scene and each of its bases give to the node at a path, if they have it.
func _definitions(file: String, path: String) -> Array:
	var found := []
	for scene in Ancestry.line_of(file):
		var state: SceneState = load(scene).get_state()
		if not _places.has(scene):
			_places[scene] = {}
			for index in state.get_node_count():
				_places[scene][String(state.get_node_path(index)).trim_prefix("./")] = index
		if _places[scene].has(path):
			found.append(state.get_node_groups(_places[scene][path]))
	return found
