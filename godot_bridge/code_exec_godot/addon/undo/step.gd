@tool
extends RefCounted
## One run's edits to one scene, and their step in the editor's own undo history.

signal passed_over(is_undone: bool)

const Edit = preload("edit.gd")
const Regrowth = preload("regrowth.gd")
const Restore = preload("restore.gd")
const Snapshot = preload("snapshot.gd")

var root: Node
var scene_path: String
var edits: Dictionary[int, Edit] = {}
## The nodes that have left the scene during the run, by instance id.
var departed: Dictionary[int, bool] = {}
var failures: Array[String] = []
var is_committed := false
var is_undone := false
## Whether the designer edited the scene after the run's first edit, and before its end.
var met_hand_edits := false

var _manager := EditorInterface.get_editor_undo_redo()
var _history_id: int
var _version: int
var _position: int
var _global_version: int
# Whether code that the run called made a step of its own, which may hold the same nodes.
var _shares_nodes := false


## The scene must be the one being edited.
func _init(scene: Node) -> void:
	root = scene
	scene_path = scene.scene_file_path
	_history_id = _manager.get_object_history_id(scene)


## What stands for an open scene before the editor's undo manager, or null. That finds the history
## of a scene in another tab only by a resource built into it.
static func context_of(scene: Node) -> Object:
	if scene == EditorInterface.get_edited_scene_root():
		return scene
	if scene.scene_file_path.is_empty():
		return null
	var stand_in := Resource.new()
	stand_in.set_path_cache(scene.scene_file_path + "::code_exec")
	return stand_in


func begin_stretch() -> void:
	met_hand_edits = met_hand_edits or (edits and _history().get_version() != _version)
	_version = _history().get_version()


func add(later: Array[Edit]) -> void:
	if not is_instance_valid(root):
		return
	_shares_nodes = _shares_nodes or _history().get_version() != _version
	_version = _history().get_version()
	for edit in later:
		var id := edit.object.get_instance_id()
		if edits.has(id):
			edits[id].extend(edit, met_hand_edits)
		else:
			edits[id] = edit
		if edits[id].names().is_empty():
			edits.erase(id)
		if edit.object is Resource:
			EditorInterface.set_object_edited(edit.object, true)
	if later and is_committed:
		EditorInterface.mark_scene_as_unsaved()


## Gives up whatever the designer has set since the run did.
func yield_to_hand_edits() -> void:
	begin_stretch()
	if not met_hand_edits:
		return
	for edit: Edit in edits.values():
		if is_instance_valid(edit.object):
			var state := Snapshot.new(root).state_of(edit.object)
			for name: String in edit.names():
				if name != ":children" and Edit.differ(state.get(name), edit.after.get(name)):
					edit.forget(name)


func commit(title: String) -> void:
	var context := context_of(root)
	if is_committed or edits.is_empty() or context == null:
		return
	is_committed = true
	_manager.create_action(title, UndoRedo.MERGE_DISABLE, context)
	_manager.force_fixed_history()
	_manager.add_do_method(self, &"restore", false)
	_manager.add_undo_method(self, &"restore", true)
	# The history frees these nodes once they can no longer come back.
	for node in _detached(true):
		_manager.add_do_reference(node)
	for node in _detached(false):
		_manager.add_undo_reference(node)
	_manager.commit_action(false)
	_version = _history().get_version()
	_position = _history().get_current_action()
	_global_version = _global_history().get_version()


func roll_back() -> void:
	restore(true)
	for edit: Edit in edits.values():
		if is_instance_valid(edit.object) and edit.object is Resource:
			EditorInterface.set_object_edited(edit.object, edit.was_unsaved)
	for node in _detached(true):
		node.free()


func restore(is_undo: bool) -> void:
	var may_regrow := Regrowth.current != null or Regrowth.may_follow(edits.values())
	if Regrowth.current:
		Regrowth.current.end()
	var restoring := Restore.new(root, edits.values(), is_undo)
	restoring.restore_tree()
	if may_regrow:
		Regrowth.new(root, _history())
	restoring.restore_state()
	failures = restoring.failures
	is_undone = is_undo
	passed_over.emit(is_undo)


## The nodes that undo would have to bring back, and that something has freed since they left.
func freed_nodes() -> Array[String]:
	var nodes: Array[String] = []
	for edit: Edit in edits.values():
		if edit.was_in_scene and not edit.is_in_scene and not is_instance_valid(edit.object):
			nodes.append("the node %s, which was freed for good" % edit.path)
	return nodes


## Why the editor's Undo would not take this step back next, if it would not.
func obstacle() -> String:
	if not is_instance_valid(root):
		return "its scene has been closed or reloaded"
	if root != EditorInterface.get_edited_scene_root():
		return "its scene, %s, is not the one being edited" % root.scene_file_path
	if freed_nodes():
		return "it needs " + freed_nodes()[0]
	var later := _history()
	if later.get_current_action() == _position:
		later = _global_history()
		if later.get_version() <= _global_version or not later.has_undo():
			return ""
	return 'a later edit is in the way ("%s")' % later.get_current_action_name()


func _history() -> UndoRedo:
	return _manager.get_history_undo_redo(_history_id)


func _global_history() -> UndoRedo:
	return _manager.get_history_undo_redo(EditorUndoRedoManager.GLOBAL_HISTORY)


# The nodes that have no parent before the run, or after it, and are ours alone to free.
func _detached(before: bool) -> Array[Node]:
	var nodes: Array[Node] = []
	for edit: Edit in [] if _shares_nodes else edits.values():
		var state := edit.before if before else edit.after
		if is_instance_valid(edit.object) and state.has(":parent") and state[":parent"] == null:
			nodes.append(edit.object)
	return nodes
