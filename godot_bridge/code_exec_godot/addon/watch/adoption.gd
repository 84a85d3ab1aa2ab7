@tool
extends RefCounted
## Gives what a run adds to a scene all that Godot needs to save it, which few authors know.

const Snapshot = preload("../state/snapshot.gd")

## The nodes that have entered the scene, new or not, by instance id.
var arrived: Dictionary[int, bool] = {}

var _root: Node
var _before: Snapshot
# With the name that each had before it was added.
var _claimed: Dictionary[int, String]
var _entered: Dictionary[int, bool] = {}
# The nodes that leave the scene at the end of the stretch.
var _doomed: Dictionary[int, bool]
var _numbers: Dictionary[String, int] = {}


func _init(
	root: Node, before: Snapshot, claimed: Dictionary[int, String], doomed: Dictionary[int, bool]
) -> void:
	_root = root
	_before = before
	_claimed = claimed
	_doomed = doomed


func note_entry(node: Node) -> void:
	var id := node.get_instance_id()
	_entered[id] = true
	# At once, so that `find_child`, `%Name` and its name are right in the snippet's next line.
	if _claimed.has(id) and node.owner == null and _has_saved_parent(node):
		node.owner = _former_owner(node)
	if node.name.begins_with("@") and (_claimed.has(id) and node.owner or _was_renamed(node)):
		_rename(node)


func adopt_nodes() -> void:
	var shown := {}
	# No signal tells of a node that joins a scene in another tab.
	for id: int in _claimed if not _root.is_inside_tree() else {}:
		var node := instance_from_id(id) as Node
		if node and _root.is_ancestor_of(node) and not arrived.has(id):
			for each: Node in [node] + node.find_children("*", "", true, false):
				note_entry(each)
	for id in _entered:
		var node := instance_from_id(id) as Node
		if node and _root.is_ancestor_of(node) and not _is_internal(node, shown):
			_adopt(node)
	arrived.merge(_entered)
	_entered.clear()


## Has a node's new groups and incoming connections saved. Says whether that changed its state.
func adopt_links(node: Node) -> bool:
	var old: Variant = _before.rows.get(node.get_instance_id())
	for group: String in node.get_groups() if old != null or not _is_tool(node) else []:
		if not group.begins_with("_") and (old == null or group not in old[Snapshot.GROUPS]):
			node.remove_from_group(group)
			node.add_to_group(group, true)
	var has_any := false
	for connection in node.get_incoming_connections().filter(Snapshot.is_authored):
		if old == null or connection not in old[Snapshot.CONNECTIONS]:
			has_any = _adopt_connection(connection) or has_any
	return has_any


func _adopt_connection(connection: Dictionary) -> bool:
	var source: Signal = connection.signal
	var sender: Node = source.get_object()
	var is_saved := sender == _root or sender.owner != null and _root.is_ancestor_of(sender)
	if not is_saved or connection.flags & Snapshot.CONNECT_INHERITED:
		return false
	var is_fleeting: bool = not connection.flags & CONNECT_PERSIST
	if is_fleeting:
		if _is_tool(sender) or _is_tool(connection.callable.get_object()):
			return false
		source.disconnect(connection.callable)
		source.connect(connection.callable, connection.flags | CONNECT_PERSIST)
	return _open_instances_around(sender) or is_fleeting


func _adopt(node: Node) -> void:
	if node.owner == null:
		# A save puts a helper beside each animation player, and queues it for deletion.
		if not _has_saved_parent(node) or _is_generated(node) or node.is_queued_for_deletion():
			return
		node.owner = _former_owner(node)
	if node.owner != _root:
		return
	if node.name.begins_with("@"):
		_rename(node)
	_open_instances_around(node.get_parent())


# Godot saves nothing about a node of an instance that lacks editable children.
func _open_instances_around(node: Node) -> bool:
	var was_sealed := false
	var holder := node.owner
	while holder and holder != _root:
		was_sealed = was_sealed or not _root.is_editable_instance(holder)
		_root.set_editable_instance(holder, true)
		holder = holder.owner
	return was_sealed


func _has_saved_parent(node: Node) -> bool:
	return node.get_parent() == _root or node.get_parent().owner != null


func _former_owner(node: Node) -> Node:
	var row: Variant = _before.rows.get(node.get_instance_id())
	var owner: Variant = row[Snapshot.OWNER] if row else null
	return owner if is_instance_valid(owner) and owner.is_ancestor_of(node) else _root


# For a name that is missing or taken the engine makes one up, such as @Node3D@7, and that changes
# when the scene is loaded again.
func _rename(node: Node) -> void:
	var id := node.get_instance_id()
	var name: String = _claimed.get(
		id, _before.rows[id][Snapshot.NAME] if _before.has(node) else ""
	)
	if name.is_empty() or name.begins_with("@"):
		name = node.get_class()
	var holder := node.get_parent().get_node_or_null(name)
	if holder and _doomed.has(holder.get_instance_id()):
		holder.name = "%s freed %d" % [name, holder.get_instance_id()]
	var stem := name.rstrip("0123456789")
	var key := "%d %s" % [node.get_parent().get_instance_id(), stem]
	var number: int = _numbers.get(key, 1)
	while node.get_parent().has_node(name):
		number += 1
		name = stem + str(number)
	_numbers[key] = number
	node.name = name


func _was_renamed(node: Node) -> bool:
	return _before.has(node) and _before.rows[node.get_instance_id()][Snapshot.NAME] != node.name


# What a tool script makes for itself it makes again on loading, so it must not be saved.
func _is_generated(node: Node) -> bool:
	while node != _root and not (_claimed.has(node.get_instance_id()) or _before.has(node)):
		node = node.get_parent()
		if _is_tool(node):
			return true
	return false


func _is_internal(node: Node, shown: Dictionary) -> bool:
	var parent := node.get_parent()
	if not shown.has(parent):
		shown[parent] = true
		for child in parent.get_children():
			shown[child.get_instance_id()] = true
	return not shown.has(node.get_instance_id())


func _is_tool(node: Node) -> bool:
	return node.get_script() != null and node.get_script().is_tool()
