@tool
extends RefCounted
## All that one run has changed so far, as one edit for each object.

const Difference = preload("difference.gd")
const Document = preload("../state/document.gd")
const Kept = preload("../state/kept.gd")
const Loaded = preload("../state/loaded.gd")
const States = preload("../state/states.gd")
const Unsavable = preload("unsavable.gd")
const Whereabouts = preload("../state/whereabouts.gd")
const MAX_LISTED = 20

## By file, and then by key. A scene that is saved under a new name keeps the one that it had.
var edits: Dictionary[String, Dictionary] = {}
var kept: Array[Kept] = []
## Each file that the editor has saved, with the one that it had open.
var saved: Dictionary[String, String] = {}
## The scenes with edits that came after their last save.
var unsaved: Dictionary[String, bool] = {}
## For a rollback, the paths of the scenes that had unsaved edits before it.
var unsaved_at_start := []

var _files: Dictionary[Document, String] = {}
# For each path that the editor has saved, the digest of what it wrote.
var _digests: Dictionary[String, String] = {}
var _notes: Dictionary[String, bool] = {}
var _untracked: Dictionary[String, String] = {}


func file_of(document: Document) -> String:
	return _files.get_or_add(document, Document.file_of(document.path()))


## The open scene that the run knew as this file, or null.
func scene_of(file: String) -> Node:
	for document in _files:
		if _files[document] == file and is_instance_valid(document.root):
			return document.root
	return Document.of_file(Document.path_of(file)).root


## `done` has what an earlier look at the same stretch found, since scenes share resources.
func add(difference: Difference, done: Dictionary) -> void:
	kept.append_array(difference.kept)
	for what in difference.lost:
		note_untracked("node", what)
	for document in difference.edits:
		var file := file_of(document)
		for edit: Dictionary in difference.edits[document].values():
			if not done.has([file, edit.key]):
				done[[file, edit.key]] = true
				note(Unsavable.note_on(edit, document))
				add_edit(edit.merged({"file": file}, true))
		if document.root:
			unsaved[file] = true
		else:
			Loaded.mark_unsaved(document.path())


## For a resource that code which is not watched has loaded, and may have changed.
func add_loaded(resource: Resource) -> void:
	for edit: Dictionary in Loaded.edits_since_loading(resource):
		add_edit(_trimmed(edit))
		Loaded.mark_unsaved(resource.resource_path)


func add_edit(edit: Dictionary) -> void:
	var known: Dictionary = edits.get_or_add(edit.file, {})
	known[edit.key] = _joined(known[edit.key], edit) if known.has(edit.key) else edit
	if not States.differ(known[edit.key].old, known[edit.key].new):
		known.erase(edit.key)


func note(sentence: String) -> void:
	if sentence and _notes.size() < MAX_LISTED:
		_notes[sentence] = true


func note_untracked(kind: String, what: String) -> void:
	_untracked[what] = kind


func note_saved(path: String, document: Document) -> void:
	saved[Document.file_of(path)] = file_of(document)
	unsaved.erase(file_of(document))
	_digests[path] = FileAccess.get_md5(path)


## As the service's `Recording`.
func as_data() -> Dictionary:
	for path in _digests:
		# What was written over a save is more than the editor has, so its undo needs a reload.
		if FileAccess.file_exists(path) and FileAccess.get_md5(path) != _digests[path]:
			saved.erase(Document.file_of(path))
	var all := []
	for file in edits:
		var hints := Whereabouts.hints_of(scene_of(file), file)
		for edit: Dictionary in edits[file].values():
			all.append(edit.merged({"hints": hints.merged(edit.get("hints", {}))}, true))
	var untracked := []
	for what in _untracked:
		untracked.append({"kind": _untracked[what], "what": what})
	return {"edits": all, "untracked": untracked, "notes": _notes.keys(), "saved": saved}


# Where a hand edit came between the two, undo goes back to that.
func _joined(first: Dictionary, second: Dictionary) -> Dictionary:
	var edit := second.duplicate()
	edit.hints = second.get("hints", {}).merged(first.get("hints", {}))
	edit.defaults = second.get("defaults", {}).merged(first.get("defaults", {}))
	edit.old = first.old
	if first.new == null or second.old == null:
		return _trimmed(edit)
	var earlier: Dictionary = first.new if first.old == null else first.old.merged(first.new)
	var later: Dictionary = second.old if second.new == null else second.old.merged(second.new)
	if second.new != null:
		edit.new = second.new.duplicate()
		for name: String in first.new:
			if not later.has(name):
				edit.new[name] = first.new[name]
	if first.old != null:
		edit.old = first.old.duplicate()
		for name: String in later:
			var is_overlaid := States.differ(first.new.get(name), second.old.get(name))
			if not earlier.has(name) or is_overlaid and name[0] != "#":
				edit.old.erase(name)
				if second.old.has(name):
					edit.old[name] = second.old[name]
	return _trimmed(edit)


func _trimmed(edit: Dictionary) -> Dictionary:
	for name: String in edit.old.keys() if edit.old != null and edit.new != null else []:
		if not States.differ(edit.old[name], edit.new.get(name)):
			edit.old.erase(name)
			edit.new.erase(name)
	return edit
