@tool
extends RefCounted
## A run's row in one of the editor's undo histories, or that of an undo or a redo from the journal.
##
## Passing it has the service take back all of the run. Only this scene's part is written here and
## at once, because the designer's next step may be passed in the same frame, and builds on it.

const Document = preload("../state/document.gd")
const Kept = preload("../state/kept.gd")
const Regrowth = preload("regrowth.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const Writer = preload("writer.gd")
const PREFIX = "Code Exec: "

## Whether the scene's file was written too, so that the editor's own mark would be wrong.
var was_saved := false
var kept: Array[Kept] = []

var _root: Node
var _edits: Array
var _on_passed: Callable


## With no scene it goes into the global history. `on_passed` takes whether it is undone now.
func _init(scene: Node, edits: Array, on_passed: Callable) -> void:
	_root = scene
	_edits = edits
	_on_passed = on_passed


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


func commit(title: String, marks_unsaved: bool) -> void:
	var context := context_of(_root) if _root else ProjectSettings
	if context == null:
		return
	var manager := EditorInterface.get_editor_undo_redo()
	manager.create_action(PREFIX + title, UndoRedo.MERGE_DISABLE, context, false, marks_unsaved)
	manager.force_fixed_history()
	manager.add_do_method(self, &"pass_over", false)
	manager.add_undo_method(self, &"pass_over", true)
	manager.commit_action(false)


func pass_over(is_undo: bool) -> void:
	if is_instance_valid(_root):
		var document := Document.of_scene(_root)
		var edits := Writer.inverse_of(_edits) if is_undo else _edits
		var states := States.new(document, Snapshot.new(_root))
		if edits.all(_starts_from_the_present.bind(states)):
			kept.append_array(Regrowth.write(document, edits)[0].kept)
			if was_saved:
				EditorInterface.mark_scene_as_unsaved()
	_on_passed.call(is_undo)


# Anything else is a conflict or needs a merge, and is for the service to work out.
func _starts_from_the_present(edit: Dictionary, states: States) -> bool:
	var object := states.document.find(edit.key)
	if object == null:
		return edit.old == null or edit.has("isImplied")
	if edit.old == null:
		return false
	var state := states.of(object, {}, edit.new == null)
	var ignored := states.private_names(object) + ["#properties"]
	for name: String in edit.old.merged(state if edit.new == null else edit.new):
		if name not in ignored and States.differ(state.get(name), edit.old.get(name)):
			return false
	return true
