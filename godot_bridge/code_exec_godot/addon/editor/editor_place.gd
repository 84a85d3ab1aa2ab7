@tool
extends "../run/place.gd"
## The editor as a place for snippets: their edits are tracked, and they open and play scenes.

const Debugger = preload("debugger.gd")
const Tracker = preload("../undo/tracker.gd")
const MAX_OPENING_FRAMES = 30

## That of the run which is open in the editor.
var tracker: Tracker
## False for a snippet that is known to change nothing.
var may_edit := true

var _debugger: Debugger
var _is_in_stretch := false


func _init(debugger: Debugger) -> void:
	_debugger = debugger


func scene() -> Node:
	var root := EditorInterface.get_edited_scene_root()
	if _is_in_stretch and not (tracker.stretch and is_same(tracker.stretch.root, root)):
		# The snippet has switched scenes by itself.
		end_stretch()
		begin_stretch()
	return root


func is_in_stretch() -> bool:
	return _is_in_stretch


func begin_stretch() -> void:
	_is_in_stretch = true
	if may_edit:
		tracker.begin_stretch()


func end_stretch() -> void:
	_is_in_stretch = false
	if tracker:
		tracker.end_stretch()


func settle() -> void:
	if tracker.stretch and is_instance_valid(tracker.stretch.root):
		tracker.stretch.settle()


func claim(node: Node) -> void:
	if tracker.stretch:
		tracker.stretch.claim(node)


func discard(node: Node, at_once: bool) -> String:
	if node in EditorInterface.get_open_scene_roots():
		return "The root of an open scene cannot be freed. Free its children, or close the scene."
	if tracker.stretch and tracker.stretch.discard(node, at_once):
		return ""
	return super(node, at_once)


func defer(callee: Callable) -> void:
	if not (tracker.stretch and tracker.stretch.defer(callee)):
		super(callee)


func viewport() -> Viewport:
	var root := EditorInterface.get_edited_scene_root()
	var is_3d := root is Node3D
	if root and not (is_3d or root is CanvasItem):
		is_3d = not root.find_children("*", "Node3D").is_empty()
	if is_3d:
		return EditorInterface.get_editor_viewport_3d()
	return EditorInterface.get_editor_viewport_2d()


func open_scene(path: String, root_type: String) -> String:
	path = _resource_path(path)
	var is_inside := path.begins_with("res://") and not path.begins_with("res://../")
	if not is_inside or path.get_extension() not in ["tscn", "scn"]:
		return "open_scene() takes a .tscn or .scn file inside the project, not '%s'." % path
	if not FileAccess.file_exists(path):
		var problem := _create_scene(path, root_type)
		if problem:
			return problem
	for attempt in MAX_OPENING_FRAMES:
		var root := EditorInterface.get_edited_scene_root()
		if root and root.scene_file_path == path:
			return ""
		await tree.process_frame
		# Looked at first, because the editor answers a broken scene with a dialog.
		if load(path) is not PackedScene:
			break
		EditorInterface.open_scene_from_path(path)
	return "The editor could not open %s." % path


func play(path: String) -> String:
	if path.is_empty() and scene():
		path = scene().scene_file_path
	path = _resource_path(path)
	if not ResourceLoader.exists(path, "PackedScene"):
		return "play() found no saved scene at '%s'." % path
	stop_play()
	# Playing saves the scenes, so it waits until the run's edits so far are complete.
	await tree.process_frame
	if tracker:
		tracker.commit_all()
		EditorInterface.play_custom_scene(path)
	while EditorInterface.is_playing_scene() and _debugger.is_starting():
		await tree.process_frame
	return _debugger.obstacle()


func stop_play() -> String:
	EditorInterface.stop_playing_scene()
	_debugger.forget_game()
	return ""


func _resource_path(path: String) -> String:
	if path.begins_with("uid://"):
		return ResourceUID.uid_to_path(path)
	return ProjectSettings.localize_path(path).simplify_path()


func _create_scene(path: String, root_type: String) -> String:
	if root_type.is_empty():
		return '%s does not exist. To create it, give its root\'s type, such as "Node3D".' % path
	if not (ClassDB.is_parent_class(root_type, "Node") and ClassDB.can_instantiate(root_type)):
		return "'%s' is not a type of node that can be created." % root_type
	if tracker.is_rollback:
		return "A rollback cannot take back the creation of %s." % path
	var root: Node = ClassDB.instantiate(root_type)
	root.name = path.get_file().get_basename().to_pascal_case()
	var packed := PackedScene.new()
	packed.pack(root)
	root.free()
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	var error := ResourceSaver.save(packed, path)
	return "%s could not be written: %s." % [path, error_string(error)] if error else ""
