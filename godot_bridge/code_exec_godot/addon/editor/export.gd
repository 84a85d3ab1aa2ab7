@tool
extends EditorExportPlugin
## Keeps the plugin's name out of an exported game. Its folder's .gdignore does so for its files.

const SETTING = "editor_plugins/enabled"
const ENTRY = "res://addons/code_exec/plugin.cfg"

var _enabled: Variant


func _get_name() -> String:
	return "CodeExec"


func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	_enabled = ProjectSettings.get_setting(SETTING)
	var others := PackedStringArray(_enabled).duplicate()
	others.erase(ENTRY)
	ProjectSettings.set_setting(SETTING, others)


func _export_end() -> void:
	ProjectSettings.set_setting(SETTING, _enabled)
