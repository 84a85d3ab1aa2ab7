@tool
extends RefCounted
## Which scene inherits from which.

# By the root's instance id, because finding out means loading the scene's file again.
static var _bases: Dictionary[int, String] = {}


## The file that an open scene inherits from, or "".
static func base_of(root: Node) -> String:
	var id := root.get_instance_id()
	var file := root.scene_file_path
	if not _bases.has(id) and FileAccess.file_exists(file):
		var uses_scenes := Array(ResourceLoader.get_dependencies(file)).any(_is_scene)
		var line: Array = line_of(file) if uses_scenes else []
		_bases[id] = line[1] if line.size() > 1 else ""
	return _bases.get(id, "")


## A scene's file, that of its base, and so on.
static func line_of(file: String) -> Array[String]:
	var line: Array[String] = []
	var scene: PackedScene = load(file) if file and ResourceLoader.exists(file) else null
	while scene and scene.can_instantiate() and scene.resource_path not in line:
		line.append(scene.resource_path)
		scene = scene.get_state().get_node_instance(0)
	return line


static func _is_scene(dependency: String) -> bool:
	var path := dependency.get_slice("::", dependency.get_slice_count("::") - 1)
	return EditorInterface.get_resource_filesystem().get_file_type(path) == "PackedScene"
