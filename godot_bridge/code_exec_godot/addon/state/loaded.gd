@tool
extends RefCounted
## The project's resource files that the editor has loaded, and whether it will save them.

const Document = preload("document.gd")
const ProjectIndex = preload("project_index.gd")
const Snapshot = preload("snapshot.gd")
const States = preload("states.gd")

# An edit to a resource that nothing uses would end with the run that made it.
static var _unsaved: Dictionary[String, Resource] = {}


## Those that are neither scenes nor imported.
static func resources() -> Array[Resource]:
	var loaded: Array[Resource] = []
	for path in ProjectIndex.paths():
		if ResourceLoader.has_cached(path) and _is_editable(path):
			loaded.append(ResourceLoader.get_cached_ref(path))
	return loaded


## One snapshot of these resources, and then one of each open scene.
static func views_with(loaded: Array) -> Array[Snapshot]:
	var views: Array[Snapshot] = [Snapshot.new(null)]
	for resource: Resource in loaded:
		views[0].read_resource(resource)
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		views.append(Snapshot.new(root))
		views[-1].read_scene()
	return views


## Has the next save write a resource's file.
static func mark_unsaved(path: String) -> void:
	if not FileAccess.file_exists(path) or FileAccess.file_exists(path + ".import"):
		return
	var resource := load(path)
	if resource and resource is not PackedScene:
		_unsaved[path] = resource
		EditorInterface.set_object_edited(resource, true)


## Those that runs have edited since they were saved.
static func unsaved() -> Array:
	return _unsaved.values()


static func is_marked_by_us(path: String) -> bool:
	return _unsaved.has(path)


static func forget(path: String) -> void:
	_unsaved.erase(path)


static func mark_saved(path: String) -> void:
	forget(path)
	var resource := ResourceLoader.get_cached_ref(path)
	if resource and resource is not PackedScene:
		for part: Resource in _parts_of(resource):
			EditorInterface.set_object_edited(part, false)


## Marks it by whether it differs from its file. Saving an equal one could still change the bytes.
static func mark_as_it_is(path: String) -> void:
	var resource := ResourceLoader.get_cached_ref(path)
	if resource == null or resource is PackedScene or not FileAccess.file_exists(path):
		return
	var is_saved: bool
	if resource is Script:
		is_saved = resource.source_code == FileAccess.get_file_as_string(path)
	else:
		var copy := ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)
		is_saved = copy != null and _states_of(copy, path) == _states_of(resource, path)
	if is_saved:
		mark_saved(path)
	else:
		mark_unsaved(path)


## The edits that lead from a resource's file to what is loaded of it.
static func edits_since_loading(resource: Resource) -> Array:
	var path := resource.resource_path
	if resource is Script or not FileAccess.file_exists(path):
		return []
	var old := _states_of(ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE), path)
	var new := _states_of(resource, path)
	var edits := []
	for key: String in old.merged(new):
		if old.get(key) != new.get(key):
			var file := Document.file_of(path)
			var edit := {"file": file, "key": key, "path": file, "type": old.merged(new)[key][0]}
			edit.old = old[key][1] if old.has(key) else null
			edit.new = new[key][1] if new.has(key) else null
			edits.append(edit if key == "." else edit.merged({"route": edit.type + ":"}))
	return edits


static func _is_editable(path: String) -> bool:
	return (
		path.get_extension() not in ["tscn", "scn"] and not FileAccess.file_exists(path + ".import")
	)


static func _parts_of(resource: Resource) -> Array[Resource]:
	var all := Snapshot.new(null)
	all.read_resource(resource)
	var parts: Array[Resource] = []
	for id in all.holders:
		var part: Resource = all.holders[id][0]
		if part.resource_path.get_slice("::", 0) in ["", resource.resource_path]:
			parts.append(part)
	return parts


# By key, the class and the state of each resource in a file.
static func _states_of(resource: Resource, path: String) -> Dictionary:
	var states := States.new(Document.of_copy(resource, path), Snapshot.new(null))
	var found := {".": [resource.get_class(), states.of(resource, {}, true)]}
	while found.size() <= states.codec.linked.size():
		for key: String in states.codec.linked.keys():
			if not found.has(key):
				var part := states.codec.linked[key]
				found[key] = [part.get_class(), states.of(part, {}, true)]
	return found
