@tool
extends RefCounted
## Where snippets run: the editor or the game. A helper that fails returns the reason as text.

var tree := Engine.get_main_loop() as SceneTree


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
