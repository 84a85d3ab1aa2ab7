@tool
extends RefCounted
## Keeps nodes alive that other code frees, so that they only leave the scene.
##
## A copy would not do: it would be saved with another id, and the history's earlier steps hold the
## original. A node that is being freed frees its children, the newest first. So a sentinel child
## hears of it in time to cancel that, and to take its siblings out of the way.

var _sentinels: Dictionary[int, Sentinel] = {}
var _shelters: Dictionary[int, Node] = {}
# For each node that was freed: itself, its children, and how each of them is internal.
var _families: Array[Array] = []


class Sentinel:
	extends Node

	signal doomed

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			doomed.emit()


## The node must be outside the tree, or leaving it.
func guard(node: Node) -> void:
	var id := node.get_instance_id()
	# A GraphEdit forgets its internal children when they are taken out, and then crashes.
	if _sentinels.has(id) or node is GraphEdit:
		return
	_sentinels[id] = Sentinel.new()
	_sentinels[id].doomed.connect(_spare.bind(id))
	if node.is_inside_tree():
		var post := node.add_child.bind(_sentinels[id], false, Node.INTERNAL_MODE_BACK)
		node.tree_exited.connect(post, CONNECT_ONE_SHOT)
	else:
		node.add_child(_sentinels[id], false, Node.INTERNAL_MODE_BACK)


func unguard(id: int) -> void:
	if _sentinels.has(id):
		var sentinel := _sentinels[id]
		_sentinels.erase(id)
		sentinel.free()


## Takes all sentinels away, and gives the nodes that were spared their children back.
func release() -> void:
	for id: int in _sentinels.keys():
		unguard(id)
	var shelters := _shelters.values()
	_shelters.clear()
	for shelter: Node in shelters:
		for node in shelter.get_children():
			shelter.remove_child(node)
		shelter.free()
	for family in _families:
		for position: int in family[1].size():
			var child: Variant = family[1][position]
			if is_instance_valid(family[0]) and is_instance_valid(child) and not child.get_parent():
				family[0].add_child(child, false, family[2][position])
	_families.clear()


func _spare(id: int) -> void:
	if not _sentinels.has(id):
		return
	var node := instance_from_id(id) as Node
	var children := node.get_children(true)
	children.erase(_sentinels[id])
	_sentinels.erase(id)
	node.cancel_free()
	_families.append([node, children, _internal_modes(node, children.size())])
	for child in children:
		node.remove_child(child)
	# It may be queued twice. The next time, it is this parent that hears of it.
	_shelters[id] = Node.new()
	_shelters[id].add_child(node)
	_shelters[id].child_order_changed.connect(_spare_again.bind(id))


func _spare_again(id: int) -> void:
	var node := instance_from_id(id) as Node
	if node.get_parent() == null and _shelters.has(id):
		node.cancel_free()
		_shelters[id].add_child(node)


# Nothing tells a child's mode, but an ordinary child lands between the front and the back.
func _internal_modes(node: Node, count: int) -> Array:
	var probe := Node.new()
	node.add_child(probe)
	var back := probe.get_index(true)
	var front := back - probe.get_index()
	probe.free()
	var modes := []
	for position in count:
		if position < front:
			modes.append(Node.INTERNAL_MODE_FRONT)
		else:
			modes.append(
				Node.INTERNAL_MODE_BACK if position >= back else Node.INTERNAL_MODE_DISABLED
			)
	return modes
