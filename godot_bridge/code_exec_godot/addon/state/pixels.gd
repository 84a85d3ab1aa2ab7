@tool
extends RefCounted
## The pixels of textures that a scene embeds, as plain values.
##
## The renderer holds them, and hands out another Image after each change.

## What stands for the properties below in a snapshot's state.
const NAME = "pixels"
const PROPERTIES: Dictionary[StringName, StringName] = {
	&"ImageTexture": &"image",
	&"ImageTexture3D": &"_images",
	&"Texture2DArray": &"_images",
	&"Cubemap": &"_images",
	&"CubemapArray": &"_images",
}


static func images_of(texture: Texture) -> Array:
	var images: Variant = texture.get(PROPERTIES[texture.get_class()])
	return (images if images is Array else [images]).filter(is_instance_valid)


static func write(texture: Texture, contents: Array) -> void:
	var old := images_of(texture)
	var images: Array[Image] = []
	for content: Dictionary in contents:
		images.append(Image.new())
		images[-1].data = content
	if images:
		texture.set(
			PROPERTIES[texture.get_class()], images[0] if texture is ImageTexture else images
		)
		pass_on_ids(old, texture)
	if DisplayServer.get_name() == "headless" and old and contents:
		old[0].data = contents[0]  # that renderer keeps its first image for good


## Has a texture's images saved under the ids of those that they replace.
static func pass_on_ids(old: Array, texture: Texture) -> void:
	var images := images_of(texture)
	for position in mini(old.size(), images.size()):
		images[position].resource_scene_unique_id = old[position].resource_scene_unique_id
