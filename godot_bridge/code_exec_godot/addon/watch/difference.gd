@tool
extends RefCounted
## The journal's edits that lead from one snapshot to a later one of the same scene or resources.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Hidden = preload("../state/hidden.gd")
const Kept = preload("../state/kept.gd")
const Layout = preload("../state/layout.gd")
const Pixels = preload("../state/pixels.gd")
const Pointers = preload("../state/pointers.gd")
const Resets = preload("../state/resets.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")

## By document, and then by key.
var edits: Dictionary[Document, Dictionary] = {}
## The objects that came or went.
var kept: Array[Kept] = []
var lost: Array[String] = []

var _resets: Resets
var _before: Snapshot
var _after: Snapshot
var _pointers: Dictionary[Snapshot, Pointers] = {}
var _departed: Dictionary[int, bool] = {}
# They stand where nodes were freed for good. Undo cannot bring those back, so it must leave these.
var _successors: Dictionary[int, bool] = {}
var _came_or_went: Dictionary[int, bool] = {}


func _init(before: Snapshot, after: Snapshot, changed: Array[int]) -> void:
	_before = before
	_after = after
	_find_departures()
	if _successors:
		changed = changed.filter(func(id: int) -> bool: return not _successors.has(id))
	_came_or_went.merge(_departed)
	for id in changed:
		if not before.rows.has(id):
			_came_or_went[id] = true
	var touched := _touched_without_a_trace()
	# Keys come first, and from the old scene: that is where an inherited node had its path.
	for id: int in _departed.keys() + changed:
		if before.rows.has(id) and not before.holders.has(id):
			Document.of_scene(before.root).key_of(instance_from_id(id), before)
	for id in changed:
		if not touched.has(id):
			_add(instance_from_id(id), false)
	for id in touched:
		_add(instance_from_id(id), true)
	for id in _departed:
		_add(instance_from_id(id), true)


## The instance ids of what is new or differs. A resource that is no longer used is among them.
static func changed_between(before: Snapshot, after: Snapshot) -> Array[int]:
	var changed: Array[int] = []
	var stayed := 0
	for id in after.rows:
		var row: Variant = before.rows.get(id)
		stayed += int(row != null)
		if row != after.rows[id] if row != null else not after.holders.has(id):
			changed.append(id)
	for id: int in before.holders if stayed < before.rows.size() else {}:
		if before.rows.has(id) and not after.rows.has(id):
			if before.rows[id] != after.row_of(before.holders[id][0]):
				changed.append(id)
	return changed


func _find_departures() -> void:
	if _before.root == null:
		return
	for id in _before.rows:
		if _after.rows.has(id) or _before.holders.has(id):
			continue
		if is_instance_id_valid(id):
			_departed[id] = true
		else:
			_note_loss(_before.rows[id][Snapshot.PARENT], _before.rows[id][Snapshot.NAME])


func _note_loss(parent: Variant, name: String) -> void:
	if not is_instance_valid(parent):
		return
	lost.append("the node %s, which was freed for good" % name)
	var successor: Node = parent.get_node_or_null(name)
	if successor and not _before.has(successor):
		for node: Node in [successor] + successor.find_children("*", "", true, true):
			if not _before.has(node):
				_successors[node.get_instance_id()] = true


# Objects whose rows are equal and whose states are not: what they point at has come or gone, or
# is saved in another file now.
func _touched_without_a_trace() -> Dictionary[int, bool]:
	var touched: Dictionary[int, bool] = {}
	var gone := _came_or_went.keys()
	for id in _before.holders:
		var old: String = _before.source_of(_before.holders[id][0])
		var new: String = _before.holders[id][0].resource_path
		if old != new and (_is_a_file(old) or _is_a_file(new)):
			gone.append(id)
	for id: int in gone:
		for user: Variant in _before.users.get(id, []):
			if is_instance_valid(user) and _after.has(user):
				if _before.holders.has(id) and user is Node and _is_sealed(user):
					continue  # it has the resource from its own scene
				touched[user.get_instance_id()] = true
	for id: int in _after.rows if _came_or_went else {}:
		if (
			not _after.holders.has(id)
			and _after.rows[id][Snapshot.CONNECTIONS].any(_is_made_or_cut)
		):
			touched[id] = true
	return touched


