@tool
extends RefCounted
## The part of some edits that makes, removes, moves and renames objects.

const Document = preload("../state/document.gd")
const Kept = preload("../state/kept.gd")
const NodeIds = preload("../state/node_ids.gd")
const Snapshot = preload("../state/snapshot.gd")

## The objects that come or go.
var kept: Array[Kept] = []

var _document: Document
var _root: Node
var _edits: Array


func _init(document: Document, edits: Array) -> void:
	_document = document
	_root = document.root
	_edits = edits


## Gets the objects that come, the very ones if they still live. Returns the keys of the others.
func make() -> Array[String]:
	var made: Array[String] = []
	for edit: Dictionary in _edits:
		_restore_file_ids(edit)
		# Until it is kept, nothing but this holds a new resource.
		var object := _document.known(edit.key)
		if edit.old == null:
			if not _can_return(object, edit):
				object = _create(edit)
				made.append_array([edit.key] if object else [])
			if object:
				_document.welcome(edit.key, object)
		if (edit.old == null or edit.new == null) and object:
			kept.append(_document.keep(edit.key))
	return made


func arrange() -> void:
	var nodes := _edits.filter(func(edit: Dictionary) -> bool: return _node_of(edit) != null)
	var moved := nodes.filter(_changes.bind(":parent"))
	var renamed := nodes.filter(_changes.bind(":name"))
	# Leaving the tree costs a node and its descendants their owner.
	var owners := {}
	for edit: Dictionary in moved:
		for node: Node in [_node_of(edit)] + _node_of(edit).find_children("*", "", true, true):
			owners[node] = node.owner
	_take_out(nodes, moved)
	for edit: Dictionary in _edits:
		_let_go_of_leavers(edit)
	# Two steps, since siblings may have swapped names.
	for edit: Dictionary in renamed:
		_node_of(edit).name = "renaming %d" % _node_of(edit).get_instance_id()
	for edit: Dictionary in renamed:
		var name: String = edit.new.get(":name", var_to_str(edit.key.get_file()))
		_node_of(edit).name = str_to_var(name)
	_put_in(moved)
	for edit: Dictionary in nodes:
		_set_source(edit)
	for edit: Dictionary in nodes:
		if edit.new != null and (_changes(edit, ":owner") or not owners.get(_node_of(edit), _root)):
			owners[_node_of(edit)] = _owner_of(edit)
	for node: Variant in owners:
		if is_instance_valid(node) and node != _root:
			_set_owner(node, owners[node])
	for edit: Dictionary in _edits:
		if edit.new == null:
			_document.retire(edit.key)
		elif _root:
			_finish(edit)


func _node_of(edit: Dictionary) -> Node:
	return _root if edit.key == "." else _document.known(edit.key) as Node


func _changes(edit: Dictionary, name: String) -> bool:
	if edit.new == null or edit.key == "." and name != ":name":
		return false
	return edit.old == null or edit.old.has(name) or edit.new.has(name)


# A resource that has got a file of its own since is that file's.
func _can_return(object: Object, edit: Dictionary) -> bool:
	if object is Resource:
		return object.is_built_in() or edit.key == "."
	return object != null


func _create(edit: Dictionary) -> Object:
	if "/" in edit.key or not ClassDB.can_instantiate(edit.type):
		return null
	if edit.key.begins_with("::"):
		var resource: Resource = ClassDB.instantiate(edit.type)
		resource.resource_scene_unique_id = edit.key.trim_prefix("::")
		return resource
	var path := Document.path_of(edit.new[":instance"].file) if edit.new.has(":instance") else ""
	var scene := (load(path) if ResourceLoader.exists(path) else null) as PackedScene
	if path and scene == null:
		return null
	return NodeIds.create(int(edit.key), edit.type, scene)


