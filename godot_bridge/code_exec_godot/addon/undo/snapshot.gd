@tool
extends RefCounted
## All that a scene would save, at one moment: its nodes and the resources that they use.
##
## An object is one row of plain values, so that the engine compares it in a single operation.
## Nodes without an owner are left out: they are not saved, and tool scripts remake them at will.

enum { VALUES, EXTRAS, SCRIPT, PARENT, NAME, OWNER, CHILDREN, GROUPS, CONNECTIONS, EDITABLE }

const Cycles = preload("cycles.gd")
const Layout = preload("layout.gd")
const Pixels = preload("pixels.gd")
## Not copied, as they are large and fill caches by themselves. Their `changed` tells of an edit.
const BULKY: Array[StringName] = [&"FontFile", &"PackedScene"]
## So are these when they are imported, and then an edit to them would not be saved.
const BULKY_IMPORTS: Array[StringName] = [
	&"ArrayMesh", &"Image", &"ImageTexture", &"PortableCompressedTexture2D"
]
## The engine's flag for a connection that an instanced or inherited scene makes.
const CONNECT_INHERITED = 32
const MAX_NAMED = 10
const MAX_NESTING = 40
const NO_EXTRAS: Dictionary = {}
const VARIABLE_USAGE = PROPERTY_USAGE_STORAGE | PROPERTY_USAGE_SCRIPT_VARIABLE

## By instance id, as are the holders.
var rows: Dictionary[int, Array] = {}
## For each resource: itself, which keeps it alive, the id of what uses it, and that property.
var holders: Dictionary[int, Array] = {}
## The resources that the editor will write at the next save.
var unsaved: Dictionary[int, bool] = {}
var bulky: Array[Resource] = []
## For each texture with pixels of its own, the images that held them.
var images: Dictionary[int, Array] = {}
## The variables that are left out.
var unread: Array[String] = []
var has_tool_scripts := false

var _root: Node
var _layouts := {}
var _variables: Dictionary[Script, Array] = {}
var _pending: Array[Resource] = []


func _init(root: Node) -> void:
	_root = root


## A node's groups and incoming connections, by the names that `spell_out` gives them.
static func links_in(row: Array) -> Dictionary:
	var links := {}
	for group: String in row[GROUPS]:
		if not group.begins_with("_"):
			links[":group/" + group] = true
	for connection: Dictionary in row[CONNECTIONS]:
		if _is_authored(connection):
			links[":connection/%d" % hash([connection.signal, connection.callable])] = connection
	return links


func has(object: Object) -> bool:
	return object != null and rows.has(object.get_instance_id())


func read_scene() -> void:
	rows[_root.get_instance_id()] = read(_root)
	for node in _root.find_children("*", "", true, true):
		rows[node.get_instance_id()] = read(node)
	while _pending:
		var resource: Resource = _pending.pop_back()
		rows[resource.get_instance_id()] = read(resource)


func read(object: Object) -> Array:
	var layout: Layout = _layouts.get(object.get_class())
	if layout == null:
		layout = Layout.of(object)
		_layouts[object.get_class()] = layout
	var values: Array = layout.read.call(object)
	if layout.has_collections:
		values = values.duplicate(true)
	for position in layout.holders:
		if values[position]:
			_find_resources(values[position], object, layout.names[position])
	var script: Script = object.get_script()
	var has_extras := script or not layout.is_plain or object.get_meta_list()
	var extras := _read_extras(object, layout, script) if has_extras else NO_EXTRAS
	var node := object as Node
	if node == null:
		return [values, extras, script]
	return [
		values,
		extras,
		script,
		node.get_parent() if node != _root else null,
		node.name,
		node.owner,
		node.get_children(),
		node.get_groups(),
		node.get_incoming_connections(),
		node.scene_file_path and _root.is_ancestor_of(node) and _root.is_editable_instance(node),
	]


## A row by name. What is no property starts with a colon.
func spell_out(object: Object, row: Array) -> Dictionary:
	var state := {"script": row[SCRIPT]}
	var layout: Layout = Layout.of(object)
	for position in layout.names.size():
		state[String(layout.names[position])] = row[VALUES][position]
	state.merge(row[EXTRAS], true)
	if object is Node:
		state[":parent"] = row[PARENT]
		state[":name"] = row[NAME]
		state[":owner"] = row[OWNER]
		state[":children"] = row[CHILDREN].filter(is_instance_valid)
		state[":editable"] = row[EDITABLE]
		state.merge(links_in(row))
	return state


func state_of(object: Object) -> Dictionary:
	return spell_out(object, read(object))


## The paths of some of what differs from an earlier snapshot of the scene.
func changed_since(earlier: RefCounted) -> Array[String]:
	var paths: Array[String] = []
	for id: int in rows if rows != earlier.rows else {}:
		if paths.size() < MAX_NAMED and rows[id] != earlier.rows.get(id, []):
			paths.append(path_of(id) + (":" + route_to(id)).left(-1))
	return paths


