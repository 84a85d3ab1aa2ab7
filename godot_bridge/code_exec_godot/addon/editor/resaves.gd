@tool
extends RefCounted
## Which saves of a scene have added nothing but the edits of runs to its file.

const Step = preload("../journal/step.gd")
# Code that is built into a scene is edited with no step in the scene's history.
const BUILT_IN_CODE: Array[String] = [
	'[sub_resource type="GDScript"', '[sub_resource type="Shader"'
]
const MAX_DIGESTS = 1000

# By path, the contents that the file has had since a save last held an edit by hand, oldest first.
var _digests: Dictionary[String, Array] = {}
# By path, the instance id of the root that was read from the last of those, or wrote it.
var _roots: Dictionary[String, int] = {}
# The instance ids of the roots that have had a step which is not ours since they were saved.
var _edited_by_hand: Dictionary[int, bool] = {}


func _init() -> void:
	EditorInterface.get_editor_undo_redo().history_changed.connect(_on_step_added)


## SHA-256, as the service has them.
func digests_of(path: String) -> Array:
	return _digests.get(path, [])


func note_opened(path: String) -> void:
	var digest := FileAccess.get_sha256(path)
	if digests_of(path).is_empty() or _digests[path][-1] != digest:
		_digests[path] = [digest]
	_roots[path] = _root_id(path)


func note_saved(path: String) -> void:
	var root := _root_id(path)
	var digest := FileAccess.get_sha256(path)
	# The editor also tells of a save that has failed, and then its edits are still to come.
	if digests_of(path) and _digests[path][-1] == digest:
		return
	var is_by_hand := _edited_by_hand.erase(root)
	if is_by_hand or root == 0 or _roots.get(path) != root or _may_have_unseen_edits(path):
		_digests[path] = []
	_digests[path] = _digests[path].slice(-MAX_DIGESTS) + [digest]
	_roots[path] = root


func _may_have_unseen_edits(path: String) -> bool:
	if path.get_extension() != "tscn":
		return true
	var text := FileAccess.get_file_as_string(path)
	return BUILT_IN_CODE.any(func(heading: String) -> bool: return heading in text)


func _root_id(path: String) -> int:
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		if root.scene_file_path == path:
			return root.get_instance_id()
	return 0


func _on_step_added() -> void:
	var manager := EditorInterface.get_editor_undo_redo()
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		var context := Step.context_of(root)
		if context == null:
			continue
		var history := manager.get_history_undo_redo(manager.get_object_history_id(context))
		if history.has_undo() and not history.get_current_action_name().begins_with(Step.PREFIX):
			_edited_by_hand[root.get_instance_id()] = true
