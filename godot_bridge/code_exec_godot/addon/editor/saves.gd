@tool
extends RefCounted
## The editor's saves. One that a run asks for is the run's, and its edits must be ready for it.

const Document = preload("../state/document.gd")
const EditorPlace = preload("editor_place.gd")
const Files = preload("files.gd")
const Whereabouts = preload("../state/whereabouts.gd")

## The files that the designer has saved since just before the run that is open.
var by_hand: Array[String] = []

var _place: EditorPlace
var _files: Files


func _init(place: EditorPlace, files: Files) -> void:
	_place = place
	_files = files


## The editor is about to save a scene, and with it the resources that are marked as edited.
func expect() -> void:
	if _place.tracker:
		_place.tracker.catch_up()
	_files.expect_save()


func note_scene_saved(path: String) -> void:
	_files.note_saved(path)
	_files.scenes.note_saved(path)
	_files.resaves.note_saved(path)
	if _place.tracker and _place.is_saving:
		var document := Document.of_file(path)
		# A scene that is saved under a new name does not have that yet.
		if document.root == null and _place.scene():
			document = Document.of_scene(_place.scene())
		_place.tracker.recording.note_saved(path, document)
	else:
		by_hand.append(Document.file_of(path))
		var root: Node = Document.of_file(path).root
		if root == null and EditorInterface.get_edited_scene_root():
			Whereabouts.note_saved_as(EditorInterface.get_edited_scene_root(), path)


func note_resources_saved() -> void:
	_files.note_resources_saved().map(note_resource_saved)


func note_resource_saved(path: String) -> void:
	_files.note_saved(path)
	if _place.tracker and _place.is_saving:
		_place.tracker.recording.note_saved(path, Document.of_file(path))
	else:
		by_hand.append(Document.file_of(path))


## A run's edits have no undo step until it ends, and Save All passes over a scene without one.
func is_edited_by_the_run(path: String) -> bool:
	if _place.tracker == null or not _place.is_saving or path.is_empty():
		return false
	_place.tracker.catch_up()
	var recording := _place.tracker.recording
	return recording.unsaved.has(recording.file_of(Document.of_file(path)))
