@tool
extends RefCounted
## The `unique_id` of a scene's nodes. Godot 4.6 lets scripts at it only through packed scenes.

const INSTANCED = 0x7FFFFFFF  # a packed node's type, if another scene makes it
const ROOT_ROW: Array[int] = [-1, -1, 0, 0, -1, 0, 0]

# These go by instance id.
static var _set_apart: Dictionary[int, int] = {}

var _ids: Dictionary[int, int] = {}
var _nodes: Dictionary[int, int] = {}
var _read_in_frame := -1


## A new node with this id: an instance of `scene`, or else one of the type.
static func create(id: int, type: String, scene: PackedScene) -> Node:
	var row := [0, 0, INSTANCED if scene else 1, 1, 0 if scene else -1, 0, 0]
	var holder := _instantiate(["Node", type], [scene], ROOT_ROW + row, [1, id])
	var node := holder.get_child(0)
	holder.remove_child(node)
	holder.free()
	node.owner = null
	return node


## All new instances of a scene share its root's id, and a save renumbers whichever comes later in
## the tree. This gives one that has no parent yet an id of its own, without packing its new scene.
static func set_apart(instance: Node) -> void:
	var scene := ResourceLoader.get_cached_ref(instance.scene_file_path) as PackedScene
	if scene == null and ResourceLoader.exists(instance.scene_file_path):
		scene = load(instance.scene_file_path)
	if scene == null or _set_apart.has(instance.get_instance_id()):
		return
	var shared: PackedInt32Array = scene._bundled.get("node_ids", [0])
	var twin := _instantiate(["Node"], [], ROOT_ROW, shared.slice(0, 1))
	var name := instance.name
	twin.add_child(instance)
	instance.owner = twin
	_set_apart[instance.get_instance_id()] = _pack(twin).node_ids[1]
	instance.owner = null
	twin.remove_child(instance)
	twin.free()
	instance.name = name


## A node that has none gets one, as it would at the next save.
func of(node: Node, root: Node) -> int:
	var instance_id := node.get_instance_id()
	if _set_apart.has(instance_id):
		_note(node, _set_apart[instance_id])
		_set_apart.erase(instance_id)
	# Packed by itself, an instance would give its inner nodes ids that are not their scene's.
	if not _ids.has(instance_id) and node.scene_file_path and root.is_ancestor_of(node):
		read_all(root)
	if not _ids.has(instance_id):
		_note(node, _pack(node).node_ids[0])
	return _ids[instance_id]


func find(id: int, root: Node) -> Node:
	if (
		not is_instance_id_valid(_nodes.get(id, 0))
		and _read_in_frame != Engine.get_process_frames()
	):
		read_all(root)
	return instance_from_id(_nodes[id]) if is_instance_id_valid(_nodes.get(id, 0)) else null


## This also renumbers nodes that share an id, as a save does.
func read_all(root: Node) -> void:
	_read_in_frame = Engine.get_process_frames()
	var packed := PackedScene.new()
	var ids: PackedInt32Array = _pack(root, packed).node_ids
	var state := packed.get_state()
	for index in range(1, ids.size()):
		var node := root.get_node_or_null(state.get_node_path(index))
		if node and node.owner == root:
			_note(node, ids[index])


func _note(node: Node, id: int) -> void:
	_ids[node.get_instance_id()] = id
	_nodes[id] = node.get_instance_id()


static func _pack(node: Node, packed := PackedScene.new()) -> Dictionary:
	# For each child that the node does not own, the engine logs an error and leaves it out.
	var was_printing := Engine.print_error_messages
	Engine.print_error_messages = false
	packed.pack(node)
	Engine.print_error_messages = was_printing
	return packed._bundled


static func _instantiate(names: Array, variants: Array, rows: Array, ids: PackedInt32Array) -> Node:
	var packed := PackedScene.new()
	packed._bundled = {
		"names": PackedStringArray(names),
		"variants": variants,
		"node_count": floori(rows.size() / float(ROOT_ROW.size())),
		"nodes": PackedInt32Array(rows),
		"node_ids": ids,
		"conn_count": 0,
		"conns": PackedInt32Array(),
		"version": 3,
	}
	return packed.instantiate(PackedScene.GEN_EDIT_STATE_MAIN)
