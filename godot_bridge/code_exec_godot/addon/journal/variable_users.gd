@tool
extends RefCounted
## The loaded objects with a value in a variable that a script is to lose, as the service's `Use`s.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Loaded = preload("../state/loaded.gd")
const Scripts = preload("../editor/scripts.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")


## `sources` has the text that each script is to get, by its file.
static func of(sources: Dictionary) -> Array:
	var variables := {}
	for file: String in sources:
		var path := Document.path_of(file)
		if Scripts.has_exports(path):
			var staying := _declared_in(sources[file])
			var names := _declared_in(load(path).source_code)
			names = names.filter(func(name: String) -> bool: return name not in staying)
			variables.merge({file: names} if names else {})
	if variables.is_empty():
		return []
	var found := []
	for view in Loaded.views_with(Loaded.resources()):
		for id in view.rows:
			var script: Script = view.rows[id][Snapshot.SCRIPT]
			while script:
				var file := Document.file_of(script.resource_path)
				if variables.has(file):
					found.append_array(_uses(instance_from_id(id), view, file, variables[file]))
				script = script.get_base_script()
	return found


static func _declared_in(source: String) -> Array:
	var found := RegEx.create_from_string(r"(?m)^(?:@.*\s)?var\s+([^\s:=]+)").search_all(source)
	return found.map(func(each: RegExMatch) -> String: return each.get_string(1))


static func _uses(object: Object, view: Snapshot, file: String, names: Array) -> Array:
	var document := Describer.document_of(object, view)
	var states := States.new(document, view) if document else null
	if states == null or object is Node and states.is_sealed(object):
		return []
	var state := states.of(object, {"#children": true}, true)
	var uses := []
	for name: String in names.filter(state.keys().has):
		var edit := Describer.edit_of(object, states)
		uses.append(
			{"edit": edit.merged({"old": {}, "new": {name: state[name]}}, true), "uses": file}
		)
	return uses
