@tool
extends EditorDebuggerPlugin
## Carries the companion's messages to the running game and back, over Godot's debugger.

signal notified(method: String, params: Dictionary)
signal news_came

const NOT_RUNNING = "No game is running. Start one with `await play(path)`."

var _session: EditorDebuggerSession
var _panels: Array[Node] = []
var _halt_reason := ""
var _is_halted := false
var _answers := {}
var _count := 0


func _has_capture(capture: String) -> bool:
	return capture == "code_exec"


func _capture(message: String, data: Array, session_id: int) -> bool:
	match message:
		"code_exec:ready":
			_session = get_session(session_id)
		"code_exec:notify":
			notified.emit(data[0], data[1])
		"code_exec:answer":
			_answers[data[0]] = data[1]
			news_came.emit()
	return true


func _setup_session(session_id: int) -> void:
	var session := get_session(session_id)
	session.started.connect(_watch_halts)
	session.stopped.connect(_on_stopped.bind(session_id))


func is_starting() -> bool:
	return _session == null and not _is_halted


func forget_game() -> void:
	_session = null
	_is_halted = false
	news_came.emit()


## Why the game takes no snippet now, if it does not.
func obstacle() -> String:
	if _is_halted:
		return "The game is halted in the debugger: %s Continue it, or stop_play()." % _halt_reason
	if _session and _session.is_active():
		return ""
	return "The game takes no snippets yet." if EditorInterface.is_playing_scene() else NOT_RUNNING


func ask(method: String, params: Dictionary) -> Variant:
	_count += 1
	var number := _count
	var session := _session
	if session and session.is_active() and (method == "close" or not _is_halted):
		# An error would otherwise halt the game, and the run with it.
		if method == "open":
			session.send_message("set_ignore_error_breaks", [true])
		session.send_message("code_exec:ask", [number, method, params])
		if method == "close":
			session.send_message("set_ignore_error_breaks", [_is_ignoring_errors(session)])
	while not _answers.has(number):
		if obstacle() or session != _session:
			var has_ended := method != "open" and not _is_halted
			var reason := "The game ended during this run." if has_ended else obstacle()
			return {"refusal": reason, "kind": "NotAvailable"}
		await news_came
	var answer: Variant = _answers[number]
	_answers.erase(number)
	return answer


# The designer's Ignore Error Breaks shows only in the icon of its button.
func _is_ignoring_errors(session: EditorDebuggerSession) -> bool:
	var icon := EditorInterface.get_editor_theme().get_icon(&"NotificationDisabled", &"EditorIcons")
	var buttons := _panels[get_sessions().find(session)].find_children("*", "Button", true, false)
	return buttons.any(func(button: Button) -> bool: return button.icon == icon)


# A session's own signal does not say why the game has halted. That of its panel does.
func _watch_halts() -> void:
	var base := EditorInterface.get_base_control()
	_panels = base.find_children("*", "ScriptEditorDebugger", true, false)
	for panel in _panels:
		if not panel.is_connected(&"breaked", _on_breaked):
			panel.connect(&"breaked", _on_breaked)


func _on_breaked(is_halted: bool, _can_debug: bool, reason: String, _has_stack: bool) -> void:
	_is_halted = is_halted
	_halt_reason = reason.trim_suffix(".") + "."
	if is_halted and reason != "Breakpoint":
		notified.emit("error", {"text": "The game halted: " + reason})
	news_came.emit()


func _on_stopped(session_id: int) -> void:
	if _session == null or _session == get_session(session_id):
		forget_game()