func _restore_file_ids(edit: Dictionary) -> void:
	var ids: Dictionary = edit.hints.get("ids", {}) if edit.get("hints") else {}
	for file: String in ids:
		var path := Document.path_of(file)
		var resource := load(path) if ResourceLoader.exists(path) else null
		if resource:
			kept.append(Kept.new(resource))
			if resource.get_id_for_path(_document.path()).is_empty():
				resource.set_id_for_path(_document.path(), ids[file])


# What leaves is taken apart, so that each node can come back without the others.
func _take_out(nodes: Array, moved: Array) -> void:
	var leaving := nodes.filter(func(edit: Dictionary) -> bool: return edit.new == null)
	var out: Array = (moved + leaving).map(_node_of)
	for edit: Dictionary in moved:
		if edit.old == null and not _root.is_ancestor_of(_node_of(edit)):
			out.append_array(_node_of(edit).get_children().filter(_document.is_own_node))
	for node: Node in out:
		if node.get_parent():
			node.get_parent().remove_child(node)


# Once a node has left, a property that still holds it reads as empty, and would stay as it is.
func _let_go_of_leavers(edit: Dictionary) -> void:
	var holder := _node_of(edit)
	for name: String in edit.old if holder and edit.old != null and edit.new != null else {}:
		var is_link: bool = (
			name[0] != ":" and edit.old[name] is Dictionary and edit.old[name].has("ref")
		)
		if is_link and not edit.new.has(name) and _document.known(edit.old[name].ref) is Node:
			holder.set(name, null)


# Children first, so that a node's `_ready` finds them.
func _put_in(moved: Array) -> void:
	var waiting := moved
	for is_last: bool in [false, true]:
		var later := []
		for edit: Dictionary in waiting:
			var key: String = edit.new.get(":parent", {"ref": edit.key.get_base_dir()}).ref
			var parent := _parent_for(key)
			if parent and (is_last or not (parent == _root or _root.is_ancestor_of(parent))):
				_node_of(edit).owner = null
				parent.add_child(_node_of(edit), true)
			else:
				later.append(edit)
		waiting = later


# It may be outside of the scene for the moment, or inside an instance that is.
func _parent_for(key: String) -> Node:
	var known := _root if key == "." else _document.known(key) as Node
	if known or "/" not in key:
		return known if known else _document.find(key)
	var top := _parent_for(key.get_slice("/", 0))
	return top.get_node_or_null(key.substr(key.find("/") + 1)) if top else null


func _set_source(edit: Dictionary) -> void:
	if _changes(edit, ":instance") and "/" not in edit.key:
		var file: String = edit.new.get(":instance", {"file": ""}).file
		_node_of(edit).scene_file_path = Document.path_of(file) if file else ""


func _owner_of(edit: Dictionary) -> Node:
	if edit.new.has(":owner"):
		return _parent_for(edit.new[":owner"].ref)
	var above := _node_of(edit).get_parent() if "/" in edit.key else null
	while above and above != _root and above.scene_file_path.is_empty():
		above = above.get_parent()
	return above if above else _root


func _set_owner(node: Node, owner: Variant) -> void:
	var possible: Node = owner if is_instance_valid(owner) and owner.is_ancestor_of(node) else null
	if node.owner != possible:
		node.owner = possible


func _finish(edit: Dictionary) -> void:
	var node := _document.find(edit.key) as Node
	if node == null:
		return
	if _changes(edit, ":editable") and node.scene_file_path:
		_root.set_editable_instance(node, edit.new.has(":editable"))
	if _changes(edit, ":placeholder"):
		node.set_scene_instance_load_placeholder(edit.new.has(":placeholder"))
	# Nodes that are not listed, such as a tool script's own, keep their places.
	var children: Array = edit.new.get("#children", []).map(_document.find).filter(
		func(child: Node) -> bool: return child and child.get_parent() == node
	)
	var places := children.map(func(child: Node) -> int: return child.get_index())
	places.sort()
	var order := node.get_children()
	for position in children.size():
		order[places[position]] = children[position]
	for position in order.size() if children else 0:
		if order[position].get_index() != position:
			node.move_child(order[position], position)
