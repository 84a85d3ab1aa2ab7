@tool
extends RefCounted
## Tracks one run's edits, stretch by stretch and scene by scene.

const Report = preload("report.gd")
const Step = preload("step.gd")
const Stretch = preload("stretch.gd")

var id: String
var is_rollback: bool
## The stretch under way, if there is one and a scene is open.
var stretch: Stretch
## After `close`, the step that undoes the run, if one does.
var undo_step: Step

var _title: String
var _steps: Array[Step] = []
var _step: Step
var _notes: Array[String] = []
var _lost: Array[String] = []
var _first_root := EditorInterface.get_edited_scene_root()


func _init(run_id: String, title: String, rollback: bool) -> void:
	id = run_id
	_title = "Code Exec: " + title
	is_rollback = rollback


func begin_stretch() -> void:
	var root := EditorInterface.get_edited_scene_root()
	if root == null or stretch:
		return
	var known := _steps.find_custom(func(step: Step) -> bool: return is_same(step.root, root))
	if known < 0:
		_steps.append(Step.new(root))
	_step = _steps[known]
	_step.begin_stretch()
	stretch = Stretch.new(root)


func end_stretch() -> void:
	var ended := stretch
	stretch = null
	if ended and is_instance_valid(ended.root):
		_step.add(ended.finish())
		_notes.append_array(ended.notes)
		_lost.append_array(ended.lost)


## A step that came after the snippet's own save would leave the saved scene marked as unsaved.
func commit_all() -> void:
	var was_in_stretch := stretch != null
	end_stretch()
	for step in _steps:
		if is_instance_valid(step.root) and not is_rollback:
			step.commit(_title)
	if was_in_stretch:
		begin_stretch()


func close() -> Dictionary:
	end_stretch()
	var report := Report.new()
	var edited: Array[Step] = []
	for step in _steps:
		if step.edits and not is_instance_valid(step.root):
			_lost.append("the edits to %s, which was closed or reloaded" % step.scene_path)
		elif step.edits:
			report.add(step.root, step.edits.values())
			_finish(step)
			edited.append(step)
	if not is_same(_first_root, EditorInterface.get_edited_scene_root()):
		_notes.append("Another scene is open now. Opening it cannot be undone.")
	var changes := report.changes
	if is_rollback:
		changes.unreverted = _lost
	elif edited or _lost:
		_judge_undo(edited)
	return changes.merged({"undoable": undo_step != null, "notes": _notes.slice(0, 20)})


func _finish(step: Step) -> void:
	step.yield_to_hand_edits()
	if is_rollback:
		step.roll_back()
		_lost.append_array(step.failures)
	else:
		step.commit(_title)


func _judge_undo(edited: Array[Step]) -> void:
	if _lost:
		_notes.push_front("Undo cannot take back %s." % "; ".join(_lost.slice(0, 10)))
	elif edited.size() > 1:
		_notes.push_front("It edited several scenes. Each has a step in Godot's own history.")
	elif edited[0].met_hand_edits:
		_notes.push_front("The scene was edited by hand during the run. Use Godot's own Undo.")
	elif not edited[0].is_committed:
		_notes.push_front(
			"Its scene was never saved and is in another tab, so it has no undo step."
		)
	else:
		undo_step = edited[0]
