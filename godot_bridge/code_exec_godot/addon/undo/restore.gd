@tool
extends RefCounted
## Puts a scene into the state before or after a run's edits.

const Cycles = preload("cycles.gd")
const Edit = preload("edit.gd")
const Layout = preload("layout.gd")
const Pixels = preload("pixels.gd")
const Snapshot = preload("snapshot.gd")
# One setter may change another property, as a Control's anchors do its offsets.
const MAX_PASSES = 4

## What would not take its value back.
var failures: Array[String] = []

var _root: Node
var _reader: Snapshot
var _edits: Array[Edit] = []
var _goals: Array
var _is_undo: bool


func _init(root: Node, edits: Array, is_undo: bool) -> void:
	_root = root
	_reader = Snapshot.new(root)
	_is_undo = is_undo
	for edit: Edit in edits:
		if is_instance_valid(edit.object):
			_edits.append(edit)
	# Resources come last in the edits, and what a node refers to in one must be there first.
	if not is_undo:
		_edits.reverse()
	# Read first: moving a node may change properties that the run did not.
	_goals = _edits.map(_goal_of)


func restore_tree() -> void:
	var moved := _having(":parent")
	var renamed := _having(":name")
	# Leaving the tree costs a node and its descendants their owner.
	var owners := {}
	for edit in moved:
		for node: Node in [edit.object] + edit.object.find_children("*", "", true, true):
			owners[node] = node.owner
	for edit in _having(":owner"):
		owners[edit.object] = _target(edit)[":owner"]
	for edit in moved:
		if edit.object.get_parent():
			edit.object.get_parent().remove_child(edit.object)
	# Two steps, since siblings may have swapped names.
	for edit in renamed:
		edit.object.name = "renaming %d" % edit.object.get_instance_id()
	for edit in renamed:
		edit.object.name = _target(edit)[":name"]
	for edit in moved:
		if is_instance_valid(_target(edit)[":parent"]):
			edit.object.owner = null
			_target(edit)[":parent"].add_child(edit.object, true)
	for node: Variant in owners:
		if is_instance_valid(node):
			_set_owner(node, owners[node])
	for edit in _having(":children"):
		_restore_order(edit.object, _target(edit)[":children"])


## This comes after `restore_tree`.
func restore_state() -> void:
	var refused: Array[int] = []
	for position in _edits.size():
		_restore_links(_edits[position])
		if _goals[position] and _restore_properties(_edits[position], _goals[position]):
			refused.append(position)
	# What one object has may depend on a later one, as a material's parameters do on its shader.
	for position in refused:
		var edit := _edits[position]
		for name: String in _restore_properties(edit, _goals[position]):
			var place := "the root" if edit.path == "." else edit.path
			failures.append("%s%s of %s" % [edit.route, name, place])


func _target(edit: Edit) -> Dictionary:
	return edit.before if _is_undo else edit.after


func _goal_of(edit: Edit) -> Dictionary:
	var changed := edit.names().filter(_is_property)
	var ends_in_scene := edit.was_in_scene if _is_undo else edit.is_in_scene
	if not ends_in_scene or (changed.is_empty() and edit.was_in_scene != edit.is_in_scene):
		return {}
	var goal := _reader.state_of(edit.object)
	for name: String in changed:
		if not _target(edit).has(name):
			goal.erase(name)
	if _target(edit).has(":parent"):
		goal.merge(edit.placements[0 if _is_undo else 1], true)
	goal.merge(_target(edit), true)
	return goal


func _having(name: String) -> Array[Edit]:
	return _edits.filter(func(edit: Edit) -> bool: return _target(edit).has(name))


func _set_owner(node: Node, owner: Variant) -> void:
	var possible: Node = owner if is_instance_valid(owner) and owner.is_ancestor_of(node) else null
	if node.owner != possible:
		node.owner = possible


func _restore_order(parent: Node, children: Array) -> void:
	var position := 0
	for child: Variant in children:
		if is_instance_valid(child) and child.get_parent() == parent:
			if child.get_index() != position:
				parent.move_child(child, position)
			position += 1


func _restore_links(edit: Edit) -> void:
	var target := _target(edit)
	for name: String in edit.names():
		if name == ":editable" and _root.is_ancestor_of(edit.object):
			_root.set_editable_instance(edit.object, target[name])
		elif name.begins_with(":group/") and target.has(name):
			edit.object.add_to_group(name.trim_prefix(":group/"), true)
		elif name.begins_with(":group/"):
			edit.object.remove_from_group(name.trim_prefix(":group/"))
		elif name.begins_with(":connection/"):
			_restore_connection(edit.before.get(name, edit.after.get(name)), target.get(name))


func _restore_connection(known: Dictionary, wanted: Variant) -> void:
	var source: Signal = known.signal
	if source.get_object() == null:
		return
	if source.is_connected(known.callable):
		source.disconnect(known.callable)
	if wanted:
		source.connect(wanted.callable, wanted.flags)


# Returns the properties that would not take their value.
func _restore_properties(edit: Edit, goal: Dictionary) -> Array:
	var object := edit.object
	if object is Resource:
		EditorInterface.set_object_edited(object, true)
	_empty(object, edit.names())
	var wrong := _differing(object, goal)
	for attempt in MAX_PASSES:
		for name: String in wrong:
			_assign(object, name, goal)
		wrong = _differing(object, goal)
		if wrong.is_empty():
			break
	for name: String in edit.metadata_orders[0 if _is_undo else 1]:
		if goal.has(name):
			object.remove_meta(name.trim_prefix("metadata/"))
			_assign(object, name, goal)
	return wrong


# Tracks, tiles, bones and the like can be added by setting properties, but not taken away.
func _empty(object: Object, changed: Array) -> void:
	if object is MultiMesh:
		object.instance_count = 0
	elif object is Resource and Layout.of(object).is_dynamic and object is not ShaderMaterial:
		object.reset_state()
	elif object is TileMapLayer and "tile_map_data" in changed:
		object.clear()
		object.update_internals()
	elif object is Skeleton3D and changed.any(func(name: String) -> bool: return "/name" in name):
		object.clear_bones()


func _differing(object: Object, goal: Dictionary) -> Array:
	var state := _reader.state_of(object)
	return goal.merged(state).keys().filter(
		func(name: String) -> bool:
			return _is_property(name) and Edit.differ(goal.get(name), state.get(name))
	)


func _assign(object: Object, name: String, goal: Dictionary) -> void:
	# A copy, or a later edit in place would change this step as well.
	var value: Variant = Cycles.rebuild([goal.get(name)].duplicate(true)[0])
	if name.begins_with("metadata/"):
		object.set_meta(name.trim_prefix("metadata/"), value)
	elif name == Pixels.NAME and Layout.of(object).has_pixels:
		Pixels.write(object, value)
	elif name == "code" and object is Shader:
		_set_code(object, value)
	elif goal.has(name):
		object.set(name, value)
	elif object is AnimationMixer and name.begins_with("libraries/"):
		object.remove_animation_library(name.trim_prefix("libraries/"))
	elif "shader_parameter" in name or "material_override" in name:
		object.set(name, null)


# The headless renderer never forgets a uniform, and materials save it as null, unless it is a
# texture. So each becomes one, until the code says otherwise.
func _set_code(shader: Shader, code: String) -> void:
	if DisplayServer.get_name() == "headless":
		var blank := "shader_type spatial;"
		for uniform: Dictionary in shader.get_shader_uniform_list():
			blank += " uniform sampler2D %s;" % uniform.name
		shader.code = blank
	shader.code = code


func _is_property(name: String) -> bool:
	return not name.begins_with(":")
