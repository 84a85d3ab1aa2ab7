@tool
extends RefCounted
## What other scenes have built on the nodes that an undo would remove, rename or move. A scene that
## instances or inherits from a node's scene knows that node by its path.

const Ancestry = preload("../state/ancestry.gd")
const Dependents = preload("dependents.gd")
const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Reader = preload("reader.gd")
const States = preload("../state/states.gd")
const WrittenFiles = preload("written_files.gd")

static var _field := RegEx.create_from_string(r'(\w+)=(?:"((?:[^"\\]|\\.)*)"|(\w+))')

var _reader := Reader.new()
# By a scene's path, the scenes that it instances or inherits from.
var _parts: Dictionary[String, Array] = {}
var _found := []
var _unsaved: Array


## Takes the paths of the open scenes that have unsaved edits.
func _init(unsaved: Array) -> void:
	_unsaved = unsaved


## As the service's `Dependence`s. Of `writes`, only `:name` and `:parent` count.
func of(writes: Array, since: float) -> Array:
	var by_path := {}
	for position in writes.size():
		var path := Document.path_of(writes[position].file)
		by_path.get_or_add(path, []).append(writes[position].merged({"position": position}))
	# Other scenes get only what has been saved.
	var saved := by_path.keys().filter(WrittenFiles.has.bind(since))
	var scenes := _scenes_worked_on(since) if saved else []
	for path: String in saved:
		var users := scenes.filter(_may_bring.bind(path))
		if users:
			_search_all(users, path, _places(by_path[path]))
	_reader.close()
	return _found


## Likewise for scenes that are to get another text. Each of `texts` is `[position, file, text]`.
func of_texts(texts: Array, since: float) -> Array:
	var scenes := _scenes_worked_on(since)
	for each: Array in texts:
		var path := Document.path_of(each[1])
		var users := scenes.filter(_may_bring.bind(path))
		var present := _nodes_in(FileAccess.get_file_as_string(path)) if users else {}
		var goal := _nodes_in(each[2]) if users else {}
		var by_id := {}
		for node: String in goal:
			by_id[goal[node]] = node
		by_id.erase("")
		var places := []
		for node: String in present:
			if not goal.has(node):
				places.append([int(each[0]), node, by_id.get(present[node], "")])
		_search_all(users, path, places)
	_reader.close()
	return _found


# By path, the id of each node that a scene's text makes below its root, or "".
func _nodes_in(text: String) -> Dictionary:
	var nodes := {}
	for header in RegEx.create_from_string(r"(?m)^\[node .*").search_all(text):
		var fields := {}
		for field in _field.search_all(header.get_string()):
			fields[field.get_string(1)] = field.get_string(2).c_unescape() + field.get_string(3)
		if fields.has_all(["name", "parent"]) and (fields.has("type") or fields.has("instance")):
			var path: String = fields.parent.path_join(fields.name).trim_prefix("./")
			nodes[path] = fields.get("unique_id", "")
	return nodes


func _search_all(users: Array, path: String, places: Array) -> void:
	for user: String in users if places else []:
		if Document.of_file(user).root or _may_name(user, places):
			_search(user, path, places)


func _scenes_worked_on(since: float) -> Array:
	var paths := {}
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		paths[Document.of_scene(root).path()] = true
	for path in WrittenFiles.since(since, Reader.SCENES):
		paths[path] = true
	return paths.keys()


func _may_bring(user: String, path: String) -> bool:
	var root: Node = Document.of_file(user).root
	var pending := _parts_of(user).duplicate()
	for node: Node in root.find_children("*", "", true, true) if root else []:
		if node.scene_file_path:
			pending.append(node.scene_file_path)
	var seen := {}
	while pending and not seen.has(path):
		var next: String = pending.pop_back()
		if not seen.has(next):
			seen[next] = true
			pending.append_array(_parts_of(next))
	return user != path and seen.has(path)


func _parts_of(path: String) -> Array:
	if not _parts.has(path):
		_parts[path] = []
		for used in ResourceLoader.get_dependencies(path) if FileAccess.file_exists(path) else []:
			var id := ResourceUID.text_to_id(used.get_slice("::", 0))
			var part: String = used.split("::")[-1]
			part = ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else part
			if part.get_extension() in Reader.SCENES:
				_parts[path].append(part)
	return _parts[path]


# For each node that the file has at another path than it will: the position of its write, that
# path, and the path that it will have, or "".
func _places(writes: Array) -> Array:
	var states := _reader.open(writes)
	if states == null or states.document.root == null:
		return []
	var document := states.document
	var saved := _saved_state(document.path())
	var saved_paths := _paths_by_id(saved)
	var goals := {}
	for write: Dictionary in writes:
		goals[document.find(write.key)] = write.new
	var places := []
	for write: Dictionary in writes:
		var node: Node = document.find(write.key)
		if node == null or node == document.root:
			continue
		var path: String = saved_paths.get(write.key, states.view.path_of(node))
		var goal := "" if write.new == null else _goal_of(node, document, goals)
		if path != goal:
			places.append([write.position, path, goal])
	return places


