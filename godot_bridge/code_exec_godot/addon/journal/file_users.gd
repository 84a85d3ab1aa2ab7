@tool
extends RefCounted
## What refers to files that a reversal would remove or move, as the service's `Use`s.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Loaded = preload("../state/loaded.gd")
const Mentions = preload("mentions.gd")
const Reader = preload("reader.gd")
const Settings = preload("../state/settings.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const WrittenFiles = preload("written_files.gd")
const CODE: Array[String] = ["code", "script/source", "source_code"]


## Objects that are loaded, and files written after `since`. What is loaded follows a move.
## The `edited` files are read as if they were loaded.
static func of(files: Array, moved: Array, edited: Array, since: float) -> Array:
	var mentions := Mentions.new(files, moved)
	var found := []
	var views := Loaded.views_with(Loaded.unsaved())
	var open := Array(EditorInterface.get_open_scenes())
	var reader := Reader.new()
	for path: String in edited.map(Document.path_of):
		if path not in open and path.get_extension() in ["tscn", "tres"]:
			open.append(path)
			_read_closed(reader.open([{"file": Document.file_of(path), "key": "."}]), views)
	for view in views:
		for user: Object in _users_in(view, files):
			var document := Describer.document_of(user, view)
			if document:
				var states := States.new(document, view)
				_add_user(found, user, states, files)
		_add_code_users(found, view, mentions)
	reader.close()
	_add_setting_users(found, mentions)
	for path in WrittenFiles.since(since, Mentions.TEXTS):
		if path not in open:
			_add_file_users(found, path, mentions)
	var saved := []
	for path: String in open:
		if path.get_extension() in Mentions.TEXTS and FileAccess.file_exists(path):
			_add_file_users(saved, path, mentions)
	for use: Dictionary in saved:
		found.append(use.merged({"isOnlySaved": true}))
	return found


static func _read_closed(states: States, views: Array[Snapshot]) -> void:
	if states and states.document.root:
		views.append(states.view)
		states.view.read_scene()
	elif states and states.document.find(".") is Resource:
		views[0].read_resource(states.document.find("."))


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
				found.append(_use(Describer.edit_of(user, states), {name: state[name]}, file))


# Scripts and shaders whose text is not in a file of their own, or not yet.
static func _add_code_users(found: Array, view: Snapshot, mentions: Mentions) -> void:
	for holder: Array in view.holders.values():
		var code: Resource = holder[0]
		if not (code is GDScript or code is Shader or code is ShaderInclude):
			continue
		var document := Describer.document_of(code, view)
		if document == null or not (code.is_built_in() or code in Loaded.unsaved()):
			continue
		var text: String = code.source_code if code is GDScript else code.code
		for file: String in mentions.in_text(
			text, document.path(), "gd" if code is GDScript else "gdshader"
		):
			var states := States.new(document, view)
			var state := states.of(code)
			for name: String in state.keys().filter(
				func(each: String) -> bool: return each in CODE
			):
				found.append(_use(Describer.edit_of(code, states), {name: state[name]}, file))


static func _add_setting_users(found: Array, mentions: Mentions) -> void:
	var settings := Settings.read()
	for name: String in settings:
		if settings[name] is String and "://" in settings[name]:
			var file := mentions.file_at(str(str_to_var(settings[name])).trim_prefix("*"))
			if file:
				found.append(_use(Settings.edit_of({}, {}), {name: settings[name]}, file))


static func _add_file_users(found: Array, path: String, mentions: Mentions) -> void:
	var user := {"file": Document.file_of(path), "key": "", "path": "", "type": ""}
	for file: String in mentions.in_file(path):
		found.append(_use(user, {}, file))


static func _use(user: Dictionary, state: Dictionary, file: String) -> Dictionary:
	return {"edit": user.merged({"old": {}, "new": state}, true), "uses": file}
