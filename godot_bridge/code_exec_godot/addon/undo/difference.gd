@tool
extends RefCounted
## The edits that lead from a snapshot to the scene as it is now.

const Adoption = preload("adoption.gd")
const Edit = preload("edit.gd")
const Pixels = preload("pixels.gd")
const Snapshot = preload("snapshot.gd")
const Unsavable = preload("unsavable.gd")

var after: Snapshot
var edits: Array[Edit] = []
var notes: Array[String] = []
var lost: Array[String] = []

var _root: Node
var _before: Snapshot
var _adoption: Adoption
var _unsavable: Unsavable


func _init(root: Node, before: Snapshot, adoption: Adoption) -> void:
	_root = root
	_before = before
	_adoption = adoption
	_unsavable = Unsavable.new(root)
	# Saving a connection changes its flags, and may make an instance editable.
	if _compare():
		_compare()
	for edit in edits:
		var note := _unsavable.note_on(edit, _before)
		if note:
			notes.append(note)


# Says whether it changed the scene on the way.
func _compare() -> bool:
	after = Snapshot.new(_root)
	after.read_scene()
	edits.clear()
	lost.clear()
	var has_adopted := false
	var kept := 0
	for id in after.rows:
		var row: Variant = _before.rows.get(id)
		if row != null:
			kept += 1
			if row != after.rows[id]:
				has_adopted = _add_change(instance_from_id(id)) or has_adopted
		elif not after.holders.has(id):
			has_adopted = _add_arrival(instance_from_id(id)) or has_adopted
	if kept < _before.rows.size():
		_add_departures()
	return has_adopted


func _add_departures() -> void:
	for id in _before.rows:
		if after.rows.has(id):
			continue
		if is_instance_id_valid(id):
			_add_change(instance_from_id(id))
		else:
			lost.append("the node %s, which was freed for good" % _before.path_of(id))


func _add_arrival(node: Node) -> bool:
	var edit := _edit_of(node, after)
	edit.was_in_scene = false
	edit.is_inside_instance = node.owner != _root
	var old := {":owner": null}
	var new := {":owner": node.owner}
	if _before.has(node.get_parent()) and _adoption.arrived.has(node.get_instance_id()):
		old[":parent"] = null
		new[":parent"] = node.get_parent()
	edit.compare(old, new)
	edits.append(edit)
	return _adoption.adopt_links(node, {}, Snapshot.links_in(after.rows[node.get_instance_id()]))


func _add_change(object: Object) -> bool:
	var id := object.get_instance_id()
	var is_in_scene := after.rows.has(id)
	var edit := _edit_of(object, after if is_in_scene else _before)
	var old := _before.spell_out(object, _before.rows[id])
	var new := after.spell_out(object, after.rows[id] if is_in_scene else after.read(object))
	edit.was_unsaved = _before.unsaved.has(id)
	edit.compare(old, new)
	if edit.before or edit.after:
		edits.append(edit)
	if _before.images.has(id):
		Pixels.pass_on_ids(_before.images[id], object)
	if object is not Node:
		return false
	edit.is_in_scene = is_in_scene
	edit.is_inside_instance = object != _root and old[":owner"] != _root
	return is_in_scene and _adoption.adopt_links(object, old, edit.after)


func _edit_of(object: Object, snapshot: Snapshot) -> Edit:
	var edit := Edit.new()
	edit.object = object
	edit.type = object.get_class()
	edit.path = snapshot.path_of(object.get_instance_id())
	edit.route = snapshot.route_to(object.get_instance_id())
	return edit
