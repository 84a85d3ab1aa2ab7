@tool
extends RefCounted
## Answers the companion's messages about a run, the same in the editor and in the game.

const Helpers = preload("helpers.gd")
const Hooks = preload("hooks.gd")
const LogHook = preload("log_hook.gd")
const Place = preload("place.gd")
const Run = preload("run.gd")
const Support = preload("support.gd")
## These must not wait for the main thread.
const URGENT: Array[String] = ["stop", "flush"]

var _place: Place
var _notify: Callable
var _log_hook := LogHook.new()
var _hooks := Hooks.new()
var _support := Support.new()


## `notify` sends a method's name and its parameters to the companion, from any thread.
func _init(place: Place, notify: Callable) -> void:
	_place = place
	_notify = notify
	_log_hook.on_stray_error = func(text: String) -> void: notify.call("error", {"text": text})
	OS.add_logger(_log_hook)
	Engine.set_meta(Support.META, _support)
	Engine.set_meta(Hooks.META, _hooks)


func shut_down() -> void:
	answer("close", {})
	OS.remove_logger(_log_hook)
	Engine.remove_meta(Support.META)
	Engine.remove_meta(Hooks.META)


func is_open() -> bool:
	return _log_hook.run != null


func answer(method: String, params: Dictionary) -> Variant:
	var run := _log_hook.run
	if method == "open":
		answer("close", {})
		_set_run(Run.new(_place, _send_events))
	elif run == null:
		return {"refusal": "The run is no longer open.", "kind": "NotAvailable"}
	match method:
		"compile":
			return run.check(params.source)
		"invoke":
			return run.invoke(params.source, params.arguments, int(params.room))
		"step":
			return run.step(int(params.invocation), int(params.room))
		"stop":
			run.stop()
		"flush":
			run.flush()
		"close":
			run.close()
			_set_run(null)
	return null


func _set_run(run: Run) -> void:
	_log_hook.run = run
	_support.run = run
	_hooks.hearing = run.hearing if run else null
	Helpers.serve(run)


func _send_events(events: Array[Array]) -> void:
	_notify.call("events", {"events": events})
