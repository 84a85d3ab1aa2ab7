@tool
extends RefCounted
## Brings what the editor has loaded up to date with files that others have written.

## The plugin emits this. Only from the next frame on do the scene tabs show an edit.
signal frame_began

const Document = preload("../state/document.gd")
const Loaded = preload("../state/loaded.gd")
const OpenScenes = preload("open_scenes.gd")
const ProjectIndex = preload("../state/project_index.gd")
const Resaves = preload("resaves.gd")
const Scripts = preload("scripts.gd")
const Snapshot = preload("../state/snapshot.gd")
const Writer = preload("../journal/writer.gd")

var scenes := OpenScenes.new()
var resaves := Resaves.new()
var scripts := Scripts.new()

# For each file, the digest that it had when the editor last read or wrote it.
var _digests: Dictionary[String, String] = {}
var _conflicts: Dictionary[String, bool] = {}
# The loaded resources as a save found them: for each, what `_stamp_of` gave.
var _before_save: Dictionary[String, Array] = {}
# The files that are to be read again even if the editor has unsaved edits to them.
var _given_up: Dictionary[String, bool] = {}
# The open scenes whose save was taken back. What is cached of them is still from that save.
var _written_over: Dictionary[String, bool] = {}


func _init() -> void:
	scenes.opened.connect(note_saved)
	scenes.opened.connect(resaves.note_opened)


func note_saved(path: String) -> void:
	_digests[path] = FileAccess.get_md5(path)
	_conflicts.erase(path)
	_written_over.erase(path)
	Loaded.forget(path)


func note_closed(path: String) -> void:
	scenes.note_closed(path)
	if _written_over.erase(path):
		_reload.call_deferred(path)


## A save has been taken back or repeated. The editor keeps what it has, as unsaved edits.
func note_written_over(path: String) -> void:
	note_saved(path)
	if path in EditorInterface.get_open_scenes():
		_written_over[path] = true


## Whether the editor has read this file, and the designer has unsaved edits on top of that.
func has_hand_edits(path: String) -> bool:
	if _conflicts.has(path):
		return false
	if path in EditorInterface.get_open_scenes():
		return scenes.has_hand_edits(path)
	var is_ours := Loaded.is_marked_by_us(path) and not scenes.has_hand_edits("")
	return _has_unsaved_edits(path) and not (is_ours and load(path) is not Script)


## The next refresh reads these again whatever is unsaved, unless the editor never read the last.
func let_go_of(paths: Array) -> void:
	for path: String in paths:
		if not _conflicts.has(path):
			_given_up[path] = true
		elif not _has_changed(path):
			_conflicts.erase(path)


## Has what is loaded follow a file that has moved.
func rename(path: String, new_path: String) -> void:
	var resource := ResourceLoader.get_cached_ref(path)
	if resource and not ResourceLoader.has_cached(new_path):
		var parts := Snapshot.new(null)
		parts.read_resource(resource)
		_rename_parts(parts, path, new_path)
		resource.take_over_path(new_path)
	rename_scene(path, new_path)


## Gives the tab that has a scene another file.
func rename_scene(path: String, new_path: String) -> void:
	var root: Node = Document.of_file(path).root
	if root:
		var parts := Snapshot.new(root)
		parts.read_scene()
		_rename_parts(parts, path, new_path)
		root.scene_file_path = new_path
		scenes.look()


## With a scene the editor saves every resource that has been edited, and tells of none of them.
func expect_save() -> void:
	_before_save.clear()
	for resource in Loaded.resources():
		_before_save[resource.resource_path] = _stamp_of(resource.resource_path)


## Returns the paths of those that it has written.
func note_resources_saved() -> Array[String]:
	var written: Array[String] = []
	for path in _before_save:
		var before := _before_save[path]
		var is_newer: bool = FileAccess.get_modified_time(path) != before[0]
		if is_newer or before[1] and FileAccess.get_md5(path) != before[1]:
			written.append(path)
	_before_save.clear()
	return written


