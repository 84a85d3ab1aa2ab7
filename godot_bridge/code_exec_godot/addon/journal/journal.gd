@tool
extends RefCounted
## The editor's half of the journal: it writes what the service asks for, and makes the steps.
##
## The `on_NAME` methods are those of the service's `EditorState`.

## The editor's own Undo or Redo has passed over a step.
signal passed_over(is_undone: bool, step_id: String)

const Document = preload("../state/document.gd")
const FileUsers = preload("file_users.gd")
const Files = preload("../editor/files.gd")
const Kept = preload("../state/kept.gd")
const Loaded = preload("../state/loaded.gd")
const NodeUsers = preload("node_users.gd")
const Reader = preload("reader.gd")
const Recording = preload("../watch/recording.gd")
const Regrowth = preload("regrowth.gd")
const Scripts = preload("../editor/scripts.gd")
const Settings = preload("../state/settings.gd")
const Step = preload("step.gd")
const Tracker = preload("../watch/tracker.gd")
const Whereabouts = preload("../state/whereabouts.gd")
const VariableUsers = preload("variable_users.gd")
const Writer = preload("writer.gd")

var _files: Files
# Of the run that has just closed, until it has become a step or has been rolled back.
var _run: Recording
var _is_rollback := false
# Of the reversal under way: the edits that it has written, by file, and what they need alive.
var _written := {}
var _kept: Array[Kept] = []
# The files whose saves it has taken back or repeated.
var _resaved: Array[String] = []
var _removed := []
var _first_tab := ""


func _init(files: Files) -> void:
	_files = files


func note_run(run: Recording, is_rollback: bool) -> void:
	_run = run
	_is_rollback = is_rollback


## The service makes a run a step, or rolls it back, before it does anything else.
func forget_run() -> void:
	_run = null


## Compiles the scripts that the run has written. Returns all of its edits, or null for no more.
func on_take_in(params: Dictionary) -> Variant:
	var paths: Array = params.files.map(Document.path_of).filter(FileAccess.file_exists)
	var run := _run
	if run == null or not paths.any(Scripts.has_exports):
		return null
	await _files.update_index(paths, false)
	var tracker := Tracker.new()
	tracker.recording = run
	tracker.follow(_files.scripts.reload_early.bind(paths))
	return run.as_data().edits


func on_read(params: Dictionary) -> Array:
	return Reader.new().read(params.objects, params.leaving)


func on_whereabouts(params: Dictionary) -> Array:
	return params.files.map(func(each: Array) -> String: return Whereabouts.file_of.callv(each))


func on_clashes(params: Dictionary) -> Array:
	return Reader.new().clashes(params.edits)


func on_users(params: Dictionary) -> Array:
	return FileUsers.of(params.files, params.moved, params.edited, params.since)


func on_dependences(params: Dictionary) -> Array:
	return NodeUsers.new(_files.scenes.unsaved_paths()).of(params.edits, params.since)


func on_variable_users(params: Dictionary) -> Array:
	return VariableUsers.of(params.sources)


func on_dependences_on_files(params: Dictionary) -> Array:
	return NodeUsers.new(_files.scenes.unsaved_paths()).of_texts(params.texts, params.since)


func on_edited(params: Dictionary) -> Array:
	return params.files.filter(
		func(file: String) -> bool: return _files.has_hand_edits(Document.path_of(file))
	)


func on_resaves(params: Dictionary) -> Array:
	return _files.resaves.digests_of(Document.path_of(params.file))


func on_add_step(params: Dictionary) -> void:
	var id: String = params.id
	var title: String = params.title
	var run := _run
	_run = null
	if run == null:
		run = Recording.new()
	var steps := 0
	for file in run.edits:
		var root := run.scene_of(file) if file != Settings.FILE else null
		if root and run.edits[file]:
			var step := _step(id, root, run.edits[file].values(), run.kept)
			step.was_saved = file in run.saved.values()
			step.commit(title, run.unsaved.has(file))
			steps += 1
			if not run.unsaved.has(file):
				_files.scenes.note_saved(root.scene_file_path)
	if steps == 0:
		var paths := run.edits.keys().map(Document.path_of)
		_step(id, null, [], run.kept).commit(title, paths.any(Loaded.is_marked_by_us))


## Returns whether a scene had to be opened, or was built anew on coming back to its tab.
func on_hold(params: Dictionary) -> bool:
	var has_loaded := false
	var files := {}
	for edit: Dictionary in params.edits:
		files[edit.file] = files.get(edit.file, false) or Reader.needs_a_tab(edit)
	for file: String in params.moves.saved:
		files[file] = file.get_extension() in Reader.SCENES
	for file: String in files:
		var path := Document.path_of(file)
		if files[file]:
			var root: int = _root_id(path)
			await _show(path)
			has_loaded = has_loaded or _root_id(path) != root
		elif file != Settings.FILE and ResourceLoader.exists(path):
			_kept.append(Kept.new(load(path)))
	# Until their instances have gone too, the editor may load these to build a scene anew.
	for path: String in params.moves.removed.map(Document.path_of):
		if path.get_extension() in Reader.SCENES and ResourceLoader.exists(path):
			_kept.append(Kept.new(load(path)))
	return has_loaded


