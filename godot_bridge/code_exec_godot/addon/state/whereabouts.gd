@tool
extends RefCounted
## Follows a file through a first save, Save As or a move, none of which a run need have made.

const Document = preload("document.gd")

# Instance ids start again with each editor.
static var _session := Crypto.new().generate_random_bytes(6).hex_encode()
# By the name of a root, the file that the designer last saved it as. That outlasts its tab.
static var _saved_as: Dictionary[String, String] = {}


## The hints that `file_of` needs. `root` is null for a file that has no tab.
static func hints_of(root: Node, file: String) -> Dictionary:
	var hints := {"scene": name_of(root)} if root else {}
	var path := Document.path_of(file)
	var uid := ResourceLoader.get_resource_uid(path) if FileAccess.file_exists(path) else -1
	if uid != ResourceUID.INVALID_ID:
		hints.uid = ResourceUID.id_to_text(uid)
	return hints


static func note_saved_as(root: Node, path: String) -> void:
	_saved_as[name_of(root)] = path


## The file that now has what `file` had. Either hint may be empty.
static func file_of(file: String, scene: String, uid: String) -> String:
	for root: Node in EditorInterface.get_open_scene_roots().filter(is_instance_valid):
		if name_of(root) == scene:
			return Document.file_of(Document.of_scene(root).path())
	if _saved_as.has(scene) and FileAccess.file_exists(_saved_as[scene]):
		return Document.file_of(_saved_as[scene])
	var id := ResourceUID.text_to_id(uid)
	# A copy that was made outside of the editor has the same uid.
	if FileAccess.file_exists(Document.path_of(file)) or not ResourceUID.has_id(id):
		return file
	var path := ResourceUID.get_id_path(id)
	return Document.file_of(path) if FileAccess.file_exists(path) else file


static func name_of(root: Node) -> String:
	return "%s:%d" % [_session, root.get_instance_id()]
