@tool
extends RefCounted
## Keeps the companion process, which holds all of Code Exec's logic, running beside the editor.

signal trouble_changed(text: String)
signal lost

const Link = preload("link.gd")
const MAX_FAILED_STARTS = 4
const RETRY_MSEC = 1000
const HEALTHY_MSEC = 10_000
const NOT_INSTALLED = (
	"Code Exec is not set up on this computer. With Python 3.11 or newer, run `pip install .`"
	+ " in a checkout of Code Exec, then `code-exec install` with this project's folder."
)
const NOT_STARTING = (
	"The Code Exec companion keeps exiting."
	+ " Run `code-exec doctor` in this project's folder, then enable the plugin again."
)

var link := Link.new()

var _on_message: Callable
var _on_lost: Callable
var _pid := 0
var _started_msec := -RETRY_MSEC
var _failed_starts := 0


func _init(on_message: Callable, on_lost: Callable) -> void:
	_on_message = on_message
	_on_lost = on_lost


## Call every frame.
func keep_running() -> void:
	if link.is_open() or _failed_starts >= MAX_FAILED_STARTS:
		return
	var age := Time.get_ticks_msec() - _started_msec
	if _pid == 0:
		if age >= RETRY_MSEC:
			_start()
	elif link.is_lost() or not OS.is_process_running(_pid):
		_failed_starts = _failed_starts + 1 if age < HEALTHY_MSEC else 0
		stop()
		lost.emit()
		if _failed_starts >= MAX_FAILED_STARTS:
			trouble_changed.emit(NOT_STARTING)
	else:
		link.admit()


func stop() -> void:
	link.close(kill)
	_pid = 0


func kill() -> void:
	if _pid > 0 and OS.is_process_running(_pid):
		OS.kill(_pid)


func _start() -> void:
	_started_msec = Time.get_ticks_msec()
	var python := _recorded_interpreter()
	if not FileAccess.file_exists(python):
		trouble_changed.emit(NOT_INSTALLED)
		return
	link = Link.new()
	link.on_message = _on_message
	link.on_lost = _on_lost
	# In the environment, because every user of the computer can read a command line.
	OS.set_environment("CODE_EXEC_LINK", "%d:%s" % [link.listen(), link.token])
	_pid = maxi(OS.create_process(python, ["-P", "-m", "code_exec_cli.companion", "godot"]), 0)
	OS.unset_environment("CODE_EXEC_LINK")
	trouble_changed.emit("" if _pid else NOT_INSTALLED)


func _recorded_interpreter() -> String:
	var folder := OS.get_environment("CODE_EXEC_HOME")
	if not folder and OS.get_name() == "Windows":
		folder = OS.get_environment("USERPROFILE").path_join("AppData/Local/CodeExec")
	elif not folder:
		folder = OS.get_environment("HOME").path_join(".local/state/code-exec")
	var record := folder.path_join("godot-python.txt")
	return FileAccess.get_file_as_string(record) if FileAccess.file_exists(record) else ""
