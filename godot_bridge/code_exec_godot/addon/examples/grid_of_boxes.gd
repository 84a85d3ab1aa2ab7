## Lays out a grid of boxes that share one mesh.
const ROWS: int = 4
const COLUMNS: int = 4
const SPACING: float = 2.0

var grid = Node3D.new()
grid.name = "Grid"
scene.add_child(grid, true)
var mesh = BoxMesh.new()
for row in ROWS:
	for column in COLUMNS:
		var box = MeshInstance3D.new()
		box.mesh = mesh
		box.position = Vector3(column, 0, row) * SPACING
		grid.add_child(box)
return grid
