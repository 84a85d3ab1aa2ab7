extends "../run/place.gd"
## The running game as a place for snippets. Nothing is tracked here.


func scene() -> Node:
	return tree.current_scene


func press(action: StringName, frames: int) -> String:
	if not InputMap.has_action(action):
		var own := InputMap.get_actions().filter(
			func(name: StringName) -> bool: return not name.begins_with("ui_")
		)
		return "There is no input action '%s'. The project's own are %s." % [action, own]
	# Physics frames, since those move a character by the same amount at any frame rate.
	await tree.physics_frame
	_send(action, true)
	for frame in frames:
		await tree.physics_frame
	_send(action, false)
	return ""


func _send(action: StringName, is_pressed: bool) -> void:
	var event := InputEventAction.new()
	event.action = action
	event.pressed = is_pressed
	Input.parse_input_event(event)
	Input.flush_buffered_events()
