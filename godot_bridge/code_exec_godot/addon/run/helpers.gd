@tool
extends RefCounted
## The helpers that a snippet calls by name. It preloads them, so that Godot checks those calls.

const Run = preload("run.gd")
const MAX_SCREENSHOT_PIXELS = 1600.0

static var run: Run


## An assignment from outside would mark this script as edited, and have it saved and reloaded.
static func serve(open_run: Run) -> void:
	run = open_run


static func get_tree() -> SceneTree:
	return run.place.tree


static func next_frame() -> Signal:
	return run.place.tree.process_frame


static func progress(done: float, total: float, message: Variant = "") -> void:
	if is_finite(done) and is_finite(total):
		run.emit(["progress", done, total, str(message)])
	else:
		run.fail("progress() takes finite numbers.")


static func screenshot() -> String:
	var caller := run
	if DisplayServer.get_name() == "headless":
		caller.fail("Godot runs headless here, so there is no viewport to take a screenshot of.")
		return ""
	# Edits reach the renderer at the end of their frame.
	await next_frame()
	await next_frame()
	var image := _draw(caller.place.viewport())
	var shrink := MAX_SCREENSHOT_PIXELS / maxi(image.get_width(), image.get_height())
	if shrink < 1:
		image.resize(int(image.get_width() * shrink), int(image.get_height() * shrink))
	caller.emit(["image", Marshalls.raw_to_base64(image.save_png_to_buffer())])
	caller.screenshots += 1
	return "<screenshot %d>" % caller.screenshots


static func open_scene(path: String, root_type := "") -> Node:
	var caller := run
	@warning_ignore("redundant_await")
	caller.fail_on(await caller.place.open_scene(path, root_type))
	return caller.place.scene()


static func play(path := "") -> void:
	var caller := run
	@warning_ignore("redundant_await")
	caller.fail_on(await caller.place.play(path))


static func stop_play() -> void:
	run.fail_on(run.place.stop_play())


static func press(action: StringName, frames := 1) -> void:
	var caller := run
	@warning_ignore("redundant_await")
	caller.fail_on(await caller.place.press(action, frames))


# A viewport that is not on the screen is not drawn, unless it is told to be.
static func _draw(viewport: Viewport) -> Image:
	var rid := viewport.get_viewport_rid()
	var mode := RenderingServer.viewport_get_update_mode(rid)
	RenderingServer.viewport_set_update_mode(rid, RenderingServer.VIEWPORT_UPDATE_ALWAYS)
	RenderingServer.force_draw(false)
	RenderingServer.viewport_set_update_mode(rid, mode)
	return viewport.get_texture().get_image()
