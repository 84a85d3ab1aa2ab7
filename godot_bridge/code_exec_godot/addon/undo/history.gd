@tool
extends RefCounted
## The runs that have a step in the editor's undo history, and taking one back.

signal passed_over(is_undone: bool, run_id: String)

const Step = preload("step.gd")
const MAX_RUNS = 1000
const WOULD_STAY = "the old value is not accepted for %s. Godot's own Undo takes back the rest"

# Weak, so that a step ends when the editor's history lets go of it.
var _steps: Dictionary[String, WeakRef] = {}


func add(run_id: String, step: Step) -> void:
	_steps[run_id] = weakref(step)
	step.passed_over.connect(passed_over.emit.bind(run_id))
	if _steps.size() > MAX_RUNS:
		_steps.erase(_steps.keys()[0])


## Returns null, or a refusal.
func undo(run_id: String) -> Variant:
	var step: Step = _steps[run_id].get_ref() if _steps.has(run_id) else null
	var obstacle := step.obstacle() if step else "its step is no longer in the editor's history"
	if obstacle.is_empty() and not step.is_undone:
		_choose_in_menu("ui_undo")
		obstacle = "" if step.is_undone else "the editor does not undo now, as during a drag"
		if step.is_undone and step.failures:
			obstacle = WOULD_STAY % "; ".join(step.failures.slice(0, 20))
			_choose_in_menu("ui_redo")
	if obstacle:
		return {"refusal": "The run cannot be undone: %s." % obstacle, "kind": "Blocked"}
	return null


# Scripts can reach only the scene's bare UndoRedo. Undoing there would leave the editor's own
# record of it behind, and with that Redo and the mark for unsaved work.
func _choose_in_menu(action: String) -> void:
	var shortcut := EditorInterface.get_editor_settings().get_shortcut(action)
	for bar in EditorInterface.get_base_control().find_children("*", "EditorTitleBar", true, false):
		for menu: PopupMenu in bar.find_children("*", "PopupMenu", true, false):
			for item in menu.item_count:
				if menu.get_item_shortcut(item) == shortcut:
					menu.id_pressed.emit(menu.get_item_id(item))
					return
