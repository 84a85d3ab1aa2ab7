@tool
extends RefCounted
## One run inside the engine: it loads and invokes the companion's scripts, and stops them.
##
## Those scripts test a flag before their statements, and return once it is set. Each class has its
## own, because a member is read several times faster than another script's variable.

signal stepped

const Hearing = preload("hearing.gd")
const Place = preload("place.gd")
const Values = preload("values.gd")
# No file is there. The folder exempts scripts from warnings as errors, and paths come round again
# because the engine never forgets one.
const SCRIPT_PATH = "res://addons/code_exec/snippet_%d.gd"
# Not in the project, or the editor would save the script there.
const RETIRED_PATH = "code-exec://retired.gd"
const PATHS = 100
# In the error with which a script leaves a statement halfway. checkpoints.py has it too.
const STOPPED = "the run has stopped"
const BATCH_EVENTS = 256
const UNLIMITED = 1 << 30

static var _count := 0
# Scripts that outlive their run, each with a weak reference to what still needs it.
static var _kept: Dictionary[GDScript, WeakRef] = {}
static var _lambda := RegEx.create_from_string(r"(?m)^\s*(?!static |func )\S.*\bfunc\b|\bfunc\s*\(")
# Mistakes in a script that the engine logs as errors of its own, dropping the operation.
static var _dropped := RegEx.create_from_string(
	r"is in read-only state|^Attempted to .* into a Typed|^Error calling .*(?:method|from)"
)

var place: Place
var hearing: Hearing
var is_stopped := false
var is_parked := false
var screenshots := 0
var printed_lines := 0
## What the snippet has put into an undo action of its own, and not yet committed.
var action: Array[Callable] = []

var _send_events: Callable
var _path: String
var _scripts: Dictionary[String, GDScript] = {}
var _script: GDScript
var _flags: Array[Array] = []
var _handles := {}
var _outcomes: Array[Array] = []
var _events: Array[Array] = []
var _lock := Mutex.new()
var _is_compiling := false
var _compile_errors: Array[Array] = []
var _fault := {}
var _awaiting_at := []
var _has_muted := false


func _init(where: Place, send_events: Callable) -> void:
	place = where
	hearing = Hearing.new(where, refuse)
	_send_events = send_events
	_count += 1
	_path = SCRIPT_PATH % (_count % PATHS)


## Each frame is `[file, line, function]`, the innermost first.
static func frames_of(backtraces: Array[ScriptBacktrace]) -> Array[Array]:
	var frames: Array[Array] = []
	for trace in backtraces:
		for i in trace.get_frame_count():
			frames.append(
				[trace.get_frame_file(i), trace.get_frame_line(i), trace.get_frame_function(i)]
			)
	return frames


## The errors of a script that must not run. One of our own keeps it from loading.
func check(source: String) -> Array:
	_load(source + "var __never: __Never\n")
	return _compile_errors.filter(func(error: Array) -> bool: return "__Never" not in error[1])


## Calls the script's `__main`. `room` bounds the value; with 0 it is whole, with handles.
func invoke(source: String, arguments: Array, room: int) -> Dictionary:
	_fault = _fault if is_stopped else {}
	var started := Time.get_ticks_usec()
	if not _load(source):
		return {"compileErrors": _compile_errors}
	var compile_usec := Time.get_ticks_usec() - started
	_outcomes.append([])
	if not is_stopped:
		place.begin_stretch()
		hearing.begin_stretch()
		_drive(_script.new(), Values.decode(arguments, _handles), _outcomes[-1])
	return _report(_outcomes.size() - 1, room).merged({"compileUsec": compile_usec})


## Lets an invocation that awaits go on.
func step(invocation: int, room: int) -> Dictionary:
	if is_parked and not is_stopped:
		is_parked = false
		place.begin_stretch()
		hearing.begin_stretch()
		stepped.emit()
	return _report(invocation, room)


## Any thread.
func stop() -> void:
	_lock.lock()
	is_stopped = true
	_raise_flags()
	_lock.unlock()


## What the run leaves connected does nothing from here on, since no budget would cover it.
func close() -> void:
	stop()
	_unmute()
	hearing.close()
	_handles.clear()
	flush()
	_retire()
	_keep_for_lambdas()
	_flags.clear()
	_outcomes.clear()
	action.clear()


## Registers the flags of the script that is being set up, and returns the value for them.
func watch(instance: Object) -> bool:
	place.begin_stretch()
	_lock.lock()
	if instance:
		_flags.append([instance, &"__stop"])
	elif _flags.is_empty():
		_is_compiling = false
		_watch_class(_script, "")
	_lock.unlock()
	return is_stopped


## Ends the invocation with an error. The first one counts.
func fail(message: String, frames: Array = []) -> void:
	_lock.lock()
	if _fault.is_empty() and not is_stopped:
		var own := _own(frames if frames else _stack())
		_fault = {"message": message, "frames": own if own else _awaiting_at}
		if _flags:
			stop()
	_lock.unlock()


## Any thread. Ends the invocation because a call that it is about to make is not allowed.
func refuse(message: String) -> void:
	_lock.lock()
	fail(message)
	if _fault.get("message") == message:
		_fault.isRefusal = true
	_lock.unlock()


func fail_on(problem: String) -> void:
	if problem:
		fail(problem)


