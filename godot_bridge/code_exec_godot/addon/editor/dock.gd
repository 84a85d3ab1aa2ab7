@tool
extends EditorDock
## The dock. It is an empty frame: the panel is another process's window, which is laid over it.

signal placed(placement: Dictionary)
signal window_requested
signal editor_clicked

const SIZE = Vector2(440, 420)

var _message := Label.new()
var _button := Button.new()
var _placement := {}


func _init() -> void:
	title = "Code Exec"
	layout_key = "code_exec"
	icon_name = &"Play"
	default_slot = DOCK_SLOT_RIGHT_UL
	available_layouts = DOCK_LAYOUT_ALL
	visibility_changed.connect(_claim_room)
	_message.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	_message.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_button.text = "Open the panel"
	_button.size_flags_horizontal = SIZE_SHRINK_CENTER
	_button.pressed.connect(window_requested.emit)
	var column := VBoxContainer.new()
	column.alignment = BoxContainer.ALIGNMENT_CENTER
	column.add_child(_message)
	column.add_child(_button)
	add_child(column)
	show_status("Starting...")


# A click on the panel itself goes to the panel's process, and never gets here.
func _input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed and is_visible_in_tree():
		editor_clicked.emit()


func show_status(text: String, offers_window := false) -> void:
	_message.text = text
	_button.visible = offers_window
	_placement = {}
	if is_inside_tree() and DisplayServer.get_name() != "headless":
		_introduce()


## Call often. No one signal tells of all the ways in which a dock moves.
func follow() -> void:
	var placement := {"visible": is_visible_in_tree() and not _is_under_popup()}
	if placement.visible:
		var rect := get_global_rect()
		var window := get_window().get_window_id()
		placement.rect = [rect.position.x, rect.position.y, rect.size.x, rect.size.y]
		placement.window = DisplayServer.window_get_native_handle(
			DisplayServer.WINDOW_HANDLE, window
		)
	if placement != _placement:
		_placement = placement
		placed.emit(placement)


func needs_watching() -> bool:
	return is_visible_in_tree() and get_viewport().gui_embed_subwindows


# Its tab may be out of sight behind the others, so the first time it comes to the front.
func _introduce() -> void:
	var settings := EditorInterface.get_editor_settings()
	if not settings.get_project_metadata(layout_key, "was_shown", false):
		settings.set_project_metadata(layout_key, "was_shown", true)
		make_visible()


# Only while it shows, or it would widen the docks whose tabs are beside its own.
func _claim_room() -> void:
	custom_minimum_size = SIZE * EditorInterface.get_editor_scale() if visible else Vector2.ZERO


# In single-window mode the editor draws menus and dialogs itself, where the panel would hide them.
func _is_under_popup() -> bool:
	for popup in get_viewport().get_embedded_subwindows():
		if get_global_rect().intersects(Rect2(popup.position, popup.size)):
			return true
	return false