func _is_sealed(node: Node) -> bool:
	return States.new(Document.of_scene(_after.root), _after).is_sealed(node)


func _is_made_or_cut(connection: Dictionary) -> bool:
	return _came_or_went.has(connection.signal.get_object_id()) and Snapshot.is_authored(connection)


func _is_a_file(path: String) -> bool:
	return path and "::" not in path


func _add(object: Object, is_thorough: bool) -> void:
	var was_there := _before.has(object)
	var is_there := _after.has(object) or object is Resource
	var document := Describer.document_of(object, _before if was_there else _after)
	if document == null or object is Resource and _has_changed_files(object):
		return
	var old := States.new(document, _before)
	var new := States.new(document, _after)
	var edit := Describer.edit_of(object, new if _after.has(object) else old)
	if _has_whole_edit(document, edit.key):
		return
	if was_there and is_there:
		_compare(edit, object, old, new, is_thorough)
		if _before.images.has(object.get_instance_id()):
			Pixels.pass_on_ids(_before.images[object.get_instance_id()], object)
	elif "/" in edit.key and not _is_origin_there(object, document, is_there):
		_add_overrides(edit, object, new if is_there else old, is_there)
	else:
		edit["new" if is_there else "old"] = (new if is_there else old).of(object, {}, true)
		kept.append(document.keep(edit.key))
		_note_pointers(edit, object, new if is_there else old)
	if edit.old != edit.new:
		_note(edit, document, [old, new])
		_add_parts(old, new.codec.linked, false)
		_add_parts(new, old.codec.linked, true)


# The paths that lead to a node as it comes or goes are not later work that hangs from it.
func _note_pointers(edit: Dictionary, node: Node, states: States) -> void:
	if not _pointers.has(states.view):
		_pointers[states.view] = Pointers.new(states.view)
	for pointer: Array in _pointers[states.view].leading_to(node):
		var name := Describer.pointer_name(pointer, states)
		edit.get_or_add("hints", {}).get_or_add("pointers", []).append(name)


func _has_changed_files(resource: Resource) -> bool:
	var old: String = _before.source_of(resource)
	return old != resource.resource_path and (_is_a_file(old) or _is_a_file(resource.resource_path))


func _is_origin_there(node: Node, document: Document, is_arriving: bool) -> bool:
	var origin := document.origin_of(node, _after if is_arriving else _before)
	return origin != null and (_before if is_arriving else _after).has(origin)


# A node that comes or goes with its instance is made by that, and has only its overrides.
func _add_overrides(edit: Dictionary, node: Node, states: States, is_arriving: bool) -> void:
	edit.old = {}
	edit.new = {}
	edit["new" if is_arriving else "old"] = states.overrides_of(node)
	edit.isImplied = true


func _compare(
	edit: Dictionary, object: Object, old: States, new: States, is_thorough: bool
) -> void:
	var rows := [_before.row_of(object), _after.row_of(object)]
	var defaults := old.defaults_of(object)
	is_thorough = is_thorough or _has_other_defaults(rows[0], rows[1])
	if is_thorough or rows[0].slice(Snapshot.EXTRAS) != rows[1].slice(Snapshot.EXTRAS):
		var same := {} if is_thorough else _unchanged(object)
		edit.old = old.of(object, same)
		edit.new = new.of(object, same)
		Describer.add_order_hints(edit, new)
		defaults = new.defaults_of(object).merged(defaults)
	else:
		# As when thousands of nodes are moved: only the class's own properties differ.
		var values := _changed_values(object, rows[0][Snapshot.VALUES], rows[1][Snapshot.VALUES])
		edit.old = old.encode_properties(object, values[0], defaults)
		edit.new = new.encode_properties(object, values[1], defaults)
	if _is_only_rounded(edit, object, new):
		edit.old.erase("transform")
		edit.new.erase("transform")
	for name: String in edit.old.keys():
		if not States.differ(edit.old[name], edit.new.get(name)):
			edit.old.erase(name)
			edit.new.erase(name)
	for name: String in edit.old.merged(edit.new):
		if not (edit.old.has(name) and edit.new.has(name)) and name[0] not in ":#":
			edit.get_or_add("defaults", {})[name] = Describer.shown(defaults.get(name), new)
	if object is Animation:
		Describer.add_tracks(edit, object, new)
	Hidden.add_to(edit, object, old)
	if object is Node and _after.root:
		_resets = _resets if _resets else Resets.new(_after.root)
		var resets := _resets.of(object, edit.old.merged(edit.new).keys())
		if resets:
			edit.get_or_add("hints", {}).resets = resets


