@tool
extends RefCounted
## Gives one object the properties, groups and connections of a state.

const Codec = preload("../state/codec.gd")
const Cycles = preload("../state/cycles.gd")
const Document = preload("../state/document.gd")
const Emptying = preload("emptying.gd")
const Layout = preload("../state/layout.gd")
const Pixels = preload("../state/pixels.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")

var has_written := false

var _document: Document
var _object: Object
var _goal: Dictionary
var _states: States
var _present: Dictionary
# It keeps alive the resources that the object lets go of when it is emptied.
var _first: States
# Whether it had reached its goal when it was last read.
var _is_settled := false


func _init(document: Document, key: String, goal: Dictionary) -> void:
	_document = document
	_object = document.known(key) if key != "." else document.find(key)
	_goal = goal


## Returns the names that still differ.
func write() -> Array:
	has_written = false
	if _is_settled and Snapshot.new(_document.root).row_of(_object) == _states.view.row_of(_object):
		return []
	var wrong := _differing()
	_first = _states
	if "script" in wrong:
		_assign("script")
		wrong = _differing()
	if wrong and not Emptying.must_come_first(_object):
		for name: String in wrong:
			_assign(name)
		wrong = _differing()
	if (wrong or _is_out_of_order()) and Emptying.empty(_object):
		wrong = _differing()
	for name: String in wrong:
		_assign(name)
	if _object is Theme:
		_add_empty_items()
	if _is_out_of_order():
		_order_metadata()
	wrong = _differing() if wrong else wrong
	_is_settled = wrong.is_empty()
	return wrong


## Only the script and its variables, for `_ready` to find. While an instance is outside of the
## scene, all that its own scene gives it would seem to be wrong.
func write_overrides() -> void:
	_states = States.new(_document, Snapshot.new(_document.root))
	for name: String in {"script": true}.merged(_goal):
		if _goal.has(name) and name.is_valid_unicode_identifier():
			if not Layout.of(_object).has(name):
				_assign(name)


# In the order in which a file has them, since one may make room for the next.
func _differing() -> Array:
	_states = States.new(_document, Snapshot.new(_document.root))
	_present = _states.of(_object, {"#children": true})
	var wrong := _goal.merged(_present).keys().filter(_differs)
	if wrong.size() < 2:
		return wrong
	var ranks := {"script": 0}
	for name: String in Array(Layout.of(_object).names) + _goal.get("#properties", []) + wrong:
		ranks.get_or_add(name, ranks.size())
	wrong.sort_custom(
		func(first: String, second: String) -> bool: return ranks[first] < ranks[second]
	)
	return wrong


func _differs(name: String) -> bool:
	if name[0] == "#" or name[0] == ":" and "/" not in name:
		return false
	if name[0] == ":" and not _states.view.is_in_scene(_object):
		return false
	return States.differ(_goal.get(name), _present.get(name))


func _is_out_of_order() -> bool:
	var wanted: Array = _goal.get("#properties", [])
	var present: Array = _present.get("#properties", [])
	if wanted == present:
		return false
	var names := {}
	for name: String in wanted:
		names[name] = true
	# An object may list a property that has no value, and such a one is only in the order.
	return (
		present.any(func(name: String) -> bool: return not names.has(name))
		or (wanted.filter(present.has) != present)
	)


func _order_metadata() -> void:
	for name: String in _goal.get("#properties", []):
		var key := name.trim_prefix("metadata/")
		if key != name and _object.has_meta(key):
			var value: Variant = _object.get_meta(key)
			_object.remove_meta(key)
			_object.set_meta(key, value)


func _assign(name: String) -> void:
	has_written = true
	if name.begins_with(States.CONNECTION):
		_connect(name)
		return
	var value: Variant = _value_of(name)
	if name.begins_with(States.GROUP):
		if value:
			_object.add_to_group(name.trim_prefix(States.GROUP), true)
		else:
			_object.remove_from_group(name.trim_prefix(States.GROUP))
	elif name.begins_with("metadata/"):
		_object.set_meta(name.trim_prefix("metadata/"), value)
	elif name == Pixels.NAME and Layout.of(_object).has_pixels:
		Pixels.write(_object, value if value else [])
	elif name == "code" and _object is Shader:
		_set_code(value)
	elif name == "tile_map_data" and _object is TileMapLayer:
		# A cell that it has already would keep its place in the data.
		_object.clear()
		_object.update_internals()
		_object.tile_map_data = value
	elif value != null or Emptying.takes_null(_object, name):
		_set_value(name, value)
	else:
		_unlist(name)


