@tool
extends RefCounted
## One run's watcher. Told of a write before it happens, it reads what that can reach, and at the
## end of the stretch reads it again.

signal frame_ended

const Difference = preload("difference.gd")
const Document = preload("../state/document.gd")
const Loaded = preload("../state/loaded.gd")
const NodeIds = preload("../state/node_ids.gd")
const Recording = preload("recording.gd")
const ResourceWatch = preload("resource_watch.gd")
const Settings = preload("../state/settings.gd")
const Snapshot = preload("../state/snapshot.gd")
const Stretch = preload("stretch.gd")
const Tweens = preload("tweens.gd")

var recording := Recording.new()
## The scenes that are watched in this stretch.
var stretches: Array[Stretch] = []
## Whether a stretch is under way.
var is_open := false
## Whether the snippet has left its stretch, which lasts until the end of this frame.
var is_waiting := false

var _tree := Engine.get_main_loop() as SceneTree
var _manager := EditorInterface.get_editor_undo_redo()
var _tweens := Tweens.new()
# The stretches and the watch on resources, oldest first. The oldest knows a resource's old state.
var _watches: Array[RefCounted] = []
var _resources: ResourceWatch
# What the last stretch ended with.
var _left: Array[Snapshot] = []
# By the root's instance id, the nodes that have left that scene.
var _departed: Dictionary[int, Dictionary] = {}
# The nodes that the snippet has added in this stretch, each with the name that it had before.
var _claimed: Dictionary[int, String] = {}
# By instance id, the path that a resource had when the run first reached for it.
var _first_paths: Dictionary[int, String] = {}
var _deferred: Array[Callable] = []
var _is_wide := false
var _has_called_out := false
var _has_touched_settings := false
var _has_met_a_hand := false
var _shares_nodes := false


func _init() -> void:
	_manager.history_changed.connect(_on_history_moved)
	_manager.version_changed.connect(_on_history_moved)


func begin_stretch() -> void:
	if is_waiting or not is_open:
		_tweens.before_snippet()
	is_waiting = false
	if is_open:
		return
	is_open = true
	Settings.changes()
	# What the project's code goes on to do between frames is the run's, unless it may be a hand's.
	var is_ours := _has_called_out and not (_has_met_a_hand or Input.is_anything_pressed())
	_has_met_a_hand = false
	for snapshot in _left if is_ours or _tweens.are_left() else ([] as Array[Snapshot]):
		_resume(snapshot, is_ours)
	_left.clear()


## The object may be written next.
func watch(object: Object) -> void:
	if object is Node:
		for root: Variant in EditorInterface.get_open_scene_roots():
			if is_instance_valid(root) and (root == object or root.is_ancestor_of(object)):
				watch_scene(root)
	elif object is Resource:
		# An input action's events belong to no file, and tell nobody of a change.
		_has_touched_settings = _has_touched_settings or object is InputEvent
		_watch_resource(object)
	elif object == ProjectSettings:
		_has_touched_settings = true
	elif object.has_signal(&"changed") and object.get_signal_connection_list(&"changed"):
		# Such as a tile's data, which is part of the resource that listens to it.
		for connection in object.get_signal_connection_list(&"changed"):
			if connection.callable.get_object() is Resource:
				_watch_resource(connection.callable.get_object())
	else:
		watch_scene(EditorInterface.get_edited_scene_root())


func watch_scene(root: Node) -> void:
	if root and stretch_of(root) == null:
		_start(root, null)


## Code that is not watched gets control.
func watch_widely() -> void:
	_has_called_out = true
	if _is_wide:
		return
	_is_wide = true
	for root: Variant in EditorInterface.get_open_scene_roots():
		if is_instance_valid(root):
			watch_scene(root)
	for resource in Loaded.resources():
		_watch_resource(resource)


## Records all that an action of our own does to what is loaded.
func follow(action: Callable) -> void:
	begin_stretch()
	watch_widely()
	action.call()
	_finish_stretch()


func first_path_of(resource: Resource) -> String:
	return _first_paths.get_or_add(resource.get_instance_id(), resource.resource_path)


func stretch_of(root: Node) -> Stretch:
	for stretch in stretches:
		if is_same(stretch.root, root):
			return stretch
	return null


## The snippet is about to add this node to a parent, in whichever scene.
func claim(node: Node) -> void:
	_claimed[node.get_instance_id()] = node.name
	if node.scene_file_path and node.get_parent() == null and not _is_known(node):
		NodeIds.set_apart(node)


## Keeps a call for the end of the stretch, since its edits would come after that.
func defer(callee: Callable) -> void:
	_deferred.append(callee)


func settle() -> void:
	_make_deferred_calls()
	for stretch: Stretch in stretches.duplicate():
		if is_instance_valid(stretch.root):
			stretch.settle()


## Where the snippet may have left something to the rest of the frame, the stretch takes that in.
## The editor reads no input until the next frame, so no hand edit gets into it.
func end_stretch() -> void:
	if not is_open or is_waiting:
		return
	settle()
	_tweens.after_snippet()
	var alive := stretches.filter(func(each: Stretch) -> bool: return is_instance_valid(each.root))
	is_waiting = _tweens.are_left() or alive.any(func(s: Stretch) -> bool: return s.has_aftermath())
	if is_waiting:
		for stretch: Stretch in alive:
			stretch.guard_departed()
		Stretch.at_end_of_frame(_on_frame_ended)
	else:
		_finish_stretch()


