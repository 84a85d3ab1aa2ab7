"""What a snippet may do to the scene, as far as its text tells."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from tree_sitter import Node

from .checkpoints import READERS, TAKE_A_FUNCTION
from .guards import FUNCTIONS, VARIABLES
from .text import KEPT_INCLUDES, Text, descendants

_FILL_A_COLLECTION = ("append", "append_array", "push_back", "sort")
# Readers of a text or a list, and likely names for a project's own methods, which may edit.
_VERBS = ("back", "join", "lerp", "slice", "split")
_TEXT_OR_LIST = re.compile(
    r'r?"|name$|(?:str|get_children|find_children|filter|map|keys|values|slice|split)\('
)
_BINDING = re.compile(r"\b(?:var|for|const)\s+(\w+)|\bfunc\b([^)]*)|\b(\w+)\s*=(?!=)")
_HANDS_OUT_A_FUNCTION = re.compile(r"\b(?:connect|tween_callback|tween_method)\(\s*(\w+)")


def may_edit(files: Sequence[Text]) -> bool:
    """False only for code that plainly just reads, which needs no snapshot of the scene."""
    return _may_edit(files[-1], len(files) == 1) or any(map(_include_may_edit, files[:-1]))


def untracked_notes(files: Sequence[Text]) -> list[str]:
    code = "\n".join(file.code for file in files)
    own = {"func", *re.findall(r"\bfunc\s+(\w+)", code)}
    own.update(re.findall(r"\bvar\s+(\w+)\s*:?=\s*func\b", code))
    notes = []
    if own.intersection(_HANDS_OUT_A_FUNCTION.findall(code)):
        notes.append("A snippet's own functions do nothing when called after its run has ended.")
    if _calls_nothing(files[-1]):
        notes.append("The snippet defines functions and calls none. Add a call after them.")
    return notes


def _calls_nothing(file: Text) -> bool:
    nodes = file.root.named_children
    names = {file.of(n.child_by_field_name("name")) for n in nodes if n.type in FUNCTIONS}
    if not names or not names.isdisjoint(("", "_ready", "_run")):
        return False
    mentions = Counter(re.findall(r"\w+", file.code))
    return all(mentions[name] == 1 for name in names)


@functools.lru_cache(KEPT_INCLUDES)
def _include_may_edit(file: Text) -> bool:
    return _may_edit(file, is_alone=False)


def _may_edit(file: Text, is_alone: bool) -> bool:
    nodes = list(descendants(file.root))
    fresh = _fresh_collections(file, nodes) if is_alone else set()
    for node in nodes:
        if node.type in ("class_definition", "await_expression"):
            return True
        if node.type.endswith("assignment"):
            target = node.named_children[0]
            is_fresh = target.type == "subscript" and file.of(target.children[0]) in fresh
            if not (is_fresh or target.type == "identifier"):
                return True
        elif node.type == "attribute_call" and not _only_reads(file, node, fresh):
            return True
    return False


def _only_reads(file: Text, call: Node, fresh: set[str]) -> bool:
    name, arguments = file.of(call.named_children[0]), call.named_children[-1].named_children
    if name in TAKE_A_FUNCTION:
        return bool(arguments) and arguments[0].type == "lambda"
    if name in _FILL_A_COLLECTION and call.parent:
        return file.code[call.parent.start_byte : call.start_byte].removesuffix(".") in fresh
    if name in _VERBS:
        return bool(_TEXT_OR_LIST.match(file.of(call.prev_named_sibling)))
    return name in READERS


def _fresh_collections(file: Text, nodes: list[Node]) -> set[str]:
    """Names that are bound once, to `[]` or `{}`, and so are no object's property."""
    empty = {
        file.of(node.child_by_field_name("name"))
        for node in nodes
        if node.type in VARIABLES and file.of(node.child_by_field_name("value")) in ("[]", "{}")
    }
    bound = " ".join(filter(None, chain(*_BINDING.findall(file.code)))) if empty else ""
    bindings = Counter(re.findall(r"\w+", bound))
    return {name for name in empty if bindings[name] == 1}
