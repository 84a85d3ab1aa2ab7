@tool
extends RefCounted
## The node paths in a scene's properties and animation tracks, by the node that each leads to.

const Layout = preload("layout.gd")
const Snapshot = preload("snapshot.gd")

# For each class, where its rows have a node path.
static var _positions: Dictionary[String, PackedInt32Array] = {}

var _view: Snapshot
var _found: Dictionary[int, Array] = {}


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
		if node is AnimationMixer and node.has_node(node.root_node):
			for name: String in node.get_animation_list():
				_add_extras(node.get_node(node.root_node), node.get_animation(name))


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
	var target := start.get_node_or_null(path) if path and not path.is_absolute() else null
	if target and not (holder is Node and target.is_ancestor_of(holder) or target == holder):
		_found.get_or_add(target.get_instance_id(), []).append([holder, name])
