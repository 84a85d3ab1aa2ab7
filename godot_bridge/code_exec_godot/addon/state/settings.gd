@tool
extends RefCounted
## The project's settings as one object of the journal, with autoloads and input actions.

## The engine signals what is set, but not a change in place to a collection, or to an input event.
enum Search { SIGNALLED, COLLECTIONS, EVERYTHING }

const FILE = "project.godot"
## A section is saved in the order in which its settings came, which autoloads also start in.
const ORDER = "#"
## The engine works this one out anew at each save.
const DERIVED = "application/config/features"

# By name, as text. It follows the designer's changes, so that a run need not read them all first.
static var _known: Dictionary[String, String] = {}
static var _orders: Dictionary[String, Array] = {}
# The settings that are collections, and copies of them.
static var _collections := {}
static var _copies := {}
static var _signalled: Dictionary[String, bool] = {}


static func read() -> Dictionary:
	var texts := {}
	for name in _names():
		texts[name] = _text(name)
	return texts.merged(_orders_of(texts.keys()))


static func write(edit: Dictionary) -> void:
	for name: String in edit.old.merged(edit.new):
		if not name.begins_with(ORDER):
			ProjectSettings.set_setting(name, str_to_var(edit.new.get(name, "null")))
	for name: String in edit.new:
		if name.begins_with(ORDER):
			var names: Array = edit.new[name].filter(ProjectSettings.has_setting)
			var places := names.map(ProjectSettings.get_order)
			places.sort()
			for position in names.size():
				ProjectSettings.set_order(names[position], places[position])
	if edit.old.merged(edit.new).keys().any(func(name: String) -> bool: return "autoload" in name):
		var editor := EditorInterface.get_base_control()
		for list in editor.find_children("*", "EditorAutoloadSettings", true, false):
			list.update_autoload()


## The editor has no mark for unsaved settings, so a file that holds what these edits took away is
## brought up to date at once.
static func save(edits: Array) -> Error:
	var path := "res://" + FILE
	var file := ConfigFile.new()
	if file.load(path) != OK:
		return OK
	var behind := []
	for edit: Dictionary in edits:
		for name: String in edit.old.merged(edit.new):
			if not name.begins_with(ORDER) and _stored(file, name) == edit.old.get(name, "null"):
				behind.append(name)
	if behind.is_empty():
		return OK
	if _is_read_only(path):
		return ERR_FILE_NO_PERMISSION
	if not _has_more(file, behind):
		return ProjectSettings.save()
	# The editor's own save would erase what another program has written there.
	for name: String in behind:
		var section := name.get_slice("/", 0)
		file.set_value(section, name.trim_prefix(section + "/"), ProjectSettings.get_setting(name))
	return file.save(path)


## The edit, or null, that leads from the last call to now.
static func changes(search := Search.SIGNALLED) -> Variant:
	if _known.is_empty():
		ProjectSettings.settings_changed.connect(_note_signalled)
		search = Search.EVERYTHING
	_note_signalled()
	var names := _signalled.keys()
	_signalled.clear()
	if search == Search.EVERYTHING:
		names = _names() + _known.keys()
	elif search == Search.COLLECTIONS and _collections != _copies:
		names += _collections.keys()
	var edit := {"old": {}, "new": {}}
	for name: String in names:
		_compare(name, edit)
	if edit.old.keys() != edit.new.keys():
		var orders := _orders_of(_known.keys())
		for name: String in orders.merged(_orders):
			if orders.get(name) != _orders.get(name):
				edit.old[name] = _orders.get(name, [])
				edit.new[name] = orders.get(name, [])
		_orders.assign(orders)
	if edit.old.is_empty() and edit.new.is_empty():
		return null
	return edit_of(edit.old, edit.new)


static func edit_of(old: Dictionary, new: Dictionary) -> Dictionary:
	var facts := {"file": FILE, "key": ".", "path": FILE, "type": "ProjectSettings"}
	return facts.merged({"old": old, "new": new, "isSettings": true})


static func _stored(file: ConfigFile, name: String) -> String:
	var section := name.get_slice("/", 0)
	var key := name.trim_prefix(section + "/")
	if file.has_section_key(section, key):
		return var_to_str(file.get_value(section, key))
	return var_to_str(ProjectSettings.property_get_revert(name))


# Whether the file has a value that the editor has not, apart from these settings.
static func _has_more(file: ConfigFile, names: Array) -> bool:
	for section in file.get_sections():
		for key in file.get_section_keys(section) if section else PackedStringArray():
			var name := "%s/%s" % [section, key]
			if name not in names + [DERIVED] and _stored(file, name) != _text(name):
				return true
	return false


static func _is_read_only(path: String) -> bool:
	if OS.get_name() == "Windows":
		return FileAccess.get_read_only_attribute(path)
	return not FileAccess.get_unix_permissions(path) & FileAccess.UNIX_WRITE_OWNER


static func _compare(name: String, edit: Dictionary) -> void:
	var value: Variant = ProjectSettings.get_setting(name)
	_collections.erase(name)
	_copies.erase(name)
	if typeof(value) >= TYPE_DICTIONARY:
		_collections[name] = value
		_copies[name] = (
			[value].duplicate(true)[0] if typeof(value) <= TYPE_ARRAY else value.duplicate()
		)
	var text := _text(name)
	if text == _known.get(name, "null"):
		return
	if _known.has(name):
		edit.old[name] = _known[name]
	_known.erase(name)
	if value != null:
		edit.new[name] = text
		_known[name] = text


static func _note_signalled() -> void:
	for name in ProjectSettings.get_changed_settings():
		_signalled[name] = true


static func _names() -> Array:
	var names := ProjectSettings.get_property_list().map(
		func(property: Dictionary) -> String: return property.name
	)
	names.erase(DERIVED)
	return names.filter(ProjectSettings.has_setting)


static func _text(name: String) -> String:
	return var_to_str(ProjectSettings.get_setting(name) if name != DERIVED else null)


static func _orders_of(names: Array) -> Dictionary:
	var places := names.map(
		func(name: String) -> Array: return [ProjectSettings.get_order(name), name]
	)
	places.sort()
	var orders := {}
	for place: Array in places:
		orders.get_or_add(ORDER + place[1].get_slice("/", 0), []).append(place[1])
	return orders
