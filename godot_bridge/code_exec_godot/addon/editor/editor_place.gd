@tool
extends "../run/place.gd"
## The editor as a place for snippets: their edits are tracked, and they open and play scenes.

## The snippet has saved a resource that the editor has loaded, to its own file.
signal resource_saved(path: String)

const Debugger = preload("debugger.gd")
const Document = preload("../state/document.gd")
const OpenScenes = preload("open_scenes.gd")
const Tracker = preload("../watch/tracker.gd")

## That of the run which is open in the editor.
var tracker: Tracker
## Whether the saves that the editor makes now are the run's.
var is_saving: bool:
	get:
		return _is_in_stretch or _is_starting_game

var _debugger: Debugger
var _scenes: OpenScenes
var _is_in_stretch := false
var _is_starting_game := false
var _edited_root := 0


func _init(debugger: Debugger, scenes: OpenScenes) -> void:
	_debugger = debugger
	_scenes = scenes


func scene() -> Node:
	var root := EditorInterface.get_edited_scene_root()
	var id := root.get_instance_id() if root else 0
	if id != _edited_root and tracker:
		tracker.catch_up()  # the snippet has switched scenes
	_edited_root = id
	return root


func is_in_stretch() -> bool:
	return _is_in_stretch


func begin_stretch() -> void:
	_is_in_stretch = true
	scene()
	tracker.begin_stretch()


func end_stretch() -> void:
	_is_in_stretch = false
	if tracker:
		tracker.end_stretch()


func settle() -> void:
	tracker.settle()


func watch(object: Object) -> void:
	if _is_watching():
		tracker.watch(object)


func watch_widely() -> void:
	if _is_watching():
		tracker.watch_widely()


func watch_scene() -> void:
	if _is_watching():
		tracker.watch_scene(scene())


func note_saved(resource: Resource, path: String) -> void:
	if tracker and resource.resource_path == path and resource is not PackedScene:
		tracker.catch_up()
		# One that has taken over the path has replaced the file's resource, and not saved it.
		if tracker.first_path_of(resource) == path:
			tracker.recording.note_saved(path, Document.of_file(path))
		resource_saved.emit(path)


func note_dropped(path: String) -> void:
	path = _resource_path(path) if path else scene().scene_file_path if scene() else ""
	if path and path in _scenes.unsaved_paths():
		note_untracked("scene", "the unsaved edits of %s, which went with its tab" % path)


func note_untracked(kind: String, what: String) -> void:
	if tracker:
		tracker.recording.note_untracked(kind, what)


func claim(node: Node) -> void:
	# The new parent is heard after its arguments, so its scene may not be watched yet.
	if tracker.stretches.is_empty():
		watch_scene()
	tracker.claim(node)


func discard(node: Node, at_once: bool) -> String:
	if node in EditorInterface.get_open_scene_roots():
		return "The root of an open scene cannot be freed. Free its children, or close the scene."
	watch(node)
	for stretch in tracker.stretches:
		if is_instance_valid(stretch.root) and stretch.discard(node, at_once):
			return ""
	return super(node, at_once)


func defer(callee: Callable) -> void:
	# The editor's own calls are deferred for a reason: one may unload the plugin that would make it.
	if _is_the_editors(callee.get_object()):
		note_untracked("editor", "a deferred call of the editor's %s()" % callee.get_method())
		super(callee)
	elif _is_watching():
		tracker.defer(callee)
	else:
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
	for attempt in OpenScenes.MAX_OPENING_FRAMES:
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
		_is_starting_game = true
		EditorInterface.play_custom_scene(path)
		_is_starting_game = false
	while EditorInterface.is_playing_scene() and _debugger.is_starting():
		await tree.process_frame
	return _debugger.obstacle()


func stop_play() -> String:
	EditorInterface.stop_playing_scene()
	_debugger.forget_game()
	return ""


func _is_watching() -> bool:
	if tracker:
		scene()
	return tracker != null and tracker.is_open


func _is_the_editors(object: Object) -> bool:
	if object is not Node or not object.is_inside_tree():
		return object == EditorInterface
	var root := scene()
	return root == null or not (root == object or root.is_ancestor_of(object))


func _resource_path(path: String) -> String:
	if path.begins_with("uid://"):
		return ResourceUID.uid_to_path(path)
	return ProjectSettings.localize_path(path).simplify_path()


func _create_scene(path: String, root_type: String) -> String:
	if root_type.is_empty():
		return '%s does not exist. To create it, give its root\'s type, such as "Node3D".' % path
	if not (ClassDB.is_parent_class(root_type, "Node") and ClassDB.can_instantiate(root_type)):
		return "'%s' is not a type of node that can be created." % root_type
	var refusal := before_write(path)
	if refusal:
		return refusal
	var root: Node = ClassDB.instantiate(root_type)
	root.name = path.get_file().get_basename().to_pascal_case()
	var packed := PackedScene.new()
	packed.pack(root)
	root.free()
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	var error := ResourceSaver.save(packed, path)
	return "%s could not be written: %s." % [path, error_string(error)] if error else ""
