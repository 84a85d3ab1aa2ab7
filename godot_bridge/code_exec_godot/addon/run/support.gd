@tool
extends RefCounted
## What the companion's scripts call behind the author's back. Their templates name it `__G`.
##
## They find it in the engine's metadata. If they preloaded it, Godot would parse it again for each.

const Run = preload("run.gd")
const Values = preload("values.gd")
const META = &"code_exec"
const MAX_OUTPUT_LINES = 20
const MAX_DEPTH = 950
const CALLS_PER_DEPTH_CHECK = 32

var run: Run

var _calls := 0


func scene() -> Node:
	var root := run.place.scene()
	if root == null:
		run.fail('No scene is open. Open or create one: await open_scene("res://a.tscn", "Node3D")')
	return root


## Stands for `print` and its kin. Once Godot's Output is full, each line in it stalls the editor.
func say(level: String, separator: String, ...values: Array) -> void:
	if run.is_stopped:
		return
	var text := separator.join(values)
	run.printed_lines += 1 + text.count("\n") + (text.length() >> 8)
	if run.printed_lines > MAX_OUTPUT_LINES:
		run.emit(["print", level, text + "\n"])
	elif level == "error":
		printerr(text)
	else:
		print(text)


func watch(instance: Object = null) -> bool:
	return run.watch(instance) if run else true


## The method, or if its call is refused a function that does nothing.
func heard(receiver: Variant, method: StringName, arguments := []) -> Callable:
	return bind(receiver, method) if _may_call(receiver, method, arguments) else _do_nothing


func halt() -> void:
	if run:
		run.note_halt()


## The engine's own overflow reaches no logger, and lets every caller go on.
func is_too_deep() -> bool:
	_calls += 1
	if _calls % CALLS_PER_DEPTH_CHECK:
		return false
	for trace in Engine.capture_script_backtraces():
		if trace.get_frame_count() > MAX_DEPTH:
			run.fail("Stack overflow. Check for infinite recursion.")
			return true
	return false


func note_await() -> void:
	run.note_await()


## Follows every await, and holds the snippet until its edits are tracked again.
func resume(value: Variant, is_stopped: bool) -> Variant:
	if is_stopped or run == null:
		await RefCounted.new().script_changed  # never
	elif not run.place.is_in_stretch():
		run.is_parked = true
		await run.stepped
	return value


func claim(node: Variant) -> Variant:
	if is_instance_valid(node) and node is Node:
		run.place.claim(node)
	return node


## Stands for `free()` and `queue_free()`, since undo cannot bring back a node that is freed.
func discard(object: Variant, method: StringName) -> void:
	if is_instance_valid(object) and object is Node:
		_may_call(object, method)
		run.fail_on(run.place.discard(object, method == &"free"))
	else:
		heard(object, method).call()


func discard_group(tree: SceneTree, group: StringName, method: StringName) -> void:
	for node: Variant in tree.get_nodes_in_group(group):
		if is_instance_valid(node):
			discard(node, method)


## Stands for `call_deferred()` and `set_deferred()`, whose edits would come after the tracking.
func defer(receiver: Variant, method: StringName, ...arguments: Array) -> void:
	var callee: Callable
	if receiver is Callable:
		callee = receiver
	else:
		callee = bind(receiver, &"set" if method == &"set_deferred" else arguments.pop_front())
	if _frees_a_node(callee):
		discard(callee.get_object(), &"queue_free")
	elif _may_call(callee, &"call", arguments):
		run.place.defer(_claiming(callee, arguments))


## Stands for the methods that build an action in the editor's history, and only carries that out.
## The run is a step already. A second one would hold nodes that the first frees, and crash.
func act(receiver: Variant, method: StringName, ...arguments: Array) -> void:
	if not (is_instance_valid(receiver) and receiver.is_class("EditorUndoRedoManager")):
		heard(receiver, method, arguments).callv(arguments)
	elif method == &"add_do_property":
		run.action.append(bind(arguments[0], &"set").bindv(arguments.slice(1)))
	elif method == &"add_do_method":
		run.action.append(_claiming(bind(arguments[0], arguments[1]), arguments.slice(2)))
	elif method == &"commit_action":
		var action := run.action
		run.action = []
		for callee: Callable in action if arguments.is_empty() or arguments[0] else []:
			if _frees_a_node(callee):
				discard(callee.get_object(), callee.get_method())
			elif _may_call(callee, &"call"):
				callee.call()


## Stands for the methods that put another scene into the editor, so that tracking follows at once.
func switch(receiver: Variant, method: StringName, ...arguments: Array) -> Variant:
	var result: Variant = heard(receiver, method, arguments).callv(arguments)
	run.place.scene()
	return result


## Unlike a direct call, a Callable may be asked for the value of a method that has none.
func bind(receiver: Variant, method: StringName) -> Callable:
	if typeof(receiver) in [TYPE_NIL, TYPE_OBJECT] and not is_instance_valid(receiver):
		run.fail("Cannot call method '%s' on a null value." % method)
	elif typeof(receiver) == TYPE_OBJECT and not receiver.has_method(method):
		var base := Values.type_name(receiver)
		run.fail("Invalid call. Nonexistent function '%s' in base '%s'." % [method, base])
	else:
		return Callable.create(receiver, method)
	return _do_nothing


## Unlike `=`, this fills a typed array or dictionary from a plain one.
func assign(object: Object, property: StringName, value: Variant) -> bool:
	if property not in object:
		return false
	run.hearing.before_assignment(0, object, [property], null, false)
	var old: Variant = object[property]
	if (old is Array or old is Dictionary) and typeof(old) == typeof(value):
		var typed: Variant = old.duplicate()
		typed.assign(value)
		value = typed
	object[property] = value
	return true


## A property's value in an array, an empty array for a method, or null for no such member.
func member(object: Object, name: StringName) -> Variant:
	if object.has_method(name):
		return []
	if object.has_signal(name):  # that of a script which does not run here is no property
		return [Signal(object, name)]
	return [object.get(name)] if name in object else null


func with_field(value: Variant, field: StringName, content: Variant) -> Variant:
	value[field] = content
	return value


func settle() -> void:
	run.place.settle()


func describe(value: Variant) -> String:
	settle()
	return Values.describe(value, run.place.scene())


func _may_call(receiver: Variant, method: StringName, arguments := []) -> bool:
	return run.hearing.before_call(0, receiver, method, arguments, null)


func _do_nothing(..._arguments: Array) -> void:
	pass


func _frees_a_node(callee: Callable) -> bool:
	return callee.get_object() is Node and callee.get_method() in [&"free", &"queue_free"]


func _claiming(callee: Callable, arguments: Array) -> Callable:
	if callee.get_method() in [&"add_child", &"add_sibling"] and arguments:
		claim(arguments[0])
	return callee.bindv(arguments)
