@tool
extends RefCounted
## A snapshot's objects as the journal's states, which have only what differs from the default.
##
## Like a scene file, a state is then the same after the scene that a node comes from has changed.
## Beside properties it has `:parent`, `:name`, `:owner`, `:instance`, `:editable`, `:placeholder`,
## groups, incoming connections, and the orders `#children` and `#properties`.

const Ancestry = preload("ancestry.gd")
const Codec = preload("codec.gd")
const Document = preload("document.gd")
const Layout = preload("layout.gd")
const Snapshot = preload("snapshot.gd")
const CONNECTION = ":connection/"
const GROUP = ":group/"
## A container sets these for its controls, and Godot does not save them.
const PLACED = r"^(?:anchor_|offset_|grow_|pivot_offset|(?:anchors_preset|rotation|scale)$)"

static var _placed := RegEx.create_from_string(PLACED)

var document: Document
var view: Snapshot
var codec: Codec


func _init(file: Document, snapshot: Snapshot) -> void:
	document = file
	view = snapshot
	codec = Codec.new(file, snapshot)


## As arrays, so that NaN equals itself and values of any two types can be compared.
static func differ(first: Variant, second: Variant) -> bool:
	if typeof(first) == TYPE_OBJECT and not is_instance_valid(first):
		first = null
	if typeof(second) == TYPE_OBJECT and not is_instance_valid(second):
		second = null
	return [first] != [second]


## What has its saved value only once the scene has been in the tree.
static func unsettled_names(object: Object) -> Array:
	var is_a_tab: bool = object is Control and object.get_parent() is TabContainer
	return (["current_tab"] if object is TabContainer else []) + (["visible"] if is_a_tab else [])


## Gives a scene that never enters the tree the values that its containers put off until then,
## because they are about children that come later in the file.
static func settle(root: Node, saved: SceneState) -> void:
	if saved.get_base_scene_state():
		settle(root, saved.get_base_scene_state())
	for index in saved.get_node_count():
		var node := root.get_node_or_null(saved.get_node_path(index)) as Container
		for at in saved.get_node_property_count(index) if node else 0:
			var name := saved.get_node_property_name(index, at)
			var value: Variant = saved.get_node_property_value(index, at)
			if "/" in name and node.property_can_revert(name) and differ(node.get(name), value):
				node.set(name, value)


## With `skipped` properties left out, and if `saved_only` all that Godot would not save.
func of(object: Object, skipped := {}, saved_only := false) -> Dictionary:
	var values := view.properties_of(object)
	var defaults := defaults_of(object)
	var row := view.row_of(object)
	var unsaved: Array = unsaved_names(object) if saved_only else []
	for name: String in unsaved + skipped.keys():
		values.erase(name)
	var state := encode_properties(object, values, defaults)
	# Only a script or another scene gives an object more than its class does.
	if is_same(defaults, Layout.of(object).defaults):
		defaults = {}
	for name: String in defaults:
		# Such as metadata, a bone or a library that the node's own scene gives it.
		if "/" in name and name[0] != ":" and defaults[name] != null:
			if not (row[Snapshot.EXTRAS].has(name) or Layout.of(object).has(name)):
				state[name] = Codec.NULL
	var order: Array = row[Snapshot.EXTRAS].keys().filter(
		func(name: String) -> bool: return name not in unsaved
	)
	if order.size() > 1 and (Layout.of(object).is_dynamic or order[-2].begins_with("metadata/")):
		state["#properties"] = order
	if object is Node:
		_add_place(state, object, row, skipped)
		_add_links(state, object, row, defaults, saved_only)
	return state


## Those of an object's values that differ from their defaults.
func encode_properties(object: Object, values: Dictionary, defaults: Dictionary) -> Dictionary:
	var state := {}
	var is_placed: bool = object is Control and view.place_of(object, Snapshot.PARENT) is Container
	for name: String in values:
		var default: Variant = defaults.get(name)
		if is_same(values[name], default) or not differ(values[name], default):
			continue
		if not (is_placed and _placed.search(name) or _is_default(object, values, defaults, name)):
			state[name] = codec.encode(values[name])
	return state


## By name, the live values that the class, the script and the scene that brings a node give.
func defaults_of(object: Object) -> Dictionary:
	var defaults: Dictionary = Layout.of(object).defaults
	var script: Script = view.row_of(object)[Snapshot.SCRIPT]
	if script:
		defaults = defaults.duplicate()
		for name: String in view.variables_of(script, object):
			defaults[name] = view.script_defaults[script][name]
	var origin := document.origin_of(object, view) if object is Node else null
	if origin == null:
		return defaults
	var brought := document.brought_by(origin, view)
	return defaults.merged(brought.get(_path_in(origin, object), {}), true)


## A tool script's own variables, and the properties that the object hides as it is now.
func unsaved_names(object: Object) -> Array:
	var names := private_names(object)
	var layout: Layout = Layout.of(object)
	for property in object.get_property_list():
		if layout.has(property.name) and not property.usage & PROPERTY_USAGE_STORAGE:
			if not Layout.is_a_length(property, object):
				names.append(property.name)
	return names


func private_names(object: Object) -> Array:
	var script: Script = view.row_of(object)[Snapshot.SCRIPT]
	var variables: Dictionary = view.variables_of(script, object) if script else {}
	return variables.keys().filter(func(name: String) -> bool: return not variables[name])


