@tool
extends RefCounted
## The objects of one scene or resource file, each under a key that outlasts the editor.
##
## A key is the engine's own name for the object in the saved file:
## - `.` for the root, or the file's main resource;
## - a node's `unique_id`;
## - for a node that an instance or a base scene brings, that one's key and the path from there;
## - `::` and the id of a resource that is saved inside the file.

const Ancestry = preload("ancestry.gd")
const Kept = preload("kept.gd")
const NodeIds = preload("node_ids.gd")
const Snapshot = preload("snapshot.gd")
const UNTITLED = "[unsaved scene %d]"

# By the root's instance id for an open scene, and by path for any other file.
static var _documents := {}

## Null for a file of resources.
var root: Node

var _path: String
var _ids := NodeIds.new()
var _objects: Dictionary[String, int] = {}
var _keys: Dictionary[int, String] = {}
# The resources that nothing in the file uses any more.
var _retired: Dictionary[String, bool] = {}
# For another file's parts that needed a new id in this one, the id that they have there.
var _borrowed: Dictionary[String, String] = {}
var _kept: Dictionary[String, WeakRef] = {}
var _brought: Dictionary[String, Dictionary] = {}
# Only a copy that was loaded for reading has one.
var _main: Resource


static func of_scene(scene: Node) -> RefCounted:
	if not _documents.has(scene.get_instance_id()):
		for id: Variant in _documents.keys():
			if id is int and not is_instance_id_valid(id):
				_documents.erase(id)
		_documents[scene.get_instance_id()] = of_copy(scene, "")
	return _documents[scene.get_instance_id()]


## That of the tab which has the file, or else one for its resources. A path starts with `res://`.
static func of_file(path: String) -> RefCounted:
	for scene: Variant in EditorInterface.get_open_scene_roots():
		if is_instance_valid(scene) and of_scene(scene).path() == path:
			return of_scene(scene)
	if not _documents.has(path):
		_documents[path] = of_copy(null, path)
	return _documents[path]


## For a scene or a resource that is not the editor's own.
static func of_copy(copy: Object, path: String) -> RefCounted:
	var document := new()
	document.root = copy as Node
	document._main = copy as Resource
	document._path = path
	return document


## How the journal names a file, and the other way round.
static func file_of(path: String) -> String:
	var is_inside := path.begins_with("res://") or not path.is_absolute_path()
	return path.trim_prefix("res://") if is_inside else ProjectSettings.globalize_path(path)


static func path_of(file: String) -> String:
	if file.is_absolute_path():
		return ProjectSettings.localize_path(file)
	return file if file.begins_with(UNTITLED.get_slice("%", 0)) else "res://" + file


func path() -> String:
	if _path or not is_instance_valid(root):
		return _path
	return root.scene_file_path if root.scene_file_path else UNTITLED % root.get_instance_id()


## `view` has the scene as it was when the node still had the place that names it.
func key_of(object: Object, view: Snapshot) -> String:
	var id := object.get_instance_id()
	if object is Resource and view.source_of(object) == path():
		_name(object, ".")
		return "."
	if not _keys.has(id) or object is Resource and _keys[id] == ".":
		_name(object, _new_resource_key(object) if object is Resource else _node_key(object, view))
	return _keys[id]


## The object that is in the file now, or null.
func find(key: String) -> Object:
	if key == ".":
		return root if root else _main if _main else _loaded()
	if _retired.has(key):
		return null
	var object := known(key)
	if object == null:
		object = _find_resource(key) if key.begins_with("::") else _find_node(key)
	if object is Node and not (root.is_ancestor_of(object) and object.owner):
		return null
	if object:
		_name(object, key)
	return object


## The object that last had this key, if it still lives, in the file or not.
func known(key: String) -> Object:
	var id: int = _objects.get(key, 0)
	return instance_from_id(id) if is_instance_id_valid(id) else null


## Takes the node at a path for the one whose id was never saved, unless it is another's.
func recognize(key: String, node_path: String, type: String) -> void:
	var node := root.get_node_or_null(node_path)
	if _objects.has(key) or node == null or _keys.has(node.get_instance_id()):
		return
	if node.owner == root and node.get_class() == type:
		_name(node, key)


## Whether the node has had a key of its own, which no instance's inner node has.
func is_own_node(node: Node) -> bool:
	return _keys.get(node.get_instance_id(), "").is_valid_int()


## Whether it is a part of another file.
func is_anothers(object: Object) -> bool:
	var home: String = object.resource_path if object is Resource else ""
	return "::" in home and home.begins_with("res://") and not home.begins_with(path() + "::")


func welcome(key: String, object: Object) -> void:
	_name(object, key)
	_retired.erase(key)
	if _borrowed.has(key):
		object.resource_scene_unique_id = key.trim_prefix("::")


func retire(key: String) -> void:
	if key.begins_with("::"):
		_retired[key] = true
	if _borrowed.has(key) and known(key):
		known(key).resource_scene_unique_id = _borrowed[key]


