@tool
extends RefCounted
## The properties that objects of one class save, and a fast way to read them.
##
## `get_property_list()` takes over ten times as long as reading the values. So it is asked only of
## objects whose list depends on their content.

const Pixels = preload("pixels.gd")
## Nodes of these classes make up properties as they go.
const DYNAMIC_NODES: Array[StringName] = [
	&"AnimationMixer",
	&"AudioListener2D",
	&"AudioListener3D",
	&"AudioStreamPlayer",
	&"AudioStreamPlayer2D",
	&"AudioStreamPlayer3D",
	&"Bone2D",
	&"FileDialog",
	&"GPUParticles3D",
	&"GraphNode",
	&"GridMap",
	&"ItemList",
	&"MenuButton",
	&"MultiplayerSpawner",
	&"OptionButton",
	&"PhysicalBone3D",
	&"PopupMenu",
	&"Skeleton2D",
	&"Skeleton3D",
	&"SkeletonModifier3D",
	&"SoftBody3D",
	&"TabBar",
	&"TabContainer",
	&"TileMap",
]
## Resources do, except these.
const STATIC_RESOURCES: Array[StringName] = [
	&"AtlasTexture",
	&"BaseMaterial3D",
	&"CompressedTexture2D",
	&"PrimitiveMesh",
	&"Shape2D",
	&"Shape3D",
	&"StyleBox",
]
## These change other nodes, or are changed by them, only later in a frame.
const FOLLOWERS: Array[StringName] = [
	&"AnimationTree",
	&"BoneAttachment3D",
	&"PathFollow2D",
	&"PathFollow3D",
	&"RemoteTransform2D",
	&"RemoteTransform3D",
	&"Skeleton2D",
	&"SubViewportContainer",
	&"TabContainer",
]
## Declared up to a maximum, and so read only while they are listed: an unused one logs an error, or
## has a stale value. A blend space's triangles have to come after its points.
const SLOTS: Array[String] = ["blend_point_", "draw_pass_", "triangles"]
const MAY_HOLD_RESOURCES: Array[int] = [TYPE_NIL, TYPE_OBJECT, TYPE_ARRAY, TYPE_DICTIONARY]

static var _known := {}

var names: Array[String] = []
## The positions in `names` that may hold resources.
var holders := PackedInt32Array()
## Whether a value may be a collection that the object goes on using.
var has_collections := false
## By name, the value that a new object has, where there is one.
var defaults := {}
var is_dynamic: bool
var follows: bool
var has_pixels: bool
## Whether the class saves nothing but `names`, metadata and a script's variables.
var is_plain: bool
## Takes an object, and returns its values in the order of `names`.
var read: Callable

var _names: Dictionary[String, bool] = {}
var _reader := GDScript.new()


func _init(sample: Object) -> void:
	var type := sample.get_class()
	has_pixels = Pixels.PROPERTIES.has(type)
	if sample is Node:
		is_dynamic = DYNAMIC_NODES.any(sample.is_class)
	else:
		is_dynamic = not STATIC_RESOURCES.any(sample.is_class)
	is_dynamic = is_dynamic or ClassDB.class_get_api_type(type) != ClassDB.API_CORE
	is_plain = not (is_dynamic or sample is CanvasItem or sample is GeometryInstance3D)
	follows = FOLLOWERS.any(sample.is_class)
	var reads := PackedStringArray()
	for property in _saved_properties(sample):
		if property.type in MAY_HOLD_RESOURCES:
			holders.append(names.size())
		has_collections = has_collections or property.type >= TYPE_DICTIONARY
		names.append(property.name)
		_names[property.name] = true
		var getter := ClassDB.class_get_property_getter(type, property.name)
		var is_direct: bool = getter and property.name.is_valid_ascii_identifier()
		reads.append(("o.%s" if is_direct else 'o.get(&"%s")') % property.name)
	# Compiled, because a typed read calls the getter without looking its name up.
	var declared := type if ClassDB.class_get_api_type(type) == ClassDB.API_CORE else "Object"
	var source := "@tool\nstatic func read(o: %s) -> Array:\n\t%s\n\treturn [%s]"
	# A cell that was erased stays in a map's data until the end of the frame, and a gradient sorts
	# its points when it is next used.
	var first := "o.update_internals()" if sample.has_method(&"update_internals") else "pass"
	first = "o.sample(0)" if sample is Gradient else first
	_reader.source_code = source % [declared, first, ", ".join(reads)]
	_reader.set_path_cache("res://addons/code_exec/read_%s.gd" % type)
	_reader.reload()
	read = Callable(_reader, &"read")
	_read_defaults(type)


static func of(object: Object) -> RefCounted:
	var type := object.get_class()
	if not _known.has(type):
		_known[type] = new(object)
	return _known[type]


## A file implies the length of a transition's list of inputs. Only setting it shortens that.
static func is_a_length(property: Dictionary, object: Object) -> bool:
	return property.name == "input_count" and object is AnimationNodeTransition


func has(name: String) -> bool:
	return _names.has(name)


# ClassDB has none for a property that a new object hides.
func _read_defaults(type: String) -> void:
	var fresh: Object = ClassDB.instantiate(type) if ClassDB.can_instantiate(type) else null
	var values: Array = read.call(fresh) if fresh else []
	for position in values.size():
		if typeof(values[position]) != TYPE_OBJECT:
			defaults[names[position]] = values[position]
	if fresh is Node:
		fresh.free()


func _saved_properties(sample: Object) -> Array[Dictionary]:
	var saved := {}
	var declared := ClassDB.class_get_property_list(sample.get_class())
	var usages := {}
	for property in declared:
		if not SLOTS.any(property.name.begins_with):
			usages[property.name] = property.usage
	usages.erase(String(Pixels.PROPERTIES.get(sample.get_class(), &"")))
	for property in sample.get_property_list():
		var name: String = property.name
		var is_saved: bool = (
			usages.has(name) and (usages[name] | property.usage) & PROPERTY_USAGE_STORAGE
		)
		is_saved = is_saved or usages.has(name) and is_a_length(property, sample)
		if (is_saved and name != "script") or name.begins_with("theme_override_") and "/" in name:
			if property.type != TYPE_NIL or not property.usage & PROPERTY_USAGE_SUBGROUP:
				saved[name] = property
	var properties: Array[Dictionary] = []
	properties.assign(saved.values())
	return properties
