@tool
extends RefCounted
## Whose code a call runs: the engine's, the snippet's own, or a foreign script's.

const GETTERS: Array[String] = ["get_", "is_", "has_", "find_"]
## Getters of nodes and resources that are neither const nor a property's, and that store nothing
## in the source of Godot 4.6. Others do: `Gradient.get_color` sorts the points.
const HARMLESS_GETTERS: Dictionary[StringName, Array] = {
	&"EditorFileSystem": [&"get_filesystem", &"get_filesystem_path"],
	&"EditorSettings": [&"get_shortcut_list"],
	&"Node": [&"get_node_and_resource", &"get_tree_string", &"get_tree_string_pretty"],
	&"Script":
	[
		&"get_property_default_value",
		&"get_script_constant_map",
		&"get_script_method_list",
		&"get_script_property_list",
		&"get_script_signal_list",
	],
}

# For each class that has been asked about, those of its own methods that only read.
static var _readers: Dictionary[StringName, Dictionary] = {}

# The snippet's script and its inner classes. Their code is heard line by line.
var _own: Dictionary[Script, bool] = {}
var _members: Dictionary[Script, Dictionary] = {}


## Whether a method of the engine changes nothing.
static func only_reads(type: StringName, method: StringName) -> bool:
	# A few of the singletons' setters are const.
	if method.begins_with("set_") or method in [&"unset_environment", &"class_set_property"]:
		return false
	if not (ClassDB.is_parent_class(type, &"Node") or ClassDB.is_parent_class(type, &"Resource")):
		if _is_named_as_a_getter(method):
			return true
	while type:
		if not _readers.has(type):
			_readers[type] = _readers_of(type)
		if _readers[type].has(method):
			return true
		type = ClassDB.get_parent_class(type)
	return false


## The script whose code runs for this object. A script runs its own static functions.
static func script_of(object: Object) -> Script:
	return object if object is Script else object.get_script()


# Most singletons do not mark their getters as const.
static func _is_named_as_a_getter(method: StringName) -> bool:
	if method.begins_with("ensure_") or "_or_add" in method or "_or_create" in method:
		return false
	for word in GETTERS:
		# A server's getters begin with their subject, as in `action_get_events`.
		if method.begins_with(word) or ("_" + word) in method:
			return true
	return false


static func _readers_of(type: StringName) -> Dictionary:
	var readers := {}
	for info in ClassDB.class_get_method_list(type, true):
		if info.flags & METHOD_FLAG_CONST:
			readers[StringName(info.name)] = true
	# The editor calls a property's getter itself, whenever it shows or saves the object.
	for info in ClassDB.class_get_property_list(type, true):
		if info.usage & PROPERTY_USAGE_DEFAULT:
			readers[ClassDB.class_get_property_getter(type, info.name)] = true
	for method: StringName in HARMLESS_GETTERS.get(type, []):
		readers[method] = true
	readers.erase(&"")
	return readers


func add_own(script: Script) -> void:
	_own[script] = true


func is_own(script: Script) -> bool:
	return _own.has(script)


## A script may have been edited.
func forget_members() -> void:
	_members.clear()


## Whether a script that is not the snippet's has this method or property.
func is_foreign(script: Script, member: StringName) -> bool:
	script = foreign_base(script)
	if script and not _members.has(script):
		_members[script] = {}
		for info in script.get_script_method_list() + script.get_script_property_list():
			_members[script][StringName(info.name)] = true
	return script != null and _members[script].has(member)


## The setters of a script that is no tool do not run in the editor.
func has_foreign_code(script: Script) -> bool:
	script = foreign_base(script)
	return script != null and script.is_tool()


## The script itself, or the first that it extends, which is not the snippet's.
func foreign_base(script: Script) -> Script:
	while _own.has(script):
		script = script.get_base_script()
	return script
