@tool
extends RefCounted
## Answers the companion. Each `on_NAME` method takes the parameters of the message of that name,
## here, in the inspection or in the journal.

signal status_shown(text: String, offers_window: bool)

const Debugger = preload("debugger.gd")
const EditorPlace = preload("editor_place.gd")
const Files = preload("files.gd")
const Inspection = preload("inspection.gd")
const Journal = preload("../journal/journal.gd")
const Runner = preload("../run/runner.gd")
const Saves = preload("saves.gd")
const Tracker = preload("../watch/tracker.gd")

var debugger := Debugger.new()
var files := Files.new()
var place := EditorPlace.new(debugger, files.scenes)
var saves := Saves.new(place, files)
var runner: Runner
## When the budget of the run that is open ends, in `Time.get_ticks_msec()`.
var deadline_msec := 0

var _inspection := Inspection.new()
var _journal := Journal.new(files)
var _is_rollback := false
var _notify: Callable
var _is_game_run_open := false


func _init(notify: Callable) -> void:
	_notify = notify
	runner = Runner.new(place, notify)
	debugger.notified.connect(notify)
	_journal.passed_over.connect(_on_step_passed_over)
	place.resource_saved.connect(files.note_saved)


func is_run_open() -> bool:
	return runner.is_open() or _is_game_run_open


## Ends the run of a companion that has gone. Its edits still become an undo step.
func abandon_run() -> void:
	await _journal.abandon()
	if runner.is_open():
		if (await on_close({})).edits:
			_journal.on_add_step({"id": "", "title": "a run that was interrupted"})
	if _is_game_run_open:
		on_game({"method": "close", "params": {}})


func answer(method: String, params: Dictionary) -> Variant:
	var handler: Object = self
	for other: Object in [_inspection, _journal]:
		handler = other if other.has_method("on_" + method) else handler
	return await handler.call("on_" + method, params)


func on_ping(_params: Dictionary) -> Dictionary:
	if place.tracker == null:
		saves.by_hand.clear()
		_journal.forget_run()
	return _inspection.editor_state()


func on_warn(params: Dictionary) -> void:
	push_warning("Code Exec: " + params.text)


func on_tell(params: Dictionary) -> void:
	var toaster := EditorInterface.get_editor_toaster()
	toaster.push_toast("Code Exec: " + params.text, EditorToaster.SEVERITY_WARNING)
	print("Code Exec: " + params.text)


func on_status(params: Dictionary) -> void:
	status_shown.emit(params.text, params.offersWindow)


func on_unsaved(_params: Dictionary) -> bool:
	return await files.has_unsaved_scene()


func on_refresh(params: Dictionary) -> Dictionary:
	return await files.refresh(params.files, params.assets)


func on_open(params: Dictionary) -> void:
	deadline_msec = Time.get_ticks_msec() + int(params.budgetMs)
	place.tracker = Tracker.new()
	_is_rollback = params.rollback
	if _is_rollback:
		place.tracker.recording.unsaved_at_start = files.scenes.unsaved_paths()
	runner.answer("open", {})


func on_compile(params: Dictionary) -> Variant:
	return runner.answer("compile", params)


func on_invoke(params: Dictionary) -> Variant:
	return _advance("invoke", params)


func on_step(params: Dictionary) -> Variant:
	return _advance("step", params)


func on_release(_params: Dictionary) -> void:
	place.end_stretch()


func on_close(_params: Dictionary) -> Dictionary:
	place.end_stretch()
	runner.answer("close", {})
	var tracker := place.tracker
	await tracker.calm_down()
	place.tracker = null
	tracker.close()
	_journal.note_run(tracker.recording, _is_rollback)
	files.scenes.look()
	return tracker.recording.as_data().merged({"saved_by_hand": saves.by_hand})


func on_game(params: Dictionary) -> Variant:
	if params.method in ["open", "close"]:
		_is_game_run_open = params.method == "open" and debugger.obstacle().is_empty()
	return await debugger.ask(params.method, params.params)


func _advance(method: String, params: Dictionary) -> Variant:
	var report: Variant = runner.answer(method, params)
	# Python's stretch is many invocations long, and the companion says when it ends.
	if params.room:
		place.end_stretch()
	return report


func _on_step_passed_over(is_undone: bool, step_id: String) -> void:
	_notify.call("undone", {"id": step_id, "undone": is_undone})
