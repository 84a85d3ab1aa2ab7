@tool
extends RefCounted
## What the engine's calls do beyond scenes and resources: to files, the editor and the machine.

const Place = preload("place.gd")
## For each class, its methods that write the file which their first argument names.
const WRITERS = {
	"AudioStreamWAV": ["save_to_wav"],
	"ConfigFile": ["save", "save_encrypted", "save_encrypted_pass"],
	"CryptoKey": ["save"],
	"EditorFeatureProfile": ["save_to_file"],
	"EditorInterface": ["save_scene_as"],
	"Image": ["save_dds", "save_exr", "save_jpg", "save_png", "save_webp"],
	"OS": ["move_to_trash"],
	"PCKPacker": ["pck_start"],
	"ProjectSettings": ["save_custom"],
	"X509Certificate": ["save"],
	"ZIPPacker": ["open"],
}
## For each class, the kind of thing that stays, and the methods that do it. None means every write.
const UNTRACKED = {
	"AudioServer": ["audio", ""],
	"DisplayServer": ["clipboard", "clipboard_set clipboard_set_primary"],
	"EditorFileSystem": ["import", "reimport_files"],
	"EditorSettings": ["editor setting", ""],
	"Engine": ["engine setting", "set register_singleton unregister_singleton"],
	"HTTPClient": ["network", "request request_raw"],
	"HTTPRequest": ["network", "request request_raw"],
	"InputMap": ["input map", ""],
	"OS":
	[
		"process",
		(
			"execute execute_with_pipe create_process create_instance open_with_program kill "
			+ "shell_open shell_show_in_file_manager set_environment unset_environment"
		),
	],
	"PacketPeerUDP": ["network", "put_packet put_var"],
	"RenderingServer":
	[
		"rendering setting",
		(
			"global_shader_parameter_add global_shader_parameter_remove "
			+ "global_shader_parameter_set set_default_clear_color"
		),
	],
	"StreamPeerTCP": ["network", "connect_to_host"],
	"TranslationServer":
	[
		"translation",
		"add_translation remove_translation set_locale clear get_or_add_domain remove_domain"
	],
	"WebSocketPeer": ["network", "connect_to_url"],
}
const SAVE_ALL_SCENES = [
	&"save_all_scenes", &"play_main_scene", &"play_current_scene", &"play_custom_scene"
]
## Of the methods that do not overwrite.
const EFFECTS = {
	"create_link": "amend",
	"make_dir": "amend",
	"make_dir_recursive": "amend",
	"move_to_trash": "remove",
	"remove": "remove",
}
const OPENERS = [&"open", &"open_compressed", &"open_encrypted", &"open_encrypted_with_pass"]
# Methods of every object, which do nothing that stays.
const HARMLESS = [&"connect", &"disconnect", &"set_meta", &"remove_meta", &"lock", &"unlock"]
const MAX_WHAT_CHARS = 200

## Whether the last call must not be made.
var has_refused := false

var _place: Place
var _refuse: Callable
var _written: Dictionary[String, bool] = {}
var _open_files: Dictionary[int, bool] = {}
var _noted: Dictionary[String, bool] = {}
var _lock := Mutex.new()
# The resource and the path of a save whose outcome is yet to be told.
var _save := []


func _init(place: Place, refuse: Callable) -> void:
	_place = place
	_refuse = refuse


## False for an object whose every call matters, or that finishes a file when it is released.
func is_plain(object: Object) -> bool:
	if object is FileAccess or object is DirAccess or object == ResourceSaver:
		return false
	return not (object is ZIPPacker or object is PCKPacker or object.is_class("EditorInterface"))


## Whether some method of the object's class does a thing that stays.
func knows(object: Object) -> bool:
	return UNTRACKED.has(object.get_class()) or object is Script


## Any thread. Has the files that a call will write kept first, and says whether it may be made.
func hear(object: Object, method: StringName, arguments: Array) -> bool:
	if object is FileAccess:
		_lock.lock()
		_open_files[object.get_instance_id()] = true
		_lock.unlock()
	for write: Array in _writes(object, method, arguments):
		if not write.all(func(path: Variant) -> bool: return _text(path) != ""):
			continue
		var effect: String = EFFECTS.get(method.trim_suffix("_absolute"), "overwrite")
		var refusal := _place.before_write(write[0], write[1] if write.size() > 1 else "", effect)
		if refusal:
			has_refused = true
			_refuse.call(refusal)
			return false
		_lock.lock()
		_written[Place.absolute_path(write[0])] = true
		_lock.unlock()
	return true


