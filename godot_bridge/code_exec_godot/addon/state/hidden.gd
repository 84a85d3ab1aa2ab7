@tool
extends RefCounted
## Values that an object keeps but does not save, such as an unshaded material's roughness.
##
## A reload loses them, so an edit's `old` has a copy for undo. It is one text, with the resources
## that it needs, because it may neither conflict with anything nor be taken away by redo.

const Describer = preload("describer.gd")
const Document = preload("document.gd")
const Layout = preload("layout.gd")
const States = preload("states.gd")
const PREFIX = ":hidden/"
const SWITCHES: Array[String] = ["true", "false"]


## `old` has the object as it was before the edit.
static func add_to(edit: Dictionary, object: Object, old: States) -> void:
	# A control hides what it works out by itself.
	if object is Control or not edit.old.merged(edit.new).values().any(_may_hide):
		return
	var values := old.view.properties_of(object)
	var defaults := old.defaults_of(object)
	if _has_no_frames(object) and values.sprite_frames:
		edit.old[PREFIX + "animation"] = _copy_of(values.animation, old)
	for name: String in old.unsaved_names(object):
		if Layout.of(object).has(name) and States.differ(values[name], defaults.get(name)):
			edit.old[PREFIX + name] = _copy_of(values[name], old)


## Gives a goal those that the object has lost. Returns the edits that make their resources.
static func revive(goal: Dictionary, object: Object, states: States) -> Array:
	var edits := []
	for entry: String in goal.keys().filter(_is_hidden):
		var name := entry.trim_prefix(PREFIX)
		var copy: Dictionary = JSON.parse_string(goal[entry])
		goal.erase(entry)
		if name == "animation" and _has_no_frames(object):
			goal[name] = copy.value
			if not States.differ(str_to_var(copy.value), states.defaults_of(object).get(name)):
				goal.erase(name)
		elif not goal.has(name) and name in states.unsaved_names(object):
			goal[name] = copy.value
			edits.append_array(copy.parts.filter(_is_lost.bind(states.document)))
	return edits


static func _copy_of(value: Variant, old: States) -> String:
	var states := States.new(old.document, old.view)
	var copy := {"value": states.codec.encode(value), "parts": []}
	old.codec.linked_files.merge(states.codec.linked_files)
	var seen := 0
	while seen < states.codec.linked.size():
		var part: Object = states.codec.linked.values()[seen]
		seen += 1
		if part is Resource:
			var edit := Describer.edit_of(part, states)
			edit.new = states.of(part, {}, true)
			Describer.add_hints(edit, states)
			copy.parts.append(edit)
	return JSON.stringify(copy)


# Asking what is hidden is slow, and only a switch, a choice or a resource hides anything.
static func _may_hide(value: Variant) -> bool:
	return value is Dictionary or value is String and (value in SWITCHES or value.is_valid_int())


# Such a sprite saves the name of its animation, and refuses it on loading.
static func _has_no_frames(object: Object) -> bool:
	var is_a_sprite := object is AnimatedSprite2D or object is AnimatedSprite3D
	return is_a_sprite and object.sprite_frames == null


static func _is_hidden(name: String) -> bool:
	return name.begins_with(PREFIX)


static func _is_lost(edit: Dictionary, document: Document) -> bool:
	return document.find(edit.key) == null
