@tool
extends RefCounted
## Watches a scene while a snippet has the main thread, and keeps its edits ones that can be undone.

const Adoption = preload("adoption.gd")
const Difference = preload("difference.gd")
const Edit = preload("edit.gd")
const Rescue = preload("rescue.gd")
const Snapshot = preload("snapshot.gd")
const ADDON = "res://addons/code_exec/"
const UNTRACKED_CALL = "What a deferred call outside the scene's nodes changes is not tracked."

var root: Node
var before: Snapshot
## Once it is finished.
var after: Snapshot
var notes: Array[String] = []
var lost: Array[String] = []

var _tree := Engine.get_main_loop() as SceneTree
var _adoption: Adoption
var _rescue := Rescue.new()
# The nodes that the run has taken out of the scene, and that undo will need.
var _departed: Dictionary[int, bool]
var _doomed: Dictionary[int, bool] = {}
var _deferred: Array[Callable] = []
var _home: Node
var _usurper: Node


func _init(scene: Node, departed: Dictionary[int, bool]) -> void:
	root = scene
	_home = scene.get_parent()
	_departed = departed
	before = Snapshot.new(scene)
	before.read_scene()
	_adoption = Adoption.new(scene, before, _doomed)
	_tree.node_added.connect(_on_node_added)
	_tree.node_removed.connect(_on_node_removed)
	scene.replacing_by.connect(_on_root_replaced)
	for resource in before.bulky:
		resource.changed.connect(_on_bulky_changed.bind(resource.get_instance_id()))
	for what in before.unread:
		notes.append("%s is too large a tangle of collections, and is not tracked." % what)


## Timers come just before the frame's deletions, and deferred calls just after them.
static func at_end_of_frame(callee: Callable) -> void:
	Engine.get_main_loop().create_timer(0).timeout.connect(callee, CONNECT_DEFERRED)


func claim(node: Node) -> void:
	_adoption.claim(node)


## Takes a node out of the scene in place of freeing it. Says whether it was the scene's.
func discard(node: Node, at_once: bool) -> bool:
	if not at_once and root.is_ancestor_of(node):
		_doomed[node.get_instance_id()] = true
		return true
	if not ([node] + node.find_children("*", "", true, false)).any(_is_needed):
		return false
	if node.get_parent():
		node.get_parent().remove_child(node)
	return true


## Keeps a call on one of the scene's nodes for the end of the stretch. Says whether it did.
func defer(callee: Callable) -> bool:
	var node := callee.get_object() as Node
	if node and (node == root or root.is_ancestor_of(node) or not node.is_inside_tree()):
		_deferred.append(callee)
		return true
	if UNTRACKED_CALL not in notes:
		notes.append(UNTRACKED_CALL)
	return false


func settle() -> void:
	_make_deferred_calls()
	_rescue.release()
	_keep_root()
	for id: int in _doomed.keys():
		if is_instance_id_valid(id) and not discard(instance_from_id(id), true):
			instance_from_id(id).free()
	_doomed.clear()
	_adoption.adopt_nodes()


## Whether the rest of this frame may bring more: a tool script's deferred calls, or a deletion.
func has_aftermath() -> bool:
	if before.has_tool_scripts or queued_nodes():
		return true
	return _adoption.arrived.keys().any(_may_change_itself)


## The paths of the nodes that the engine is to free at the end of a frame.
func queued_nodes() -> Array[String]:
	var paths: Array[String] = []
	for id: int in before.rows.keys() + _departed.keys():
		var object := instance_from_id(id)
		if object and object.is_queued_for_deletion():
			paths.append(before.path_of(id) if before.rows.has(id) else String(object.name))
	return paths


## No signal would tell if one of these were freed. Not for a time when the snippet could see it.
func guard_departed() -> void:
	for id in _departed:
		var node := instance_from_id(id) as Node
		if node and not node.is_inside_tree():
			_rescue.guard(node)


func finish() -> Array[Edit]:
	if not is_instance_valid(root):
		_rescue.release()
		return []
	settle()
	_tree.node_added.disconnect(_on_node_added)
	_tree.node_removed.disconnect(_on_node_removed)
	_rescue.release()
	var difference := Difference.new(root, before, _adoption)
	after = difference.after
	notes.append_array(difference.notes)
	lost.append_array(difference.lost)
	return difference.edits


# A run knows the errors of these calls for its own by this function's name.
func _make_deferred_calls() -> void:
	var deferred := _deferred
	_deferred = []
	for callee in deferred:
		if callee.is_valid():
			callee.call()


func _keep_root() -> void:
	if is_instance_valid(_usurper):
		# The editor would go on with the old root, which is empty now, and save that.
		_usurper.replace_by(root)
		_usurper.free()
		notes.append("The scene's root cannot be replaced by a snippet, and was put back.")
	elif _home and _is_edited() and root.get_parent() != _home:
		if root.get_parent():
			root.get_parent().remove_child(root)
		_home.add_child(root)
		notes.append("The scene's root cannot be moved by a snippet, and was put back.")


func _is_edited() -> bool:
	return is_same(root, EditorInterface.get_edited_scene_root())


func _is_needed(node: Node) -> bool:
	return before.has(node) or _departed.has(node.get_instance_id())


func _may_change_itself(id: int) -> bool:
	var node := instance_from_id(id) as Node
	if node == null:
		return false
	return node.is_queued_for_deletion() or node.get_script() and node.get_script().is_tool()


# A node that is being freed has given up its owner before it leaves the tree.
func _may_be_freed(node: Node) -> bool:
	while node.owner and not before.has(node.get_parent()):
		node = node.get_parent()
	if node.owner == null:
		return true
	# The snippet's own `free` never gets here, and the snippet would see the sentinels.
	var callers := get_stack().slice(2, 3)
	return callers.is_empty() or not callers[0].source.begins_with(ADDON)


func _on_node_added(node: Node) -> void:
	_rescue.unguard(node.get_instance_id())
	if is_instance_valid(root) and root.is_ancestor_of(node):
		_adoption.note_entry(node)


func _on_node_removed(node: Node) -> void:
	# Only the editor frees the root, when it closes or reloads the scene.
	if _is_needed(node) and _is_edited() and node != root:
		_departed[node.get_instance_id()] = true
		if _may_be_freed(node):
			_rescue.guard(node)


func _on_root_replaced(successor: Node) -> void:
	_usurper = successor


func _on_bulky_changed(id: int) -> void:
	var what := "the content of %s of %s" % [before.route_to(id).left(-1), before.path_of(id)]
	if what not in lost:
		lost.append(what)
