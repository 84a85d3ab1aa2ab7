@tool
extends RefCounted
## A run's change report, as the service's `Changes`.

const Edit = preload("edit.gd")
const Values = preload("../run/values.gd")
const MAX_LISTED = 500
const VALUE_CHARS = 200

var changes := {"added": [], "removed": [], "changed": [], "counts": {}}

var _root: Node


func add(root: Node, edits: Array) -> void:
	_root = root
	for edit: Edit in edits:
		if edit.was_in_scene and edit.is_in_scene:
			for name: String in edit.names():
				_add_change(edit, name, edit.before.get(name), edit.after.get(name))
		elif edit.was_in_scene != edit.is_in_scene and not edit.is_inside_instance:
			var kind := "added" if edit.is_in_scene else "removed"
			if _has_room(kind):
				changes[kind].append({"path": edit.path, "type": edit.type})


func _add_change(edit: Edit, name: String, old: Variant, new: Variant) -> void:
	if name == ":children":
		var stayed := [_names_of(old, new), _names_of(new, old)]
		if stayed[0] != stayed[1]:
			_list(edit, "child order", stayed[0], stayed[1])
	elif name.begins_with(":group/"):
		_list(edit, "group " + name.trim_prefix(":group/"), old == true, new == true)
	elif name.begins_with(":connection/"):
		_list(edit, "connection", _connection(old), _connection(new))
	elif name == "transform" and old is Transform3D and old.basis == new.basis:
		_list(edit, "position", old.origin, new.origin)
	else:
		_list(edit, name.trim_prefix(":"), old, new)


func _list(edit: Edit, property: String, old: Variant, new: Variant) -> void:
	if _has_room("changed"):
		var change := {"path": edit.path, "property": edit.route + property}
		change.old = Values.new(_root, VALUE_CHARS).encode(old)
		change.new = Values.new(_root, VALUE_CHARS).encode(new)
		changes.changed.append(change)


func _has_room(kind: String) -> bool:
	if changes[kind].size() < MAX_LISTED:
		return true
	changes.counts[kind] = changes.counts.get(kind, MAX_LISTED) + 1
	return false


func _names_of(children: Array, also_in: Array) -> Array:
	var others := {}
	for child: Variant in also_in.filter(is_instance_valid):
		others[child] = true
	var names := []
	for child: Variant in children:
		if is_instance_valid(child) and others.has(child):
			names.append(child.name)
	return names


func _connection(connection: Variant) -> Variant:
	if connection == null:
		return null
	var sender := Values.describe(connection.signal.get_object(), _root)
	return "%s.%s -> %s" % [sender, connection.signal.get_name(), connection.callable.get_method()]
