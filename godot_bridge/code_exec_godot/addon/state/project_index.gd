@tool
extends RefCounted
## The paths in the editor's index of the project, listed once for each change of that.

static var _paths := PackedStringArray()
static var _by_extension: Dictionary[String, Array] = {}
static var _is_listed := false


static func paths() -> PackedStringArray:
	_catch_up()
	return _paths


static func with_extension(extension: String) -> Array:
	_catch_up()
	return _by_extension.get(extension, [])


static func forget() -> void:
	_is_listed = false


static func _catch_up() -> void:
	var index := EditorInterface.get_resource_filesystem()
	if not index.filesystem_changed.is_connected(forget):
		index.filesystem_changed.connect(forget)
	if not _is_listed:
		_paths = PackedStringArray()
		_by_extension = {}
		_list(index.get_filesystem())
		_is_listed = true


static func _list(folder: EditorFileSystemDirectory) -> void:
	for file in folder.get_file_count():
		var path := folder.get_file_path(file)
		_paths.append(path)
		_by_extension.get_or_add(path.get_extension(), []).append(path)
	for inner in folder.get_subdir_count():
		_list(folder.get_subdir(inner))
