@tool
extends RefCounted
## Tells of edits that a scene file cannot hold, because they concern what another file defines.

const Codec = preload("../state/codec.gd")
const Document = preload("../state/document.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const INSIDE = "%s is inside an instanced scene, so edits to it are not saved."
const TAKEN_AWAY = "%s of %s comes from another scene, so taking it away is not saved."


static func note_on(edit: Dictionary, document: Document) -> String:
	if edit.has("isImplied"):
		return ""
	if document.root == null:
		if FileAccess.file_exists(document.path() + ".import"):
			return "%s is imported, so edits to it are not saved." % edit.file
		var is_shared: bool = edit.hints.has("isShared")
		return INSIDE % ("%s of %s" % [edit.type, edit.file]) if is_shared else ""
	if edit.type == "GDScript" and edit.old == null and not document.known(edit.key).source_code:
		return "%s has an inner class for its script, which cannot be saved." % edit.path
	return _note_on_node(edit, document) if edit.old != null and not edit.has("route") else ""


static func _note_on_node(edit: Dictionary, document: Document) -> String:
	var names: Array = [":parent"] if edit.new == null else edit.old.merged(edit.new).keys()
	# Even with editable children, another scene's nodes keep their place and their name.
	if "/" in edit.key and (":parent" in names or ":name" in names):
		if edit.key.begins_with("./"):
			return "%s is inherited, so removing, renaming or moving it is not saved." % edit.path
		return INSIDE % edit.path
	if edit.new == null:
		return ""
	for name: String in edit.new:
		if edit.new[name] is String and edit.new[name] == Codec.NULL:
			if name.begins_with(States.GROUP):
				return TAKEN_AWAY % ["The group " + name.trim_prefix(States.GROUP), edit.path]
			if name.begins_with(States.CONNECTION):
				return TAKEN_AWAY % ["A connection", edit.path]
	if "/" not in edit.key:
		return ""
	# A connection is saved with its sender.
	names = names.filter(
		func(name: String) -> bool:
			return name[0] != "#" and not name.begins_with(States.CONNECTION)
	)
	var states := States.new(document, Snapshot.new(document.root))
	return INSIDE % edit.path if names and states.is_sealed(document.known(edit.key)) else ""
