@tool
extends RefCounted
## Answers the companion. Each `on_NAME` method takes the parameters of the message of that name,
## here or in the journal.

signal status_shown(text: String, offers_window: bool)

const ClassInfo = preload("class_info.gd")
const Debugger = preload("debugger.gd")
const EditorPlace = preload("editor_place.gd")
const Files = preload("files.gd")
const Journal = preload("../journal/journal.gd")
const Runner = preload("../run/runner.gd")
const Saves = preload("saves.gd")
const Tracker = preload("../watch/tracker.gd")
const Values = preload("../run/values.gd")

var debugger := Debugger.new()
var files := Files.new()
var place := EditorPlace.new(debugger, files.scenes)
var saves := Saves.new(place, files)
var runner: Runner
## When the budget of the run that is open ends, in `Time.get_ticks_msec()`.
var deadline_msec := 0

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
	var handler: Object = _journal if _journal.has_method("on_" + method) else self
	return await handler.call("on_" + method, params)


func on_hello(_params: Dictionary) -> Dictionary:
	return {
		"project": ProjectSettings.globalize_path("res://"),
		"engineVersion": Engine.get_version_info().string,
		"executable": OS.get_executable_path(),
		"display": DisplayServer.get_name(),
		"uptime": Time.get_ticks_msec() / 1000.0,
		"classes": ClassDB.get_class_list(),
		"voidMethods": ClassInfo.void_methods(),
	}


func on_ping(_params: Dictionary) -> Dictionary:
	if place.tracker == null:
		saves.by_hand.clear()
		_journal.forget_run()
	return _editor_state()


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


func on_view(_params: Dictionary) -> Dictionary:
	var selection := []
	for node in EditorInterface.get_selection().get_selected_nodes():
		var path := Values.describe(node, EditorInterface.get_edited_scene_root())
		selection.append({"path": path, "type": Values.type_name(node)})
	return _editor_state().merged({"selection": selection})


func on_select(params: Dictionary) -> void:
	# The Scene dock drops part of a selection that comes before it has shown the last edit.
	await Engine.get_main_loop().process_frame
	var root := EditorInterface.get_edited_scene_root()
	EditorInterface.get_selection().clear()
	for path: String in params.paths:
		if root and root.has_node(path):
			EditorInterface.get_selection().add_node(root.get_node(path))


func on_names(_params: Dictionary) -> Dictionary:
	var root := EditorInterface.get_edited_scene_root()
	return ClassInfo.names().merged({"sceneType": Values.type_name(root) if root else "Node"})


func on_classes(params: Dictionary) -> Dictionary:
	return ClassInfo.describe(params.names)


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


func _editor_state() -> Dictionary:
	return {"level": _level(), "playing": EditorInterface.is_playing_scene()}


func _level() -> Variant:
	var root := EditorInterface.get_edited_scene_root()
	if root == null:
		return null
	return root.scene_file_path if root.scene_file_path else "%s (not saved yet)" % root.name


func _on_step_passed_over(is_undone: bool, step_id: String) -> void:
	_notify.call("undone", {"id": step_id, "undone": is_undone})
