## Moves the selected nodes to the nearest point of a grid.
const STEP_3D: float = 1.0
const STEP_2D: float = 16.0

for node in EditorInterface.get_selection().get_selected_nodes():
	if node is Node3D:
		node.position = node.position.snappedf(STEP_3D)
	elif node is Node2D or node is Control:
		node.position = node.position.snappedf(STEP_2D)
