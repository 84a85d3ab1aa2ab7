"""Where a statement must look at the stop flag before it goes on.

A function that fails hands its caller a null or a zero. In `node.name = broken()` that would still
be assigned. An expression cannot return, so a checkpoint leaves by an error of its own.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from .text import Text

READERS = frozenset(
    """
    find_child find_children get get_child get_child_count get_children get_class
    get_edited_scene_root get_groups get_index get_meta get_meta_list get_name get_node
    get_node_or_null get_nodes_in_group get_parent get_path get_path_to get_property_list
    get_script get_selected_nodes get_selection get_tree_string get_tree_string_pretty has_meta
    has_method has_node is_class is_in_group
    abs back begins_with contains cross distance_to dot ends_with front has is_empty join keys
    length lerp normalized rotated size slice split substr to_lower to_upper values
    """.split()  # noqa: SIM905
)
"""Methods of the engine that change nothing."""
TAKE_A_FUNCTION = ("all", "any", "filter", "map", "reduce")
_RUN_A_FUNCTION = (*TAKE_A_FUNCTION, "call", "callv", "find_custom", "rfind_custom")
PURE_FUNCTIONS = frozenset(
    """
    abs absf absi bool ceil clamp clampf clampi cos deg_to_rad float floor int len lerp lerpf max
    maxf maxi min minf mini pow range round sin sqrt str typeof
    """.split()  # noqa: SIM905
)
_CALLS = ("call", "attribute_call")
OPENING = "["


def closing(flag: str) -> str:
    return f"]['the run has stopped' if {flag} else 0]"


@dataclass(frozen=True)
class Checkpoints:
    text: Text
    functions: Container[str]
    """The author's. They begin with a guard, so calling one after an error does nothing."""
    getters: Container[str]
    """The author's variables that may have one."""

    def within(self, statement: Node, variables: Container[str]) -> Iterator[Node]:
        """The calls, and reads of a getter, that may fail while an effect is still to come."""
        parts = list(_own_parts(statement, False))
        effects = [node for node, _ in parts if self._has_effect(node, variables)]
        for node, is_passed_on in parts if effects else ():
            whole = node.parent if node.parent and node.parent.type == "attribute" else node
            is_last = node.end_byte == whole.end_byte
            # In `vector.x = 1`, the value must go back through the variable's setter.
            if (is_last or node.type == "identifier") and _must_stand_bare(whole):
                continue
            if self._may_fail(node, is_last and is_passed_on) and not all(
                effect.type in _CALLS and whole.start_byte < effect.end_byte <= node.end_byte
                for effect in effects
            ):
                yield node

    def _has_effect(self, node: Node, variables: Container[str]) -> bool:
        if node.type.endswith("assignment"):
            return self.text.of(node.named_children[0]) not in variables
        if node.type not in _CALLS or (name := self._name(node)) in self.functions:
            return False
        if node.type == "call":
            return not (name in PURE_FUNCTIONS or name[0].isupper())
        return name not in READERS and name not in TAKE_A_FUNCTION

    def _may_fail(self, node: Node, is_passed_on: bool) -> bool:
        if node.type == "identifier":
            return self.text.of(node) in self.getters
        if node.type not in _CALLS:
            return False
        if (name := self._name(node)) in self.functions:
            return True
        # Any method may be a project script's. A checkpoint hides a value's static type, so those
        # get one only where no type is inferred from it.
        may_be_a_scripts = is_passed_on and name not in READERS
        return node.type == "attribute_call" and (name in _RUN_A_FUNCTION or may_be_a_scripts)

    def _name(self, call: Node) -> str:
        return self.text.of(call.named_children[0])


def _own_parts(node: Node, is_passed_on: bool) -> Iterator[tuple[Node, bool]]:
    """Without nested statements. Each with whether it is in an argument or an assignment."""
    yield node, is_passed_on
    is_passed_on = is_passed_on or node.type.endswith(("arguments", "assignment"))
    for child in node.named_children[node.type in _CALLS :]:
        if child.type not in ("body", "lambda", "type"):
            yield from _own_parts(child, is_passed_on)


def _must_stand_bare(node: Node) -> bool:
    """What is assigned to, and what is awaited. An await has a check of its own."""
    while node.parent and node.parent.type == "parenthesized_expression":
        node = node.parent
    while (parent := node.parent) and parent.start_byte == node.start_byte:
        if parent.type not in ("binary_operator", "conditional_expression"):
            return parent.type.endswith("assignment")
        node = parent
    return parent is not None and parent.type == "await_expression"
