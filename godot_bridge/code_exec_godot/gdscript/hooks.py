"""The code that shows a receiver to the addon's hearing.gd before it is called or assigned to.

The text only selects where a hook is needed, and which arguments it gets. What the call does is
decided there, from the values.

GDScript has no function that returns the static type of its argument. So a receiver that can be
evaluated twice stands in a conditional, `(x if HOOK else x)`, which keeps its type. Any other goes
through a function, and is cast back where its type is plain to see.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from .checkpoints import OPENING, PURE_FUNCTIONS, Checkpoints, closing

# Each hook has a site in hearing.gd's `seen`. Those beyond share site 0, which stays empty.
SITES, SITES_PER_FILE = 4096, 256
_VALUE_TYPES = re.compile(
    r"(?:Vector\d|Rect2)i?|Transform\dD|Plane|Quaternion|AABB|Basis|Projection|Color|String"
    r"|StringName|NodePath|RID|Packed\w+\dArray|Packed(?:Byte|String|Color)Array"
)
_NO_VALUES = ("Array", "Dictionary", "Callable", "Signal", "self", "super")
_LITERALS = ("integer", "float", "string", "string_name", "node_path", "true", "false", "null")
_COLLECTIONS = ("array", "dictionary")
_OPERATIONS = ("binary_operator", "unary_operator", "parenthesized_expression")
_CHAINS = ("attribute", "subscript")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Const methods of Object and Node. Godot refuses a node's script that defines one again.
_NEVER_WRITE = _words(
    """find_child find_children get get_child get_child_count get_children get_class get_groups
    get_index get_meta get_meta_list get_node get_node_or_null get_parent get_path get_path_to
    get_property_list get_script get_tree has_meta has_method has_node is_class is_in_group"""
)
_GIVE_A_NEW_LIST = ("get_children", "find_children", "get_groups", "get_meta_list")
_CHANGE_A_COLLECTION = _words(
    """append append_array assign clear erase fill get_or_add insert merge pop_at pop_back pop_front
    push_back push_front remove_at resize reverse set shuffle sort sort_custom"""
)
_WRITE_ON_OTHER_TYPES = _CHANGE_A_COLLECTION | {"connect", "disconnect", "emit"}
# On some receiver, these write a file, may be refused, or do something that stays.
_NAME_A_SUBJECT = _words(
    """call callv call_thread_safe call_deferred_thread_group copy copy_absolute create_link
    make_dir make_dir_absolute make_dir_recursive make_dir_recursive_absolute move_to_trash open
    open_compressed open_encrypted open_encrypted_with_pass pck_start play_current_scene
    play_custom_scene play_main_scene remove remove_absolute rename rename_absolute save
    save_all_scenes save_custom save_dds save_encrypted save_encrypted_pass save_exr save_jpg
    save_png save_scene save_scene_as save_to_file save_to_wav save_webp set_uid write_to_filesystem
    add_action connect_to_host connect_to_url create_process erase_action execute execute_with_pipe
    load load_threaded_get request request_raw set_environment set_setting shell_open
    call_group call_group_flags emit_signal propagate_call set_group set_group_flags"""
)
# And these write an object that they are given, or call a function.
_USE_AN_ARGUMENT = _words(
    """add_root_node all any append_from_scene bake bake_from_source_geometry_data
    bake_from_source_geometry_data_async class_set_property commit commit_to_surface
    connect filter find_custom map reduce region_bake_navigation_mesh reparent rfind_custom
    sort_custom tween_callback tween_method tween_property"""
)
_PRELOAD = re.compile(r'preload\("\d+"\)')
_BINDING = re.compile(r"\b(?:var|for|const)\s+(\w+)|\bfunc\b([^)]*)|\b(\w+)\s*=(?!=)")


class Wrap(NamedTuple):
    opening: str
    closing: str


class Scope(NamedTuple):
    class_name: str
    repeats: bool
    """In a loop or a function. Elsewhere a hook is not worth the time to compile its shortcut."""
    spell: Callable[[str], str | None]
    """Gives an identifier as the script has it, or None if it stands for a call."""
    has: Callable[[str], bool]
    """Whether a name is that of a variable or a constant."""


class Hooks:
    """For one file, which has this `number` among those of its script. `classes` are native."""

    def __init__(self, checkpoints: Checkpoints, classes: Container[str], number: int) -> None:
        self.held: dict[Node, Wrap] = {}
        """The arguments that must be kept for their call's hook."""
        self.scope = Scope("", False, lambda name: name, lambda name: False)
        self._text, self._classes = checkpoints.text, classes
        self._getters, self._functions = checkpoints.getters, checkpoints.functions
        first = number * SITES_PER_FILE
        self._sites = iter(range(first + 1, min(first + SITES_PER_FILE, SITES)))
        self._fresh: set[str] = set()
        self._untyped: set[Node | str] = set()

    def declare(self, name: str, value: Node | None, is_shared: bool) -> None:
        """A collection that the snippet has just made is nobody's, so changing it needs no hook."""
        is_new = value is not None and value.type in _COLLECTIONS and not is_shared
        if is_new and "await" not in self._text.code and self._bindings[name] == 1:
            self._fresh.add(name)

    def loses_type(self, name: str, value: Node) -> bool:
        """Whether a hook has taken away the type that `var name := value` would infer."""
        if is_untyped := self._is_untyped(value):
            self._untyped.add(name)
        return is_untyped

    def call(self, parts: Sequence[Node], call: Node, flag: str) -> Wrap | None:
        """What goes around the receiver, which is `parts`: a chain's base and some links."""
        method = self._text.of(call.named_children[0])
        given = [n for n in call.named_children[-1].named_children if n.type != "line_continuation"]
        uses = method in _USE_AN_ARGUMENT and any(node.type != "lambda" for node in given)
        if method in _NEVER_WRITE or self._is_plain(parts, uses):
            return None
        if method == "new" and self._text.of(parts[-1]) in self._classes:
            return None
        site, names_one = self._site(), method in _NAME_A_SUBJECT
        arguments = (
            ", ".join(self._argument(node, method) for node in given) if uses or names_one else ""
        )
        facts = f'{site}, &"{method}"' + f", [{arguments}]" * bool(arguments)
        check = Wrap(OPENING, closing(flag)) if names_one else Wrap("", "")
        if (receiver := self._copy_chain(parts)) is None:
            has_literal = any(node.type in _COLLECTIONS for node in given)
            if has_literal and method in self._functions and method != "callv":
                return None  # or the literal would not take the type of the author's parameter
            if has_literal and not names_one and self._may_be_a_projects(parts):
                return Wrap("(", " if __W.call_out() else null)")  # which keeps the type
            ending = f", {facts}){check.closing}"
            return self._cast(parts, Wrap(f"{check.opening}__W.calling(", ending))
        if method in _CHANGE_A_COLLECTION and len(parts) > 1:
            facts += ", []" * (not arguments) + f", {self._copy_chain(parts[:-1])}"
        hook = f"{check.opening}__W.may_call({receiver}, {facts}){check.closing}"
        if not site or names_one or uses or method in _WRITE_ON_OTHER_TYPES or "encode_" in method:
            shortcut = self._unless_seen(receiver, site)
        else:  # `==` is faster, but would compare collections by their contents
            seen = f"__seen_{self.scope.class_name}[{site}]"
            shortcut = f"typeof({receiver}) != TYPE_OBJECT or {seen} == {receiver} or "
        return Wrap("(", f" if {shortcut}{hook} else {receiver})")

    def assignment(self, target: Node, awaits: bool) -> tuple[Node, Wrap]:
        """What goes before the target, and after one of its parts."""
        parts = _flattened(target)
        site = self._site()
        calls = [n for n, part in enumerate(parts) if part.type == "attribute_call"]
        if calls or self._copy(parts[0]) is None:
            # What a call gives is a copy or a reference, so nothing is written back through it.
            end = calls[-1] + 1 if calls else 1
            if not calls and self._text.of(parts[0]) in self._getters:
                return target, Wrap("__W.write_unknown(); ", "")
            rest = ", ".join(self._keys(parts[end:]))
            wrap = Wrap("__W.writing(", f", {site}, [{rest}]{', true' * awaits})")
            return parts[end - 1], self._cast(parts[:end], wrap)
        keys = self._keys(parts[1:])
        base = self._copy(parts[0]) or ""
        if base in self._fresh and len(keys) == 1:
            return target, Wrap("", "")
        # The hook starts from the last item that is taken by an index, since that one varies.
        known = keys.index("null") if "null" in keys else len(keys) - 1
        steps = [n + 1 for n in range(known) if not keys[n].startswith("&")]
        start = steps[-1] if steps else 0
        links = [f".{key[2:-1]}" if key.startswith("&") else f"[{key}]" for key in keys]
        paths = [base + "".join(links[:count]) for count in (start, start - 1)]
        holder = paths[1] if start and not (start == 1 and base in self._fresh) else "null"
        facts = f"{paths[0]}, {site}, [{', '.join(keys[start:])}], {holder}{', true' * awaits}"
        shortcut = self._unless_seen(paths[0], site, is_owned=holder != "null")
        return target, Wrap(f"{shortcut}__W.write({facts}); ", "")

    def _site(self) -> int:
        return next(self._sites, 0) if self.scope.repeats else 0

    def _unless_seen(self, value: str, site: int, is_owned: bool = False) -> str:
        if not site:
            return ""
        is_seen = f"is_same({value}, __seen_{self.scope.class_name}[{site}]) or "
        return is_seen if is_owned else f"{is_seen}typeof({value}) < TYPE_OBJECT or "

    def _is_plain(self, parts: Sequence[Node], uses_argument: bool) -> bool:
        """Whether the receiver is surely no object, and no collection that something else has."""
        base, text = parts[0], self._text.of(parts[0])
        if _VALUE_TYPES.fullmatch(text) or self._is_value(base):
            return True
        if len(parts) == 1:
            is_new = base.type in _COLLECTIONS or text in self._fresh
            return text in _NO_VALUES or (is_new and not uses_argument)
        last = parts[-1]
        name = self._text.of(last.named_children[0]) if last.type == "attribute_call" else ""
        return name in _GIVE_A_NEW_LIST and not uses_argument

    def _may_be_a_projects(self, parts: Sequence[Node]) -> bool:
        """Whether a computed receiver may have one of the project's classes for its static type."""
        name = self._text.of(parts[0])
        is_named = parts[0].type == "identifier" and self.scope.spell(name) is not None
        is_own_call = parts[0].type == "call" and name.partition("(")[0] in self._functions
        may_lead_there = is_own_call or (is_named and name not in self._classes)
        return may_lead_there and not self._evident_type(parts)

    def _is_value(self, node: Node) -> bool:
        if node.type == "call":
            name = self._text.of(node.named_children[0])
            is_engines = name not in self._functions
            return is_engines and (name in PURE_FUNCTIONS or bool(_VALUE_TYPES.fullmatch(name)))
        if node.type == "parenthesized_expression":
            return self._is_value(node.named_children[0])
        if node.type == "binary_operator":
            return node.children[1].type in ("-", "*", "/", "%")
        return node.type in _LITERALS

    def _cast(self, parts: Sequence[Node], wrap: Wrap) -> Wrap:
        if kind := self._evident_type(parts):
            return Wrap(f"({wrap.opening}", f"{wrap.closing} as {kind})")
        self._untyped.add(parts[-1])
        return wrap

    def _evident_type(self, parts: Sequence[Node]) -> str:
        base, last = parts[0], parts[-1]
        text, inner = self._text.of(base), next(iter(base.named_children), base)
        if last != base:
            names = [*map(self._text.of, parts[:-1])]
            is_class = all(name.isidentifier() and name[0].isupper() for name in names)
            is_made = last.type == "attribute_call" and self._text.of(last.children[0]) == "new"
            return ".".join(names) if is_class and is_made and not self.scope.has(text) else ""
        if base.type == "get_node" or self.scope.spell(text) is None:
            return "Node"
        if base.type == "call" and not self.scope.class_name:
            return self._return_types.get(self._text.of(inner), "")
        is_cast = inner.type == "binary_operator" and inner.children[1].type == "as"
        is_enclosed = base.type == "parenthesized_expression"
        return self._text.of(inner.named_children[-1]) if is_cast and is_enclosed else ""

    def _argument(self, node: Node, method: str) -> str:
        if node.type == "lambda":
            return "null"  # the snippet's own, whose body has its hooks
        if node.type in _COLLECTIONS and method != "callv":
            return "null"  # it must stand bare to take the type of its parameter
        if (copy := self._copy(node)) is not None:
            return copy
        self.held[node] = Wrap(f"__W.hold({node.start_byte}, ", ")")
        return f"__W.held({node.start_byte})"

    def _keys(self, links: Sequence[Node]) -> list[str]:
        """Each name or index, with "null" for one that cannot be evaluated twice."""
        keys = []
        for link in links:
            for node in link.named_children if link.type == "attribute_subscript" else [link]:
                if node.type == "identifier":
                    name = self._text.of(node)
                    keys.append("null" if name in self._getters else f'&"{name}"')
                else:
                    keys.append(f"({copy})" if (copy := self._copy(node)) else "null")
        return keys

    def _copy_chain(self, parts: Sequence[Node]) -> str | None:
        text = self._copy(parts[0])
        for link in parts[1:] if text else ():
            names = link.named_children if link.type == "attribute_subscript" else [link]
            name = self._text.of(names[0])
            if names[0].type != "identifier" or name in self._getters:
                return None
            if None in (indexes := [*map(self._copy, names[1:])]):
                return None
            text = f"{text}.{name}" + "".join(f"[{index}]" for index in indexes)
        return text

    def _copy(self, node: Node) -> str | None:
        """The same expression again, if evaluating it does nothing."""
        kind, text = node.type, self._text.of(node)
        if kind == "identifier":
            return None if text in self._getters else self.scope.spell(text)
        if kind in _LITERALS or _PRELOAD.fullmatch(text):
            return text
        if kind == "attribute":
            return self._copy_chain(node.named_children)
        if kind == "subscript_arguments":
            return self._copy(node.named_children[0])
        if kind not in (*_OPERATIONS, "subscript") or "\n" in text:
            return None
        copy, position = "", node.start_byte
        for child in node.named_children:
            if (inner := self._copy(child)) is None:
                return None
            inner = f"[{inner}]" if child.type == "subscript_arguments" else inner
            copy += self._text.code[position : child.start_byte] + inner
            position = child.end_byte
        return copy + self._text.code[position : node.end_byte]

    def _is_untyped(self, node: Node) -> bool:
        children = node.named_children
        if node.type == "identifier":
            return self._text.of(node) in self._untyped
        if node.type in _CHAINS:
            return not self._untyped.isdisjoint(children) or self._is_untyped(children[0])
        if node.type == "binary_operator" and node.children[1].type in ("as", "is"):
            return False
        is_passed_on = node.type in (*_OPERATIONS, "conditional_expression", "await_expression")
        return is_passed_on and any(map(self._is_untyped, children))

    @cached_property
    def _return_types(self) -> dict[str, str]:
        fields = ("name", "return_type")
        nodes = self._text.root.named_children
        found = ([self._text.of(n.child_by_field_name(field)) for field in fields] for n in nodes)
        return {name: kind for name, kind in found if kind not in ("void", "Variant")}

    @cached_property
    def _bindings(self) -> Counter[str]:
        bound = " ".join(filter(None, chain(*_BINDING.findall(self._text.code))))
        return Counter(re.findall(r"\w+", bound))


def _flattened(target: Node) -> list[Node]:
    """A chain's base, and then its names, calls and indexes."""
    if target.type not in _CHAINS:
        return [target]
    base, *links = (node for node in target.named_children if node.type != "line_continuation")
    return [*_flattened(base), *links]
