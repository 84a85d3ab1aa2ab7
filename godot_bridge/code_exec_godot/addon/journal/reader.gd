@tool
extends RefCounted
## Reads the present state of the journal's objects, and changes nothing. A scene that is not open
## is read from a copy that no tab shows.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Layout = preload("../state/layout.gd")
const Loaded = preload("../state/loaded.gd")
const Settings = preload("../state/settings.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const SCENES: Array[String] = ["tscn", "scn"]

var _states: Dictionary[String, States] = {}
var _wholes: Dictionary[Document, States] = {}
var _copies: Array[Node] = []
# By document, and then by a node's instance id: the nodes that its signals are connected to.
var _receivers: Dictionary[Document, Dictionary] = {}


static func needs_a_tab(edit: Dictionary) -> bool:
	var is_shared: bool = edit.get("hints") and edit.hints.has("isShared")
	return edit.file.get_extension() in SCENES and not is_shared


## Those whose ids are lost get the node at their path, once all the others have theirs.
static func locate(edits: Array, document: Document) -> void:
	var missing := edits.filter(func(edit: Dictionary) -> bool: return not document.find(edit.key))
	for edit: Dictionary in missing if document.root else []:
		var key: String = edit.key.get_slice("/", 0)
		var hint: Variant = edit.hints.get("nodes", {}).get(key) if edit.get("hints") else null
		if hint:
			document.recognize(key, hint[0], hint[1])


func read(edits: Array, leaving: Array) -> Array:
	var by_file := {}
	for edit: Dictionary in edits:
		by_file.get_or_add(edit.file, []).append(edit)
	for file: String in by_file:
		if file != Settings.FILE:
			_states[file] = _open(by_file[file])
	var readings := []
	for position in edits.size():
		readings.append(_read(edits[position], leaving[position]))
	_close()
	return readings


## What stands in the way of nodes that are to get a parent or a name, as `[position, why, other]`.
func clashes(writes: Array) -> Array:
	var found := []
	var moving := {}
	for edit: Dictionary in writes:
		if edit.new == null or edit.new.has(":name") or edit.new.has(":parent"):
			moving[[edit.file, edit.key]] = edit
	for position in writes.size():
		var edit: Dictionary = writes[position]
		if edit.new == null or not moving.has([edit.file, edit.key]):
			continue
		if not _states.has(edit.file):
			_states[edit.file] = _open(
				writes.filter(func(each: Dictionary) -> bool: return each.file == edit.file)
			)
		var clash := _clash(edit, _states[edit.file], moving)
		if clash:
			found.append([position] + clash)
	_close()
	return found


## What refers to these files: objects that are loaded, and files written after `since`.
func users(files: Array, since: float) -> Array:
	var found := []
	var views: Array[Snapshot] = [Snapshot.new(null)]
	for resource in Loaded.unsaved():
		views[0].read_resource(resource)
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		views.append(Snapshot.new(root))
		views[-1].read_scene()
	for view in views:
		for user: Object in _users_in(view, files):
			var document := Describer.document_of(user, view)
			if document:
				var states := States.new(document, view)
				_add_user(found, user, states, files)
	_add_setting_users(found, files)
	_add_file_users(found, EditorInterface.get_resource_filesystem().get_filesystem(), files, since)
	return found


func _open(edits: Array) -> States:
	var path := Document.path_of(edits[0].file)
	var document: Document = Document.of_file(path)
	if document.root == null and edits.any(needs_a_tab) and FileAccess.file_exists(path):
		var scene := ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE) as PackedScene
		var copy: Node = scene.instantiate(PackedScene.GEN_EDIT_STATE_MAIN) if scene else null
		if copy == null:
			return null
		_copies.append(copy)
		copy.scene_file_path = path
		document = Document.of_copy(copy, path)
	locate(edits, document)
	return States.new(document, Snapshot.new(document.root))


func _close() -> void:
	for copy in _copies:
		copy.free()


func _read(edit: Dictionary, is_leaving: bool) -> Dictionary:
	if edit.file == Settings.FILE:
		return {"state": Settings.read()}
	var states := _states[edit.file]
	if states == null:
		return {
			"state": null, "obstacle": "cannot be read, because the editor cannot load that file"
		}
	var object := states.document.find(edit.key)
	if object == null:
		var is_implied: bool = (
			"/" in edit.key and not states.document.find(edit.key.get_slice("/", 0))
		)
		return {"state": {} if is_implied else null}
	var reading := {"state": states.of(object), "transient": states.private_names(object)}
	reading.defaults = _changeable_defaults(object, states)
	if is_leaving:
		reading.transient = reading.state.keys().filter(
			_is_not_in.bind(states.of(object, {}, true))
		)
		reading.dependents = _dependents(object, _whole(states.document))
	if object is Resource and Snapshot.is_bulky(object):
		reading.transient = reading.state.keys()
	return reading


# Those of a script or of an instanced scene.
func _changeable_defaults(object: Object, states: States) -> Dictionary:
	var defaults := states.defaults_of(object)
	var of_class: Dictionary = Layout.of(object).defaults
	var found := {}
	for name: String in {} if is_same(defaults, of_class) else defaults:
		var is_plain := typeof(defaults[name]) != TYPE_OBJECT and name[0] != ":"
		if is_plain and States.differ(defaults[name], of_class.get(name)):
			found[name] = Describer.shown(defaults[name], states)
	return found


