@tool
extends RefCounted
## The node paths in a scene's properties and animation tracks, by the node that each leads to.

const Layout = preload("layout.gd")
const Snapshot = preload("snapshot.gd")

# For each class, where its rows have a node path.
static var _positions: Dictionary[String, PackedInt32Array] = {}

var _view: Snapshot
var _found: Dictionary[int, Array] = {}
# By parent and name, and by owner and unique name.
var _by_name: Dictionary[Array, Node] = {}


func _init(view: Snapshot) -> void:
	_view = view
	for id in view.rows:
		var node := instance_from_id(id) as Node
		if node == null:
			continue
		var row := view.rows[id]
		for position in _positions_in(node, row):
			_add(node, node, Layout.of(node).names[position], row[Snapshot.VALUES][position])
		_add_extras(node, node)
		var start := _follow(node, node.root_node) if node is AnimationMixer else null
		for name: String in node.get_animation_list() if start else []:
			_add_extras(start, node.get_animation(name))


## Each is an object and the name of its property.
func leading_to(node: Node) -> Array:
	return _found.get(node.get_instance_id(), [])


static func _positions_in(node: Node, row: Array) -> PackedInt32Array:
	if not _positions.has(node.get_class()):
		var values: Array = row[Snapshot.VALUES]
		var is_path := func(position: int) -> bool: return values[position] is NodePath
		_positions[node.get_class()] = PackedInt32Array(range(values.size()).filter(is_path))
	return _positions[node.get_class()]


func _add_extras(start: Node, holder: Object) -> void:
	var extras: Dictionary = _view.row_of(holder)[Snapshot.EXTRAS]
	for name: String in extras:
		if typeof(extras[name]) == TYPE_NODE_PATH:
			_add(start, holder, name, extras[name])


func _add(start: Node, holder: Object, name: String, path: NodePath) -> void:
	var target := _follow(start, path)
	if target and not (holder is Node and target.is_ancestor_of(holder) or target == holder):
		_found.get_or_add(target.get_instance_id(), []).append([holder, name])


# Through the snapshot, since a node may have left the tree or moved since then.
func _follow(start: Node, path: NodePath) -> Node:
	var node := start if path and not path.is_absolute() else null
	for position in path.get_name_count():
		var name := String(path.get_name(position))
		if node == null or name == ".":
			continue
		var next: Variant = (
			_view.place_of(node, Snapshot.PARENT) if name == ".." else _named(node, name)
		)
		node = next if is_instance_valid(next) else null
	return node


func _named(node: Node, name: String) -> Node:
	if _by_name.is_empty():
		for id in _view.rows:
			if instance_from_id(id) is Node:
				_note_names(instance_from_id(id), _view.rows[id])
	var found: Node = _by_name.get([node, name])
	if found or not name.begins_with("%"):
		return found
	return _by_name.get([_view.place_of(node, Snapshot.OWNER), name])


func _note_names(node: Node, row: Array) -> void:
	_by_name[[row[Snapshot.PARENT], String(row[Snapshot.NAME])]] = node
	if node.unique_name_in_owner:
		_by_name[[row[Snapshot.OWNER], "%" + row[Snapshot.NAME]]] = node
