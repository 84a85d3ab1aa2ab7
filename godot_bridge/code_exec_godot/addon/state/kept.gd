@tool
extends RefCounted
## Keeps an object alive that has left its scene or may leave it.
##
## The journal could build it anew, but the steps of the designer's own edits hold this very one.

var object: Object
## False for a node that another's undo step may hold as well. Freeing it would crash that step.
var may_free := true

var _resource: Resource


func _init(kept: Object) -> void:
	object = kept
	_resource = kept as Resource


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and may_free and is_instance_valid(object):
		if object is Node and object.get_parent() == null:
			object.free()
