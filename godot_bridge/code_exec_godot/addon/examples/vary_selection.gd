## Turns and scales the selected 3D nodes at random, so that copies look less alike.
const SCALE_SPREAD: float = 0.2
const SEED: int = 1

var random = RandomNumberGenerator.new()
random.seed = SEED
for node in EditorInterface.get_selection().get_selected_nodes():
	if node is Node3D:
		node.rotate_y(random.randf() * TAU)
		node.scale *= 1.0 + random.randf_range(-SCALE_SPREAD, SCALE_SPREAD)
