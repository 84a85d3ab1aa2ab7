"""The edits that let a snippet be stopped, and that tie it to the addon's `__G` and `__H`.

GDScript has no exceptions, and after an error only the failing function ends. So statements are
preceded by a guard, which returns once a flag is set: by Stop, by the budget or by an error.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from .checkpoints import OPENING, Checkpoints, closing
from .hooks import Hooks, Scope, Wrap
from .rerouting import Rerouting
from .text import Edit, descendants, indent_of

HELPERS = ("next_frame", "progress", "screenshot", "open_scene", "play", "stop_play", "press")
FUNCTIONS = ("function_definition", "constructor_definition", "lambda")
VARIABLES = ("variable_statement", "export_variable_statement", "onready_variable_statement")
DECLARATIONS = (*FUNCTIONS, "class_definition", "const_statement", "enum_definition")
MEMBER_FLAG = "__stop"
_ADDERS = ("add_child", "add_sibling", "replace_by")
_PRINTS = {
    "print": "'info', ''",
    "prints": "'info', ' '",
    "printt": r"'info', '\t'",
    "printerr": "'error', ''",
}
_SCENE = "(__G.scene() as Node)"
_OF_AN_EDITOR_SCRIPT = {"get_scene": _SCENE, "get_editor_interface": "EditorInterface"}
_FEW_VARIABLES = 40
_MAY_RUN_CODE = re.compile(r"[\w\])]\s*[(.]\s*[^\d\s]|\bawait\b|\n")


class Unreadable(Exception):
    """The parser has accepted what it cannot have understood, at this origin."""


@dataclass(frozen=True)
class Context:
    names: set[str]
    """What the author has declared in this scope."""
    indent: int = 0
    flag: str = MEMBER_FLAG
    class_name: str = ""
    returns: str = ""
    repeats: bool = False


def member_name(name: str) -> str:
    """Every object has a `script` already."""
    return "script_" if name == "script" else name


def statics(class_name: str, has_sites: bool = True) -> str:
    """A class's own flag, and its way to the receivers that need no more hearing."""
    seen = f"; static var __seen_{class_name}: Array = __W.seen()" * has_sites
    return f"static var __stop_{class_name}: bool = __G.watch(){seen}"


