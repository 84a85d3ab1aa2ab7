@tool
extends RefCounted
## What refers to files that a reversal would remove, as the service's `Use`s.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Loaded = preload("../state/loaded.gd")
const Settings = preload("../state/settings.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")


## Objects that are loaded, and files written after `since`.
static func of(files: Array, since: float) -> Array:
	var found := []
	var views: Array[Snapshot] = [Snapshot.new(null)]
	for resource in Loaded.unsaved():
		views[0].read_resource(resource)
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		views.append(Snapshot.new(root))
		views[-1].read_scene()
	for view in views:
		for user: Object in _users_in(view, files):
			var document := Describer.document_of(user, view)
			if document:
				var states := States.new(document, view)
				_add_user(found, user, states, files)
	_add_setting_users(found, files)
	_add_file_users(found, EditorInterface.get_resource_filesystem().get_filesystem(), files, since)
	return found


static func _users_in(view: Snapshot, files: Array) -> Array:
	var users := {}
	for file: String in files:
		var resource := ResourceLoader.get_cached_ref(Document.path_of(file))
		for user: Object in view.users.get(resource.get_instance_id(), []) if resource else []:
			users[user] = true
	for id in view.rows:
		var source: Variant = view.rows[id][Snapshot.SOURCE]
		if source is Array and Document.file_of(source[0]) in files:
			users[instance_from_id(id)] = true
	return users.keys()


static func _add_user(found: Array, user: Object, states: States, files: Array) -> void:
	var is_anothers: bool = user is Node and states.is_sealed(user)
	var state := {} if is_anothers else states.of(user, {"#children": true}, true)
	for name: String in state:
		var text := JSON.stringify(state[name])
		for file: String in files:
			if JSON.stringify({"file": file}) in text:
				var edit := Describer.edit_of(user, states)
				found.append(
					{
						"edit": edit.merged({"old": {}, "new": {name: state[name]}}, true),
						"uses": file
					}
				)


static func _add_setting_users(found: Array, files: Array) -> void:
	var settings := Settings.read()
	for name: String in settings:
		if settings[name] is not String or "://" not in settings[name]:
			continue
		var path := str(str_to_var(settings[name])).trim_prefix("*")
		if path.begins_with("uid://") and ResourceUID.has_id(ResourceUID.text_to_id(path)):
			path = ResourceUID.uid_to_path(path)
		if Document.file_of(path) in files:
			found.append(
				{
					"edit": Settings.edit_of({}, {name: settings[name]}),
					"uses": Document.file_of(path)
				}
			)


static func _add_file_users(
	found: Array, folder: EditorFileSystemDirectory, files: Array, since: float
) -> void:
	for index in folder.get_file_count():
		var path := folder.get_file_path(index)
		var is_text := path.get_extension() in ["gd", "tres", "tscn"]
		if not is_text or path in EditorInterface.get_open_scenes():
			continue
		if FileAccess.get_modified_time(path) < floori(since) or Document.file_of(path) in files:
			continue
		var text := FileAccess.get_file_as_string(path)
		for file: String in files:
			if '"%s"' % Document.path_of(file) in text:
				var user := {"file": Document.file_of(path), "key": "", "path": "", "type": ""}
				found.append({"edit": user.merged({"old": {}, "new": {}}), "uses": file})
	for index in folder.get_subdir_count():
		_add_file_users(found, folder.get_subdir(index), files, since)
