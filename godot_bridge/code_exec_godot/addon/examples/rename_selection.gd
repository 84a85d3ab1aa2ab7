## Renames the selected nodes with a prefix and a running number, in the order of the scene tree.
const PREFIX: String = "Prop"

var nodes = EditorInterface.get_selection().get_selected_nodes()
nodes.sort_custom(func(a, b): return b.is_greater_than(a))
# First out of the way, since one may have the name that another is to get.
for node in nodes:
	node.name = str(node.get_instance_id())
for i in nodes.size():
	nodes[i].name = "%s%02d" % [PREFIX, i + 1]
return nodes
