## Renames the selected nodes with a prefix and a running number.
const PREFIX: String = "Prop"

var number = 0
for node in EditorInterface.get_selection().get_selected_nodes():
	number += 1
	node.name = "%s%02d" % [PREFIX, number]
return number
