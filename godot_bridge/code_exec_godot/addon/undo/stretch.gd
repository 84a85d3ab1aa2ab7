@tool
extends RefCounted
## Watches a scene while a snippet has the main thread, and makes its edits ones that are saved.

const Edit = preload("edit.gd")
const Snapshot = preload("snapshot.gd")
const UNTRACKED_CALL = "What a deferred call outside the scene's nodes changes is not tracked."

var root: Node
var notes: Array[String] = []
var lost: Array[String] = []

var _before: Snapshot
# With the name that each had before it was added.
var _claimed: Dictionary[int, String] = {}
var _entered: Dictionary[int, bool] = {}
var _arrived: Dictionary[int, bool] = {}
var _doomed: Array[int] = []
var _deferred: Array[Callable] = []
var _home: Node
var _usurper: Node
var _numbers: Dictionary[String, int] = {}


func _init(scene: Node) -> void:
	root = scene
	_home = scene.get_parent()
	_before = Snapshot.new(scene)
	_before.read_scene()
	Engine.get_main_loop().node_added.connect(_on_node_added)
	scene.replacing_by.connect(_on_root_replaced)
	for resource in _before.bulky:
		resource.changed.connect(_on_bulky_changed.bind(resource.get_instance_id()))


func claim(node: Node) -> void:
	_claimed[node.get_instance_id()] = node.name


## Takes a node out of the scene in place of freeing it. Says whether it was the scene's.
func discard(node: Node, at_once: bool) -> bool:
	if not at_once and root.is_ancestor_of(node):
		_doomed.append(node.get_instance_id())
		return true
	if not ([node] + node.find_children("*", "", true, false)).any(_is_known):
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
	if is_instance_valid(_usurper):
		# The editor would go on with the old root, which is empty now, and save that.
		_usurper.replace_by(root)
		_usurper.free()
		notes.append("The scene's root cannot be replaced by a snippet, and was put back.")
	elif _home and root == EditorInterface.get_edited_scene_root() and root.get_parent() != _home:
		if root.get_parent():
			root.get_parent().remove_child(root)
		_home.add_child(root)
		notes.append("The scene's root cannot be moved by a snippet, and was put back.")
	for id in _doomed:
		if is_instance_id_valid(id) and not discard(instance_from_id(id), true):
			instance_from_id(id).free()
	_doomed.clear()
	var shown := {}
	for id in _entered:
		var node := instance_from_id(id) as Node
		if node and root.is_ancestor_of(node) and not _is_internal(node, shown):
			_adopt(node)
	_arrived.merge(_entered)
	_entered.clear()


func finish() -> Array[Edit]:
	settle()
	Engine.get_main_loop().node_added.disconnect(_on_node_added)
	var after := Snapshot.new(root)
	after.read_scene()
	var edits: Array[Edit] = []
	var kept := 0
	for id in after.rows:
		var row: Variant = _before.rows.get(id)
		if row == null:
			if not after.holders.has(id):
				edits.append(_addition(instance_from_id(id), after))
			continue
		kept += 1
		if row != after.rows[id]:
			edits.append(_change(instance_from_id(id), after))
	if kept < _before.rows.size():
		_find_removals(after, edits)
	return edits.filter(func(edit: Edit) -> bool: return not edit.names().is_empty())


# A run knows the errors of these calls for its own by this function's name.
func _make_deferred_calls() -> void:
	var deferred := _deferred
	_deferred = []
	for callee in deferred:
		if callee.is_valid():
			callee.call()


func _find_removals(after: Snapshot, edits: Array[Edit]) -> void:
	for id in _before.rows:
		if after.rows.has(id):
			continue
		if is_instance_id_valid(id):
			edits.append(_change(instance_from_id(id), after))
		else:
			_lose(id)


func _lose(id: int) -> void:
	lost.append("the node %s, which was freed indirectly" % _before.path_of(id))


func _addition(node: Node, after: Snapshot) -> Edit:
	var edit := _edit_of(node, after)
	edit.was_in_scene = false
	edit.is_inside_instance = node.owner != root
	var old := {":owner": null}
	var new := {":owner": node.owner}
	if _is_known(node.get_parent()) and _arrived.has(node.get_instance_id()):
		old[":parent"] = null
		new[":parent"] = node.get_parent()
	edit.compare(old, new)
	if node.get_script() is GDScript and node.get_script().source_code.is_empty():
		notes.append("%s has an inner class for its script, which cannot be saved." % edit.path)
	_make_lasting(node, {}, after.state_of(node) if _has_links(after, node) else {})
	return edit


func _has_links(after: Snapshot, node: Node) -> bool:
	var row := after.rows[node.get_instance_id()]
	return node.owner == root and (row[Snapshot.GROUPS] or row[Snapshot.CONNECTIONS])


