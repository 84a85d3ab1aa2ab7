@tool
extends RefCounted
## What an edit says of its object beside the states: where it is, and how to find it again.

const Codec = preload("codec.gd")
const Document = preload("document.gd")
const Snapshot = preload("snapshot.gd")
const States = preload("states.gd")


## That of the file which the object is saved in, or null if there is none.
static func document_of(object: Object, view: Snapshot) -> Document:
	while object is Resource and _file_of(object, view).is_empty():
		var holder: int = view.holders.get(object.get_instance_id(), [null, 0])[1]
		object = instance_from_id(holder) if is_instance_id_valid(holder) else null
	if object is not Resource:
		return Document.of_scene(view.root) if object else null
	var path := _file_of(object, view)
	if view.root and path == view.root_path:
		return Document.of_scene(view.root)
	return Document.of_file(path)


## One with no states yet.
static func edit_of(object: Object, states: States) -> Dictionary:
	var document := states.document
	var edit := {
		"file": Document.file_of(document.path()),
		"key": document.key_of(object, states.view),
		"type": object.get_class(),
		"old": null,
		"new": null,
	}
	var route := ""
	while object is Resource and _is_part(object, states.view):
		var holder: Array = states.view.holders.get(object.get_instance_id(), [null, 0, "resource"])
		# A part of another file may have been reached without whatever holds it there.
		var own_name: String = ("%s %s" % [object.get_class(), object.resource_name]).strip_edges()
		route = "%s:%s" % [holder[2] if holder[2] else own_name, route]
		object = instance_from_id(holder[1]) if is_instance_id_valid(holder[1]) else null
	var is_in_scene := object is Node and states.view.root == document.root
	edit.path = states.view.path_of(object) if is_in_scene else edit.file
	if route:
		edit.route = route
	if document.root == null and edit.file.get_extension() in ["tscn", "scn"]:
		edit.hints = {"isShared": true}
	return edit


## `nodes` has the paths and classes of nodes whose ids may not have been saved. `ids` has what the
## file calls the other files that it uses, which a resource forgets when it is unloaded. `types`
## has the classes of the resources whose keys do not tell them.
static func add_hints(edit: Dictionary, states: States) -> void:
	var nodes := {}
	var types := {}
	var linked := states.codec.linked.merged({edit.key: states.document.known(edit.key)})
	for key: String in linked:
		if key.is_valid_int() and states.view.is_in_scene(linked[key]):
			nodes[key] = [states.view.path_of(linked[key]), linked[key].get_class()]
		elif key.begins_with("::") and linked[key] and linked[key].get_class() + "_" not in key:
			types[key] = linked[key].get_class()
	var ids := {}
	var files := states.codec.linked_files.duplicate()
	for state: Variant in [edit.old, edit.new]:
		if state and state.has(":instance"):
			var file: String = state[":instance"].file
			files[file] = ResourceLoader.get_cached_ref(Document.path_of(file))
	for file: String in files:
		var id: String = files[file].get_id_for_path(states.document.path()) if files[file] else ""
		if id:
			ids[file] = id
	var hints: Dictionary = edit.get_or_add("hints", {})
	for found: Array in [["nodes", nodes], ["ids", ids], ["types", types]]:
		if found[1]:
			hints.get_or_add(found[0], {}).merge(found[1])


## A report names the children of a node whose order has changed.
static func add_order_hints(edit: Dictionary, states: States) -> void:
	var old: Array = edit.old.get("#children", [])
	var new: Array = edit.new.get("#children", [])
	var in_both := {}
	for key: String in old + new:
		in_both[key] = in_both.has(key)
	var is_in_both := func(key: String) -> bool: return in_both[key]
	for key: String in new if old.filter(is_in_both) != new.filter(is_in_both) else []:
		states.codec.linked[key] = states.document.known(key)


## A report knows a track by its path and type. Where those have shifted, it needs all of the track.
static func add_tracks(edit: Dictionary, animation: Animation, states: States) -> void:
	var changed: Dictionary = edit.old.merged(edit.new)
	var values := states.view.properties_of(animation)
	var has_shifted := false
	for name: String in values:
		if not name.begins_with("tracks/"):
			continue
		var track := name.get_base_dir()
		has_shifted = has_shifted or changed.has(track + "/path") or changed.has(track + "/type")
		if not changed.has(name) and (has_shifted or name.get_file() in ["path", "type"]):
			edit.get_or_add("defaults", {})[name] = shown(values[name], states)


## For an object and its property, as `Pointers` gives them.
static func pointer_name(pointer: Array, states: States) -> String:
	var holder: Object = pointer[0]
	var is_a_file: bool = holder is Resource and not holder.is_built_in()
	var key: String = (
		holder.resource_path if is_a_file else states.document.key_of(holder, states.view)
	)
	return "%s %s" % [key, pointer[1]]


## A value for a report alone. It must not give a key to anything.
static func shown(value: Variant, states: States) -> Variant:
	if value is Resource and value.is_built_in():
		return var_to_str(value.get_class())
	return Codec.new(Document.of_copy(null, "shown"), states.view).encode(value)


static func _file_of(resource: Resource, view: Snapshot) -> String:
	var path: String = view.source_of(resource).get_slice("::", 0)
	return "" if path.begins_with("local://") else path


static func _is_part(resource: Resource, view: Snapshot) -> bool:
	return _file_of(resource, view).is_empty() or "::" in view.source_of(resource)
