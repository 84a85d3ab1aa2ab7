@tool
extends RefCounted
## What a run may write without naming it: through a collection, or in a later stretch.

const Place = preload("place.gd")
const MAX_NESTING = 8

var _place: Place
# Paths and scene roots. A collection does not tell whose it is, and may be one of theirs.
var _sources := {}
var _unwatched_sources := []
# Objects that may be written in a later stretch, with no further word.
var _lasting := {}


func _init(place: Place) -> void:
	_place = place


func note_source(source: Variant) -> void:
	if not _sources.has(source):
		_sources[source] = true
		_unwatched_sources.append(source)


## The objects in this value are watched at the start of every stretch from now on.
func note_lasting(value: Variant) -> void:
	_lasting.merge(_objects_in(value))


func let_sources_last() -> void:
	_lasting.merge(_sources)


func watch_lasting() -> void:
	for object: Variant in _lasting.keys():
		watch(object)


func watch_all_in(value: Variant) -> void:
	_objects_in(value).keys().map(watch)


func watch_collections() -> void:
	_place.watch_scene()
	while _unwatched_sources:
		watch(_unwatched_sources.pop_back())


## An object, or the path of a resource.
func watch(source: Variant) -> void:
	if typeof(source) in [TYPE_STRING, TYPE_STRING_NAME]:
		var path := ProjectSettings.localize_path(ResourceUID.ensure_path(source))
		source = ResourceLoader.get_cached_ref(path if path.is_absolute_path() else "res://" + path)
	if is_instance_valid(source):
		_place.watch(source)


## The sources have to be watched anew.
func forget() -> void:
	_unwatched_sources = _sources.keys()


func _objects_in(value: Variant, depth := 0) -> Dictionary:
	if is_instance_valid(value):
		return {value: true}
	var found := {}
	if typeof(value) == TYPE_CALLABLE:
		return _objects_in(value.get_object())
	if depth < MAX_NESTING and typeof(value) in [TYPE_ARRAY, TYPE_DICTIONARY]:
		for item: Variant in value.values() if value is Dictionary else value:
			found.merge(_objects_in(item, depth + 1))
	return found