func _change(object: Object, after: Snapshot) -> Edit:
	var id := object.get_instance_id()
	var edit := _edit_of(object, after if after.rows.has(id) else _before)
	var old := _before.spell_out(object, _before.rows[id])
	edit.was_unsaved = _before.unsaved.has(id)
	if object is Node:
		edit.is_in_scene = after.rows.has(id)
		if object.is_queued_for_deletion():
			_lose(id)
		edit.is_inside_instance = object != root and old[":owner"] != root
		_make_lasting(object, old, after.state_of(object))
	edit.compare(old, after.state_of(object))
	if _is_not_saved(edit, old, after):
		var what := edit.path + (":" + edit.route).left(-1)
		notes.append("%s is inside an instanced scene, so edits to it are not saved." % what)
	return edit


func _is_not_saved(edit: Edit, old: Dictionary, after: Snapshot) -> bool:
	if edit.names().is_empty():
		return false
	if edit.object is Resource:
		var file: String = edit.object.resource_path.get_slice("::", 0)
		return file.get_extension() in ["tscn", "scn"] and file != root.scene_file_path
	var instance: Variant = old[":owner"]
	if not (edit.is_inside_instance and is_instance_valid(instance)):
		return false
	# Even with editable children, an instance's nodes keep their place and their name.
	var has_moved := edit.after.has(":parent") or edit.after.has(":name")
	var is_sealed := edit.is_in_scene and _is_sealed(edit.object)
	return after.rows.has(instance.get_instance_id()) and (has_moved or is_sealed)


func _edit_of(object: Object, snapshot: Snapshot) -> Edit:
	var edit := Edit.new()
	edit.object = object
	edit.type = object.get_class()
	edit.path = snapshot.path_of(object.get_instance_id())
	edit.route = snapshot.route_to(object.get_instance_id())
	return edit


# Groups and connections are saved only if they are marked so, which few authors know.
func _make_lasting(node: Node, old: Dictionary, new: Dictionary) -> void:
	if _is_tool(node):
		return
	for name: String in new:
		if old.has(name):
			continue
		if name.begins_with(":group/"):
			node.remove_from_group(name.trim_prefix(":group/"))
			node.add_to_group(name.trim_prefix(":group/"), true)
		elif name.begins_with(":connection/") and not new[name].flags & CONNECT_PERSIST:
			var source: Signal = new[name].signal
			var sender: Node = source.get_object()
			if not _is_tool(sender) and (sender == root or sender.owner == root):
				source.disconnect(new[name].callable)
				source.connect(new[name].callable, new[name].flags | CONNECT_PERSIST)


func _on_node_added(node: Node) -> void:
	if is_instance_valid(root) and root.is_ancestor_of(node):
		var id := node.get_instance_id()
		_entered[id] = true
		# At once, so that `find_child` and `%Name` work in the snippet's next line.
		if _claimed.has(id) and node.owner == null and _has_saved_parent(node):
			node.owner = _former_owner(node)


func _has_saved_parent(node: Node) -> bool:
	return node.get_parent() == root or node.get_parent().owner != null


func _adopt(node: Node) -> void:
	if node.owner == null:
		if not _has_saved_parent(node) or _is_generated(node):
			return
		node.owner = _former_owner(node)
	if node.owner != root:
		return
	if node.name.begins_with("@"):
		_rename(node)
	var holder := node.get_parent().owner
	while holder and holder != root:
		root.set_editable_instance(holder, true)
		holder = holder.owner


func _former_owner(node: Node) -> Node:
	var row: Variant = _before.rows.get(node.get_instance_id())
	var owner: Variant = row[Snapshot.OWNER] if row else null
	return owner if is_instance_valid(owner) and owner.is_ancestor_of(node) else root


# For a name that is missing or taken the engine makes one up, such as @Node3D@7, and that changes
# when the scene is loaded again.
func _rename(node: Node) -> void:
	var name: String = _claimed.get(node.get_instance_id(), "")
	if name.is_empty() or name.begins_with("@"):
		name = node.get_class()
	var stem := name.rstrip("0123456789")
	var key := "%d %s" % [node.get_parent().get_instance_id(), stem]
	var number: int = _numbers.get(key, 1)
	while node.get_parent().has_node(name):
		number += 1
		name = stem + str(number)
	_numbers[key] = number
	node.name = name


# What a tool script makes for itself it makes again on loading, so it must not be saved.
func _is_generated(node: Node) -> bool:
	while node != root and not (_claimed.has(node.get_instance_id()) or _is_known(node)):
		node = node.get_parent()
		if _is_tool(node):
			return true
	return false


func _is_internal(node: Node, shown: Dictionary) -> bool:
	var parent := node.get_parent()
	if not shown.has(parent):
		shown[parent] = true
		for child in parent.get_children():
			shown[child.get_instance_id()] = true
	return not shown.has(node.get_instance_id())


func _is_sealed(node: Node) -> bool:
	return node.owner != root and not root.is_editable_instance(node.owner)


func _is_known(node: Node) -> bool:
	return _before.rows.has(node.get_instance_id())


func _is_tool(node: Node) -> bool:
	return node.get_script() != null and node.get_script().is_tool()


func _on_root_replaced(successor: Node) -> void:
	_usurper = successor


func _on_bulky_changed(id: int) -> void:
	var what := "the content of %s of %s" % [_before.route_to(id).left(-1), _before.path_of(id)]
	if what not in lost:
		lost.append(what)
