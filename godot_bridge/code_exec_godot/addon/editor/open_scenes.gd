@tool
extends RefCounted
## The scenes in the editor's tabs: which have unsaved edits, and reloading those that have none.

signal opened(path: String)

const Ancestry = preload("../state/ancestry.gd")
const Document = preload("../state/document.gd")
const Step = preload("../journal/step.gd")
const MAX_OPENING_FRAMES = 30

# By path, the instance id of the root.
var _roots: Dictionary[String, int] = {}
# By path, the version of the undo history that the file holds.
var _saved_versions: Dictionary[String, int] = {}
# The instance ids of the roots whose instances, or whose base, are older than their files.
var _outdated: Array[int] = []
# The paths that we have marked as unsaved, which their tabs may not show yet.
var _marked: Dictionary[String, bool] = {}
# The paths of the scenes that have had a step which is not ours, and "" for the global history.
var _edited_by_hand: Dictionary[String, bool] = {}
var _tabs: TabBar


func _init() -> void:
	EditorInterface.get_editor_undo_redo().history_changed.connect(_on_step_added)


func look() -> void:
	var known := _roots
	_roots = {}
	for root in _open_roots():
		var path := root.scene_file_path
		if path.is_empty():
			continue
		_roots[path] = root.get_instance_id()
		if not known.has(path):
			note_saved(path)
			_edited_by_hand.erase(path)
			opened.emit(path)
		elif known[path] != _roots[path] and _version_of(root) != _saved_versions[path]:
			# Coming back to a tab whose instances have changed, Godot builds the scene anew. It
			# keeps the edits, but forgets that they are unsaved.
			if root == EditorInterface.get_edited_scene_root():
				EditorInterface.mark_scene_as_unsaved()


func note_closed(path: String) -> void:
	_roots.erase(path)


func note_saved(path: String) -> void:
	_marked.erase(path)
	for root in _open_roots():
		if root.scene_file_path == path:
			_saved_versions[path] = _version_of(root)


## The open scenes that instance or inherit one of these are outdated from now on.
func note_changed(scenes: Array) -> void:
	for root: Node in _open_roots() if scenes else []:
		var parts := {Ancestry.base_of(root): true}
		for node in root.find_children("*", "", true, true):
			parts[node.scene_file_path] = true
		for part: String in parts:
			if root.get_instance_id() not in _outdated and scenes.any(Ancestry.line_of(part).has):
				_outdated.append(root.get_instance_id())


## Their paths. One that was never saved has "".
func outdated() -> Array:
	_outdated.assign(_outdated.filter(is_instance_id_valid))
	return _outdated.map(func(id: int) -> String: return instance_from_id(id).scene_file_path)


## Says whether it did. The editor then takes no other reload in this frame.
func reload(path: String) -> bool:
	if path not in EditorInterface.get_open_scenes():
		return false
	var tab := _tab_bar().current_tab
	EditorInterface.reload_scene_from_path(path)
	# Godot stays in the reloaded scene's tab, and the next run would edit that.
	if tab < _tabs.tab_count:  # it closes an empty one
		_tabs.tab_changed.emit(tab)
	look()
	return true


## Makes a scene the edited one, opening it if need be. Says whether that worked.
func show_tab(path: String) -> bool:
	var root: Node = Document.of_file(path).root
	if root and root != EditorInterface.get_edited_scene_root():
		for tab in _tab_bar().tab_count:
			if Document.of_file(path).root != EditorInterface.get_edited_scene_root():
				_tabs.tab_changed.emit(_tab_of(root, tab))
	for attempt in 0 if root else MAX_OPENING_FRAMES:
		# Looked at first, because the editor answers a broken scene with a dialog.
		if not FileAccess.file_exists(path) or load(path) is not PackedScene:
			break
		EditorInterface.open_scene_from_path(path)
		if Document.of_file(path).root:
			break
		await Engine.get_main_loop().process_frame
	look()
	root = Document.of_file(path).root
	return root != null and root == EditorInterface.get_edited_scene_root()


## The scene must be the edited one.
func mark_unsaved(path: String) -> void:
	_marked[path] = true
	EditorInterface.mark_scene_as_unsaved()


## With "", whether the global history has had a step that is not ours.
func has_hand_edits(path: String) -> bool:
	return _edited_by_hand.has(path) and (path.is_empty() or path in unsaved_paths())


## This errs on the side of unsaved, and need not wait for the tabs.
func unsaved_paths() -> Array:
	var paths := []
	for root in _open_roots():
		var path := root.scene_file_path
		if is_unsaved(path) or _marked.has(path) or _version_of(root) != _saved_versions.get(path):
			paths.append(path)
	return paths


## Only from the next frame on do the tabs show an edit.
func has_unsaved() -> bool:
	return not _unsaved_titles().is_empty()


func is_unsaved(path: String) -> bool:
	for title in _unsaved_titles():
		if path.ends_with("/" + title) or path.get_basename().ends_with("/" + title):
			return true
	return path.is_empty()


# The roots come in the order of their tabs. A tab with no scene has none, and makes this a guess.
func _tab_of(root: Variant, attempt: int) -> int:
	var roots := EditorInterface.get_open_scene_roots()
	return (maxi(roots.find(root) if is_instance_valid(root) else 0, 0) + attempt) % _tabs.tab_count


func _on_step_added() -> void:
	var manager := EditorInterface.get_editor_undo_redo()
	var root := EditorInterface.get_edited_scene_root()
	var histories := {"": EditorUndoRedoManager.GLOBAL_HISTORY}
	if root and root.scene_file_path:
		histories[root.scene_file_path] = manager.get_object_history_id(root)
	for path: String in histories:
		var history := manager.get_history_undo_redo(histories[path])
		if history.has_undo() and not history.get_current_action_name().begins_with(Step.PREFIX):
			_edited_by_hand[path] = true


# Godot 4.6 tells of unsaved work only in the titles of its tabs.
func _unsaved_titles() -> Array[String]:
	var titles: Array[String] = []
	for tab in _tab_bar().tab_count:
		if _tabs.get_tab_title(tab).ends_with("(*)"):
			titles.append(_tabs.get_tab_title(tab).trim_suffix("(*)"))
	return titles


func _tab_bar() -> TabBar:
	if _tabs == null:
		var base := EditorInterface.get_base_control()
		var bar := base.find_children("*", "EditorSceneTabs", true, false)[0]
		_tabs = bar.find_children("*", "TabBar", true, false)[0]
	return _tabs


func _open_roots() -> Array[Node]:
	return EditorInterface.get_open_scene_roots().filter(is_instance_valid)


func _version_of(root: Node) -> int:
	var manager := EditorInterface.get_editor_undo_redo()
	var history_id := manager.get_object_history_id(Step.context_of(root))
	return manager.get_history_undo_redo(history_id).get_version()
