## Counts the open scene's nodes by type, the most common first.
var counts = {}
for node in scene.find_children("*"):
	counts[node.get_class()] = counts.get(node.get_class(), 0) + 1
var types = counts.keys()
types.sort_custom(func(a, b): return counts[a] > counts[b])
return types.map(func(type): return {"type": type, "count": counts[type]})