func _saved_state(path: String) -> PackedScene:
	var was_printing := Engine.print_error_messages
	Engine.print_error_messages = false
	var scene := ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE) as PackedScene
	Engine.print_error_messages = was_printing
	return scene


# The designer may have renamed a node since it was saved.
func _paths_by_id(scene: PackedScene) -> Dictionary:
	var paths := {}
	var ids: PackedInt32Array = scene._bundled.get("node_ids", []) if scene else []
	for index in ids.size():
		paths[str(ids[index])] = String(scene.get_state().get_node_path(index)).trim_prefix("./")
	return paths


func _goal_of(node: Node, document: Document, goals: Dictionary) -> String:
	var names := PackedStringArray()
	var seen := {}
	while node and node != document.root and not seen.has(node):
		seen[node] = true
		var goal: Dictionary = goals[node] if goals.get(node) else {}
		names.insert(0, str_to_var(goal[":name"]) if goal.has(":name") else String(node.name))
		node = document.find(goal[":parent"].ref) if goal.has(":parent") else node.get_parent()
	return "/".join(names) if node == document.root else ""


# Whatever is built on a node has its name in a path, so most scenes need not be loaded.
func _may_name(user: String, places: Array) -> bool:
	if user.get_extension() != "tscn":
		return true
	var text := FileAccess.get_file_as_string(user)
	for place: Array in places:
		var name: String = place[1].get_file()
		if (
			name in text
			and RegEx.create_from_string(r'(?<!type=)["/%%]\Q%s\E["/:]' % name).search(text)
		):
			return true
	return false


func _search(user: String, path: String, places: Array) -> void:
	var states := _reader.open([{"file": Document.file_of(user), "key": "."}])
	var root: Node = states.document.root if states else null
	var dependents: Dependents
	var packed := {}
	for instance: Node in _instances_in(root, path) if root else []:
		for place: Array in places:
			var top := instance.get_node_or_null(place[1])
			if top == null or "/" not in states.document.key_of(top, states.view):
				continue
			if dependents == null:
				dependents = Dependents.new(states.document)
				packed = _paths_in(_as_it_would_be_saved(user, root))
			var earlier := _built_earlier(user, root.get_path_to(instance), place)
			for node: Node in [top] + top.find_children("*", "", true, true):
				var key := states.document.key_of(node, states.view)
				for edit: Dictionary in _built_on(node, dependents, states) if "/" in key else []:
					if not earlier.has(edit.path) and _is_saved(edit, packed):
						_found.append([place[0], key, edit])


# A tab in the background keeps what its instances had before their scenes were saved again.
func _as_it_would_be_saved(path: String, root: Node) -> PackedScene:
	if path not in _unsaved and FileAccess.file_exists(path):
		return _saved_state(path)
	var scene := PackedScene.new()
	scene.pack(root)
	return scene


func _instances_in(root: Node, path: String) -> Array:
	var brings := {"": false}
	var instances := []
	for node: Node in [root] + root.find_children("*", "", true, true):
		var source := Ancestry.base_of(root) if node == root else node.scene_file_path
		if not brings.has(source):
			brings[source] = source == path or path in Ancestry.line_of(source)
		if brings[source]:
			instances.append(node)
	return instances


func _built_on(node: Node, dependents: Dependents, states: States) -> Array:
	var edits := dependents.of(node, [])
	var overrides := states.overrides_of(node)
	overrides.erase("#children")
	if overrides:
		edits.append(Describer.edit_of(node, states).merged({"old": {}, "new": overrides}, true))
	return edits


# The editor carries a scene's edits along with a node that is renamed or moved. Those that its file
# still has at the node's former path are older than the run. Returns their present paths.
func _built_earlier(user: String, instance: String, place: Array) -> Dictionary:
	var earlier := {}
	if place[2].is_empty() or not FileAccess.file_exists(user):
		return earlier
	var present := instance.path_join(place[1]).trim_prefix("./")
	var former := instance.path_join(place[2]).trim_prefix("./")
	for path: String in _paths_in(_saved_state(user)):
		if path == former or path.begins_with(former + "/"):
			earlier[present + path.trim_prefix(former)] = true
	return earlier


# An instance in a background tab may differ from its scene only because it has not been built anew.
func _is_saved(edit: Dictionary, packed: Dictionary) -> bool:
	return "/" not in edit.key or packed.has(edit.path)


func _paths_in(scene: PackedScene) -> Dictionary:
	var paths := {}
	for index in scene.get_state().get_node_count() if scene else 0:
		paths[String(scene.get_state().get_node_path(index)).trim_prefix("./")] = true
	for index in scene.get_state().get_connection_count() if scene else 0:
		paths[String(scene.get_state().get_connection_target(index)).trim_prefix("./")] = true
	return paths