class Guards:
    """Collects the edits for one file."""

    def __init__(
        self, checkpoints: Checkpoints, hooks: Hooks, has_accessors: bool, game: bool
    ) -> None:
        self.edits: list[Edit] = []
        self.free_names: set[str] = set()
        """Names that were used where nothing in the context declared them."""
        self.rerouting = Rerouting(checkpoints, self.edits, game)
        self._checkpoints = checkpoints
        self._checked: set[Node] = set()
        self._text, self._functions = checkpoints.text, checkpoints.functions
        self._has_accessors, self._game = has_accessors, game
        self._hooks = hooks
        self.top_level_names: Container[str] = ()
        self.members: Container[str] = ()
        """The top-level variables that become members of the script."""

    def insert(self, position: int, text: str) -> None:
        self.edits.append(Edit(position, position, text))

    def lead_in(self, statement: Node, context: Context, guard: str | None) -> None:
        """Put a statement on a line of its own, after a guard with this condition."""
        self._checked.update(self._checkpoints.within(statement, context.names))
        margin = "\n" + " " * context.indent
        lines = [] if not self._text.line_before(statement.start_byte).strip() else [""]
        if guard and not context.indent and len(context.names) > _FEW_VARIABLES:
            # Godot copies all of the variables in scope for each block, so this guard has none.
            lines.append(f"{OPENING}0{closing(guard)}")
        elif guard:
            result = "return"
            if context.returns not in ("", "void"):
                result = f"var __result: {context.returns}; return __result"
            lines.append(f"if {guard}: __G.halt(); {result}")
        if self._awaits(statement):
            lines.append("__G.note_await()")
        self.insert(statement.start_byte, "".join(line + margin for line in lines))

    def statement(self, node: Node, context: Context) -> None:
        value = node.child_by_field_name("value") if node.type in VARIABLES else None
        if node.type == "expression_statement":
            value = node.named_children[0]
        if value and value.type == "await_expression" and _operand(value) == value.children[-1]:
            # Not wrapped, so that the value keeps its static type.
            self._visit_all(value.named_children, context)
            self.insert(value.end_byte, f"; await __G.resume(null, {context.flag})")
            self._keep_inferring(node, context)
            self._declare(node, context)
        else:
            self.visit(node, context)

    def visit(self, node: Node, context: Context) -> None:
        held = self._hooks.held.pop(node, None)
        if held:
            self.insert(node.start_byte, held.opening)
        if node in self._checked:
            self.insert(node.start_byte, OPENING)
            self._rewrite(node, context)
            self.insert(node.end_byte, closing(context.flag))
        else:
            self._rewrite(node, context)
        if held:
            self.insert(node.end_byte, held.closing)

    def _rewrite(self, node: Node, context: Context) -> None:
        kind = node.type
        if kind == "identifier":
            self._identifier(node, context)
        elif kind == "attribute":
            self._attribute(node, context)
        elif kind == "call":
            self._call(node, context)
        elif kind in ("assignment", "augmented_assignment"):
            self._assignment(node, context)
        elif kind == "body":
            self._block(node, context, None)
        elif kind in FUNCTIONS:
            self._function(node, context)
        elif kind in VARIABLES:
            self._variable(node, context)
        elif kind == "class_definition":
            self._class(node, context)
        elif kind in ("for_statement", "while_statement", "pattern_section"):
            self._loop_or_pattern(node, context)
        elif kind == "await_expression":
            self.insert(node.start_byte, "(await __G.resume(")
            self._visit_all(node.named_children, context)
            self.insert(_operand(node).end_byte, f", {context.flag}))")
        elif kind == "get_node" and not context.class_name:
            self._node_path(node)
        elif kind == "breakpoint_statement":
            self._swap(node, "pass")
        elif kind == "pair" and self._text.of(node.children[1]) == "=":
            self._visit_all(node.named_children[1:], context)
        elif kind == "const_statement":
            self.rerouting.note_declaration(node)
            self._declare(node, context)
        elif kind not in ("type", "signal_statement", "enum_definition", "annotation"):
            self._visit_all(node.named_children, context)

    def _visit_all(self, nodes: list[Node], context: Context) -> None:
        for node in nodes:
            self.visit(node, context)

    def _block(self, body: Node, context: Context, first_guard: str | None) -> None:
        statements = [node for node in body.named_children if node.type != "line_continuation"]
        if not statements:
            raise Unreadable(self._text.origin(body))
        context = replace(context, names=set(context.names), indent=self._indent(body, context))
        assert body.parent
        before = self._text.code[body.parent.start_byte : body.start_byte]
        if body.parent.type in ("elif_clause", "else_clause", "pattern_section"):
            before = "\n"  # an earlier condition has run too
        for statement in statements:
            is_needed = self._has_accessors or _MAY_RUN_CODE.search(before)
            guard = first_guard or (context.flag if is_needed else None)
            self.lead_in(statement, context, None if before.startswith("@") else guard)
            self.statement(statement, context)
            before, first_guard = self._text.of(statement), None

    def _indent(self, body: Node, context: Context) -> int:
        before = self._text.line_before(body.named_children[0].start_byte)
        return max(indent_of(before), context.indent) + 1 if before.strip() else len(before)

    def _loop_or_pattern(self, node: Node, context: Context) -> None:
        *header, body = node.named_children
        names = set(context.names)
        context = replace(context, repeats=context.repeats or node.type != "pattern_section")
        if node.type == "for_statement":
            names.add(self._text.of(header.pop(0)))
        elif node.type == "pattern_section":
            names.update(re.findall(r"\bvar\s+(\w+)", "\n".join(map(self._text.of, header))))
            context = replace(context, names=names)
        self._visit_all(header, context)
        if node.type == "for_statement" and len(header) == 1:  # its variable has no type given
            self._hooks.loses_type(self._text.of(node.named_children[0]), header[0])
        is_loop = node.type != "pattern_section"
        self._block(body, replace(context, names=names), context.flag if is_loop else None)

    def _function(self, node: Node, context: Context, returns: str = "") -> None:
        names = set(context.names)
        static = replace(context, flag=f"__stop_{context.class_name}")
        for parameters in (child for child in node.named_children if child.type == "parameters"):
            for parameter in parameters.named_children:
                if default := parameter.child_by_field_name("value"):
                    self.visit(default, static)
                names.update(re.findall(r"\w+", self._text.of(parameter))[:1])
        if (body := node.child_by_field_name("body")) is None:
            return
        returns = self._text.of(node.child_by_field_name("return_type")) or returns
        context = static if _is_static(node) else context
        context = replace(context, names=names, returns=returns, repeats=True)
        callees = set(re.findall(r"(\w+)\s*\(", self._text.of(body)))
        may_recurse = any(name in self._functions or name in ("call", "new") for name in callees)
        # In brackets, a lambda that now takes several lines ends where its one line did.
        is_inline = node.type == "lambda" and "\n" not in self._text.of(node).rstrip()
        self.insert(node.start_byte, "(" * is_inline)
        self._block(body, context, context.flag + " or __G.is_too_deep()" * may_recurse)
        self.insert(body.named_children[-1].end_byte, ")" * is_inline)

    def _variable(self, node: Node, context: Context) -> None:
        if _is_static(node):
            context = replace(context, flag=f"__stop_{context.class_name}")
        if value := node.child_by_field_name("value"):
            self.visit(value, context)
            self._keep_inferring(node, context)
        self.rerouting.note_declaration(node)
        self._declare(node, context)
        if accessors := node.child_by_field_name("setget"):
            declared = self._text.of(node.child_by_field_name("type"))
            for accessor in accessors.named_children:
                returns = declared if declared and declared[0] != ":" else "Variant"
                self._function(accessor, context, returns if accessor.type == "get_body" else "")

    def _keep_inferring(self, node: Node, context: Context) -> None:
        """`:=` becomes `=` where a hook has hidden the type, or Godot would refuse the line."""
        name, kind, value = map(node.child_by_field_name, ("name", "type", "value"))
        is_member = not context.indent and self._text.of(name) in self.members
        if not kind or not value or kind.type != "inferred_type" or is_member:
            return
        if self._hooks.loses_type(self._text.of(name), value):
            self._swap(kind, "=")

    def _assignment(self, node: Node, context: Context) -> None:
        target, *others = node.named_children
        last, wrap = target, Wrap("", "")
        if target.type in ("attribute", "subscript") and not self._game:
            last, wrap = self._hooks_in(context).assignment(target, self._awaits(node))
        self.insert(node.start_byte, wrap.opening)
        self.visit(target, context)
        self.insert(last.end_byte, wrap.closing)
        self._visit_all(others, context)

    def _hooks_in(self, context: Context) -> Hooks:
        self._hooks.scope = Scope(
            context.class_name,
            context.repeats,
            lambda name: self._spelling(name, context),
            lambda name: name in context.names or name in self.members,
        )
        return self._hooks

    def _class(self, node: Node, context: Context) -> None:
        name = self._text.of(node.child_by_field_name("name"))
        body = node.child_by_field_name("body")
        if body is None or not (members := body.named_children):
            return
        names = {self._text.of(member.child_by_field_name("name")) for member in members}
        context = Context(names, self._indent(body, context), f"__stop_{name}", name)
        margin = "\n" + " " * context.indent
        if members[0].type == "extends_statement":
            self.lead_in(members[0], context, None)
            self.insert(members[0].end_byte, margin + statics(name))
        else:
            is_inline = bool(self._text.line_before(members[0].start_byte).strip())
            self.insert(members[0].start_byte, margin * is_inline + statics(name) + margin)
        self._visit_all(members, context)

    def _identifier(self, node: Node, context: Context) -> None:
        name = self._text.of(node)
        if name not in context.names:
            self.free_names.add(name)
            if (spelling := self._spelling(name, context)) != name:
                self._swap(node, spelling or _SCENE)

    def _spelling(self, name: str, context: Context) -> str | None:
        if name in context.names:
            return name
        if name == "scene" and name not in self.top_level_names:
            return None
        return member_name(name) if name in self.members and not context.class_name else name

    def _call(self, node: Node, context: Context) -> None:
        callee = node.named_children[0]
        name = self._text.of(callee)
        if name in self._functions or name in context.names:
            pass
        elif name in HELPERS or (name == "get_tree" and not context.class_name):
            self.insert(node.start_byte, "__H.")
        elif name in _OF_AN_EDITOR_SCRIPT and not context.class_name:
            self._swap(node, _OF_AN_EDITOR_SCRIPT[name])
            return
        elif name in _PRINTS:
            opened = node.named_children[-1].start_byte + 1
            self.edits.append(Edit(node.start_byte, opened, f"__G.say({_PRINTS[name]}, "))
        elif name == "load" and not self._game:
            for path in node.named_children[-1].named_children[:1]:
                self._hooks.held[path] = Wrap("__W.loading(", ")")
        elif callee.type != "identifier":
            self.visit(callee, context)
        self._visit_all(node.named_children[1:], context)

    def _attribute(self, node: Node, context: Context) -> None:
        base, *links = node.named_children
        if (last := links[-1]) in self._checked:
            self.insert(node.start_byte, OPENING)
        links = self.rerouting.last_call(node)
        wraps = [*self._wraps(node, [base, *links], context)]
        self.insert(node.start_byte, "".join(wrap.opening for _, wrap in reversed(wraps)))
        self.visit(base, context)
        for link in links:
            if link.type in ("attribute_call", "attribute_subscript"):
                self._arguments(link, base if link == links[0] else None, context)
        for link, wrap in wraps:
            self.insert(link.end_byte, wrap.closing)
        if last in self._checked:
            self.insert(last.end_byte, closing(context.flag))

    def _wraps(
        self, node: Node, parts: list[Node], context: Context
    ) -> Iterator[tuple[Node, Wrap]]:
        """What goes around the chain up to one of its parts, the innermost first."""
        parts = [part for part in parts if part.type != "line_continuation"]
        for count, link in enumerate(parts[1:], 1):
            is_last = link.end_byte == node.end_byte
            has_stand_in = is_last and node in self.rerouting.rerouted
            if link.type == "attribute_call" and not (has_stand_in or self._game):
                hook = self._hooks_in(context).call(parts[:count], link, context.flag)
                yield from [(parts[count - 1], hook)] if hook else ()
            if link in self._checked and not is_last:
                yield link, Wrap(OPENING, closing(context.flag))

    def _arguments(self, link: Node, receiver: Node | None, context: Context) -> None:
        name, arguments = self._text.of(link.named_children[0]), link.named_children[-1]
        given = arguments.named_children
        if name in _ADDERS and given:
            self.insert(given[0].start_byte, "__G.claim(")
            self.visit(given[0], context)
            self.insert(given.pop(0).end_byte, ")")
        elif name == "instantiate" and not given and receiver:
            self.rerouting.instantiate(receiver, arguments)
        self._visit_all(given, context)

    def _node_path(self, node: Node) -> None:
        written = self._text.of(node)
        path = self._text.strings.content(written[1:]) or written[1:]
        literal = self._text.strings.lift(f'"{written[0].strip("$")}{path}"')
        self._swap(node, f"{_SCENE}.get_node({literal})")

    def _declare(self, node: Node, context: Context) -> None:
        name = self._text.of(node.child_by_field_name("name"))
        if node.type in VARIABLES:
            self._hooks.declare(name, node.child_by_field_name("value"), name in self.members)
        if context.indent or name not in self.members or member_name(name) == name:
            context.names.add(name)

    def _awaits(self, statement: Node) -> bool:
        if "await" not in self._text.of(statement):
            return False
        nodes = (
            node for node in descendants(statement) if node.type in ("await_expression", "body")
        )
        first = next(nodes, None)
        return first is not None and first.type == "await_expression"

    def _swap(self, node: Node, text: str) -> None:
        self.edits.append(Edit(node.start_byte, node.end_byte, text))


def _operand(awaiting: Node) -> Node:
    """The parser takes `await a + b` as awaiting the sum. Godot awaits `a`."""
    node = awaiting.children[-1]
    while node.type in ("binary_operator", "conditional_expression"):
        node = node.named_children[0]
    return node


def _is_static(node: Node) -> bool:
    return any(child.type == "static_keyword" for child in node.children)
