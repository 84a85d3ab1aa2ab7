## Gives a static body to each mesh in the scene that has none above or below it.
var added = []
for node in scene.find_children("*", "MeshInstance3D"):
	var has_body = node.get_parent() is PhysicsBody3D or node.find_children("*", "PhysicsBody3D")
	if node.mesh and node.owner == scene and not has_body:
		var body = StaticBody3D.new()
		var collision = CollisionShape3D.new()
		collision.shape = node.mesh.create_trimesh_shape()
		body.add_child(collision)
		node.add_child(body)
		added.append(node)
return added
