@tool
extends RefCounted
## The files that were written after some time. Only those can hold work that came after a run.

# By extension.
static var _paths: Dictionary[String, Array] = {}


static func since(time: float, extensions: Array[String]) -> Array[String]:
	var index := EditorInterface.get_resource_filesystem()
	if not index.filesystem_changed.is_connected(_forget):
		index.filesystem_changed.connect(_forget)
	if _paths.is_empty():
		_list(index.get_filesystem())
	var written: Array[String] = []
	for extension in extensions:
		for path: String in _paths.get(extension, []):
			if has(path, time):
				written.append(path)
	return written


static func has(path: String, time: float) -> bool:
	return FileAccess.get_modified_time(path) >= floori(time) and FileAccess.file_exists(path)


static func _forget() -> void:
	_paths.clear()


static func _list(folder: EditorFileSystemDirectory) -> void:
	for file in folder.get_file_count():
		var path := folder.get_file_path(file)
		_paths.get_or_add(path.get_extension(), []).append(path)
	for inner in folder.get_subdir_count():
		_list(folder.get_subdir(inner))