## The path that a node had, or that of the node which used a resource.
func path_of(id: int) -> String:
	if holders.has(id):
		return path_of(holders[id][1])
	var names := PackedStringArray()
	while id != _root.get_instance_id() and rows.has(id):
		names.append(rows[id][NAME])
		var parent: Variant = rows[id][PARENT]
		id = parent.get_instance_id() if is_instance_valid(parent) else 0
	names.reverse()
	return "/".join(names) if names else "."


## How a resource was reached from its node, such as `mesh:material:`.
func route_to(id: int) -> String:
	return "%s%s:" % [route_to(holders[id][1]), holders[id][2]] if holders.has(id) else ""


func _read_extras(object: Object, layout: Layout, script: Script) -> Dictionary:
	var extras := {}
	if layout.has_pixels:
		var held := Pixels.images_of(object)
		images[object.get_instance_id()] = held
		extras[Pixels.NAME] = held.map(func(image: Image) -> Dictionary: return image.data)
	elif layout.is_dynamic or _has_own_list(object, script):
		for property in object.get_property_list():
			if property.usage & PROPERTY_USAGE_STORAGE and property.name not in layout.names:
				extras[property.name] = object.get(property.name)
		extras.erase("script")
	elif object is MeshInstance3D:
		for surface: int in object.get_surface_override_material_count():
			var material: Material = object.get_surface_override_material(surface)
			if material:
				extras["surface_material_override/%d" % surface] = material
	if script:
		for name: String in _variables_of(script, object):
			extras[name] = object.get(name)
	for name in object.get_meta_list():
		extras["metadata/" + name] = object.get_meta(name)
	if extras.is_empty():
		return extras
	for name: String in extras.keys():
		if typeof(extras[name]) >= TYPE_OBJECT and not _find_resources(extras[name], object, name):
			extras[name] = Cycles.flatten(extras[name])
			if extras[name] == null:
				unread.append("%s of %s" % [name, object])
	return extras.duplicate(true)


func _has_own_list(object: Object, script: Script) -> bool:
	if script and script.is_tool() and object.has_method(&"_get_property_list"):
		return true
	if object is CanvasItem:
		return object.use_parent_material or object.material is ShaderMaterial
	if object is not GeometryInstance3D:
		return false
	if object is MeshInstance3D and object.get_blend_shape_count():
		return true
	var instance: RID = object.get_instance()
	return not RenderingServer.instance_geometry_get_shader_parameter_list(instance).is_empty()


func _variables_of(script: Script, sample: Object) -> Array:
	if not _variables.has(script):
		# Only a tool script has an instance in the editor, and so values that are not exported.
		var usage := VARIABLE_USAGE if script.is_tool() else PROPERTY_USAGE_STORAGE
		has_tool_scripts = has_tool_scripts or script.is_tool()
		_variables[script] = []
		for property in script.get_script_property_list():
			if property.usage & usage and not _is_computed(sample, property):
				_variables[script].append(property.name)
	return _variables[script]


# Says whether the value's nesting ends.
func _find_resources(value: Variant, holder: Object, property: String, depth := 0) -> bool:
	var type := typeof(value)
	if type == TYPE_OBJECT:
		if is_instance_valid(value) and value is Resource and value is not Script:
			_note_resource(value, holder, property)
	elif type == TYPE_ARRAY or type == TYPE_DICTIONARY:
		for item: Variant in value.values() if type == TYPE_DICTIONARY else value:
			if typeof(item) < TYPE_OBJECT:
				continue
			if depth == MAX_NESTING or not _find_resources(item, holder, property, depth + 1):
				return false
	return true


func _note_resource(resource: Resource, holder: Object, property: String) -> void:
	var id := resource.get_instance_id()
	if holders.has(id):
		return
	holders[id] = [resource, holder.get_instance_id(), property]
	if EditorInterface.is_object_edited(resource):
		unsaved[id] = true
	var file := resource.resource_path.get_slice("::", 0)
	var is_import := (
		BULKY_IMPORTS.any(resource.is_class) and FileAccess.file_exists(file + ".import")
	)
	if is_import or BULKY.any(resource.is_class):
		bulky.append(resource)
	else:
		_pending.append(resource)


# Such a variable holds nothing, and may give another value at each read.
static func _is_computed(object: Object, variable: Dictionary) -> bool:
	var has_getter := object.has_method("@%s_getter" % variable.name)
	var is_saved: bool = variable.usage & PROPERTY_USAGE_STORAGE
	return has_getter and not is_saved and not object.has_method("@%s_setter" % variable.name)


# The engine's own connections name C++ methods.
static func _is_authored(connection: Dictionary) -> bool:
	if connection.signal.get_object() is not Node:
		return false
	var method: String = connection.callable.get_method()
	return connection.flags & CONNECT_PERSIST or method.is_valid_unicode_identifier()
