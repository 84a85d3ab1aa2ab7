@tool
extends RefCounted
## An instance whose children stop being editable loses their overrides at the next save.
## That is done at once instead, as the editor's own menu does it, so that it is the run's edit.

const Describer = preload("../state/describer.gd")
const Document = preload("../state/document.gd")
const Snapshot = preload("../state/snapshot.gd")
const States = preload("../state/states.gd")
const Writer = preload("../journal/writer.gd")


## Says whether the node is such an instance.
static func follow(node: Node, before: Snapshot) -> bool:
	var source: Variant = before.source_of(node) if before.has(node) else null
	if source == null or not source[1] or not before.root.is_ancestor_of(node):
		return false
	if node.scene_file_path.is_empty() or before.root.is_editable_instance(node):
		return false
	before.root.set_editable_instance(node, true)
	var document := Document.of_scene(before.root)
	var inner := _take_out_additions(node, before.root)
	var states := States.new(document, Snapshot.new(before.root))
	var edits := []
	for each in inner:
		var overrides := states.overrides_of(each)
		for name: String in overrides.keys():
			if name.begins_with(States.CONNECTION) or name.begins_with("#"):
				overrides.erase(name)
		if overrides:
			edits.append(
				Describer.edit_of(each, states).merged({"old": overrides, "new": {}}, true)
			)
	var writer := Writer.new(document, edits)
	writer.write_structure()
	writer.write_state()
	before.root.set_editable_instance(node, false)
	return true


# Returns the nodes that the instance brings. What was added to its own root is still saved.
static func _take_out_additions(instance: Node, root: Node) -> Array[Node]:
	var inner: Array[Node] = []
	var pending: Array[Node] = [instance]
	while pending:
		var parent: Node = pending.pop_back()
		for child in parent.get_children():
			if child.owner and child.owner != root:
				inner.append(child)
				pending.append(child)
			elif child.owner and parent != instance:
				parent.remove_child(child)
	return inner
