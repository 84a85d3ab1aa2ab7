@tool
extends RefCounted
## What hangs from the objects of one file, as the edits that would have made it so.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Pointers = preload("../state/pointers.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")

var _states: States
var _pointers: Pointers
# By a node's instance id, the nodes that its signals are connected to.
var _receivers: Dictionary[int, Array] = {}


func _init(document: Document) -> void:
	var view := Snapshot.new(document.root)
	if document.root:
		view.read_scene()
	else:
		view.read_resource(document.find("."))
	_states = States.new(document, view)
	_pointers = Pointers.new(view)
	for id: int in view.rows:
		var node := instance_from_id(id) as Node
		for connection: Dictionary in view.rows[id][Snapshot.CONNECTIONS] if node else []:
			if connection.flags & CONNECT_PERSIST:
				_receivers.get_or_add(connection.signal.get_object_id(), []).append(node)


## `known` names the paths that led to it when the run ended.
func of(object: Object, known: Array) -> Array:
	var edits := []
	var id := object.get_instance_id()
	var link := JSON.stringify({"ref": _states.document.key_of(object, _states.view)})
	for user: Object in _states.view.users.get(id, []) + _receivers.get(id, []):
		var home: String = user.resource_path.get_slice("::", 0) if user is Resource else ""
		if object is Resource and home.begins_with("res://") and home != _states.document.path():
			continue  # that file has a copy of its own
		var state := _states.of(user, {"#children": true}, true)
		var links := {}
		for name: String in state:
			if name != ":parent" and link in JSON.stringify(state[name]):
				links[name] = state[name]
		if links:
			edits.append(_edit(user, {}, links))
	if object is Node:
		_add_children(edits, object)
		_add_pointers(edits, object, known)
	return edits


# Those that come with an instance count only by what was added to them.
func _add_children(edits: Array, node: Node) -> void:
	for child: Node in node.get_children().filter(_states.view.is_in_scene):
		if "/" not in _states.document.key_of(child, _states.view):
			edits.append(_edit(child, null, _states.of(child, {}, true)))
			continue
		var overrides := _states.overrides_of(child)
		overrides.erase("#children")
		if overrides:
			edits.append(_edit(child, {}, overrides))
		# One that was moved here takes its own children along when it goes back.
		if not overrides.has(":parent"):
			_add_children(edits, child)


func _add_pointers(edits: Array, node: Node, known: Array) -> void:
	for pointer: Array in _pointers.leading_to(node):
		var holder: Object = pointer[0]
		var name: String = pointer[1]
		var is_ours := Describer.document_of(holder, _states.view) == _states.document
		if not is_ours or Describer.pointer_name(pointer, _states) in known:
			continue
		var state := _states.of(holder, {"#children": true}, true)
		# A track cannot be without a path.
		var old := {name: var_to_str(NodePath())} if holder is Animation else {}
		if state.has(name):
			edits.append(_edit(holder, old, {name: state[name]}))


func _edit(object: Object, old: Variant, new: Dictionary) -> Dictionary:
	return Describer.edit_of(object, _states).merged({"old": old, "new": new}, true)
