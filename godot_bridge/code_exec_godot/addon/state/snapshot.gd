@tool
extends RefCounted
## What a scene or a resource would save, at one moment, with the resources that it uses.
##
## An object is one row of live values, so that the engine compares it in a single operation.
## Nodes without an owner are left out: they are not saved, and tool scripts remake them at will.

enum { VALUES, EXTRAS, SCRIPT, SOURCE, PARENT, NAME, OWNER, CHILDREN, GROUPS, CONNECTIONS }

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
const MAX_NESTING = 40
const NO_EXTRAS: Dictionary = {}
const VARIABLE_USAGE = PROPERTY_USAGE_STORAGE | PROPERTY_USAGE_SCRIPT_VARIABLE

## The scene's root, or null where only resources are read.
var root: Node
var root_path: String
var is_of_a_scene: bool
## By instance id, as are the others. A row's `SOURCE` is a resource's path. For an instance of a
## scene it is that file, whether it is editable, and whether it is a placeholder.
var rows: Dictionary[int, Array] = {}
## For each resource: itself, which keeps it alive, the id of its first user, and that property.
var holders: Dictionary[int, Array] = {}
## For each resource or node that is a property's value, the objects with such a property.
var users: Dictionary[int, Array] = {}
var bulky: Array[Resource] = []
## For each texture with pixels of its own, the images that held them.
var images: Dictionary[int, Array] = {}
## The variables that are left out.
var unread: Array[String] = []
## Whether something in it may change by itself later in a frame.
var has_followers := false
## For each script in it, the defaults that its variables had. It may be compiled anew meanwhile.
var script_defaults: Dictionary[Script, Dictionary] = {}

var _layouts := {}
var _variables: Dictionary[Script, Dictionary] = {}
var _pending: Array[Resource] = []
var _read_singly: Dictionary[int, Array] = {}


func _init(scene: Node) -> void:
	root = scene
	is_of_a_scene = scene != null
	root_path = scene.scene_file_path if scene else ""


static func is_bulky(resource: Resource) -> bool:
	if BULKY_IMPORTS.any(resource.is_class):
		return FileAccess.file_exists(resource.resource_path.get_slice("::", 0) + ".import")
	return BULKY.any(resource.is_class)


## The engine's own connections name C++ methods.
static func is_authored(connection: Dictionary) -> bool:
	if connection.signal.get_object() is not Node:
		return false
	var method: String = connection.callable.get_method()
	return connection.flags & CONNECT_PERSIST or method.is_valid_unicode_identifier()


func has(object: Object) -> bool:
	return object != null and rows.has(object.get_instance_id())


func read_scene() -> void:
	rows[root.get_instance_id()] = _read(root)
	for node in root.find_children("*", "", true, true):
		rows[node.get_instance_id()] = _read(node)
	_read_pending()


func read_resource(resource: Resource) -> void:
	_note_resource(resource, 0, "")
	_read_pending()


## The row that was read with the rest, or else the object's when it was first asked for.
func row_of(object: Object) -> Array:
	var id := object.get_instance_id()
	if rows.has(id):
		return rows[id]
	if not _read_singly.has(id):
		_read_singly[id] = _read(object)
	return _read_singly[id]


## A node's parent, name or owner, without reading all the rest of it.
func place_of(node: Node, field: int) -> Variant:
	var row: Variant = rows.get(node.get_instance_id())
	if row != null:
		return row[field]
	return node.get_parent() if field == PARENT else node.name if field == NAME else node.owner


## A row's `SOURCE`, likewise.
func source_of(object: Object) -> Variant:
	var row: Variant = rows.get(object.get_instance_id())
	if row != null:
		return row[SOURCE]
	if object is Resource:
		return object.resource_path
	return _instance_facts(object) if object.scene_file_path else null


## Whether it is the root, or a node that is saved with it or comes with an instance in it.
func is_in_scene(node: Variant) -> bool:
	if root == null or not is_instance_valid(node):
		return false
	if has(root):
		return has(node)
	return node == root or node.owner != null and root.is_ancestor_of(node)


## The properties in a row, by name and in the order in which they are saved.
func properties_of(object: Object) -> Dictionary:
	var row := row_of(object)
	var properties := {}
	var names: Array[String] = Layout.of(object).names
	var values: Array = row[VALUES]
	for position in names.size():
		properties[names[position]] = values[position]
	properties["script"] = row[SCRIPT]
	properties.merge(row[EXTRAS], true)
	return properties


## A script's variables, each with whether it is saved.
func variables_of(script: Script, sample: Object) -> Dictionary:
	if not _variables.has(script):
		# Only a tool script has an instance in the editor, and so values that are not exported.
		var usage := VARIABLE_USAGE if script.is_tool() else PROPERTY_USAGE_STORAGE
		has_followers = has_followers or script.is_tool()
		_variables[script] = {}
		script_defaults[script] = {}
		for property in script.get_script_property_list():
			if property.usage & usage and not _is_computed(sample, property):
				_variables[script][property.name] = bool(property.usage & PROPERTY_USAGE_STORAGE)
				script_defaults[script][property.name] = script.get_property_default_value(
					property.name
				)
	return _variables[script]


