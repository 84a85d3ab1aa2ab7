@tool
extends RefCounted
## Watches resources apart from any scene, for one stretch.

const Difference = preload("difference.gd")
const Snapshot = preload("../state/snapshot.gd")

var before := Snapshot.new(null)
## Once it is finished.
var after: Snapshot


## With `earlier`, what has changed since that snapshot counts as well.
func _init(earlier: Snapshot = null) -> void:
	before = earlier if earlier else before


## Reads a resource, and the rest of its file.
func add(resource: Resource) -> void:
	var path := resource.resource_path.get_slice("::", 0)
	var main := ResourceLoader.get_cached_ref(path)
	if main == null and FileAccess.file_exists(path) and path.get_extension() in ["tres", "res"]:
		main = load(path)
	if main:
		before.read_resource(main)
	before.read_resource(resource)


func finish() -> Difference:
	after = Snapshot.new(null)
	for id in before.holders:
		if before.holders[id][1] == 0:
			after.read_resource(before.holders[id][0])
	return Difference.new(before, after, Difference.changed_between(before, after))