## A guard has found its flag set.
func note_halt() -> void:
	if is_stopped and _fault.is_empty():
		var frames := _own(_stack())
		if frames.any(_is_snippet):
			_fault = {"frames": frames}


func note_await() -> void:
	_awaiting_at = _own(_stack())


## Any thread. Says whether the error is the run's own.
func hear_error(text: String, type: int, origin: Array, frames: Array[Array]) -> bool:
	if STOPPED in text and is_stopped:
		note_halt()
		_mute()
		return true
	var is_parse_error: bool = origin[2] == "GDScript::reload"
	if _is_compiling and origin[0] == _path:
		_compile_errors.append([origin[1], text])
		return true
	hearing.side_effects.hear_error(origin[2])
	var own := _own(frames)
	var is_own := own.any(_is_snippet)
	if text.begins_with("Stack underflow"):
		# All that reaches a logger of an overflow, which the logger's own call suffers too.
		fail("Stack overflow. Check for infinite recursion.", frames)
		return true
	if type == Logger.ERROR_TYPE_SCRIPT and not is_own and frames.any(_is_deferred_call):
		fail("In a deferred call: " + text, frames)
	var is_dropped := is_own and _is_snippet(own[0]) and _dropped.search(text) != null
	if is_dropped or is_own and type == Logger.ERROR_TYPE_SCRIPT and not is_parse_error:
		fail(text, frames)
	elif not (is_own and is_stopped):
		var level := "warning" if type == Logger.ERROR_TYPE_WARNING else "error"
		emit(["engine", level, text, [origin] if is_parse_error else own.slice(0, 8)])
	return is_own


## Any thread. Events go out in batches, and a companion that falls behind slows the sender.
func emit(event: Array) -> void:
	_lock.lock()
	_events.append(event)
	if _events.size() >= BATCH_EVENTS or event[0] == "print" and event[2].length() > 4096:
		flush()
	_lock.unlock()


func flush() -> void:
	_lock.lock()
	var events := _events
	_events = []
	if events:
		_send_events.call(events)
	_lock.unlock()


func _load(source: String) -> bool:
	if _scripts.has(source):
		_script = _scripts[source]
		return true
	_retire()
	_script = GDScript.new()
	_script.source_code = source
	_script.set_path_cache(_path)
	_compile_errors = []
	_is_compiling = true
	var is_loaded := _script.reload() == OK
	_is_compiling = false
	if is_loaded:
		_scripts[source] = _script
	return is_loaded


# The engine caches a script under its path for good, unless another one takes that path over.
func _retire() -> void:
	if _script and _script.resource_path == _path:
		_script.take_over_path(RETIRED_PATH)


# The engine crashes when a lambda that goes away takes the last reference to its script with it.
func _keep_for_lambdas() -> void:
	for script: GDScript in _kept.keys():
		if _kept[script].get_ref() == null:
			_kept.erase(script)
	if _flags and _lambda.search(_script.source_code):
		# The last flag is the instance's. Those of inner classes have no instance to watch.
		_kept[_script] = weakref(_flags[-1][0] if _flags.size() == 2 else _script)


func _drive(instance: Object, arguments: Array, outcome: Array) -> void:
	outcome.append(instance)
	outcome.append(await instance.callv(&"__main", arguments))


func _report(invocation: int, room: int) -> Dictionary:
	_unmute()
	hearing.end_stretch()
	var outcome := _outcomes[invocation]
	var report := {"invocation": invocation}
	if outcome.size() == 2 and _fault.is_empty() and not is_stopped:
		report = _describe(outcome[1], room)
		outcome.clear()
	if _fault or is_stopped:
		report = {"fault": _fault.merged({"frames": _awaiting_at})}
	flush()
	return report


func _describe(value: Variant, room: int) -> Dictionary:
	if room == 0:
		return {"value": Values.new(null, UNLIMITED, _handles).encode(value)}
	place.settle()
	var values := Values.new(place.scene(), room)
	var report := {"value": values.encode(value), "type": Values.type_name(value)}
	if values.is_cut:
		report.length = len(value) if typeof(value) >= TYPE_DICTIONARY else str(value).length()
	return report


func _watch_class(script: GDScript, name: String) -> void:
	hearing.code.add_own(script)
	_flags.append([script, StringName("__stop_" + name)])
	var constants := script.get_script_constant_map()
	for inner: StringName in constants:
		if constants[inner] is GDScript and ("__stop_" + inner) in constants[inner]:
			_watch_class(constants[inner], inner)


# Each frame of a deep recursion may leave that way, and logging all their stacks takes seconds.
func _mute() -> void:
	_has_muted = true
	Engine.print_error_messages = false


func _unmute() -> void:
	if _has_muted:
		_has_muted = false
		Engine.print_error_messages = true


func _raise_flags() -> void:
	for flag in _flags:
		flag[0].set(flag[1], true)


func _stack() -> Array[Array]:
	return frames_of(Engine.capture_script_backtraces())


# The snippet's frames, with "" for their file, and the project's.
func _own(frames: Array) -> Array:
	var own := []
	for frame: Array in frames:
		if frame[0] == _path:
			own.append(["", frame[1], frame[2]])
		elif not frame[0].begins_with("res://addons/code_exec/"):
			own.append(frame)
	return own


func _is_deferred_call(frame: Array) -> bool:
	return frame[2] == "_make_deferred_calls"


func _is_snippet(frame: Array) -> bool:
	return frame[0] == ""
