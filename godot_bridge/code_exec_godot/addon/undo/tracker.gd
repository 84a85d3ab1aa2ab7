@tool
extends RefCounted
## Tracks one run's edits, stretch by stretch and scene by scene.

signal frame_ended

const Report = preload("report.gd")
const Snapshot = preload("snapshot.gd")
const Step = preload("step.gd")
const Stretch = preload("stretch.gd")
const Tweens = preload("tweens.gd")
const DRIFTED = (
	"Between the run's frames a timer, a coroutine, the engine or the designer changed %s. "
	+ "That is not tracked, and neither undo nor a rollback takes it back."
)

var id: String
var is_rollback: bool
## The stretch under way, if there is one and a scene is open.
var stretch: Stretch
## Whether the snippet has left its stretch, which lasts until the end of this frame.
var is_waiting := false
## After `close`, the step that undoes the run, if one does.
var undo_step: Step

var _title: String
var _steps: Array[Step] = []
var _step: Step
var _notes: Array[String] = []
var _lost: Array[String] = []
var _tree := Engine.get_main_loop() as SceneTree
var _tweens := Tweens.new()
# The scene as the last stretch left it, and the paths of what has changed outside of the stretches.
var _left: Snapshot
var _drifted: Dictionary[String, bool] = {}
var _first_root := EditorInterface.get_edited_scene_root()


func _init(run_id: String, title: String, rollback: bool) -> void:
	id = run_id
	_title = "Code Exec: " + title
	is_rollback = rollback


func begin_stretch() -> void:
	var root := EditorInterface.get_edited_scene_root()
	if stretch and not is_same(stretch.root, root):
		_cut_stretch_short()
	if is_waiting or stretch == null:
		_tweens.before_snippet()
	is_waiting = false
	if root == null or stretch:
		return
	var known := _steps.find_custom(func(step: Step) -> bool: return is_same(step.root, root))
	if known < 0:
		_steps.append(Step.new(root))
	_step = _steps[known]
	_step.begin_stretch()
	stretch = Stretch.new(root, _step.departed)
	if _left and _left.has(root):
		for path in stretch.before.changed_since(_left):
			_drifted[path] = true


## Where the snippet may have left something to the rest of the frame, the stretch takes that in.
## The editor reads no input until the next frame, so no hand edit gets into it.
func end_stretch() -> void:
	if stretch == null or is_waiting:
		return
	if is_instance_valid(stretch.root):
		stretch.settle()
		_tweens.after_snippet()
		is_waiting = stretch.has_aftermath() or _tweens.are_left()
	if is_waiting:
		stretch.guard_departed()
		Stretch.at_end_of_frame(_on_frame_ended)
	else:
		_finish_stretch()


## A step that came after the snippet's own save would leave the saved scene marked as unsaved.
func commit_all() -> void:
	var was_in_stretch := stretch != null
	var was_waiting := is_waiting
	_finish_stretch()
	for step in _steps:
		if is_instance_valid(step.root) and not is_rollback:
			step.commit(_title)
	if was_in_stretch:
		begin_stretch()
	if was_waiting:
		end_stretch()


## Returns once nothing that the run has set going is left to happen.
func calm_down() -> void:
	_finish_tweens()
	if is_waiting:
		await frame_ended


func close() -> Dictionary:
	_finish_tweens()
	_cut_stretch_short()
	var report := Report.new()
	var edited: Array[Step] = []
	for step in _steps:
		if step.edits and not is_instance_valid(step.root):
			_lost.append("the edits to %s, which was closed or reloaded" % step.scene_path)
		elif step.edits:
			_lost.append_array(step.freed_nodes())
			report.add(step.root, step.edits.values())
			_finish(step)
			edited.append(step)
	if not is_same(_first_root, EditorInterface.get_edited_scene_root()):
		_notes.append("Another scene is open now. Opening it cannot be undone.")
	if _drifted:
		_notes.append(DRIFTED % ", ".join(_drifted.keys().slice(0, Snapshot.MAX_NAMED)))
	var changes := report.changes
	if is_rollback:
		changes.unreverted = _lost
	elif edited or _lost:
		_judge_undo(edited)
	return changes.merged({"undoable": undo_step != null, "notes": _notes.slice(0, 20)})


func _finish_stretch() -> void:
	var ended := stretch
	if ended and not is_waiting:
		_tweens.after_snippet()
	stretch = null
	is_waiting = false
	if ended:
		_step.add(ended.finish())
		_left = ended.after
		_notes.append_array(
			ended.notes.filter(func(note: String) -> bool: return note not in _notes)
		)
		_lost.append_array(ended.lost)


func _cut_stretch_short() -> void:
	if stretch and is_instance_valid(stretch.root):
		for path in stretch.queued_nodes():
			_lost.append("the node %s, which is queued for deletion" % path)
	_finish_stretch()


func _on_frame_ended() -> void:
	if is_waiting:
		_finish_stretch()
	if _tweens.are_left() and not _tree.physics_frame.is_connected(_follow_tweens):
		_tree.physics_frame.connect(_follow_tweens)
		_tree.process_frame.connect(_follow_tweens)
	frame_ended.emit()


func _follow_tweens() -> void:
	if _tweens.are_left() and stretch == null:
		begin_stretch()
		end_stretch()


# What they did after the run would be in no report and no step.
func _finish_tweens() -> void:
	if not _tweens.are_left():
		return
	begin_stretch()
	if _tweens.finish():
		_notes.append("A tween outlasted the run. It was skipped to its end, or stopped.")
	end_stretch()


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
