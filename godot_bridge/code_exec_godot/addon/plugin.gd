@tool
extends EditorPlugin
## Code Exec's foothold in the editor. It starts the companion and serves its messages.

const Companion = preload("editor/companion.gd")
const Dock = preload("editor/dock.gd")
const Export = preload("editor/export.gd")
const Pace = preload("editor/pace.gd")
const Regrowth = preload("journal/regrowth.gd")
const Requests = preload("editor/requests.gd")
const Runner = preload("run/runner.gd")
const GAME_LOOP = "res://addons/code_exec/game/main_loop.gd"
const POLL_USEC = 400
const BUSY_POLL_USEC = 30
const SILENCE_MSEC = 5000

var _companion: Companion
var _requests: Requests
var _dock: Dock
var _export := Export.new()
var _pace := Pace.new()
var _progress_dialogs: Array[Node]
var _trouble := ""
var _is_serving := false
var _heard_usec := 0


func _enter_tree() -> void:
	_companion = Companion.new(_on_message, _on_link_lost)
	_requests = Requests.new(_notify)
	_requests.place.ask = _ask
	_dock = Dock.new()
	_companion.lost.connect(_requests.abandon_run)
	_companion.trouble_changed.connect(_on_trouble_changed)
	_requests.status_shown.connect(_dock.show_status)
	_dock.placed.connect(func(placement: Dictionary) -> void: _notify("placed", placement))
	_dock.item_rect_changed.connect(set_process.bind(true))
	_dock.visibility_changed.connect(set_process.bind(true))
	_dock.window_requested.connect(_notify.bind("openPanel", {}))
	_dock.editor_clicked.connect(_notify.bind("clicked", {}))
	scene_saved.connect(_requests.saves.note_scene_saved)
	scene_closed.connect(_requests.files.note_closed)
	scene_changed.connect(_requests.files.scenes.look.unbind(1))
	resource_saved.connect(_on_resource_saved)
	_progress_dialogs = get_tree().root.find_children("*", "ProgressDialog", true, false)
	add_dock(_dock)
	add_tool_menu_item(_dock.title, _dock.make_visible)
	add_debugger_plugin(_requests.debugger)
	add_export_plugin(_export)


func _exit_tree() -> void:
	_requests.abandon_run()
	_companion.stop()
	_requests.runner.shut_down()
	_pace.hurry(false)
	remove_export_plugin(_export)
	remove_debugger_plugin(_requests.debugger)
	remove_tool_menu_item(_dock.title)
	remove_dock(_dock)
	_dock.free()


func _process(_delta: float) -> void:
	# Saving a scene runs frames of its own, from inside a snippet too.
	if _is_serving or Regrowth.current or not _is_editor_ready():
		return
	_is_serving = true
	_pace.begin_frame()
	_companion.keep_running()
	if _companion.link.is_open():
		_dock.follow()
		_requests.files.frame_began.emit()
		_serve()
	_pace.end_frame(_requests.is_run_open())
	_is_serving = false
	# At rest it costs nothing. A message, or a change of the dock, wakes it.
	set_process(not _companion.link.is_at_rest() or _has_work())


func _apply_changes() -> void:
	_requests.saves.expect()


func _save_external_data() -> void:
	_requests.saves.note_resources_saved()


func _get_unsaved_status(for_scene: String) -> String:
	return "A run has edited this scene." if _requests.saves.is_edited_by_the_run(for_scene) else ""


func _run_scene(scene: String, arguments: PackedStringArray) -> PackedStringArray:
	var added := PackedStringArray(["--headless"] if DisplayServer.get_name() == "headless" else [])
	# A main loop of the project's own must stay, and then the game takes no snippets.
	if ProjectSettings.get_setting("application/run/main_loop_type") == "SceneTree":
		added.append_array(["--script", GAME_LOOP])
		if scene.is_empty():
			added.append_array(
				["--scene", ProjectSettings.get_setting("application/run/main_scene")]
			)
	return added + arguments


# Frames also pass in the middle of a save or an import, behind the progress dialog. And an editor
# that is starting has yet to learn the project's classes and to open its scenes.
func _is_editor_ready() -> bool:
	if _progress_dialogs.any(func(dialog: Node) -> bool: return dialog.visible):
		return false
	return _companion.link.is_open() or not EditorInterface.get_resource_filesystem().is_scanning()


func _has_work() -> bool:
	var is_awaited := _requests.files.frame_began.has_connections()
	return is_awaited or _pace.is_active() or _dock.needs_watching()


func _serve() -> void:
	var link := _companion.link
	var message := link.take()
	while link.is_open() and (message or _is_listening()):
		if message:
			_answer(message)
			_heard_usec = Time.get_ticks_usec()
			if not message.params.get("isIdle"):
				_pace.expect_more()
			if message.method == "close":
				_pace.draw_soon()
			if not _is_listening():
				break
		else:
			OS.delay_usec(BUSY_POLL_USEC if _silent_usec() < 1000 else POLL_USEC)
		message = link.take()
		if message and message.params.get("nextFrame"):
			link.put_back(message)
			break


func _answer(message: Dictionary) -> void:
	var link := _companion.link
	link.reply(message, await _requests.answer(message.method, message.params))


# During a stretch no frame may pass, or hand edits would count as the run's.
func _is_held() -> bool:
	if not _requests.place.is_in_stretch():
		return false
	var is_overdue := Time.get_ticks_msec() > _requests.deadline_msec + SILENCE_MSEC
	if is_overdue and _silent_usec() > SILENCE_MSEC * 1000:
		# Python is stuck in a call that nothing interrupts. The editor need not be.
		_companion.kill()
	return true


func _is_listening() -> bool:
	if Regrowth.current or _requests.place.tracker and _requests.place.tracker.is_waiting:
		return false
	var wants_frames := _requests.is_run_open() and _silent_usec() > Pace.LINGER_USEC
	return _is_held() or (_pace.is_listening() and not wants_frames)


func _silent_usec() -> int:
	return Time.get_ticks_usec() - _heard_usec


func _ask(method: String, params: Dictionary) -> Dictionary:
	return _companion.link.ask(method, params)


func _notify(method: String, params: Dictionary) -> void:
	_companion.link.notify(method, params)


# On the link's thread.
func _on_message(message: Dictionary) -> void:
	if message.method in Runner.URGENT:
		_requests.runner.answer(message.method, {})
	else:
		_pace.note_arrival()
		_companion.link.queue(message)
		set_process.call_deferred(true)


# On the link's thread.
func _on_link_lost() -> void:
	_requests.runner.answer("stop", {})
	set_process.call_deferred(true)


func _on_resource_saved(resource: Resource) -> void:
	_requests.saves.note_resource_saved(resource.resource_path)


func _on_trouble_changed(text: String) -> void:
	if text and text != _trouble:
		push_warning(text)
		_dock.show_status(text)
	_trouble = text
