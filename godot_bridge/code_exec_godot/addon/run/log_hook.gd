@tool
extends Logger
## Hears all that the engine logs, on whichever thread logs it.

const Run = preload("run.gd")

## The run that is open, if there is one.
var run: Run
## Takes the text of each error that is no run's own.
var on_stray_error: Callable


func _log_message(message: String, error: bool) -> void:
	var listener := run
	if listener:
		listener.emit(["print", "error" if error else "info", message])


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	script_backtraces: Array[ScriptBacktrace]
) -> void:
	var text := rationale if rationale else code
	var frames := Run.frames_of(script_backtraces)
	var listener := run
	if listener and listener.hear_error(text, error_type, [file, line, function], frames):
		return
	if error_type != ERROR_TYPE_WARNING:
		var place: Array = frames[0] if frames and not file.begins_with("res://") else [file, line]
		on_stray_error.call("%s (%s:%d)" % [text.left(1000), place[0], place[1]])
