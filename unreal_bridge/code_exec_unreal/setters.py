"""Announcing a snippet's setters before they write, because most record nothing for undo.

`light.set_intensity(2)` is compiled as `__watch__(light, "set_intensity").set_intensity(2)`.
"""

import ast
import re

WATCH = "__watch__"
SETTER = re.compile(r"(?!\w*select)(set|add|remove|clear|reset|toggle|enable|disable|update)_\w+$")
# What these do to an actor, and to those that hang from it, is all in a snapshot.
PLACING = re.compile(
    r"(set|add)_(actor_)?(relative_|world_|local_)?"
    r"(location|rotation|location_and_rotation|offset|scale3d|transform)$"
)
DRESSING = re.compile(r"set_(actor_label|folder_path|static_mesh|material)$")
_OF_A_CONTAINER = re.compile(r"(add|append|clear|discard|extend|insert|pop|remove|sort|update)$")


def announce_setters(tree: ast.Module) -> None:
    written: dict[ast.Attribute, None] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(_, name) as method) if SETTER.match(name):
                written[method] = None
            # An object's arrays and structs are live: `actor.tags.append("x")` edits the actor.
            case ast.Call(ast.Attribute(ast.Attribute() as part, name)):
                written |= {part: None} if _OF_A_CONTAINER.match(name) else {}
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                links = node, node.value
                written |= {link: None for link in links if isinstance(link, ast.Attribute)}
    for attribute in written:
        owner = attribute.value
        watch, text = ast.Name(WATCH, ast.Load()), ast.Constant(attribute.attr)
        attribute.value = ast.Call(watch, [owner, text], [])
        for added in (watch, text, attribute.value):
            ast.copy_location(added, owner)
