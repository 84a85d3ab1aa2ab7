@tool
extends RefCounted
## Values as the journal stores them. journal_values.py reads the same forms.
##
## A number, a text or a vector is the text that a scene file would hold. So it is equal before and
## after a reload, and no digit is left to JSON.

const Document = preload("document.gd")
const Snapshot = preload("snapshot.gd")
const NULL = "null"
const BINARY: Array[int] = [TYPE_PACKED_BYTE_ARRAY, TYPE_PACKED_INT32_ARRAY]
const MAX_LIVE_VALUES = 1000

# What no file can hold, such as a tool script's own helpers.
static var _live := {}

## The nodes and the file's own resources that were encoded, by key.
var linked: Dictionary[String, Object] = {}
## The resources of other files that were encoded, by file.
var linked_files: Dictionary[String, Resource] = {}

var _document: Document
var _view: Snapshot


func _init(document: Document, view: Snapshot) -> void:
	_document = document
	_view = view


func encode(value: Variant) -> Variant:
	var type := typeof(value)
	if type == TYPE_FLOAT and var_to_str(str_to_var(var_to_str(value))) != var_to_str(value):
		return {"binary": Marshalls.variant_to_base64(value)}  # Godot misreads its last digit
	if type < TYPE_RID or type > TYPE_ARRAY and type not in BINARY:
		return var_to_str(value)
	if type > TYPE_ARRAY:
		return {"binary": Marshalls.variant_to_base64(value)}
	if type == TYPE_ARRAY:
		return {"items": value.map(encode), "type": _encode_type(value, "")}
	if type == TYPE_DICTIONARY:
		return _encode_dictionary(value)
	return _encode_object(value) if type == TYPE_OBJECT else _encode_live(value)


func decode(data: Variant) -> Variant:
	if data is String:
		return str_to_var(data)
	if data.has("items"):
		var type := _decode_type(data.type)
		return Array(data.items.map(decode), type[0], type[1], type[2])
	if data.has("pairs"):
		var plain := {}
		for pair: Array in data.pairs:
			plain[decode(pair[0])] = decode(pair[1])
		var types := _decode_type(data.keyType) + _decode_type(data.valueType)
		return Dictionary(plain, types[0], types[1], types[2], types[3], types[4], types[5])
	if data.has("ref"):
		return _document.find(data.ref)
	if data.has("file"):
		return Document.of_file(Document.path_of(data.file)).main_resource()
	return Marshalls.base64_to_variant(data.binary) if data.has("binary") else _live.get(data.live)


# Sorted, as it is saved.
func _encode_dictionary(dictionary: Dictionary) -> Dictionary:
	# The engine's own `sort` would order StringNames by their addresses.
	var ranks := []
	for key: Variant in dictionary:
		var is_ordered := typeof(key) in [TYPE_INT, TYPE_FLOAT, TYPE_VECTOR2I, TYPE_VECTOR3I]
		ranks.append([typeof(key), key if is_ordered else str(key), ranks.size()])
	ranks.sort()
	var keys := dictionary.keys()
	var pairs := []
	for rank: Array in ranks:
		pairs.append([encode(keys[rank[2]]), encode(dictionary[keys[rank[2]]])])
	var types := [_encode_type(dictionary, "key_"), _encode_type(dictionary, "value_")]
	return {"pairs": pairs, "keyType": types[0], "valueType": types[1]}


func _encode_object(object: Variant) -> Variant:
	if not is_instance_valid(object):
		return NULL
	if object is Node and not _view.is_in_scene(object):
		return _encode_live(object) if object.is_inside_tree() and object.owner == null else NULL
	if object is not Node and object is not Resource:
		return _encode_live(object)
	var path: String = _view.source_of(object) if object is Resource else ""
	if path.is_absolute_path() and "::" not in path and not path.begins_with("local://"):
		if object is Script and not FileAccess.file_exists(path) and "/code_exec/" in path:
			return _encode_live(object)
		linked_files[Document.file_of(path)] = object
		return {"file": Document.file_of(path)}
	# Godot saves a copy of any other resource into the file that uses it.
	var key := _document.key_of(object, _view)
	linked[key] = object
	return {"ref": key}


func _encode_live(value: Variant) -> Dictionary:
	var name := "%d %d %d" % [OS.get_process_id(), typeof(value), hash(value)]
	_live[name] = value
	if _live.size() > MAX_LIVE_VALUES:
		_live.erase(_live.keys()[0])
	return {"live": name}


func _encode_type(collection: Variant, part: String) -> Array:
	var facts := ["builtin", "class_name", "script"].map(
		func(fact: String) -> Variant:
			return Callable.create(collection, "get_typed_%s%s" % [part, fact]).call()
	)
	return facts.map(encode) if facts[0] != TYPE_NIL else []


func _decode_type(data: Array) -> Array:
	return data.map(decode) if data else [TYPE_NIL, &"", null]
