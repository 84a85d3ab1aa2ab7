## Lists the project's scenes and resources that refer to a file which is not there.
func exists(way: String) -> bool:
	if way.begins_with("uid://") and not ResourceUID.has_id(ResourceUID.text_to_id(way)):
		return false
	return ResourceLoader.exists(way)


func check(folder: String) -> Array:
	var broken = []
	for name in ResourceLoader.list_directory(folder):
		var path = folder.path_join(name)
		if name.ends_with("/"):
			broken.append_array(check(path))
		elif name.get_extension() in ["tscn", "tres"]:
			for dependency in ResourceLoader.get_dependencies(path):
				var ways = Array(dependency.split("::", false))
				if not ways.any(exists):
					broken.append({"file": path, "missing": ways.back()})
	return broken


return check("res://")
