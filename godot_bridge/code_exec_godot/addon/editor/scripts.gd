@tool
extends RefCounted
## Keeps loaded scripts, and their tabs in the script editor, in step with their files.

const Loaded = preload("../state/loaded.gd")
const MAX_DEPENDENCY_DEPTH = 16

var _reshaped: Array[GDScript] = []
# Those that were compiled before the editor had imported the rest of what their run wrote.
var _early: Dictionary[GDScript, bool] = {}


static func has_exports(path: String) -> bool:
	var script := ResourceLoader.get_cached_ref(path) as GDScript
	var properties: Array = script.get_script_property_list() if script else []
	return properties.any(
		func(each: Dictionary) -> bool: return each.usage & PROPERTY_USAGE_STORAGE
	)


func has_typing(script: Script) -> bool:
	var buffer := _buffer_of(script)
	var is_edited := buffer and buffer.get_version() != buffer.get_saved_version()
	return is_edited and buffer.text != FileAccess.get_file_as_string(script.resource_path)


## The script editor would put its old text back at the next save. Where a save has been taken back,
## what it held is unsaved typing again.
func show(path: String, is_save_reversed := false) -> void:
	var script := ResourceLoader.get_cached_ref(path) as Script
	var buffer := _buffer_of(script) if script else null
	if buffer and buffer.get_version() == buffer.get_saved_version():
		var source := script.source_code
		_show(buffer, FileAccess.get_file_as_string(path) if is_save_reversed else source, source)


func reload(script: GDScript) -> void:
	var source := FileAccess.get_file_as_string(script.resource_path)
	if not _early.erase(script) and script.source_code == source:
		return
	# For a script, this mode is the one that reads the file again into the loaded object.
	var mode := ResourceLoader.CACHE_MODE_IGNORE
	_compile(script, ResourceLoader.load.bind(script.resource_path, "", mode))
	var buffer := _buffer_of(script)
	if buffer:
		_show(buffer, source, source)


## The next `reload` of each compiles it once more.
func reload_early(paths: Array) -> void:
	for path: String in paths:
		var script := ResourceLoader.get_cached_ref(path) as GDScript
		if script and not has_typing(script):
			reload(script)
			_early[script] = true
	recompile_dependents()


func recompile_dependents() -> void:
	var loaded := Loaded.resources() if _reshaped else ([] as Array[Resource])
	loaded = loaded.filter(func(resource: Resource) -> bool: return resource is GDScript)
	for depth in MAX_DEPENDENCY_DEPTH:
		var mentions := _reshaped.map(_mention_of)
		_reshaped.clear()
		for script: GDScript in loaded if mentions else []:
			var source := script.source_code
			if mentions.any(func(mention: RegEx) -> bool: return mention.search(source) != null):
				_compile(script, script.reload.bind(true))


func _show(buffer: CodeEdit, saved: String, typed: String) -> void:
	var line := buffer.get_caret_line()
	buffer.text = saved
	buffer.tag_saved_version()
	if typed != saved:
		buffer.text = typed
	buffer.set_caret_line(line)


func _compile(script: GDScript, load_again: Callable) -> void:
	var shape := _shape_of(script)
	load_again.call()
	if _shape_of(script) != shape:
		_reshaped.append(script)


# What other scripts have compiled into them: constants, and the members that they inherit.
func _shape_of(script: GDScript) -> Array:
	return [script.get_script_constant_map().duplicate(true), script.get_script_property_list()]


func _mention_of(script: GDScript) -> RegEx:
	var path := script.resource_path
	var names: Array = [path.get_file(), ResourceUID.path_to_uid(path), script.get_global_name()]
	var pattern := r"\E|\Q".join(names.filter(func(name: String) -> bool: return name != ""))
	return RegEx.create_from_string(r"(?<!\w)(?:\Q%s\E)(?!\w)" % pattern)


func _buffer_of(script: Script) -> CodeEdit:
	var scripts := EditorInterface.get_script_editor().get_open_scripts()
	var editors := EditorInterface.get_script_editor().get_open_script_editors().filter(
		func(editor: ScriptEditorBase) -> bool: return editor.is_class("ScriptTextEditor")
	)
	var position := scripts.find(script)
	return editors[position].get_base_editor() if position >= 0 else null
