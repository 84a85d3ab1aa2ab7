@tool
extends RefCounted
## Watches a scene while a snippet has the main thread, and keeps its edits ones that can be undone.

const Adoption = preload("adoption.gd")
const Difference = preload("difference.gd")
const Layout = preload("../state/layout.gd")
const Rescue = preload("rescue.gd")
const Sealing = preload("sealing.gd")
const Snapshot = preload("../state/snapshot.gd")
const ADDON = "res://addons/code_exec/"

var root: Node
var before: Snapshot
## Once it is finished.
var after: Snapshot
var notes: Array[String] = []

var _tree := Engine.get_main_loop() as SceneTree
var _adoption: Adoption
var _rescue := Rescue.new()
# The nodes that the run has taken out of the scene, and that undo will need.
var _departed: Dictionary[int, bool]
var _doomed: Dictionary[int, bool] = {}
var _home: Node
var _usurper: Node


## With `earlier`, what has changed since that snapshot counts as well.
func _init(
	scene: Node,
	departed: Dictionary[int, bool],
	claimed: Dictionary[int, String],
	earlier: Snapshot
) -> void:
	root = scene
	_home = scene.get_parent()
	_departed = departed
	before = earlier if earlier else _read()
	_adoption = Adoption.new(scene, before, claimed, _doomed)
	if scene.is_inside_tree():
		_tree.node_added.connect(_on_node_added)
		_tree.node_removed.connect(_on_node_removed)
	scene.replacing_by.connect(_on_root_replaced)


## Timers come just before the frame's deletions, and deferred calls just after them.
static func at_end_of_frame(callee: Callable) -> void:
	Engine.get_main_loop().create_timer(0).timeout.connect(callee, CONNECT_DEFERRED)


## Takes a node out of the scene in place of freeing it. Says whether it was the scene's.
func discard(node: Node, at_once: bool) -> bool:
	if not at_once and root.is_ancestor_of(node):
		_doomed[node.get_instance_id()] = true
		return true
	if not ([node] + node.find_children("*", "", true, false)).any(is_needed):
		return false
	if node.get_parent():
		node.get_parent().remove_child(node)
	return true


## Whether the scene has had the node during the run.
func is_needed(node: Node) -> bool:
	return before.has(node) or _departed.has(node.get_instance_id())


func settle() -> void:
	_rescue.release()
	_keep_root()
	for id: int in _doomed.keys():
		if is_instance_id_valid(id) and not discard(instance_from_id(id), true):
			instance_from_id(id).free()
	_doomed.clear()
	_adoption.adopt_nodes()


## Whether the rest of this frame may bring more: what follows another node, or a deletion.
func has_aftermath() -> bool:
	if before.has_followers or queued_nodes():
		return true
	return _adoption.arrived.keys().any(_may_change_itself)


## The paths of the nodes that the engine is to free at the end of a frame.
func queued_nodes() -> Array[String]:
	var paths: Array[String] = []
	for id: int in before.rows.keys() + _departed.keys():
		var object := instance_from_id(id)
		if object and object.is_queued_for_deletion():
			paths.append(before.path_of(object) if before.rows.has(id) else String(object.name))
	return paths


## No signal would tell if one of these were freed. Not for a time when the snippet could see it.
func guard_departed() -> void:
	for id in _departed:
		var node := instance_from_id(id) as Node
		if node and not node.is_inside_tree():
			_rescue.guard(node)


## Null if the scene is gone.
func finish() -> Difference:
	if not is_instance_valid(root):
		_rescue.release()
		return null
	settle()
	if _tree.node_added.is_connected(_on_node_added):
		_tree.node_added.disconnect(_on_node_added)
		_tree.node_removed.disconnect(_on_node_removed)
	root.replacing_by.disconnect(_on_root_replaced)
	_rescue.release()
	after = _read()
	var changed := Difference.changed_between(before, after)
	var has_adjusted := false
	for id in changed:
		if not before.holders.has(id):
			var node := instance_from_id(id) as Node
			has_adjusted = _adoption.adopt_links(node) or has_adjusted
			has_adjusted = Sealing.follow(node, before) or has_adjusted
	# Saving a connection changes its flags, and may make an instance editable.
	if has_adjusted:
		after = _read()
		changed = Difference.changed_between(before, after)
	return Difference.new(before, after, changed)


func _read() -> Snapshot:
	var snapshot := Snapshot.new(root)
	snapshot.read_scene()
	return snapshot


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


func _may_change_itself(id: int) -> bool:
	var node := instance_from_id(id) as Node
	if node == null:
		return false
	if node.is_queued_for_deletion() or Layout.of(node).follows:
		return true
	return node.get_script() != null and node.get_script().is_tool()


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
	if is_needed(node) and _is_edited() and node != root:
		_departed[node.get_instance_id()] = true
		if _may_be_freed(node):
			_rescue.guard(node)


func _on_root_replaced(successor: Node) -> void:
	_usurper = successor
