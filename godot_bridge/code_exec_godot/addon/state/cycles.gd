@tool
extends RefCounted
## Arrays and dictionaries that contain themselves, as flat values.
##
## Copying or comparing one as it is would hang or crash the engine.

const KEY = &"collections that contain themselves"
## Collections have no id to look them up by, so the time grows with the square of their number.
const MAX_PARTS = 2000


## Lists each collection once, with a number for each one inside it. Null if there are too many.
static func flatten(value: Variant) -> Variant:
	var collections := [value]
	var parts := []
	while parts.size() < collections.size():
		if collections.size() > MAX_PARTS:
			return null
		var shell: Variant = collections[parts.size()].duplicate()
		var links := {}
		for key: Variant in shell.keys() if shell is Dictionary else range(shell.size()):
			var inner: Variant = shell[key]
			if inner is Array or inner is Dictionary:
				links[key] = collections.find_custom(is_same.bind(inner))
				if links[key] < 0:
					links[key] = collections.size()
					collections.append(inner)
				# Not null, which a typed collection would refuse.
				shell[key] = [] if inner is Array else {}
		parts.append([shell, links])
	return {KEY: parts}


## The opposite of `flatten`. Any other value stays what it is.
static func rebuild(value: Variant) -> Variant:
	if value is not Dictionary or value.is_typed() or not value.has(KEY):
		return value
	for part: Array in value[KEY]:
		for key: Variant in part[1]:
			part[0][key] = value[KEY][part[1][key]][0]
	return value[KEY][0][0]
