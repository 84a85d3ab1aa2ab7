@tool
extends RefCounted
## What the companion's scripts call before a write. Their templates name it `__W`.
##
## hooks.py says where these stand. Between runs they do nothing.

const Hearing = preload("hearing.gd")
const META = &"code_exec_hooks"

var hearing: Hearing


func seen() -> Array:
	return hearing.seen if hearing else []


func may_call(
	receiver: Variant, site: int, method: StringName, arguments := [], holder: Variant = null
) -> bool:
	return hearing == null or hearing.before_call(site, receiver, method, arguments, holder)


func calling(receiver: Variant, site: int, method: StringName, arguments := []) -> Variant:
	if typeof(receiver) >= TYPE_OBJECT and hearing and not is_same(receiver, hearing.seen[site]):
		hearing.before_call(site, receiver, method, arguments, null)
	return receiver


func write(target: Variant, site: int, keys: Array, holder: Variant, awaits := false) -> bool:
	if hearing:
		hearing.before_assignment(site, target, keys, holder, awaits)
	return true


func writing(target: Variant, site: int, keys: Array, awaits := false) -> Variant:
	if hearing and not (target and is_same(target, hearing.seen[site])):
		hearing.before_assignment(site, target, keys, null, awaits)
	return target


func write_unknown() -> void:
	if hearing:
		hearing.before_unknown_write()


## For a receiver that cannot be shown without losing its type.
func call_out() -> bool:
	if hearing:
		hearing.before_unseen_call()
	return true


func loading(path: Variant) -> Variant:
	if hearing:
		hearing.note_source(path)
	return path


func hold(site: int, argument: Variant) -> Variant:
	if hearing:
		hearing.hold(site, argument)
	return argument


func held(site: int) -> Variant:
	return hearing.take_held(site) if hearing else null
