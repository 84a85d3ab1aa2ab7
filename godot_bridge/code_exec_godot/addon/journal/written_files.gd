@tool
extends RefCounted
## The files that were written after some time. Only those can hold work that came after a run.

const ProjectIndex = preload("../state/project_index.gd")


static func since(time: float, extensions: Array[String]) -> Array[String]:
	var written: Array[String] = []
	for extension in extensions:
		for path: String in ProjectIndex.with_extension(extension):
			if has(path, time):
				written.append(path)
	return written


static func has(path: String, time: float) -> bool:
	return FileAccess.get_modified_time(path) >= floori(time) and FileAccess.file_exists(path)