## A method that is not const is about to be called, or as `set` a property to be assigned.
func note_write(object: Object, method: StringName, arguments: Array) -> void:
	var type := object.get_class()
	if object == ResourceSaver and method == &"save" and _saved_path(arguments):
		_save = [arguments[0], _saved_path(arguments)]
	elif object is Resource and _reaches_users(method, arguments):
		_place.watch_widely()
	elif type == "EditorFileSystem" and method == &"reimport_files":
		_place.watch_widely()  # the editor builds the instances of an imported scene anew
	elif type == "EditorInterface" and method in [&"close_scene", &"reload_scene_from_path"]:
		_place.note_dropped(_text(arguments[0]) if arguments else "")
	if not UNTRACKED.has(type) or method in HARMLESS or not object.has_method(method):
		return
	var methods: String = UNTRACKED[type][1]
	if methods and String(method) not in methods.split(" "):
		return
	var subject := _text(arguments[0]) if arguments else ""
	var what := "%s.%s(%s)" % [type, method, subject.left(MAX_WHAT_CHARS)]
	if not _noted.has(what):
		_noted[what] = true
		_place.note_untracked(UNTRACKED[type][0], what)


## No hook follows a call. But one precedes the next write, and until then nothing has changed.
func report_save() -> void:
	if _save:
		var save := _save
		_save = []
		if FileAccess.file_exists(save[1]):
			_place.note_saved(save[0], save[1])


## Any thread. The engine has logged an error in this function of its own.
func hear_error(function: String) -> void:
	if "save" in function:
		_save = []


## In the editor a file that is being written has a temporary name until it is closed.
func close() -> void:
	for id in _open_files:
		var file := instance_from_id(id) as FileAccess
		if file and file.is_open() and _written.has(Place.absolute_path(file.get_path())):
			file.close()


# A resource that loses its path is saved inside each of its users, and a script that is compiled
# anew takes from its users the values that it no longer exports.
func _reaches_users(method: StringName, arguments: Array) -> bool:
	if method == &"set":
		return not arguments.is_empty() and _text(arguments[0]) == "resource_path"
	return method in [&"take_over_path", &"set_path", &"reload"]


# Each is a path, with its destination if it is moved.
func _writes(object: Object, method: StringName, arguments: Array) -> Array:
	var first: Variant = arguments[0] if arguments else null
	var second: Variant = arguments[1] if arguments.size() > 1 else null
	var type := object.get_class()
	var writes := []
	if is_same(object, FileAccess) or object is FileAccess:
		if method in OPENERS and typeof(second) == TYPE_INT and second & FileAccess.WRITE:
			writes = [[first]]
	elif is_same(object, DirAccess) or object is DirAccess:
		writes = _folder_writes(object, method, _text(first), _text(second))
	elif object == ResourceSaver:
		writes = [[_saved_path(arguments) if method == &"save" else first]]
		writes.resize(int(method in [&"save", &"set_uid"]))
	elif object == ProjectSettings and method == &"save":
		writes = [["res://project.godot"]]
	elif method == &"write_to_filesystem" and object.is_class("GLTFDocument"):
		writes = [[second]]
	elif String(method) in WRITERS.get(type, []):
		var lacks_suffix := method == &"save_to_wav" and not _text(first).ends_with(".wav")
		writes = [[_text(first) + ".wav" if lacks_suffix else first]]
	elif type == "EditorInterface" and (method == &"save_scene" or method in SAVE_ALL_SCENES):
		for root: Node in object.call(&"get_open_scene_roots"):
			if root and (method != &"save_scene" or root == _place.scene()):
				writes.append([root.scene_file_path])
	return writes


# The engine's `copy` does not look at the folder that is open, and the others do.
func _folder_writes(object: Object, method: StringName, first: String, second: String) -> Array:
	if object is DirAccess and method != &"copy" and not method.ends_with("_absolute"):
		var folder: String = object.get_current_dir()
		first = folder.path_join(first) if first and first.is_relative_path() else first
		second = folder.path_join(second) if second and second.is_relative_path() else second
	match method.trim_suffix("_absolute"):
		"copy", "create_link":
			return [[second]]
		"rename":
			return [[first, second]]
		"remove", "make_dir", "make_dir_recursive":
			return [[first]]
	return []


func _saved_path(arguments: Array) -> String:
	if arguments.is_empty() or not (is_instance_valid(arguments[0]) and arguments[0] is Resource):
		return ""
	var path := _text(arguments[1]) if arguments.size() > 1 else ""
	path = ResourceUID.ensure_path(path if path else arguments[0].resource_path)
	var is_known := (
		path.get_extension().to_lower() in ResourceSaver.get_recognized_extensions(arguments[0])
	)
	return ProjectSettings.localize_path(path) if is_known else ""


func _text(value: Variant) -> String:
	return str(value) if typeof(value) in [TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH] else ""