## Takes the files that are new, changed or gone. Returns the `conflicts`, which changed on both
## sides, and the open scenes that stay `outdated` because they have unsaved edits.
func refresh(paths: Array, has_new_assets: bool) -> Dictionary:
	scenes.look()
	var changed := paths.filter(_has_changed)
	if changed or has_new_assets:
		await update_index(changed, has_new_assets)
	changed = changed.filter(FileAccess.file_exists)
	scenes.note_changed(changed.filter(func(path: String) -> bool: return path.ends_with(".tscn")))
	for path: String in changed:
		_conflicts[path] = true
	for path: String in _conflicts.keys():
		var is_open := path in EditorInterface.get_open_scenes()
		if not is_open and (_given_up.has(path) or not _has_unsaved_edits(path)):
			_conflicts.erase(path)
			_reload(path)
	if _conflicts or scenes.outdated():
		await frame_began
	# Godot's own way to remake only the instances loses some of their edits, and the history.
	for path: String in _conflicts.keys() + scenes.outdated():
		var may_go := _given_up.has(path) or not scenes.is_unsaved(path)
		if (_conflicts.has(path) or path in scenes.outdated()) and may_go and scenes.reload(path):
			await frame_began
	_given_up.clear()
	scripts.recompile_dependents()
	return {"conflicts": _conflicts.keys(), "outdated": scenes.outdated()}


## The index holds the project's class names, and has assets imported.
func update_index(paths: Array, needs_scan: bool) -> void:
	var index := EditorInterface.get_resource_filesystem()
	await _end_of_scan(index)
	# The index drops the uid of a file that is gone, even if that has moved on with the file.
	var gone := paths.filter(func(path: String) -> bool: return not FileAccess.file_exists(path))
	for path: String in gone + paths.filter(FileAccess.file_exists):
		index.update_file(path)
		needs_scan = needs_scan or index.get_filesystem_path(path.get_base_dir()) == null
	if needs_scan:
		index.scan()
	await _end_of_scan(index)
	ProjectIndex.forget()


## The editor may have imported assets, or used import settings, that have been taken back since.
func import_again(paths: Array) -> void:
	if paths.any(func(path: String) -> bool: return path.ends_with(".import")):
		await update_index([], true)
	# A scan would go by the file's time, in whole seconds.
	var stale := paths.filter(_differs_from_its_import)
	if stale:
		await update_index([], false)
		EditorInterface.get_resource_filesystem().reimport_files(stale)


func has_unsaved_scene() -> bool:
	await frame_began
	return scenes.has_unsaved()


# The clock of files has whole seconds, so a file of this second is told apart by its content.
func _stamp_of(path: String) -> Array:
	var modified := FileAccess.get_modified_time(path)
	var is_recent := modified > Time.get_unix_time_from_system() - 2
	return [modified, FileAccess.get_md5(path) if is_recent else ""]


func _rename_parts(parts: Snapshot, path: String, new_path: String) -> void:
	for id in parts.holders:
		var part: Resource = parts.holders[id][0]
		if part.resource_path.begins_with(path + "::"):
			part.take_over_path(new_path + part.resource_path.trim_prefix(path))


func _differs_from_its_import(path: String) -> bool:
	var folder := EditorInterface.get_editor_paths().get_project_settings_dir().get_base_dir()
	var sums := ConfigFile.new()
	if sums.load("%s/imported/%s-%s.md5" % [folder, path.get_file(), path.md5_text()]) != OK:
		return false
	return sums.get_value("", "source_md5", "") != FileAccess.get_md5(path)


func _has_changed(path: String) -> bool:
	return not FileAccess.file_exists(path) or FileAccess.get_md5(path) != _digests.get(path)


# The scanning thread says that it has ended a frame before the index imports what it found.
func _end_of_scan(index: EditorFileSystem) -> void:
	while index.is_scanning() or index.is_processing():
		await frame_began


func _reload(path: String) -> void:
	_digests.erase(path)
	var resource := ResourceLoader.get_cached_ref(path)
	if resource is GDScript:
		scripts.reload(resource)
	elif resource:
		resource = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE)
		if resource and resource is not PackedScene:
			# The engine sets what the file has, and leaves all else as it was.
			var left_over := Loaded.edits_since_loading(resource)
			var writer := Writer.new(Document.of_file(path), Writer.inverse_of(left_over))
			writer.write_structure()
			writer.write_state()
	Loaded.mark_saved(path)


func _has_unsaved_edits(path: String) -> bool:
	var resource := ResourceLoader.get_cached_ref(path)
	if resource is Script:
		return scripts.has_typing(resource)
	return resource and resource is not PackedScene and EditorInterface.is_object_edited(resource)