# Some properties are saved only while they are not the default, or not empty.
func _unlist(name: String) -> void:
	if _object.property_can_revert(name):
		# Its item may have gone by now, with the end of the list.
		if _object.get(name) != null:
			_set_value(name, _object.property_get_revert(name))
	elif _goal.has(name) and name in _goal.get("#properties", []):
		_set_value(name, null)
	elif "/" not in name and _present.get(name) is Dictionary and _present[name].has("items"):
		_set_value(name, [])


# Until all of its tracks or layers are written, a resource may refuse one and log an error. That is
# no fault: a later pass sets it, and the outcome is verified. Nor is the error of a node that
# leaves its thread group: the engine lost track of its grandchildren when it joined that.
func _set_value(name: String, value: Variant) -> void:
	var was_printing := Engine.print_error_messages
	var is_noisy := "/" in name if _object is Resource else name == "process_thread_group"
	Engine.print_error_messages = was_printing and not is_noisy
	# A control with none above it hides the layout mode it was given, which may rule out presets.
	if name == "anchors_preset" and _object is Control and _object.get_parent_control() == null:
		_object.set("layout_mode", _object.get("layout_mode"))
	_object.set(name, value)
	Engine.print_error_messages = was_printing
	if _object is AnimationTree and name.begins_with("parameters/") and _object.is_inside_tree():
		var now: Variant = _object.get(name)
		if now != null and States.differ(now, value) and _object != _document.root:
			_set_outside_of_the_tree(name, value)


# Only there does an animation tree take the state that it has saved of a transition.
func _set_outside_of_the_tree(name: String, value: Variant) -> void:
	var node := _object as Node
	var parent := node.get_parent()
	var index := node.get_index()
	var owners := {}
	for each: Node in [node] + node.find_children("*", "", true, true):
		owners[each] = each.owner
	parent.remove_child(node)
	node.set(name, value)
	parent.add_child(node)
	parent.move_child(node, index)
	for each: Node in owners:
		each.owner = owners[each]


# A theme saves an item that has no value, and such a one is only in the order.
func _add_empty_items() -> void:
	var present: Array = _present.get("#properties", [])
	for name: String in _goal.get("#properties", []):
		if not _goal.has(name) and name not in present:
			has_written = true
			_object.set(name, null)


func _value_of(name: String) -> Variant:
	if _goal.has(name):
		return Cycles.rebuild(_states.codec.decode(_goal[name]))
	# A copy, or a later edit in place would change the default as well.
	var value: Variant = [_states.defaults_of(_object).get(name)].duplicate(true)[0]
	var now: Variant = _object.get(name) if value is NodePath or value is Array else null
	if value is NodePath and now is not NodePath:
		return _object.get_node_or_null(value)
	if value is Array and now is Array and now.is_typed():
		if value and value[0] is NodePath and now.get_typed_builtin() == TYPE_OBJECT:
			value = value.map(_object.get_node_or_null)
		return Array(
			value, now.get_typed_builtin(), now.get_typed_class_name(), now.get_typed_script()
		)
	return value


func _connect(name: String) -> void:
	var parts := name.trim_prefix(States.CONNECTION).rsplit(":", true, 2)
	var sender := _document.find(parts[0])
	if sender == null:
		return
	var callee := Callable(_object, parts[2])
	# Not `is_connected`, which logs an error if the sender's script does not compile.
	for connection in sender.get_signal_connection_list(parts[1]):
		if connection.callable.get_object() == _object:
			if connection.callable.get_method() == parts[2]:
				sender.disconnect(parts[1], callee)
	var wanted: Variant = _states.brought_connections(_object, _states.defaults_of(_object)).get(
		name
	)
	if _goal.get(name) is Dictionary:
		wanted = _goal[name].merged({"binds": _states.codec.decode(_goal[name].binds)}, true)
	elif _goal.has(name) or wanted == null:
		return
	if wanted.binds:
		callee = callee.bindv(wanted.binds)
	if int(wanted.unbinds):
		callee = callee.unbind(int(wanted.unbinds))
	var inherited := 0 if _goal.has(name) else Snapshot.CONNECT_INHERITED | CONNECT_PERSIST
	sender.connect(parts[1], callee, int(wanted.flags) | inherited)


# The headless renderer never forgets a uniform, and materials save it as null, unless it is a
# texture. So each becomes one, until the code says otherwise.
func _set_code(code: String) -> void:
	if DisplayServer.get_name() == "headless" and _object.code:
		var blank := "shader_type spatial;"
		for uniform: Dictionary in _object.get_shader_uniform_list():
			blank += " uniform sampler2D %s;" % uniform.name
		_object.code = blank
	_object.code = code
