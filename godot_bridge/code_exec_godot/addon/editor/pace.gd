@tool
extends RefCounted
## Decides how long the editor's frame waits for the companion's next message.
##
## An editor sleeps between frames, for 100 ms when it is not focused. While agents are active, that
## time is spent listening instead. The engine takes it off its own sleep, so frames come as before.

const ACTIVE_USEC = 90_000_000
const LINGER_USEC = 3_000
const ANSWER_USEC = 5_000
const NEXT_RUN_USEC = 20_000
const MAX_LINGER_USEC = 30_000
const FOCUSED_SLEEP_USEC = 6_900

var _active_until := 0
var _frame_ended := 0
var _listening_until := 0
var _lingering_until := 0
var _own_sleep_usec := 0
var _closed_usec := 0
var _is_cut_short := false
var _is_series := false


func begin_frame() -> void:
	_listening_until = 0
	_is_cut_short = false
	if is_active() and OS.low_processor_usage_mode:
		# A little over the engine's own frame time, so that it has nothing left to sleep.
		var sleep_usec := maxi(_own_sleep_usec, OS.low_processor_usage_mode_sleep_usec)
		_listening_until = _frame_ended + int(sleep_usec * 1.1)
	_lingering_until = maxi(_listening_until, Time.get_ticks_usec()) + MAX_LINGER_USEC


func is_active() -> bool:
	return Time.get_ticks_usec() < _active_until


func is_listening() -> bool:
	return Time.get_ticks_usec() < _listening_until


## A run takes several messages, which should not each wait for a frame.
func expect_more() -> void:
	var now := Time.get_ticks_usec()
	_listening_until = mini(maxi(_listening_until, now + LINGER_USEC), _lingering_until)
	_active_until = now + ACTIVE_USEC


## Any thread.
func note_arrival() -> void:
	if _closed_usec:
		_is_series = Time.get_ticks_usec() - _closed_usec < NEXT_RUN_USEC
		_closed_usec = 0


## A run's edits are drawn once its answer has had time to arrive. Sooner the drawing would hold up
## that answer, and later the caller's next run. Runs that come back to back share a frame.
func draw_soon() -> void:
	_closed_usec = Time.get_ticks_usec()
	var wait_usec := NEXT_RUN_USEC if _is_series else ANSWER_USEC
	_listening_until = mini(_closed_usec + wait_usec, _lingering_until)
	_is_cut_short = true


## Call last. A run that awaits frames gets them at full speed, focused or not.
func end_frame(is_run_open: bool) -> void:
	_frame_ended = Time.get_ticks_usec()
	hurry(is_run_open or _is_cut_short)


func hurry(wanted: bool) -> void:
	if wanted and OS.low_processor_usage_mode_sleep_usec > FOCUSED_SLEEP_USEC + 1:
		_own_sleep_usec = OS.low_processor_usage_mode_sleep_usec
		OS.low_processor_usage_mode_sleep_usec = FOCUSED_SLEEP_USEC + 1
	elif not wanted and _own_sleep_usec:
		# A change of focus sets the sleep too, and then that value stands.
		if OS.low_processor_usage_mode_sleep_usec == FOCUSED_SLEEP_USEC + 1:
			OS.low_processor_usage_mode_sleep_usec = _own_sleep_usec
		_own_sleep_usec = 0