# A save resets what is animated and then restores it, by way of angles. Where the last digits that
# this costs are saved, undo has to bring them back.
func _is_only_rounded(edit: Dictionary, object: Object, new: States) -> bool:
	if "/" not in edit.key or object is not Node3D or not new.is_sealed(object):
		return false
	var was: Transform3D = _before.properties_of(object).get("transform", Transform3D.IDENTITY)
	var now: Transform3D = _after.properties_of(object).get("transform", Transform3D.IDENTITY)
	return was != now and was.origin == now.origin and was.basis.is_equal_approx(now.basis)


# What need not be encoded, which for a mesh or a long list of children is most of the work.
func _unchanged(object: Object) -> Dictionary:
	var same := {}
	var values := [_before.properties_of(object), _after.properties_of(object)]
	for name: String in values[0]:
		if values[1].has(name) and not States.differ(values[0][name], values[1][name]):
			same[name] = true
	if object is Node and _came_or_went.is_empty():
		if _before.row_of(object)[Snapshot.CHILDREN] == _after.row_of(object)[Snapshot.CHILDREN]:
			same["#children"] = true
	return same


func _changed_values(object: Object, old: Array, new: Array) -> Array[Dictionary]:
	var changed: Array[Dictionary] = [{}, {}]
	var names: Array[String] = Layout.of(object).names
	for position in old.size():
		if (
			not is_same(old[position], new[position])
			and States.differ(old[position], new[position])
		):
			changed[0][names[position]] = old[position]
			changed[1][names[position]] = new[position]
	return changed


func _has_other_defaults(old: Array, new: Array) -> bool:
	var fields := [Snapshot.SCRIPT]
	if old.size() > Snapshot.PARENT:
		fields += [Snapshot.SOURCE, Snapshot.PARENT, Snapshot.OWNER]
	return fields.any(func(field: int) -> bool: return States.differ(old[field], new[field]))


# The resources that the states just made link to, and that the file lacks in the other snapshot.
func _add_parts(states: States, staying: Dictionary, is_arriving: bool) -> void:
	var other := _before if is_arriving else _after
	var document := states.document
	for key: String in states.codec.linked.keys():
		var part := states.codec.linked[key] as Resource
		if part == null or _has_whole_edit(document, key):
			continue
		# Not by `holders`, which also has the parts of a resource that was only looked up.
		if (other.has(part) or part in other.bulky) and not _is_a_file(other.source_of(part)):
			# Of another file's part Godot saves a copy.
			if staying.has(key) or Describer.document_of(part, other) == document:
				continue
		var inner := States.new(document, states.view)
		var edit := Describer.edit_of(part, inner)
		edit["new" if is_arriving else "old"] = inner.of(part, {}, true)
		kept.append(document.keep(key))
		if is_arriving:
			document.welcome(key, part)
		else:
			document.retire(key)
		_note(edit, document, [inner])
		_add_parts(inner, staying, is_arriving)


func _has_whole_edit(document: Document, key: String) -> bool:
	var edit: Variant = edits.get(document, {}).get(key)
	return edit != null and (edit.old == null or edit.new == null)


func _note(edit: Dictionary, document: Document, made_by: Array[States]) -> void:
	for states in made_by:
		Describer.add_hints(edit, states)
	edits.get_or_add(document, {})[edit.key] = edit