## The object lives, also outside of the file, for as long as something holds the result.
func keep(key: String) -> Kept:
	var kept: Kept = _kept[key].get_ref() if _kept.has(key) else null
	if kept == null or not is_same(kept.object, known(key)):
		kept = Kept.new(known(key))
		_kept[key] = weakref(kept)
	return kept


## The outermost instance that brings a node, the root if it is inherited, or else null.
func origin_of(node: Node, view: Snapshot) -> Node:
	var top: Variant = node
	while is_instance_valid(top) and top != root and view.place_of(top, Snapshot.OWNER) != root:
		top = view.place_of(top, Snapshot.OWNER)
	if not is_instance_valid(top) or top == root:
		return root if node == root and Ancestry.base_of(root) else null
	if key_of(top, view).begins_with("./"):
		return root
	return top if top != node or view.source_of(node) != null else null


## What an origin gives its nodes, as `Ancestry.nodes_of` has it. The nodes of an open scene keep
## that when the origin's file is saved again, until the editor builds the scene anew.
func brought_by(origin: Node, view: Snapshot) -> Dictionary:
	var source: Variant = [Ancestry.base_of(root)] if origin == root else view.source_of(origin)
	var name := "%d %s" % [origin.get_instance_id(), source[0] if source else ""]
	if not _brought.has(name):
		_brought[name] = Ancestry.nodes_of(source[0]) if source else {}
	return _brought[name]


## The file's resource, also for a scene that is open.
func main_resource() -> Resource:
	var cached := ResourceLoader.get_cached_ref(path())
	var former := known(".") as Resource
	if cached == null and former and former.resource_path.is_empty():
		# A run has taken its path away, and whatever uses it is to get the file back as well.
		former.take_over_path(path())
		return former
	return cached if cached else load(path()) if FileAccess.file_exists(path()) else null


func _name(object: Object, key: String) -> void:
	_objects[key] = object.get_instance_id()
	_keys[object.get_instance_id()] = key


func _node_key(node: Node, view: Snapshot) -> String:
	if node == root:
		return "."
	var owner: Variant = view.place_of(node, Snapshot.OWNER)
	var parent: Variant = view.place_of(node, Snapshot.PARENT)
	var is_inner: bool = is_instance_valid(owner) and owner != root
	var base := Ancestry.base_of(root)
	if is_instance_valid(parent) and (is_inner or base):
		var brought := "%s/%s" % [key_of(parent, view), view.place_of(node, Snapshot.NAME)]
		var is_inherited := base and Ancestry.nodes_of(base).has(brought.trim_prefix("./"))
		if is_inner or is_inherited and known(brought) == null:
			return brought
	var key := str(_ids.of(node, root))
	if known(key) and known(key) != node:
		_ids.read_all(root)
		key = str(_ids.of(node, root))
	return key


# The saver would make up an id too, and keeps one that it finds unless another resource has it.
func _new_resource_key(resource: Resource) -> String:
	var id := resource.resource_scene_unique_id
	var holder := known("::" + id)
	if holder == null:
		holder = ResourceLoader.get_cached_ref("%s::%s" % [path(), id])
	var is_own := resource.resource_path.begins_with(path() + "::")
	if id.is_empty() or holder and holder != resource and not is_own:
		id = "%s_%s" % [resource.get_class(), Crypto.new().generate_random_bytes(3).hex_encode()]
		if is_anothers(resource) and resource.resource_scene_unique_id:
			_borrowed["::" + id] = resource.resource_scene_unique_id
		resource.resource_scene_unique_id = id
	return "::" + id


func _loaded() -> Resource:
	var cached := ResourceLoader.get_cached_ref(_path)
	return cached if cached else load(_path) if FileAccess.file_exists(_path) else null


func _find_node(key: String) -> Node:
	if root == null:
		return null
	if "/" not in key:
		return _ids.find(int(key), root)
	var parent := find(key.get_base_dir()) as Node
	var node := parent.get_node_or_null(key.get_file()) if parent else null
	return node if node and _keys.get(node.get_instance_id(), key) == key else null


func _find_resource(key: String) -> Resource:
	var main := find(".")
	var is_copy := _main != null or root != null and not _path.is_empty()
	var cached: Resource = null if is_copy else ResourceLoader.get_cached_ref(path() + key)
	if main == null or cached:
		return cached
	var all := Snapshot.new(root)
	if root:
		all.read_scene()
	else:
		all.read_resource(main)
	var found: Resource
	for id in all.holders:
		var resource: Resource = all.holders[id][0]
		# Ids such as "1" are also those of an instanced scene's resources.
		if resource.resource_path == path() + key:
			return resource
		var is_homeless := not resource.resource_path.begins_with("res://")
		if found == null and is_homeless and "::" + resource.resource_scene_unique_id == key:
			found = resource
	return found
