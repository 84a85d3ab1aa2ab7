@tool
extends RefCounted
## Brings what the editor has loaded up to date with files that others have written.

## The plugin emits this. Only from the next frame on do the scene tabs show an edit.
signal frame_began

const OpenScenes = preload("open_scenes.gd")
const MAX_DEPENDENCY_DEPTH = 16

var scenes := OpenScenes.new()

# For each file, the digest that it had when the editor last read or wrote it.
var _digests: Dictionary[String, String] = {}
var _conflicts: Dictionary[String, bool] = {}
var _reshaped: Array[GDScript] = []
var _to_be_saved: Array[Resource] = []


func _init() -> void:
	scenes.opened.connect(note_saved)


func note_saved(path: String) -> void:
	_digests[path] = FileAccess.get_md5(path)
	_conflicts.erase(path)


## With a scene the editor saves every resource that has been edited, and tells of none of them.
func expect_save() -> void:
	_to_be_saved = _loaded("tres").filter(EditorInterface.is_object_edited)


func note_resources_saved() -> void:
	for resource in _to_be_saved:
		if not EditorInterface.is_object_edited(resource):
			note_saved(resource.resource_path)
	_to_be_saved.clear()


## Takes the files that are new, changed or gone. Returns the `conflicts`, which changed on both
## sides, and the open scenes that stay `outdated` because they have unsaved edits.
func refresh(paths: Array, has_new_assets: bool) -> Dictionary:
	scenes.look()
	var changed := paths.filter(_has_changed)
	if changed or has_new_assets:
		await _update_index(changed, has_new_assets)
	changed = changed.filter(FileAccess.file_exists)
	scenes.note_changed(changed.filter(func(path: String) -> bool: return path.ends_with(".tscn")))
	for path: String in changed:
		_conflicts[path] = true
	for path: String in _conflicts.keys():
		var is_open := path in EditorInterface.get_open_scenes()
		if not (is_open or _has_unsaved_edits(path)):
			_conflicts.erase(path)
			_reload(path)
	if _conflicts or scenes.outdated():
		await frame_began
	# Godot's own way to remake only the instances loses some of their edits, and the history.
	for path: String in _conflicts.keys() + scenes.outdated():
		if (_conflicts.has(path) or path in scenes.outdated()) and scenes.reload_if_clean(path):
			await frame_began
	_recompile_dependents()
	return {"conflicts": _conflicts.keys(), "outdated": scenes.outdated()}


func has_unsaved_scene() -> bool:
	await frame_began
	return scenes.has_unsaved()


func _has_changed(path: String) -> bool:
	return not FileAccess.file_exists(path) or FileAccess.get_md5(path) != _digests.get(path)


# The index holds the project's class names, and has assets imported.
func _update_index(paths: Array, needs_scan: bool) -> void:
	var index := EditorInterface.get_resource_filesystem()
	while index.is_scanning():
		await frame_began
	for path: String in paths:
		index.update_file(path)
		needs_scan = needs_scan or index.get_filesystem_path(path.get_base_dir()) == null
	if needs_scan:
		index.scan()
	while index.is_scanning():
		await frame_began


func _reload(path: String) -> void:
	_digests.erase(path)
	var resource := ResourceLoader.get_cached_ref(path)
	if resource is GDScript:
		_reload_script(resource)
	elif resource:
		ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE)
		EditorInterface.set_object_edited(resource, false)


func _reload_script(script: GDScript) -> void:
	var source := FileAccess.get_file_as_string(script.resource_path)
	if script.source_code == source:
		return
	# For a script, this mode is the one that reads the file again into the loaded object.
	var mode := ResourceLoader.CACHE_MODE_IGNORE
	_compile(script, ResourceLoader.load.bind(script.resource_path, "", mode))
	EditorInterface.set_object_edited(script, false)
	# The script editor would put its old text back at the next save.
	var buffer := _buffer_of(script)
	if buffer:
		var line := buffer.get_caret_line()
		buffer.text = source
		buffer.set_caret_line(line)
		buffer.tag_saved_version()


func _recompile_dependents() -> void:
	var loaded := _loaded("gd") if _reshaped else ([] as Array[Resource])
	for depth in MAX_DEPENDENCY_DEPTH:
		var mentions := _reshaped.map(_mention_of)
		_reshaped.clear()
		for script: GDScript in loaded if mentions else []:
			var source := script.source_code
			if mentions.any(func(mention: RegEx) -> bool: return mention.search(source) != null):
				_compile(script, script.reload.bind(true))


func _compile(script: GDScript, reload: Callable) -> void:
	var shape := _shape_of(script)
	reload.call()
	if _shape_of(script) != shape:
		_reshaped.append(script)


# What other scripts have compiled into them: constants, and the members that they inherit.
func _shape_of(script: GDScript) -> Array:
	return [script.get_script_constant_map().duplicate(true), script.get_script_property_list()]


func _mention_of(script: GDScript) -> RegEx:
	var path := script.resource_path
	var names: Array = [path.get_file(), ResourceUID.path_to_uid(path), script.get_global_name()]
	var pattern := r"\E|\Q".join(names.filter(func(name: String) -> bool: return name != ""))
	return RegEx.create_from_string(r"(?<!\w)(?:\Q%s\E)(?!\w)" % pattern)


func _loaded(extension: String) -> Array[Resource]:
	var resources: Array[Resource] = []
	var folders := [EditorInterface.get_resource_filesystem().get_filesystem()]
	while folders:
		var folder: EditorFileSystemDirectory = folders.pop_back()
		if folder == null:
			continue
		folders.append_array(range(folder.get_subdir_count()).map(folder.get_subdir))
		for file in folder.get_file_count():
			var path := folder.get_file_path(file)
			if path.get_extension() == extension and ResourceLoader.has_cached(path):
				resources.append(ResourceLoader.get_cached_ref(path))
	return resources


func _has_unsaved_edits(path: String) -> bool:
	var resource := ResourceLoader.get_cached_ref(path)
	if resource is Script:
		var buffer := _buffer_of(resource)
		var is_edited := buffer and buffer.get_version() != buffer.get_saved_version()
		return is_edited and buffer.text != FileAccess.get_file_as_string(path)
	return resource and resource is not PackedScene and EditorInterface.is_object_edited(resource)


func _buffer_of(script: Script) -> CodeEdit:
	var scripts := EditorInterface.get_script_editor().get_open_scripts()
	var editors := EditorInterface.get_script_editor().get_open_script_editors().filter(
		func(editor: ScriptEditorBase) -> bool: return editor.is_class("ScriptTextEditor")
	)
	var position := scripts.find(script)
	return editors[position].get_base_editor() if position >= 0 else null
