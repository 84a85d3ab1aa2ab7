@tool
extends RefCounted
## The tweens that a run has started: those that appear while its snippet has the main thread.

const LONGEST_SECONDS = 1e12
const SKIPPING_MSEC = 100

var _tree := Engine.get_main_loop() as SceneTree
var _own: Array[Tween] = []
var _known: Array[Tween] = []


func before_snippet() -> void:
	_known = _tree.get_processed_tweens()


func after_snippet() -> void:
	for tween in _tree.get_processed_tweens():
		if tween not in _known:
			_own.append(tween)
			_known.append(tween)


func are_left() -> bool:
	_own = _own.filter(func(tween: Tween) -> bool: return tween.is_valid())
	return not _own.is_empty()


## Says whether one was still running.
func finish() -> bool:
	var was_running := false
	for tween in _own:
		was_running = was_running or tween.is_running()
		if tween.is_running() and tween.get_loops_left() > 0:
			_skip(tween)
		tween.kill()
	return was_running


# In growing steps, since one step through countless loops would hold the editor.
func _skip(tween: Tween) -> void:
	var deadline := Time.get_ticks_msec() + SKIPPING_MSEC
	var seconds := 1.0
	while tween.is_running() and seconds < LONGEST_SECONDS and Time.get_ticks_msec() < deadline:
		tween.custom_step(seconds)
		seconds *= 2
