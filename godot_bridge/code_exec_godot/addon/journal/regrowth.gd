@tool
extends RefCounted
## Takes back what a tool script does to the tree when undo or redo sets its properties.
##
## A script that builds saved nodes would free those that were just put back, and build others.

signal ended

const Document = preload("../state/document.gd")
const Stretch = preload("../watch/stretch.gd")
const Writer = preload("writer.gd")
const STRUCTURE: Array[String] = ["#children", ":name", ":owner", ":parent"]

## The one under way. No run may start until it has ended, with this frame.
static var current: RefCounted

var _document: Document
var _stretch: Stretch
var _history_moves := 0


func _init(document: Document) -> void:
	_document = document
	_stretch = Stretch.new(document.root, {}, {}, null)
	var manager := EditorInterface.get_editor_undo_redo()
	manager.version_changed.connect(_on_history_moved)
	manager.history_changed.connect(_on_history_moved)
	_stretch.guard_departed.call_deferred()
	Stretch.at_end_of_frame(end)
	current = self


## Writes a scene's edits. Returns the writer, and what it could not spare.
static func write(document: Document, edits: Array) -> Array:
	var was_under_way := current != null
	if current:
		current.end()
	var writer := Writer.new(document, edits)
	writer.write_structure()
	if document.root and (was_under_way or edits.any(_is_under_a_tool.bind(document))):
		new(document)
	return [writer, writer.write_state()]


func end() -> void:
	if current != self:
		return
	var difference := _stretch.finish()
	# After a jump over several steps, or a hand edit in the same frame, those edits are among these.
	if difference and difference.edits.has(_document) and _history_moves <= 1:
		var edits: Array = difference.edits[_document].values().map(_structure_of)
		var writer := Writer.new(_document, Writer.inverse_of(edits))
		writer.write_structure()
	current = null
	ended.emit()


static func _is_under_a_tool(edit: Dictionary, document: Document) -> bool:
	var state: Variant = edit.new if edit.old == null else edit.old if edit.new == null else null
	var holder: Node = (
		document.find(state[":parent"].ref) if state and state.has(":parent") else null
	)
	while holder and holder != document.root.get_parent():
		if holder.get_script() and holder.get_script().is_tool():
			return true
		holder = holder.get_parent()
	return false


func _structure_of(edit: Dictionary) -> Dictionary:
	for name: String in edit.old.merged(edit.new) if edit.old != null and edit.new != null else {}:
		if name not in STRUCTURE:
			edit.old.erase(name)
			edit.new.erase(name)
	return edit


func _on_history_moved() -> void:
	_history_moves += 1
