@tool
extends RefCounted
## Reads the present state of the journal's objects, and changes nothing. A scene that is not open
## is read from a copy that no tab shows.

const Dependents = preload("dependents.gd")
const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Driven = preload("../state/driven.gd")
const Layout = preload("../state/layout.gd")
const Reloaded = preload("reloaded.gd")
const Settings = preload("../state/settings.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const SCENES: Array[String] = ["tscn", "scn"]

var _states: Dictionary[String, States] = {}
var _dependents: Dictionary[Document, Dependents] = {}
var _driven: Dictionary[Document, Driven] = {}
var _reloaded: Dictionary[Node, Reloaded] = {}
var _copies: Array[Node] = []
# A part may read differently once its file's main resource is freed, as a tile set's source does.
var _mains := []


static func needs_a_tab(edit: Dictionary) -> bool:
	var is_shared: bool = edit.get("hints") and edit.hints.has("isShared")
	return edit.file.get_extension() in SCENES and not is_shared


## Those whose ids are lost get the node at their path, once all the others have theirs.
static func locate(edits: Array, document: Document) -> void:
	var missing := edits.filter(func(edit: Dictionary) -> bool: return not document.find(edit.key))
	for edit: Dictionary in missing if document.root else []:
		var key: String = edit.key.get_slice("/", 0)
		var hint: Variant = edit.hints.get("nodes", {}).get(key) if edit.get("hints") else null
		if hint:
			document.recognize(key, hint[0], hint[1])


func read(edits: Array, leaving: Array) -> Array:
	var by_file := {}
	for edit: Dictionary in edits:
		by_file.get_or_add(edit.file, []).append(edit)
	for file: String in by_file:
		if file != Settings.FILE:
			_states[file] = open(by_file[file])
	var readings := []
	for position in edits.size():
		readings.append(_read(edits[position], leaving[position]))
	close()
	return readings


## What stands in the way of nodes that are to get a parent or a name, as `[position, why, other]`.
func clashes(writes: Array) -> Array:
	var found := []
	var moving := {}
	for edit: Dictionary in writes:
		if edit.new == null or edit.new.has(":name") or edit.new.has(":parent"):
			moving[[edit.file, edit.key]] = edit
	for position in writes.size():
		var edit: Dictionary = writes[position]
		if edit.new == null or not moving.has([edit.file, edit.key]):
			continue
		if not _states.has(edit.file):
			_states[edit.file] = open(
				writes.filter(func(each: Dictionary) -> bool: return each.file == edit.file)
			)
		var clash := _clash(edit, _states[edit.file], moving)
		if clash:
			found.append([position] + clash)
	close()
	return found


## Those of the file that the edits are in, or null. They last until `close`.
func open(edits: Array) -> States:
	var path := Document.path_of(edits[0].file)
	var document: Document = Document.of_file(path)
	if document.root == null and edits.any(needs_a_tab) and FileAccess.file_exists(path):
		var scene := ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE) as PackedScene
		# The editor tells of a scene's flaws when it opens that.
		var was_printing := Engine.print_error_messages
		Engine.print_error_messages = false
		var copy: Node = scene.instantiate(PackedScene.GEN_EDIT_STATE_MAIN) if scene else null
		Engine.print_error_messages = was_printing
		if copy == null:
			return null
		_copies.append(copy)
		copy.scene_file_path = path
		States.settle(copy, scene.get_state())
		document = Document.of_copy(copy, path)
	_mains.append(document.find("."))
	locate(edits, document)
	return States.new(document, Snapshot.new(document.root))


func close() -> void:
	for copy in _copies:
		copy.free()


func _read(edit: Dictionary, is_leaving: bool) -> Dictionary:
	if edit.file == Settings.FILE:
		return {"state": Settings.read()}
	var states := _states[edit.file]
	if states == null:
		return {
			"state": null, "obstacle": "cannot be read, because the editor cannot load that file"
		}
	var is_gone := states.document.root == null and needs_a_tab(edit)
	var object: Object = null if is_gone else states.document.find(edit.key)
	if object == null:
		var is_implied: bool = (
			"/" in edit.key and not states.document.find(edit.key.get_slice("/", 0))
		)
		return {"state": {} if is_implied else null}
	var reading := {"state": states.of(object), "transient": states.private_names(object)}
	if edit.has("movedTo") and _has_a_twin_at(edit.movedTo, object, states):
		reading.obstacle = "was saved as a new node beside the inherited one. Remove that by hand"
	reading.defaults = _changeable_defaults(object, states)
	if is_leaving:
		reading.transient = reading.state.keys().filter(
			_is_not_in.bind(states.of(object, {}, true))
		)
		if not _dependents.has(states.document):
			_dependents[states.document] = Dependents.new(states.document)
		var known: Array = edit.hints.get("pointers", []) if edit.get("hints") else []
		reading.dependents = _dependents[states.document].of(object, known)
	if object is Node:
		if not _driven.has(states.document):
			_driven[states.document] = Driven.new(states.document.root)
		reading.transient += _driven[states.document].names_of(object)
	if states.document.root in _copies:
		reading.transient += States.unsettled_names(object)
	var root := states.document.root
	if root and edit.get("hints"):
		if not _reloaded.has(root):
			_reloaded[root] = Reloaded.new(root, root in _copies)
		_reloaded[root].excuse(reading, object, edit.hints, is_leaving)
	if object is Resource and Snapshot.is_bulky(object):
		reading.transient = reading.state.keys()
	return reading


# Those of a script or of an instanced scene, and one whose parts a merge has to know.
func _changeable_defaults(object: Object, states: States) -> Dictionary:
	var defaults := states.defaults_of(object)
	var of_class: Dictionary = Layout.of(object).defaults
	var found := {"transform": var_to_str(Transform3D.IDENTITY)} if object is Node3D else {}
	for name: String in {} if is_same(defaults, of_class) else defaults:
		var is_plain := typeof(defaults[name]) != TYPE_OBJECT and name[0] != ":"
		if is_plain and States.differ(defaults[name], of_class.get(name)):
			found[name] = Describer.shown(defaults[name], states)
	return found


# Godot saves an inherited node that has moved as a new one, and loading brings the old one back.
func _has_a_twin_at(path: String, node: Node, states: States) -> bool:
	var twin := states.document.root.get_node_or_null(path)
	return twin != null and twin != node and "/" not in states.document.key_of(twin, states.view)


func _is_not_in(name: String, state: Dictionary) -> bool:
	return not state.has(name)


func _clash(edit: Dictionary, states: States, moving: Dictionary) -> Array:
	if states == null or states.document.root == null:
		return []
	var document := states.document
	var node: Node = document.find(edit.key)
	var parent: Node = node.get_parent() if node and node != document.root else null
	if edit.new.has(":parent"):
		parent = document.find(edit.new[":parent"].ref)
	if parent == null or node == null and not edit.new.has(":name"):
		return []
	var name: String = str_to_var(edit.new[":name"]) if edit.new.has(":name") else String(node.name)
	var other := parent.get_node_or_null(name)
	if other and other != node and states.view.is_in_scene(other):
		var holder := Describer.edit_of(other, states)
		if not moving.has([edit.file, holder.key]):
			return ["cannot have the name %s, which another node has taken" % name, holder]
	var above := parent
	while node and above and above != node and above != document.root:
		if moving.has([edit.file, document.key_of(above, states.view)]):
			return []
		above = above.get_parent()
	if node and above == node:
		return ["cannot go under a node that was moved into it", Describer.edit_of(parent, states)]
	return []