func on_follow(moves: Dictionary) -> void:
	for file: String in moves.moved:
		_files.rename(Document.path_of(file), Document.path_of(moves.moved[file]))
	for file: String in moves.saved:
		var path := Document.path_of(moves.saved[file])
		if file != moves.saved[file] and Document.of_file(path).root == null:
			_files.rename_scene(Document.path_of(file), path)
		_files.note_written_over(path)
		_resaved.append(path)
	_removed = moves.removed.map(Document.path_of)
	var replaced: Array = moves.replaced.map(Document.path_of)
	_files.let_go_of(replaced)
	await _files.import_again(replaced)


## Returns null, or a refusal.
func on_write(params: Dictionary) -> Variant:
	var by_file := {}
	# Scripts come first, since they say which properties other objects have.
	for edit: Dictionary in params.edits:
		if edit.get("type") == "GDScript" and edit.key == ".":
			by_file[edit.file] = []
	for edit: Dictionary in params.edits:
		by_file.get_or_add(edit.file, []).append(edit)
	for file: String in by_file:
		var problem := await _write_file(file, by_file[file])
		if problem:
			return {"refusal": "Nothing was changed: %s." % problem, "kind": "Blocked"}
	return null


## `step` is an `id` and a `title`, or null.
func on_commit(params: Dictionary) -> void:
	var step: Variant = params.step
	var steps := 0
	for file: String in _written:
		var document := Document.of_file(Document.path_of(file))
		if document.root and step:
			var made := _step(step.id, document.root, _written[file], _kept)
			made.was_saved = document.path() in _resaved
			made.commit(step.title, true)
			steps += 1
		elif document.root and not (_run and _is_rollback):
			await _mark_unsaved(document.path())
	if step and steps == 0:
		_step(step.id, null, [], _kept).commit(step.title, false)
	for path in _resaved:
		if Document.of_file(path).root and not _was_clean_before_the_run(path):
			await _mark_unsaved(path)
	# Only now, since a tab that is closed takes its undo history along.
	for path: String in _removed:
		if Document.of_file(path).root and await _show(path):
			EditorInterface.close_scene()
		Loaded.mark_saved(path)
		# The script and shader editors close its tab.
		EditorInterface.get_file_system_dock().file_removed.emit(path)
	await _end()


func on_cancel(_params: Dictionary) -> void:
	# A rollback that fails leaves the run's edits, and they must not look saved.
	for file: String in _run.unsaved if _run and _is_rollback else {}:
		if _run.scene_of(file):
			await _mark_unsaved(Document.of_scene(_run.scene_of(file)).path())
	await _end()


## The companion has gone in the middle of a reversal. Its successor puts the files back.
func abandon() -> void:
	var written := _written.duplicate(true)
	for file: String in written:
		var edits: Array = Writer.inverse_of(written[file])
		edits.reverse()
		await _write_file(file, edits)
	await on_cancel({})


func _write_file(file: String, edits: Array) -> String:
	var written: Array = _written.get_or_add(file, [])
	if file == Settings.FILE:
		edits.map(Settings.write)
		written.append_array(edits)
		var error := Settings.save(edits)
		return "%s could not be saved (%s)" % [file, error_string(error)] if error else ""
	var path := Document.path_of(file)
	if edits.any(Reader.needs_a_tab) and not await _show(path):
		return "the editor could not open " + path
	var document := Document.of_file(path)
	Reader.locate(edits, document)
	var outcome := Regrowth.write(document, edits)
	_kept.append_array(outcome[0].kept)
	if outcome[1]:
		Regrowth.write(document, Writer.inverse_of(edits) + outcome[0].repairs())
	else:
		written.append_array(edits)
	if document.root == null:
		_kept.append(Kept.new(document.find(".")))
	if Regrowth.current:
		await Regrowth.current.ended
	return "later work in %s would lose %s" % [file, outcome[1][0]] if outcome[1] else ""


func _end() -> void:
	for path: String in _written.keys().map(Document.path_of) + _resaved:
		Loaded.mark_as_it_is(path)
		_files.scripts.show(path, path in _resaved)
	if _first_tab and Document.of_file(_first_tab).root:
		await _files.scenes.show_tab(_first_tab)
	_first_tab = ""
	_run = null
	_written = {}
	_kept = []
	_resaved = []
	_removed = []


func _step(id: String, root: Node, edits: Array, kept: Array[Kept]) -> Step:
	var step := Step.new(root, edits, passed_over.emit.bind(id))
	step.kept.assign(kept)
	return step


func _show(path: String) -> bool:
	var root := EditorInterface.get_edited_scene_root()
	if _first_tab.is_empty() and root:
		_first_tab = Document.of_scene(root).path()
	return await _files.scenes.show_tab(path)


func _mark_unsaved(path: String) -> void:
	if await _show(path):
		_files.scenes.mark_unsaved(path)


func _was_clean_before_the_run(path: String) -> bool:
	return _run != null and _is_rollback and path not in _run.unsaved_at_start


func _root_id(path: String) -> int:
	var root: Node = Document.of_file(path).root
	return root.get_instance_id() if root else 0