## Records the edits so far, and goes on watching: the editor is about to save, or has changed tabs.
func catch_up() -> void:
	if not is_open:
		return
	var was_waiting := is_waiting
	var was_wide := _is_wide
	_finish_stretch()
	is_open = true
	for snapshot in _left:
		_resume(snapshot, true)
	_left.clear()
	_is_wide = was_wide
	if was_waiting:
		end_stretch()


## Returns once nothing that the run has set going is left to happen.
func calm_down() -> void:
	_finish_tweens()
	if is_waiting:
		await frame_ended


func close() -> void:
	_finish_tweens()
	for stretch in stretches:
		for path: String in stretch.queued_nodes() if is_instance_valid(stretch.root) else []:
			recording.note_untracked("node", "the node %s, which is queued for deletion" % path)
	_finish_stretch()
	_left.clear()
	if _has_touched_settings or _has_called_out or recording.saved:
		recording.saved[Settings.FILE] = Settings.FILE
	for kept in recording.kept if _shares_nodes else []:
		kept.may_free = false


# A run knows the errors of these calls for its own by this function's name.
func _make_deferred_calls() -> void:
	var deferred := _deferred
	_deferred = []
	for callee in deferred:
		if callee.is_valid():
			callee.call()


func _is_known(node: Node) -> bool:
	return stretches.any(func(stretch: Stretch) -> bool: return stretch.is_needed(node))


func _resume(snapshot: Snapshot, takes_in_the_gap: bool) -> void:
	if not snapshot.is_of_a_scene:
		_resources = ResourceWatch.new(snapshot if takes_in_the_gap else null)
		_watches.append(_resources)
		for id: int in {} if takes_in_the_gap else snapshot.holders:
			_resources.add(snapshot.holders[id][0])
		_listen_to_bulky(_resources.before)
	elif is_instance_valid(snapshot.root):
		_start(snapshot.root, snapshot if takes_in_the_gap else null)


func _start(root: Node, earlier: Snapshot) -> void:
	var departed: Dictionary[int, bool] = {}
	departed = _departed.get_or_add(root.get_instance_id(), departed)
	stretches.append(Stretch.new(root, departed, _claimed, earlier))
	_watches.append(stretches[-1])
	recording.file_of(Document.of_scene(root))
	_listen_to_bulky(stretches[-1].before)


func _watch_resource(resource: Resource) -> void:
	first_path_of(resource)
	if _is_watched(resource):
		return
	var path := resource.resource_path.get_slice("::", 0)
	if path.is_empty():
		# It is new, or it is in a scene or a file that has not been saved since it came.
		watch_scene(EditorInterface.get_edited_scene_root())
		for main in [] if _is_watched(resource) else Loaded.unsaved():
			_watch_resource(main)
	elif Document.of_file(path).root and resource is not PackedScene:
		watch_scene(Document.of_file(path).root)
	elif FileAccess.file_exists(path):
		if _resources == null:
			_resources = ResourceWatch.new()
			_watches.append(_resources)
		_resources.add(resource)
		_listen_to_bulky(_resources.before)


func _is_watched(resource: Resource) -> bool:
	var id := resource.get_instance_id()
	return _watches.any(func(each: RefCounted) -> bool: return each.before.holders.has(id))


func _listen_to_bulky(snapshot: Snapshot) -> void:
	for resource in snapshot.bulky:
		if not resource.changed.is_connected(_on_bulky_changed):
			var name := resource.resource_path if resource.resource_path else resource.get_class()
			resource.changed.connect(_on_bulky_changed.bind(name))


func _finish_stretch() -> void:
	if not is_open:
		return
	if not is_waiting:
		_tweens.after_snippet()
	settle()
	var done := {}
	for each in _watches:
		var difference: Difference = each.finish()
		if difference:
			recording.add(difference, done)
			_left.append(each.after)
		for what: String in each.before.unread if difference and difference.edits else []:
			recording.note_untracked("variable", "%s, too large a tangle of collections" % what)
	for resource in Loaded.resources() if _is_wide else ([] as Array[Resource]):
		if not _is_watched(resource):
			recording.add_loaded(resource)
	for stretch in stretches:
		for sentence in stretch.notes:
			recording.note(sentence)
	var search := Settings.Search.COLLECTIONS if _watches else Settings.Search.SIGNALLED
	_add_settings(Settings.changes(Settings.Search.EVERYTHING if _has_touched_settings else search))
	_watches.clear()
	_claimed.clear()
	stretches.clear()
	_resources = null
	is_open = false
	_is_wide = false
	is_waiting = false


func _add_settings(edit: Variant) -> void:
	if edit != null:
		recording.add_edit(edit)


func _on_frame_ended() -> void:
	if is_waiting:
		_finish_stretch()
	if _tweens.are_left() and not _tree.physics_frame.is_connected(_follow_tweens):
		_tree.physics_frame.connect(_follow_tweens)
		_tree.process_frame.connect(_follow_tweens)
	frame_ended.emit()


func _follow_tweens() -> void:
	if _tweens.are_left() and not is_open:
		begin_stretch()
		end_stretch()


# What they did after the run would be in no report and no step.
func _finish_tweens() -> void:
	if not _tweens.are_left():
		return
	begin_stretch()
	if _tweens.finish():
		recording.note("A tween outlasted the run. It was skipped to its end, or stopped.")
	end_stretch()


func _on_history_moved() -> void:
	_shares_nodes = _shares_nodes or is_open
	_has_met_a_hand = _has_met_a_hand or not is_open


func _on_bulky_changed(name: String) -> void:
	if is_open:
		recording.note_untracked("resource", "the content of " + name)
