@tool
extends RefCounted
## How one node or resource differs before and after a run, by the names of a snapshot's state.
## A name that one side lacks had no value there.

## What a container sets in its controls, a frame after they arrive and so outside of any run.
const PLACEMENT: Array[String] = [
	"anchor_left",
	"anchor_top",
	"anchor_right",
	"anchor_bottom",
	"offset_left",
	"offset_top",
	"offset_right",
	"offset_bottom",
	"rotation",
	"scale",
]

var object: Object
var before := {}
var after := {}
## Where it is, for the change report. `route` leads from that node to a resource.
var path: String
var route: String
var type: String
var was_in_scene := true
var is_in_scene := true
var was_unsaved := false
## Whether it is part of an instanced scene, whose root stands for it when that comes or goes.
var is_inside_instance := false
## Metadata is saved in the order in which it was set. These hold it, before and after.
var metadata_orders: Array[Array] = [[], []]
## For a control that changed its parent, all of `PLACEMENT`, before and after.
var placements: Array[Dictionary] = [{}, {}]


## As arrays, so that NaN equals itself and values of any two types can be compared.
static func differ(first: Variant, second: Variant) -> bool:
	if typeof(first) == TYPE_OBJECT and not is_instance_valid(first):
		first = null
	if typeof(second) == TYPE_OBJECT and not is_instance_valid(second):
		second = null
	return [first] != [second]


func compare(old: Dictionary, new: Dictionary) -> void:
	for name: String in old.merged(new):
		if differ(old.get(name), new.get(name)):
			if old.has(name):
				before[name] = old[name]
			if new.has(name):
				after[name] = new[name]
	metadata_orders = [_metadata_in(old), _metadata_in(new)]
	if object is Control and before.get(":parent") and after.get(":parent"):
		for name in PLACEMENT:
			placements[0][name] = old.get(name, object.get(name))
			placements[1][name] = new.get(name, object.get(name))


func names() -> Array:
	return before.merged(after).keys()


## Adds a later stretch's edit. Where a hand edit came between, undo goes back to that.
func extend(later: RefCounted, after_hand_edit: bool) -> void:
	var known := before.merged(after)
	for name: String in later.names():
		var is_overlaid := after_hand_edit and differ(after.get(name), later.before.get(name))
		if not known.has(name) or (is_overlaid and name != ":children"):
			_copy(name, later.before, before)
		_copy(name, later.after, after)
		if not differ(before.get(name), after.get(name)):
			forget(name)
	placements[0].merge(later.placements[0])
	placements[1].merge(later.placements[1], true)
	is_in_scene = later.is_in_scene
	path = later.path
	if later.metadata_orders[1]:
		metadata_orders[1] = later.metadata_orders[1]


func forget(name: String) -> void:
	before.erase(name)
	after.erase(name)


func _copy(name: String, source: Dictionary, target: Dictionary) -> void:
	if source.has(name):
		target[name] = source[name]
	else:
		target.erase(name)


func _metadata_in(state: Dictionary) -> Array:
	return state.keys().filter(func(name: String) -> bool: return name.begins_with("metadata/"))
