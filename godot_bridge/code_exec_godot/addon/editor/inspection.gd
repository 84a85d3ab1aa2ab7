@tool
extends RefCounted
## Answers the companion's questions about the editor, and sets its selection.

const ClassInfo = preload("class_info.gd")
const Values = preload("../run/values.gd")


func editor_state() -> Dictionary:
	return {"level": _level(), "playing": EditorInterface.is_playing_scene()}


func on_hello(_params: Dictionary) -> Dictionary:
	return {
		"project": ProjectSettings.globalize_path("res://"),
		"engineVersion": Engine.get_version_info().string,
		"executable": OS.get_executable_path(),
		"display": DisplayServer.get_name(),
		"uptime": Time.get_ticks_msec() / 1000.0,
		"classes": ClassDB.get_class_list(),
		"voidMethods": ClassInfo.void_methods(),
	}


func on_view(_params: Dictionary) -> Dictionary:
	var selection := []
	for node in EditorInterface.get_selection().get_selected_nodes():
		var path := Values.describe(node, EditorInterface.get_edited_scene_root())
		selection.append({"path": path, "type": Values.type_name(node)})
	return editor_state().merged({"selection": selection})


func on_select(params: Dictionary) -> void:
	# The Scene dock drops part of a selection that comes before it has shown the last edit.
	await Engine.get_main_loop().process_frame
	var root := EditorInterface.get_edited_scene_root()
	EditorInterface.get_selection().clear()
	for path: String in params.paths:
		if root and root.has_node(path):
			EditorInterface.get_selection().add_node(root.get_node(path))


func on_names(_params: Dictionary) -> Dictionary:
	var root := EditorInterface.get_edited_scene_root()
	return ClassInfo.names().merged({"sceneType": Values.type_name(root) if root else "Node"})


func on_classes(params: Dictionary) -> Dictionary:
	return ClassInfo.describe(params.names)


func _level() -> Variant:
	var root := EditorInterface.get_edited_scene_root()
	if root == null:
		return null
	return root.scene_file_path if root.scene_file_path else "%s (not saved yet)" % root.name
