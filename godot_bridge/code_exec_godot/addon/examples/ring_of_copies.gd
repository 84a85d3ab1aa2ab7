## Places copies of each selected 3D node in a ring around it.
const COUNT: int = 8
const RADIUS: float = 4.0

for node in EditorInterface.get_selection().get_selected_nodes():
	if node is Node3D and node != scene:
		for i in COUNT:
			var copy = node.duplicate()
			copy.position += Vector3.FORWARD.rotated(Vector3.UP, TAU * i / COUNT) * RADIUS
			node.add_sibling(copy, true)
