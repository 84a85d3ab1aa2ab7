"""Finding the calls of `GODOT_RULES` in GDScript's syntax tree, through aliases."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from code_exec_service.records import Finding

from ..rules import GODOT_RULES
from .text import Text, descendants

MAX_FINDINGS = 50
_RULES = {rule.name: rule for rule in GODOT_RULES}
_WORD = re.compile(rf"\b(?:{'|'.join(name.rpartition('.')[2] for name in _RULES)})\b")
_BY_NAME = ("call", "callv", "call_deferred")


def check_gdscript(files: Sequence[Text]) -> list[Finding]:
    suspects = [file for file in files if _WORD.search("\n".join(file.author_lines))]
    if not suspects:
        return []
    aliases = _Aliases(files)
    own = {name for file in files for name in re.findall(r"\bfunc\s+(\w+)", file.code)}
    findings: list[Finding] = []
    for file in suspects:
        for node, receiver, method in _mentions(file):
            owners = aliases.classes(file, receiver) if receiver else set()
            names = [f"{owner}.{method}" for owner in sorted(owners)]
            if method not in own:
                names.append(f"*.{method}" if receiver else method)
            if rule := next((_RULES[name] for name in names if name in _RULES), None):
                call = (
                    f"{file.of(receiver)}.{method}" if file.of(receiver).isidentifier() else method
                )
                findings.append(
                    {
                        "file": file.name,
                        "line": file.origin(node).line,
                        "call": rule.name if rule.name[0].isupper() else call,
                        "reason": rule.reason,
                        "kind": rule.kind,
                    }
                )
    return sorted(findings, key=lambda finding: finding["kind"])[:MAX_FINDINGS]


def _mentions(file: Text) -> Iterator[tuple[Node, Node | None, str]]:
    """Where a method is named, the expression that its receiver starts with, and its name."""
    for node in descendants(file.root):
        if node.type == "call":
            callee, arguments = node.named_children[0], node.named_children[-1].named_children
            yield node, None, file.of(callee)
            if file.of(callee) == "Callable" and len(arguments) == 2:
                yield node, arguments[0], file.strings.content(file.of(arguments[1]))
        elif node.type == "attribute":
            base, *links = node.named_children
            for link in links:
                name = file.of(link.named_children[0] if link.named_children else link)
                yield link, base, name
                is_call = link.type == "attribute_call"
                arguments = link.named_children[-1].named_children if is_call else []
                if name in _BY_NAME and arguments:
                    yield link, base, file.strings.content(file.of(arguments[0]))
                elif (file.of(base), name, len(arguments)) == ("Callable", "create", 2):
                    yield link, arguments[0], file.strings.content(file.of(arguments[1]))


class _Aliases:
    """The names that each variable's values and types start with, whatever their scope."""

    def __init__(self, files: Sequence[Text]) -> None:
        self._sources: dict[str, set[str]] = defaultdict(set)
        for file in files:
            for node in descendants(file.root):
                if node.type.endswith(("variable_statement", "const_statement", "_parameter")):
                    name = node.child_by_field_name("name") or node.named_children[0]
                    parts = [node.child_by_field_name(field) for field in ("type", "value")]
                elif node.type == "assignment":
                    name, parts = node.named_children[0], [node.named_children[-1]]
                else:
                    continue
                for part in filter(None, parts):
                    self._sources[file.of(name)] |= _heads(file, part)

    def classes(self, file: Text, expression: Node) -> set[str]:
        found, pending = set(), _heads(file, expression.parent or expression)
        pending |= _heads(file, expression)
        while pending:
            found.add(name := pending.pop())
            pending |= self._sources.get(name, set()) - found
        return found


def _heads(file: Text, expression: Node) -> set[str]:
    text = file.of(expression).lstrip("( ")
    if singleton := re.match(r"Engine\.get_singleton\(([^()]*)\)", text):
        return {file.strings.content(singleton[1])}
    return {*re.findall(r"^\w+", text), *re.findall(r"\bas (\w+)\)?$", text)}
