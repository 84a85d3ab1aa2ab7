@tool
extends RefCounted
## Which scene inherits from which, and what a scene gives the nodes of its instances.

# By the root's instance id, because finding out means loading the scene's file again.
static var _bases: Dictionary[int, String] = {}
# By the instance id of a scene's state. A reload changes that in place, so they last one frame.
static var _nodes: Dictionary[int, Dictionary] = {}
static var _nodes_frame := -1


## The file that an open scene inherits from, or "".
static func base_of(root: Node) -> String:
	var id := root.get_instance_id()
	var file := root.scene_file_path
	if not _bases.has(id) and FileAccess.file_exists(file):
		var uses_scenes := Array(ResourceLoader.get_dependencies(file)).any(_is_scene)
		var line: Array = line_of(file) if uses_scenes else []
		_bases[id] = line[1] if line.size() > 1 else ""
	return _bases.get(id, "")


## A scene's file, that of its base, and so on.
static func line_of(file: String) -> Array[String]:
	var line: Array[String] = []
	var scene: PackedScene = load(file) if file and ResourceLoader.exists(file) else null
	while scene and scene.can_instantiate() and scene.resource_path not in line:
		line.append(scene.resource_path)
		scene = scene.get_state().get_node_instance(0)
	return line


## By path, the values that a scene and those it is built on give each node. A group is named
## `:group/NAME`, and a connection `:connection/SENDER:SIGNAL:METHOD`, from its receiver.
static func nodes_of(file: String) -> Dictionary:
	var scene := (load(file) if ResourceLoader.exists(file) else null) as PackedScene
	return _nodes_in(scene.get_state()) if scene else {}


static func connection_name(sender: String, signal_name: String, method: String) -> String:
	return ":connection/%s:%s:%s" % [sender, signal_name, method]


static func _nodes_in(state: SceneState) -> Dictionary:
	if _nodes_frame != Engine.get_process_frames():
		_nodes_frame = Engine.get_process_frames()
		_nodes.clear()
	if _nodes.has(state.get_instance_id()):
		return _nodes[state.get_instance_id()]
	var nodes := {}
	_nodes[state.get_instance_id()] = nodes
	for index in state.get_node_count():
		var path := String(state.get_node_path(index)).trim_prefix("./")
		var base := state.get_node_instance(index)
		var inner: Dictionary = _nodes_in(base.get_state()) if base else {}
		for below: String in inner:
			var joined := below if path == "." else path if below == "." else path.path_join(below)
			nodes[joined] = inner[below].duplicate()
		var values: Dictionary = nodes.get_or_add(path, {})
		for property in state.get_node_property_count(index):
			var name := String(state.get_node_property_name(index, property))
			values[name] = state.get_node_property_value(index, property)
		for group in state.get_node_groups(index):
			values[":group/" + group] = true
	for index in state.get_connection_count():
		_add_connection(nodes, state, index)
	return nodes


static func _add_connection(nodes: Dictionary, state: SceneState, index: int) -> void:
	var receiver := String(state.get_connection_target(index)).trim_prefix("./")
	var sender := String(state.get_connection_source(index)).trim_prefix("./")
	var up := "" if receiver == "." else "../".repeat(receiver.get_slice_count("/"))
	var method := state.get_connection_method(index)
	var name := connection_name(up + sender, state.get_connection_signal(index), method)
	nodes.get_or_add(receiver, {})[name] = {
		"flags": state.get_connection_flags(index),
		"binds": state.get_connection_binds(index),
		"unbinds": state.get_connection_unbinds(index),
	}


static func _is_scene(dependency: String) -> bool:
	var path := dependency.get_slice("::", dependency.get_slice_count("::") - 1)
	return EditorInterface.get_resource_filesystem().get_file_type(path) == "PackedScene"
