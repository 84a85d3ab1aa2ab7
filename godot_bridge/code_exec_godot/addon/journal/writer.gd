@tool
extends RefCounted
## Takes the objects of one file from their edits' `old` to their `new`.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Driven = preload("../state/driven.gd")
const Hidden = preload("../state/hidden.gd")
const Kept = preload("../state/kept.gd")
const Layout = preload("../state/layout.gd")
const Properties = preload("properties.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const Structure = preload("structure.gd")
# One setter may change another property, as a Control's anchors do its offsets. And what one object
# accepts may depend on another, as a material's parameters do on its shader.
const MAX_PASSES = 5

## The objects that come or go.
var kept: Array[Kept] = []

var _document: Document
var _edits: Array
var _structure: Structure
# By key, the whole state that each object is to have.
var _goals: Dictionary[String, Dictionary] = {}
# The same, as it was, for the resources that have no edit and that another's may disturb.
var _bystanders: Dictionary[String, Dictionary] = {}
# It keeps alive a resource that one object lets go of before another takes it.
var _before: States


func _init(document: Document, edits: Array) -> void:
	_document = document
	_edits = edits.duplicate()
	# Read first: moving a node may change properties that the edits do not.
	var states := _states()
	_before = states
	var driven := Driven.new(document.root) if document.root else null
	for edit: Dictionary in edits:
		var object := document.find(edit.key)
		if edit.new != null and edit.old != null and object:
			_goals[edit.key] = _goal_of(edit, states.of(object))
			_edits.append_array(Hidden.revive(_goals[edit.key], object, states))
			if object is Node:
				driven.pause_players_of(object, edit.old.merged(edit.new).keys())
			if object is TileSet:
				_note_bystanders(states)
	_structure = Structure.new(document, _edits)


static func inverse_of(edits: Array) -> Array:
	return edits.map(
		func(edit: Dictionary) -> Dictionary:
			return edit.merged({"old": edit.new, "new": edit.old}, true)
	)


## Makes, moves and removes. New objects have their values before they enter the scene.
func write_structure() -> void:
	var made := _structure.make()
	var states := _states()
	for edit: Dictionary in _edits:
		var object := _document.known(edit.key)
		if edit.old == null and object and _document.is_anothers(object):
			_goals[edit.key] = states.of(object)  # its values are for its own file to decide
		elif edit.old == null and object:
			_goals[edit.key] = _goal_of(edit, _private_state(object, states))
	for key in _in_order(made):
		var properties := Properties.new(_document, key, _goals[key])
		if _goals[key].has(":instance"):
			properties.write_overrides()
		else:
			properties.write()
	_structure.arrange()
	for edit: Dictionary in _edits:
		var object := _document.find(edit.key)
		if edit.new != null and object and not _goals.has(edit.key):
			_goals[edit.key] = _goal_of(edit, _states().of(object))
	kept = _structure.kept


## This comes after `write_structure`. Returns what would not take its value.
func write_state() -> Array[String]:
	var goals := _goals.merged(_bystanders)
	# A node that has left with its instance no longer knows what that gave it.
	for key: String in goals.keys():
		if _document.find(key) == null:
			goals.erase(key)
	var wrong := {}
	var writers: Dictionary[String, Properties] = {}
	for key in _in_order(goals.keys()):
		writers[key] = Properties.new(_document, key, goals[key])
	for attempt in MAX_PASSES:
		wrong.clear()
		var has_written := false
		for key in writers:
			var names := writers[key].write()
			has_written = has_written or writers[key].has_written
			if names:
				wrong[key] = names
		if not has_written or wrong.is_empty() and _bystanders.is_empty() and attempt:
			break
	var failures: Array[String] = []
	for key: String in wrong:
		if _bystanders.has(key):
			failures.append("%s, which %s needs" % [wrong[key][0], _document.find(key).get_class()])
	return failures


## The edits that take back what `write_state` could not spare.
func repairs() -> Array:
	var edits := []
	for key in _bystanders:
		var states := _states()
		var object := _document.find(key)
		var edit := Describer.edit_of(object, states)
		edits.append(edit.merged({"old": states.of(object), "new": _bystanders[key]}, true))
	return edits


func _states() -> States:
	return States.new(_document, Snapshot.new(_document.root))


func _goal_of(edit: Dictionary, present: Dictionary) -> Dictionary:
	for name: String in edit.old if edit.old else {}:
		present.erase(name)
	return present.merged(edit.new, true)


func _private_state(object: Object, states: States) -> Dictionary:
	var state := {}
	var names := states.private_names(object)
	var values := states.view.properties_of(object) if names else {}
	for name: String in names:
		state[name] = states.codec.encode(values[name])
	return state


# A tile set's layers are also in the tiles of all of its sources.
func _note_bystanders(states: States) -> void:
	var edited := _edits.map(func(edit: Dictionary) -> String: return edit.key)
	for key: String in states.codec.linked.keys():
		if states.codec.linked[key] is TileSetSource and key not in edited:
			_bystanders[key] = states.of(states.codec.linked[key])


# As a file is loaded: a resource before whatever uses it, and nodes last. But a tile refuses data
# for a layer that its tile set lacks, so sources come after that.
func _in_order(keys: Array) -> Array[String]:
	var order: Dictionary[String, bool] = {}
	var unseen := {}
	for key: String in keys:
		if _document.known(key) is Resource:
			unseen[key] = true
	for key: String in unseen.keys():
		if _document.known(key) is not TileSetSource:
			_add_in_order(key, unseen, order)
	for key: String in unseen.keys():
		_add_in_order(key, unseen, order)
	for key: String in keys:
		order[key] = true
	return Array(order.keys(), TYPE_STRING, &"", null)


func _add_in_order(key: String, unseen: Dictionary, order: Dictionary[String, bool]) -> void:
	if not unseen.erase(key):
		return
	for used in _keys_in(_goals.get(key, {}).values()):
		if _document.known(used) is not TileSetSource:
			_add_in_order(used, unseen, order)
	order[key] = true


func _keys_in(values: Array) -> Array[String]:
	var keys: Array[String] = []
	for value: Variant in values:
		if value is Dictionary and value.has("ref"):
			keys.append(value.ref)
		elif value is not String:
			keys.append_array(_keys_in(value.values() if value is Dictionary else value))
	return keys
