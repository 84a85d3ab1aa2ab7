@tool
extends RefCounted
## What the live ClassDB and the project's own classes offer.


static func names() -> Dictionary:
	var project := {}
	for entry in ProjectSettings.get_global_class_list():
		project[entry["class"]] = entry.path
	var singletons := Engine.get_singleton_list()
	return {"classes": ClassDB.get_class_list(), "project": project, "singletons": singletons}


## The names of the engine's methods that return nothing in at least one class.
static func void_methods() -> Array:
	var found := {}
	for type in ClassDB.get_class_list():
		for method in ClassDB.class_get_method_list(type, true):
			if _is_void(method["return"]):
				found[method.name] = true
	return found.keys()


## For each class its base and its own members, as `[name, kind, signature]`.
static func describe(types: Array) -> Dictionary:
	var paths: Dictionary = names().project
	var described := {}
	for type: String in types:
		if ClassDB.class_exists(type):
			described[type] = _describe_class(type)
		elif paths.has(type) and ResourceLoader.exists(paths[type]):
			described[type] = _describe_script(load(paths[type]))
	return described


static func _describe_class(type: String) -> Dictionary:
	var members := _members(
		ClassDB.class_get_method_list(type, true),
		ClassDB.class_get_property_list(type, true),
		ClassDB.class_get_signal_list(type, true)
	)
	for name in ClassDB.class_get_integer_constant_list(type, true):
		var value := ClassDB.class_get_integer_constant(type, name)
		members.append([name, "constant", "%s = %d" % [name, value]])
	return {"base": ClassDB.get_parent_class(type), "members": members}


static func _describe_script(script: Script) -> Dictionary:
	if script == null:
		return {"base": "", "members": []}
	var members := _members(
		script.get_script_method_list(),
		script.get_script_property_list(),
		script.get_script_signal_list()
	)
	var constants := script.get_script_constant_map()
	for name: String in constants:
		members.append([name, "constant", "%s = %s" % [name, str(constants[name]).left(80)]])
	return {"base": script.get_instance_base_type(), "members": members}


static func _members(methods: Array, properties: Array, signals: Array) -> Array[Array]:
	const HEADINGS = PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP | PROPERTY_USAGE_CATEGORY
	var members: Array[Array] = []
	for method: Dictionary in methods:
		var result := "void" if _is_void(method["return"]) else _type_of(method["return"])
		members.append([method.name, "method", "%s -> %s" % [_call_of(method), result]])
	for property: Dictionary in properties:
		if not property.usage & HEADINGS:
			members.append(
				[property.name, "property", "%s: %s" % [property.name, _type_of(property)]]
			)
	for declared: Dictionary in signals:
		members.append([declared.name, "signal", _call_of(declared)])
	return members


static func _call_of(method: Dictionary) -> String:
	var arguments := PackedStringArray()
	var required: int = method.args.size() - method.default_args.size()
	for argument: Dictionary in method.args:
		var text := "%s: %s" % [argument.name, _type_of(argument)]
		if arguments.size() >= required:
			text += " = " + var_to_str(method.default_args[arguments.size() - required])
		arguments.append(text)
	if method.flags & METHOD_FLAG_VARARG:
		arguments.append("...")
	return "%s(%s)" % [method.name, ", ".join(arguments)]


static func _type_of(value: Dictionary) -> String:
	if value["class_name"]:
		return value["class_name"]
	if value.type == TYPE_ARRAY and value.hint == PROPERTY_HINT_ARRAY_TYPE:
		return "Array[%s]" % value.hint_string
	return type_string(value.type) if value.type else "Variant"


static func _is_void(result: Dictionary) -> bool:
	return result.type == TYPE_NIL and not result.usage & PROPERTY_USAGE_NIL_IS_VARIANT