func _is_not_in(name: String, state: Dictionary) -> bool:
	return not state.has(name)


func _whole(document: Document) -> States:
	if not _wholes.has(document):
		var view := Snapshot.new(document.root)
		if document.root:
			view.read_scene()
		else:
			view.read_resource(document.find("."))
		_wholes[document] = States.new(document, view)
		_receivers[document] = {}
		for id: int in view.rows:
			for connection: Dictionary in (
				[] if view.holders.has(id) else view.rows[id][Snapshot.CONNECTIONS]
			):
				if connection.flags & CONNECT_PERSIST:
					var sender: int = connection.signal.get_object_id()
					_receivers[document].get_or_add(sender, []).append(instance_from_id(id))
	return _wholes[document]


func _dependents(object: Object, states: States) -> Array:
	var edits := []
	var document := states.document
	var id := object.get_instance_id()
	var link := JSON.stringify({"ref": document.key_of(object, states.view)})
	for user: Object in states.view.users.get(id, []) + _receivers[document].get(id, []):
		var state := states.of(user, {"#children": true}, true)
		var links := {}
		for name: String in state:
			if name != ":parent" and link in JSON.stringify(state[name]):
				links[name] = state[name]
		if links:
			edits.append(Describer.edit_of(user, states).merged({"old": {}, "new": links}, true))
	if object is Node:
		_add_children(edits, object, states)
	return edits


# Those that come with an instance count only by what was added to them.
func _add_children(edits: Array, node: Node, states: States) -> void:
	for child: Node in node.get_children().filter(states.view.is_in_scene):
		var edit := Describer.edit_of(child, states)
		if "/" not in edit.key:
			edits.append(edit.merged({"new": states.of(child, {}, true)}, true))
			continue
		var overrides := states.overrides_of(child)
		overrides.erase("#children")
		if overrides:
			edits.append(edit.merged({"old": {}, "new": overrides}, true))
		_add_children(edits, child, states)


func _clash(edit: Dictionary, states: States, moving: Dictionary) -> Array:
	var document: Document = states.document if states else null
	var node: Node = document.find(edit.key) if document and document.root else null
	var parent: Node = node.get_parent() if node and node != document.root else null
	if edit.new.has(":parent") and document:
		parent = document.find(edit.new[":parent"].ref)
	if parent == null or node == null and not edit.new.has(":name"):
		return []
	var name: String = str_to_var(edit.new[":name"]) if edit.new.has(":name") else String(node.name)
	var other := parent.get_node_or_null(name)
	if other and other != node and states.view.is_in_scene(other):
		var holder := Describer.edit_of(other, states)
		if not moving.has([edit.file, holder.key]):
			return ["cannot have the name %s, which another node has taken" % name, holder]
	var above := parent
	while node and above and above != node and above != document.root:
		if moving.has([edit.file, document.key_of(above, states.view)]):
			return []
		above = above.get_parent()
	if node and above == node:
		return ["cannot go under a node that was moved into it", Describer.edit_of(parent, states)]
	return []


func _users_in(view: Snapshot, files: Array) -> Array:
	var users := {}
	for file: String in files:
		var resource := ResourceLoader.get_cached_ref(Document.path_of(file))
		for user: Object in view.users.get(resource.get_instance_id(), []) if resource else []:
			users[user] = true
	for id in view.rows:
		var source: Variant = view.rows[id][Snapshot.SOURCE]
		if source is Array and Document.file_of(source[0]) in files:
			users[instance_from_id(id)] = true
	return users.keys()


func _add_user(found: Array, user: Object, states: States, files: Array) -> void:
	var is_anothers: bool = user is Node and states.is_sealed(user)
	var state := {} if is_anothers else states.of(user, {"#children": true}, true)
	for name: String in state:
		var text := JSON.stringify(state[name])
		for file: String in files:
			if JSON.stringify({"file": file}) in text:
				var edit := Describer.edit_of(user, states)
				found.append(
					{
						"edit": edit.merged({"old": {}, "new": {name: state[name]}}, true),
						"uses": file
					}
				)


func _add_setting_users(found: Array, files: Array) -> void:
	var settings := Settings.read()
	for name: String in settings:
		if settings[name] is not String or "://" not in settings[name]:
			continue
		var path := str(str_to_var(settings[name])).trim_prefix("*")
		if path.begins_with("uid://") and ResourceUID.has_id(ResourceUID.text_to_id(path)):
			path = ResourceUID.uid_to_path(path)
		if Document.file_of(path) in files:
			found.append(
				{
					"edit": Settings.edit_of({}, {name: settings[name]}),
					"uses": Document.file_of(path)
				}
			)


func _add_file_users(
	found: Array, folder: EditorFileSystemDirectory, files: Array, since: float
) -> void:
	for index in folder.get_file_count():
		var path := folder.get_file_path(index)
		var is_text := path.get_extension() in ["gd", "tres", "tscn"]
		if not is_text or path in EditorInterface.get_open_scenes():
			continue
		if FileAccess.get_modified_time(path) < floori(since) or Document.file_of(path) in files:
			continue
		var text := FileAccess.get_file_as_string(path)
		for file: String in files:
			if '"%s"' % Document.path_of(file) in text:
				var user := {"file": Document.file_of(path), "key": "", "path": "", "type": ""}
				found.append({"edit": user.merged({"old": {}, "new": {}}), "uses": file})
	for index in folder.get_subdir_count():
		_add_file_users(found, folder.get_subdir(index), files, since)
