@tool
extends RefCounted
## Brings what the editor has loaded up to date with files that others have written.

## The plugin emits this. Only from the next frame on do the scene tabs show an edit.
signal frame_began

# For each file, the digest that it had when the editor last read or wrote it.
var _digests: Dictionary[String, String] = {}
var _roots: Dictionary[String, int] = {}
var _conflicts: Dictionary[String, bool] = {}
var _tabs: TabBar


func note_saved(path: String) -> void:
	_digests[path] = FileAccess.get_md5(path)
	_conflicts.erase(path)


func note_open_scenes() -> void:
	for root in EditorInterface.get_open_scene_roots():
		if (
			root
			and root.scene_file_path
			and _roots.get(root.scene_file_path) != root.get_instance_id()
		):
			_roots[root.scene_file_path] = root.get_instance_id()
			note_saved(root.scene_file_path)


## Takes the files that are new, changed or gone. Returns the scenes that changed on both sides.
func refresh(paths: Array) -> Array:
	note_open_scenes()
	var open := EditorInterface.get_open_scenes()
	for path: String in paths:
		if FileAccess.file_exists(path) and FileAccess.get_md5(path) == _digests.get(path):
			continue
		EditorInterface.get_resource_filesystem().update_file(path)
		if not FileAccess.file_exists(path):
			continue
		if path in open:
			_conflicts[path] = true
		elif ResourceLoader.has_cached(path):
			_reload(path)
	if _conflicts:
		await frame_began
	for path: String in _conflicts.keys():
		if path not in EditorInterface.get_open_scenes():
			_conflicts.erase(path)
		elif not _is_unsaved(path):
			EditorInterface.reload_scene_from_path(path)
	note_open_scenes()
	return _conflicts.keys()


func has_unsaved_scene() -> bool:
	await frame_began
	return not _unsaved_titles().is_empty()


func _reload(path: String) -> void:
	_digests.erase(path)
	var resource := ResourceLoader.get_cached_ref(path)
	if resource is not GDScript:
		ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE)
	elif resource.source_code != FileAccess.get_file_as_string(path):
		# For a script, this mode is the one that reads the file again into the loaded object.
		ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)


func _is_unsaved(path: String) -> bool:
	for title in _unsaved_titles():
		if path.ends_with("/" + title) or path.get_basename().ends_with("/" + title):
			return true
	return false


# Godot 4.6 tells of unsaved work only in the titles of its tabs.
func _unsaved_titles() -> Array[String]:
	if _tabs == null:
		var base := EditorInterface.get_base_control()
		var bar := base.find_children("*", "EditorSceneTabs", true, false)[0]
		_tabs = bar.find_children("*", "TabBar", true, false)[0]
	var titles: Array[String] = []
	for tab in _tabs.tab_count:
		if _tabs.get_tab_title(tab).ends_with("(*)"):
			titles.append(_tabs.get_tab_title(tab).trim_suffix("(*)"))
	return titles
