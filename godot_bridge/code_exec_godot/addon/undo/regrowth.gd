@tool
extends RefCounted
## Takes back what a tool script does to the tree when undo or redo sets its properties.
##
## A script that builds saved nodes would free those that were just put back, and build others.

const Edit = preload("edit.gd")
const Restore = preload("restore.gd")
const Stretch = preload("stretch.gd")
const STRUCTURE: Array[String] = [":children", ":name", ":owner", ":parent"]

## The one under way. No run may start until it has ended, with this frame.
static var current: RefCounted

var _stretch: Stretch
var _history_moves := 0


func _init(root: Node, history: UndoRedo) -> void:
	_stretch = Stretch.new(root, {})
	history.version_changed.connect(_on_history_moved)
	_stretch.guard_departed.call_deferred()
	Stretch.at_end_of_frame(end)
	current = self


static func may_follow(edits: Array) -> bool:
	for edit: Edit in edits:
		var holder: Variant = (
			edit.after.get(":parent") if edit.is_in_scene else edit.before.get(":parent")
		)
		while edit.was_in_scene != edit.is_in_scene and is_instance_valid(holder):
			if holder.get_script() and holder.get_script().is_tool():
				return true
			holder = holder.get_parent()
	return false


func end() -> void:
	if current != self:
		return
	var edits := _stretch.finish()
	# After a jump over several steps, or a hand edit in the same frame, those edits are among these.
	if edits and _history_moves <= 1:
		_take_back(edits)
	current = null


func _take_back(edits: Array[Edit]) -> void:
	for edit in edits:
		for name: String in edit.names():
			if name not in STRUCTURE:
				edit.forget(name)
	var restoring := Restore.new(_stretch.root, edits.filter(_is_change), true)
	restoring.restore_tree()
	for edit in edits:
		if not edit.was_in_scene and is_instance_valid(edit.object) and edit.before.has(":parent"):
			edit.object.free()


func _on_history_moved() -> void:
	_history_moves += 1


func _is_change(edit: Edit) -> bool:
	return edit.object is Node and not edit.names().is_empty()
