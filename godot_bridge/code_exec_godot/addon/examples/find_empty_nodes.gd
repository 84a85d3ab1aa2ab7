## Lists the nodes that lack the mesh, shape, texture or stream that they are there for.
const NEEDS = {
	"MeshInstance3D": "mesh",
	"CollisionShape2D": "shape",
	"CollisionShape3D": "shape",
	"Sprite2D": "texture",
	"Sprite3D": "texture",
	"AudioStreamPlayer": "stream",
}

var found = []
for type in NEEDS:
	for node in scene.find_children("*", type):
		if node.get(NEEDS[type]) == null:
			found.append({"node": node, "lacks": NEEDS[type]})
return found