## What a node that comes with an instance adds to that. For a sealed one Godot saves only
## the connections to it.
func overrides_of(node: Node) -> Dictionary:
	var state := {}
	if is_sealed(node):
		_add_links(state, node, view.row_of(node), defaults_of(node), true)
		for name: String in state.keys():
			if name.begins_with(GROUP):
				state.erase(name)
	else:
		state = of(node, {}, true)
	state.erase("#properties")
	if state.get("#children", []).all(func(key: String) -> bool: return "/" in key):
		state.erase("#children")
	return state


## Whether it is inside an instance whose children are not editable.
func is_sealed(node: Node) -> bool:
	var owner: Variant = view.place_of(node, Snapshot.OWNER)
	if not is_instance_valid(owner) or owner == document.root:
		return false
	var source: Variant = view.source_of(owner)
	return source != null and not source[1] or is_sealed(owner)


## By name, the connections that the scene which brings a node makes to it.
func brought_connections(node: Node, defaults: Dictionary) -> Dictionary:
	var connections := {}
	for name: String in defaults:
		if name.begins_with(CONNECTION):
			var parts := name.trim_prefix(CONNECTION).split(":")
			var origin := document.origin_of(node, view)
			var path := _path_in(origin, node).path_join(parts[0]).simplify_path()
			var key := document.key_of(origin, view)
			key = key if path in ["", "."] else key.path_join(path)
			if view.is_in_scene(document.known(key) if document.known(key) else document.find(key)):
				connections[Ancestry.connection_name(key, parts[1], parts[2])] = defaults[name]
	return connections


# The path that the origin's scene has it at, wherever a run has moved it.
func _path_in(origin: Node, node: Node) -> String:
	if node == origin:
		return "."
	return document.key_of(node, view).trim_prefix(document.key_of(origin, view) + "/")


# A scene has a path where its node has a node, and each instance has its own copy of a resource
# that is local to the scene.
func _is_default(object: Object, values: Dictionary, defaults: Dictionary, name: String) -> bool:
	var value: Variant = values[name]
	var default: Variant = defaults.get(name)
	if typeof(value) == TYPE_OBJECT and is_instance_valid(value):
		if value is Node and not view.is_in_scene(value):
			return default == null and codec.encode(value) is String
		if value is Node:
			return default is NodePath and is_same(object.get_node_or_null(default), value)
		var is_copy: bool = default is Resource and default.resource_local_to_scene
		return is_copy and value is Resource and is_sealed(object)
	if value is Array and default is Array and value.size() == default.size() and value:
		if default[0] is NodePath and typeof(value[0]) == TYPE_OBJECT:
			return not differ(value, default.map(object.get_node_or_null))
	return false


func _add_place(state: Dictionary, node: Node, row: Array, skipped: Dictionary) -> void:
	var key := document.key_of(node, view)
	var parent: Variant = row[Snapshot.PARENT]
	var is_brought := "/" in key
	if not is_brought or key.get_file() != row[Snapshot.NAME]:
		state[":name"] = var_to_str(String(row[Snapshot.NAME]))
	if view.is_in_scene(parent):
		if not is_brought or document.key_of(parent, view) != key.get_base_dir():
			state[":parent"] = codec.encode(parent)
	var owner: Variant = row[Snapshot.OWNER]
	var is_the_roots: bool = is_same(owner, document.root) or node == document.root
	if not key.begins_with("./") and is_the_roots == is_brought:
		state[":owner"] = codec.encode(owner)
	if row[Snapshot.SOURCE] != null:
		if not is_brought:
			state[":instance"] = {"file": Document.file_of(row[Snapshot.SOURCE][0])}
		if row[Snapshot.SOURCE][1]:
			state[":editable"] = "true"
		if row[Snapshot.SOURCE][2]:
			state[":placeholder"] = "true"
	if not skipped.has("#children"):
		var children: Array = row[Snapshot.CHILDREN].filter(view.is_in_scene)
		if children:
			state["#children"] = children.map(document.key_of.bind(view))


func _add_links(
	state: Dictionary, node: Node, row: Array, defaults: Dictionary, saved_only: bool
) -> void:
	for group: String in row[Snapshot.GROUPS]:
		if not group.begins_with("_") and not defaults.has(GROUP + group):
			state[GROUP + group] = "true"
	for name: String in defaults:
		if name.begins_with(GROUP) and name.trim_prefix(GROUP) not in row[Snapshot.GROUPS]:
			state[name] = Codec.NULL
	var missing := brought_connections(node, defaults)
	for connection: Dictionary in row[Snapshot.CONNECTIONS]:
		if not (
			Snapshot.is_authored(connection) and view.is_in_scene(connection.signal.get_object())
		):
			continue
		var sender: Node = connection.signal.get_object()
		var callee: Callable = connection.callable
		var name := Ancestry.connection_name(
			document.key_of(sender, view), connection.signal.get_name(), callee.get_method()
		)
		if not missing.erase(name) and (connection.flags & CONNECT_PERSIST or not saved_only):
			state[name] = {
				"from": codec.encode(sender),
				"flags": str(connection.flags & ~Snapshot.CONNECT_INHERITED),
				"binds": codec.encode(callee.get_bound_arguments()),
				"unbinds": str(callee.get_unbound_arguments_count()),
			}
	for name: String in missing:
		state[name] = Codec.NULL
