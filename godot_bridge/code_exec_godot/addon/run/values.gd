@tool
extends RefCounted
## Values as JSON data, which alone would lose their types. wire.py holds the other half.

const MAX_NESTING = 50
const MAX_TEXT_CHARS = 1000

## Whether something was left out for lack of room.
var is_cut := false

var _scene: Node
var _room: int
var _handles: Variant
var _open := []


## With a dictionary for `handles`, objects are kept there and sent as its keys, not as text.
func _init(scene: Node, room: int, handles: Variant = null) -> void:
	_scene = scene
	_room = room
	_handles = handles


static func decode(data: Variant, handles: Dictionary) -> Variant:
	if data is Array:
		return data.map(func(item: Variant) -> Variant: return decode(item, handles))
	if data is not Dictionary:
		return data
	if data.has("handle"):
		return handles[data.handle]
	if data.has("literal"):
		return str_to_var(data.literal)
	if data.has("double"):
		return data.double.hex_decode().decode_double(0)
	var dictionary := {}
	for pair: Array in decode(data.pairs, handles):
		dictionary[pair[0]] = pair[1]
	return dictionary


static func type_name(value: Variant) -> String:
	if typeof(value) != TYPE_OBJECT or not is_instance_valid(value):
		return type_string(typeof(value))
	var script: Script = value.get_script()
	return script.get_global_name() if script and script.get_global_name() else value.get_class()


## A node's path is the one that `scene.get_node()` takes.
static func describe(value: Variant, scene: Node) -> String:
	if typeof(value) != TYPE_OBJECT or not is_instance_valid(value):
		return str(value)
	if value is Node and scene and (value == scene or scene.is_ancestor_of(value)):
		return scene.get_path_to(value)
	if value is Node and value.is_inside_tree():
		return value.get_path()
	return value.resource_path if value is Resource and value.resource_path else str(value)


func encode(value: Variant) -> Variant:
	_room -= 2
	var type := typeof(value)
	if type == TYPE_FLOAT and value == 0 and 1 / value < 0:
		return {"literal": "-0.0"}  # Godot's JSON drops the sign
	if type <= TYPE_INT or type == TYPE_FLOAT and is_finite(value):
		return value
	if type == TYPE_STRING or type == TYPE_STRING_NAME or type == TYPE_NODE_PATH:
		return _fit(str(value))
	if type <= TYPE_COLOR:
		_room -= 8
		return {"literal": var_to_str(value), "text": str(value)}
	if type >= TYPE_DICTIONARY:
		return _encode_collection(value)
	return _encode_object(value)


func _encode_object(value: Variant) -> Variant:
	var is_object := typeof(value) == TYPE_OBJECT
	if is_object and not is_instance_valid(value):
		return null
	if _handles == null:
		return _fit(describe(value, _scene).left(MAX_TEXT_CHARS))
	var handle := str(value.get_instance_id()) if is_object else "#%d" % _handles.size()
	_handles[handle] = value
	return {"handle": handle, "type": type_name(value)}


func _encode_collection(collection: Variant) -> Variant:
	for outer: Variant in _open:
		if is_same(outer, collection):
			return "<cycle>"
	if _open.size() >= MAX_NESTING:
		return "<nested too deeply>"
	_open.append(collection)
	var items := []
	for item: Variant in collection:
		if _room < 0:
			is_cut = true
			break
		if collection is Dictionary:
			items.append([encode(item), encode(collection[item])])
		else:
			items.append(encode(item))
	_open.pop_back()
	return {"pairs": items} if collection is Dictionary else items


func _fit(text: String) -> String:
	var fitted := text.left(maxi(_room, 100))
	is_cut = is_cut or fitted.length() < text.length()
	_room -= fitted.length()
	return fitted
