@tool
extends RefCounted
## Decides, from the receiver's value, what a call or an assignment may write, and tells the place.
##
## Both languages come here before the write. On a node or a resource, a method counts as a write
## unless it is const, a property's getter or known to be harmless. On any other object, a getter's
## name is enough too. A method that a script defines is never trusted.

const Code = preload("code.gd")
const Indirect = preload("indirect.gd")
const Place = preload("place.gd")
const SideEffects = preload("side_effects.gd")
## Those of Array, Dictionary and the packed arrays. hooks.py has them too.
const CHANGE_A_COLLECTION: Array[StringName] = [
	&"append",
	&"append_array",
	&"assign",
	&"clear",
	&"erase",
	&"fill",
	&"get_or_add",
	&"insert",
	&"merge",
	&"pop_at",
	&"pop_back",
	&"pop_front",
	&"push_back",
	&"push_front",
	&"remove_at",
	&"resize",
	&"reverse",
	&"set",
	&"shuffle",
	&"sort",
	&"sort_custom",
]
## No method of these writes a scene or a resource, but for one that it is given. The first stands
## for the static methods of every class of the engine.
const INERT: Array[String] = [
	"GDScriptNativeClass",
	"ConfigFile",
	"DirAccess",
	"FileAccess",
	"OS",
	"RandomNumberGenerator",
	"RegEx",
	"ResourceLoader",
]
## hooks.py has it too.
const SITES = 4096

## For each site in the snippet, the last receiver that needs no more hearing there in this stretch.
## The snippet looks here by itself, which is several times faster than a call.
var seen := []
var code := Code.new()
var side_effects: SideEffects

var _place: Place
# For a class and a method that does nothing else, whether it writes its receiver.
var _ordinary: Dictionary[String, bool] = {}
var _indirect: Indirect
var _held := {}
var _lock := Mutex.new()
var _has_seen := false
var _has_threads := false


## `refuse` takes the reason why a call is not made.
func _init(place: Place, refuse: Callable) -> void:
	_place = place
	_indirect = Indirect.new(place)
	seen.resize(SITES)
	side_effects = SideEffects.new(place, refuse)


func begin_stretch() -> void:
	_forget()
	_indirect.watch_lasting()


func end_stretch() -> void:
	side_effects.report_save()
	_forget()


func close() -> void:
	side_effects.close()
	seen.fill(null)


## Says whether the call may be made. `holder` is what the receiver was taken from.
func before_call(
	site: int, receiver: Variant, method: StringName, arguments: Array, holder: Variant
) -> bool:
	if typeof(receiver) < TYPE_OBJECT:
		return true
	if not Thread.is_main_thread():
		# All was watched when the thread started.
		var is_object := is_instance_valid(receiver)
		return not is_object or side_effects.hear(receiver, method, arguments)
	side_effects.report_save()
	side_effects.has_refused = false
	if _hear(receiver, method, arguments):
		_remember(site, receiver)
	if holder != null and typeof(receiver) >= TYPE_DICTIONARY:
		_indirect.watch(holder)
	return not side_effects.has_refused


## `target[keys[0]][keys[1]]...` is about to be assigned to. A null key is one that is not known.
## With `awaits`, that happens in a later stretch.
func before_assignment(
	site: int, target: Variant, keys: Array, holder: Variant, awaits: bool
) -> void:
	if not Thread.is_main_thread():
		return
	side_effects.report_save()
	if typeof(target) != TYPE_OBJECT and holder != null:
		_hear_assignment(holder, [])
	if _hear_assignment(target, keys) and typeof(target) >= TYPE_OBJECT:
		_remember(site, target)
	if awaits:
		_indirect.note_lasting([target, _place.scene()])
		_indirect.let_sources_last()


## Something will be written, and there is no telling what.
func before_unknown_write() -> void:
	if Thread.is_main_thread():
		side_effects.report_save()
		_indirect.watch_collections()


func before_unseen_call() -> void:
	before_unknown_write()
	if Thread.is_main_thread():
		_place.watch_widely()


func note_source(source: Variant) -> void:
	if Thread.is_main_thread():
		_indirect.note_source(source)


## Keeps an argument for the hook of its call, which the engine evaluates after the arguments.
func hold(site: int, value: Variant) -> void:
	_lock.lock()
	_held[[site, OS.get_thread_caller_id()]] = value
	_lock.unlock()


