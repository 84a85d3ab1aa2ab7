@tool
extends RefCounted
## Where snippets run: the editor or the game. A helper that fails returns the reason as text.

var tree := Engine.get_main_loop() as SceneTree
## Calls a method of the companion with parameters, from any thread, and waits for the answer.
var ask: Callable


## The file that the engine would open for this path.
static func absolute_path(path: String) -> String:
	path = ProjectSettings.globalize_path(ResourceUID.ensure_path(path))
	if path.is_relative_path():
		path = DirAccess.open(".").get_current_dir().path_join(path)
	return path.simplify_path()


func scene() -> Node:
	return null


## Whether a snippet may go on now, rather than at its run's next step.
func is_in_stretch() -> bool:
	return true


func begin_stretch() -> void:
	pass


## Finish what the snippet's edits imply, before its value is read.
func settle() -> void:
	pass


## This object may be written next. That holds until the stretch ends.
func watch(_object: Object) -> void:
	pass


## Control is about to pass to code that is not heard, and that may write anything.
func watch_widely() -> void:
	pass


## A collection that may belong to the edited scene is about to be changed.
func watch_scene() -> void:
	pass


## The snippet has saved this resource, and has written nothing since.
func note_saved(_resource: Resource, _path: String) -> void:
	pass


## The editor is about to let go of this scene, or with "" of the edited one.
func note_dropped(_path: String) -> void:
	pass


## The run does something to the editor or the machine that cannot be taken back.
func note_untracked(_kind: String, _what: String) -> void:
	pass


## Any thread. Has a file kept before it is written, removed or moved. Returns the refusal, or "".
## `effect` is "overwrite", "remove", or "amend" for what destroys nothing.
func before_write(path: String, moved_to := "", effect := "overwrite") -> String:
	if not ask.is_valid() or path.begins_with("pipe://"):
		return ""
	var destination := absolute_path(moved_to) if moved_to else ""
	var reply: Dictionary = ask.call(
		"beforeWrite", {"path": absolute_path(path), "movedTo": destination, "effect": effect}
	)
	return reply.error.message if reply.has("error") else ""


## The snippet is about to add this node to a parent.
func claim(_node: Node) -> void:
	pass


func discard(node: Node, at_once: bool) -> String:
	if at_once:
		node.free()
	else:
		node.queue_free()
	return ""


func defer(callee: Callable) -> void:
	callee.call_deferred()


func viewport() -> Viewport:
	return tree.root


func open_scene(_path: String, _root_type: String) -> String:
	return "open_scene() works in the editor, not in the game."


func play(_path: String) -> String:
	return "play() works in the editor, not in the game."


func stop_play() -> String:
	return "stop_play() works in the editor, not in the game."


func press(_action: StringName, _frames: int) -> String:
	return "press() works in the running game. Start it with play(), and run with --game."