## The path that a node had, from `top` or else from the root.
func path_of(node: Node, top: Node = null) -> String:
	var names := PackedStringArray()
	var next: Variant = node
	while is_instance_valid(next) and next != (top if top else root):
		names.append(place_of(next, NAME))
		next = place_of(next, PARENT)
	names.reverse()
	return "/".join(names) if names else "."


func _read_pending() -> void:
	while _pending:
		var resource: Resource = _pending.pop_back()
		rows[resource.get_instance_id()] = _read(resource)


func _read(object: Object) -> Array:
	var layout: Layout = _layouts.get(object.get_class())
	if layout == null:
		layout = Layout.of(object)
		_layouts[object.get_class()] = layout
		has_followers = has_followers or layout.follows
	var values: Array = layout.read.call(object)
	if layout.has_collections:
		values = values.duplicate(true)
	for position in layout.holders:
		if values[position]:
			_find_objects(values[position], object, layout.names[position])
	var script: Script = object.get_script()
	if script:
		_find_objects(script, object, "script")
	var has_extras := script or not layout.is_plain or object.get_meta_list()
	var extras := _read_extras(object, layout, script) if has_extras else NO_EXTRAS
	var node := object as Node
	if node == null:
		return [values, extras, script, object.resource_path]
	return [
		values,
		extras,
		script,
		_instance_facts(node) if node.scene_file_path else null,
		node.get_parent() if node != root else null,
		node.name,
		node.owner,
		node.get_children(),
		node.get_groups(),
		node.get_incoming_connections(),
	]


func _instance_facts(node: Node) -> Variant:
	if node == root:
		return null
	var is_editable := root and root.is_ancestor_of(node) and root.is_editable_instance(node)
	return [node.scene_file_path, is_editable, node.get_scene_instance_load_placeholder()]


func _read_extras(object: Object, layout: Layout, script: Script) -> Dictionary:
	var extras := {}
	if layout.has_pixels:
		var held := Pixels.images_of(object)
		images[object.get_instance_id()] = held
		extras[Pixels.NAME] = held.map(func(image: Image) -> Dictionary: return image.data)
	elif layout.is_dynamic or _has_own_list(object, script):
		for property in object.get_property_list():
			if property.usage & PROPERTY_USAGE_STORAGE and not layout.has(property.name):
				extras[property.name] = object.get(property.name)
		extras.erase("script")
	elif object is MeshInstance3D:
		for surface: int in object.get_surface_override_material_count():
			var material: Material = object.get_surface_override_material(surface)
			if material:
				extras["surface_material_override/%d" % surface] = material
	if script:
		for name: String in variables_of(script, object):
			extras[name] = object.get(name)
	for name in object.get_meta_list():
		extras["metadata/" + name] = object.get_meta(name)
	if extras.is_empty():
		return extras
	for name: String in extras.keys():
		if typeof(extras[name]) >= TYPE_OBJECT and not _find_objects(extras[name], object, name):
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


# Says whether the value's nesting ends.
func _find_objects(value: Variant, holder: Object, property: String, depth := 0) -> bool:
	var type := typeof(value)
	if type == TYPE_OBJECT:
		if is_instance_valid(value):
			users.get_or_add(value.get_instance_id(), []).append(holder)
			# A script in a file of its own is read only if a run reaches for it.
			if value is Resource and (value is not Script or value.is_built_in()):
				_note_resource(value, holder.get_instance_id(), property)
	elif type == TYPE_ARRAY or type == TYPE_DICTIONARY:
		var keys: Array = value.keys() if type == TYPE_DICTIONARY else []
		var items: Array = value.values() + keys if keys else [] if value.is_empty() else value
		for at in items.size():
			if typeof(items[at]) < TYPE_OBJECT or typeof(items[at]) > TYPE_ARRAY:
				continue
			var is_named := at < keys.size() and typeof(keys[at]) in [TYPE_STRING, TYPE_STRING_NAME]
			var place := "%s/%s" % [property, keys[at] if is_named else at]
			if depth == MAX_NESTING or not _find_objects(items[at], holder, place, depth + 1):
				return false
	return true


func _note_resource(resource: Resource, holder: int, property: String) -> void:
	var id := resource.get_instance_id()
	if holders.has(id):
		return
	holders[id] = [resource, holder, property]
	if not is_bulky(resource):
		_pending.append(resource)
		return
	bulky.append(resource)
	for surface: int in resource.get_surface_count() if resource is Mesh else 0:
		_find_objects(resource.surface_get_material(surface), resource, "surface_%d" % surface)


# Such a variable holds nothing, and may give another value at each read.
static func _is_computed(object: Object, variable: Dictionary) -> bool:
	var has_getter := object.has_method("@%s_getter" % variable.name)
	var is_saved: bool = variable.usage & PROPERTY_USAGE_STORAGE
	return has_getter and not is_saved and not object.has_method("@%s_setter" % variable.name)