func take_held(site: int) -> Variant:
	var key := [site, OS.get_thread_caller_id()]
	_lock.lock()
	var value: Variant = _held.get(key)
	_held.erase(key)
	_lock.unlock()
	return value


# These say whether the same again would tell nothing new.
func _hear(receiver: Variant, method: StringName, arguments: Array) -> bool:
	match typeof(receiver):
		TYPE_OBJECT:
			return is_instance_valid(receiver) and _hear_object(receiver, method, arguments)
		TYPE_CALLABLE:
			if method == &"callv" and arguments and arguments[0] is Array:
				return _hear_callable(receiver, arguments[0])
			return not method.begins_with("call") or _hear_callable(receiver, arguments)
		TYPE_SIGNAL:
			var name: StringName = receiver.get_name()
			if method in [&"emit", &"connect", &"disconnect"]:
				_hear(
					receiver.get_object(), &"emit_signal" if method == &"emit" else method, [name]
				)
				_hear_arguments(arguments)
			return false
	if method in CHANGE_A_COLLECTION or method.begins_with("encode_"):
		_indirect.watch_collections()
	return _hear_arguments(arguments)


func _hear_object(object: Object, method: StringName, arguments: Array) -> bool:
	var script: Script = object.get_script()
	if script or object is Script:
		var runs: Script = Code.script_of(object)
		if code.is_foreign(runs, &"_init" if method == &"new" else method):
			_place.watch_widely()
			return true
		if code.is_own(runs) and not ClassDB.class_has_method(object.get_class(), method):
			return _hear_own(object)
	var signature := object.get_class() + "." + method
	if method == &"new" or not script and arguments.is_empty() and _ordinary.has(signature):
		if _ordinary.get(signature):
			_place.watch(object)
		return true
	if _is_dispatch(object, method, arguments):
		return false
	var is_read := Code.only_reads(object.get_class(), method)
	var is_plain := side_effects.hear(object, method, arguments) and side_effects.is_plain(object)
	if object == ResourceLoader and arguments:
		note_source(arguments[0])
	elif method == &"get_open_scene_roots" and object.is_class("EditorInterface"):
		object.call(method).map(note_source)
	if (object is Node or object is Resource) and not side_effects.knows(object):
		_ordinary[signature] = not is_read
	if is_read or side_effects.has_refused:
		return is_plain and arguments.is_empty()
	if script and method in [&"set", &"set_indexed"] and code.has_foreign_code(script):
		_place.watch_widely()
	side_effects.note_write(object, method, arguments)
	if object.get_class() not in INERT:
		_place.watch(object)
	if object is Tween:
		_indirect.note_lasting(arguments)
	if object == ResourceSaver or object.is_class("EditorInterface"):
		# After a save or a change of scene, the next write must be heard again.
		_forget()
	_hear_arguments(arguments)
	return is_plain and arguments.is_empty()


# Hears the methods that run others, and says whether this is one.
func _is_dispatch(object: Object, method: StringName, arguments: Array) -> bool:
	var first: Variant = arguments[0] if arguments else null
	var is_named := _is_text(first)
	match method:
		&"call", &"call_deferred", &"call_thread_safe", &"call_deferred_thread_group" when is_named:
			_hear_object(object, first, arguments.slice(1))
		&"callv" when is_named and arguments[-1] is Array:
			_hear_object(object, first, arguments[-1])
		&"propagate_call" when is_named and object is Node:
			for node: Node in [object] + object.find_children("*", "", true, false):
				if node.has_method(first):
					_hear_object(node, first, [])
		&"emit_signal" when is_named:
			_hear_own(object)
			_place.watch(object)
			if (
				object.has_signal(first)
				and not object.get_signal_connection_list(first).all(_is_ours)
			):
				_place.watch_widely()
		&"call_group", &"call_group_flags", &"set_group", &"set_group_flags" when (
			object is SceneTree
		):
			_hear_group(object, method, arguments.slice(int(method.ends_with("flags"))))
		&"notify_group", &"notify_group_flags" when object is SceneTree:
			_place.watch_widely()
		&"start", &"add_task", &"add_group_task" when (
			object is Thread or object == WorkerThreadPool
		):
			_forget()
			_has_threads = true
			_place.watch_widely()
		&"execute", &"undo", &"redo", &"commit_action" when (
			object is Expression or object is UndoRedo
		):
			_place.watch_widely()
		_:
			return false
	return true


func _hear_group(tree: SceneTree, method: StringName, arguments: Array) -> void:
	if arguments.size() < 2 or not arguments.slice(0, 2).all(_is_text):
		_place.watch_widely()
		return
	for node in tree.get_nodes_in_group(arguments[0]):
		if method.begins_with("set"):
			_hear_assignment(node, [arguments[1]])
		else:
			_hear_object(node, arguments[1], arguments.slice(2))


# In a class of the snippet's, `position = ...` or an inherited method names no receiver.
func _hear_own(object: Object) -> bool:
	var script: Script = object.get_script()
	if code.is_own(script) and code.foreign_base(script):
		_place.watch_widely()
	if code.is_own(script) and (object is Node or object is Resource):
		_indirect.note_lasting(object)
		_place.watch(object)
	return true


func _hear_callable(callee: Callable, arguments: Array) -> bool:
	var object := callee.get_object()
	if object == null:
		# A global function, or a method of a collection.
		return callee.is_null() or _hear([], callee.get_method(), [])
	var runs: Script = Code.script_of(object)
	if runs and not object.has_method(callee.get_method()):
		if not code.is_own(runs):
			_place.watch_widely()
		return _hear_own(object)
	var given := arguments.slice(
		0, maxi(arguments.size() - callee.get_unbound_arguments_count(), 0)
	)
	return _hear_object(object, callee.get_method(), given + callee.get_bound_arguments())


# A method may write the objects that it is given, and call the functions.
func _hear_arguments(arguments: Array) -> bool:
	var is_plain := true
	for argument: Variant in arguments:
		if typeof(argument) == TYPE_CALLABLE:
			_hear_handed_over(argument)
		elif is_instance_valid(argument):
			_place.watch(argument)
		else:
			continue
		is_plain = false
	return is_plain


# It may never be called, so it leaves no note and asks for no file.
func _hear_handed_over(callee: Callable) -> void:
	var object := callee.get_object()
	if object == null:
		return
	var runs: Script = Code.script_of(object)
	if code.is_own(runs):
		_hear_own(object)
	elif runs and runs.is_tool() or object is Script:
		_place.watch_widely()
	elif not Code.only_reads(object.get_class(), callee.get_method()):
		_place.watch(object)


func _hear_assignment(target: Variant, keys: Array) -> bool:
	if typeof(target) >= TYPE_DICTIONARY:
		_indirect.watch_collections()
	elif not is_instance_valid(target):
		return true
	elif target is Script or target.get_script():
		_hear_setter(target, keys[0] if keys else null)
	else:
		side_effects.note_write(target, &"set", keys.slice(0, 1))
		_place.watch(target)
	if keys.size() < 2:
		return true
	if keys[0] == null:
		_indirect.watch_all_in(target)
		_indirect.watch_collections()
		return false
	var inner: Variant = _item(target, keys[0])
	_hear_assignment(inner, keys.slice(1))
	return typeof(target) == TYPE_OBJECT and typeof(inner) < TYPE_OBJECT


func _hear_setter(object: Object, property: Variant) -> void:
	var script: Script = object.get_script()
	if script and code.has_foreign_code(script):
		if (
			not _is_text(property)
			or code.is_foreign(script, property)
			or code.is_foreign(script, &"_set")
		):
			_place.watch_widely()
	_place.watch(object)


func _item(container: Variant, key: Variant) -> Variant:
	match typeof(container):
		TYPE_OBJECT:
			return container.get(key) if _is_text(key) else null
		TYPE_DICTIONARY:
			return container.get(key)
		TYPE_ARRAY when key is int or key is float:
			return container[key] if key < container.size() and -key <= container.size() else null
	return null


func _is_ours(connection: Dictionary) -> bool:
	var object: Object = connection.callable.get_object()
	return object != null and code.is_own(Code.script_of(object))


func _is_text(value: Variant) -> bool:
	return typeof(value) == TYPE_STRING or typeof(value) == TYPE_STRING_NAME


# Another thread may be reading `seen`, so with threads it stays empty.
func _remember(site: int, receiver: Variant) -> void:
	if site and not _has_threads and _place.is_in_stretch():
		seen[site] = receiver
		_has_seen = true


func _forget() -> void:
	if _has_seen:
		_has_seen = false
		seen.fill(null)
	code.forget_members()
	_indirect.forget()
