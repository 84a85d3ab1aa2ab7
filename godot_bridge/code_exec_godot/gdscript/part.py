"""One file's part of the script: its declarations, and its statements as a function's body."""

import json
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..remote import linked
from .checkpoints import Checkpoints
from .guards import DECLARATIONS, MEMBER_FLAG, VARIABLES, Context, Guards, member_name
from .hooks import Hooks
from .parameters import literal, obvious_type
from .text import Edit, Line, Origin, Strings, Text, descendants

_VOID_FUNCTIONS = {
    *("print", "prints", "printt", "printerr", "printraw", "print_rich", "print_verbose"),
    *("print_debug", "print_stack", "push_error", "push_warning", "seed", "randomize", "assert"),
    *("progress", "stop_play"),
}
# ClassDB does not list those of Array, Dictionary, Signal and the like.
_VOID_METHODS = {
    *("append", "append_array", "assign", "call_deferred", "clear", "disconnect", "emit", "erase"),
    *("fill", "make_read_only", "merge", "push_back", "push_front", "remove_at", "reverse", "set"),
    *("shuffle", "sort", "sort_custom"),
}
_OF_A_SCRIPT_FILE = re.compile(r"(?:@tool|@icon|@static_unload|extends|class_name)\b")
_DECLARATION = re.compile(
    r"(?:@\w+(?:\(.*?\))?\s+)*(?:static\s|func\s+\w|class\s|const\s|enum\b|signal\s"
    r"|var\s.*:\s*[gs]et\s*(?:\(\s*\w*\s*\)\s*)?[:=])"
)
# Where a script that was pasted whole has its statements. `_init` is renamed, or it would run
# before the variables have their values.
_ENTRY_POINTS = ("__init", "_ready", "_run")
_WITH_GETTER = re.compile(r"\bvar\s+(\w+).*:\s*[gs]et\s*(?:\(\s*\w*\s*\)\s*)?[:=]")
_NOT_STATEMENTS = (
    *DECLARATIONS,
    *("signal_statement", "extends_statement", "class_name_statement", "annotation"),
)


class Outline(NamedTuple):
    """What a file gives the others, and the words that it has."""

    words: frozenset[str]
    declared: frozenset[str]
    variables: frozenset[str]
    functions: frozenset[str]
    getters: frozenset[str]
    has_accessors: bool


class Surroundings(NamedTuple):
    """What a file needs to know of all the files, and of the request."""

    declared: frozenset[str]
    variables: frozenset[str]
    functions: frozenset[str]
    getters: frozenset[str]
    members: frozenset[str]
    """The variables that other files share."""
    earlier: frozenset[str]
    """The variables that have their values before the file's statements run."""
    classes: frozenset[str]
    """The engine's."""
    parameters: str
    """Each name's type and value, as JSON."""
    has_accessors: bool
    game: bool
    number: int
    """0 for the snippet, and from 1 for its includes."""


class Part(NamedTuple):
    declarations: list[Line]
    body: list[Line]
    free_names: frozenset[str] = frozenset()
    """What its functions use and do not declare."""
    returned: Origin | None = None


def outline(file: Text) -> Outline:
    nodes = [(node, file.of(node.child_by_field_name("name"))) for node in file.root.named_children]
    return Outline(
        frozenset(re.findall(r"\w+", file.code)),
        frozenset(name for _, name in nodes),
        frozenset(name for node, name in nodes if node.type in VARIABLES and _is_statement(node)),
        frozenset(re.findall(r"\bfunc\s+(\w+)", file.code)),
        frozenset(_WITH_GETTER.findall(file.code)),
        bool(re.search(r"\b[gs]et\s*(?:\(\w+\))?\s*[:=]|\bfunc _[gs]et\b", file.code)),
    )


def include_part(file: Text, around: Surroundings) -> Part:
    return _Builder(file, around).build(is_snippet=False, void_methods=None)


def snippet_part(file: Text, around: Surroundings, void_methods: Container[str] | None) -> Part:
    """It returns its last expression, if it is told which of the engine's methods have no value."""
    return _Builder(file, around).build(is_snippet=True, void_methods=void_methods)


def unguarded_part(file: Text) -> Part:
    declarations, body = _separate(file.edited([]))
    return Part(finished(declarations, file.strings), finished(body, file.strings))


def finished(lines: list[Line], strings: Strings) -> list[Line]:
    return [*strings.put_back(Line(linked(text), origin) for text, origin in lines)]


class _Builder:
    def __init__(self, file: Text, around: Surroundings) -> None:
        self._file, self._around = file.draft(), around
        self._parameters = json.loads(around.parameters)
        checkpoints = Checkpoints(self._file, around.functions, around.getters)
        hooks = Hooks(checkpoints, around.classes, around.number)
        self._guards = Guards(checkpoints, hooks, around.has_accessors, around.game)
        self._members: list[Line] = []
        self._returned: Origin | None = None

    def build(self, is_snippet: bool, void_methods: Container[str] | None) -> Part:
        file, guards, around = self._file, self._guards, self._around
        guards.members, guards.top_level_names = around.variables, around.declared
        for node in file.root.named_children:
            if not _is_statement(node) and not self._override(node):
                guards.visit(node, Context(set()))
            if node.type == "constructor_definition" and is_snippet:
                guards.insert(file.code.index("_init", node.start_byte), "_")
        free_names = frozenset(guards.free_names)
        # A function cannot see the locals of `__main`, so what one uses becomes a member.
        guards.members, guards.top_level_names = around.members | around.variables & free_names, ()
        self._statements(void_methods)
        lines = file.edited(guards.edits)
        declarations, body = _separate(lines)
        body[:0] = () if around.game else _preloads(file)
        body += _entry_calls(lines) if is_snippet else []
        return Part(
            finished(self._members + declarations, file.strings),
            finished(body, file.strings),
            free_names,
            self._returned,
        )

    def _statements(self, void_methods: Container[str] | None) -> None:
        context = Context({name for name in self._around.earlier if member_name(name) == name})
        statements = [node for node in self._file.root.named_children if _is_statement(node)]
        for node in statements:
            self._guards.lead_in(node, context, MEMBER_FLAG)
            if node.type in VARIABLES:
                self._variable(node)
            if self._override(node):
                continue
            if node == statements[-1] and void_methods is not None:
                self._last(node, context, void_methods)
            else:
                self._guards.statement(node, context)

    def _variable(self, node: Node) -> None:
        file, guards = self._file, self._guards
        name, kind, value = map(node.child_by_field_name, ("name", "type", "value"))
        assert name is not None
        if (
            file.of(name) not in guards.members
        ):  # without its annotations, which only a member may have
            guards.edits.append(Edit(node.start_byte, name.start_byte, "var "))
            return
        declared = _declared_type(file, node) if kind else ""
        member = member_name(file.of(name))
        typed = f"{member}: {declared}" if declared else member
        self._members.append(Line(f"var {typed}", file.origin(node)))
        if value:
            guards.edits.append(Edit(node.start_byte, value.start_byte, f"{member} = "))
        else:
            is_given = file.of(name) in self._parameters
            guards.edits.append(Edit(*node.byte_range, member if is_given else "pass"))

    def _override(self, node: Node) -> bool:
        """Put a parameter in the place of the value of a constant or variable of its name."""
        file, guards = self._file, self._guards
        name = file.of(node.child_by_field_name("name"))
        if name not in self._parameters or node.type not in (*VARIABLES, "const_statement"):
            return False
        kind, value_given = self._parameters[name]
        kind = kind or _declared_type(file, node)
        given = literal(value_given, kind, file.strings)
        if value := node.child_by_field_name("value"):
            guards.edits.append(Edit(*value.byte_range, given))
        else:
            guards.insert(node.end_byte, f" = {given}")
        return True

    def _last(self, node: Node, context: Context, void_methods: Container[str]) -> None:
        file, guards = self._file, self._guards
        value = node.named_children[0] if node.type == "expression_statement" else None
        callee = file.of(value.named_children[0]) if value and value.type == "call" else ""
        is_void = callee in _VOID_FUNCTIONS and callee not in self._around.functions
        if value is None or value.type.endswith("assignment") or is_void:
            guards.statement(node, context)
            return
        self._returned = file.origin(node)
        # With `await`, the author's function may be void, or a coroutine.
        guards.insert(
            node.start_byte, "return await " if callee in self._around.functions else "return "
        )
        returned_edits = len(guards.edits)
        guards.visit(value, context)
        if value.type != "attribute" or value.named_children[-1].type != "attribute_call":
            return
        *_, receiver, call = value.named_children
        method = file.of(call.named_children[0])
        before = file.code[value.start_byte : receiver.end_byte]
        if value not in guards.rerouting.rerouted and self._may_be_void(
            method, before, void_methods
        ):
            guards.edits.insert(returned_edits, Edit(node.start_byte, node.start_byte, "__G.bind("))
            arguments = call.named_children[-1].start_byte
            guards.edits.append(Edit(receiver.end_byte, arguments, f', &"{method}").call'))

    def _may_be_void(self, method: str, receiver: str, void_methods: Container[str]) -> bool:
        """Asking a void method for its value is an error, and only after the method has run."""
        is_named_void = method in _VOID_METHODS or method in void_methods
        is_class = receiver.isidentifier() and receiver[0].isupper()
        is_value = receiver == "EditorInterface" or not is_class
        return is_named_void and is_value and method not in self._around.functions


def _preloads(file: Text) -> Iterator[Line]:
    """They are constants, so no hook can go around them as it does with `load`."""
    for node in descendants(file.root) if "preload" in file.code else ():
        if node.type == "call" and file.of(node.named_children[0]) == "preload":
            path = file.of(node.named_children[-1])
            if file.strings.content(path.strip("( )")):
                yield Line(f" __W.loading{path}")


def _declared_type(file: Text, declaration: Node) -> str:
    kind = declaration.child_by_field_name("type")
    if kind and kind.type == "type":
        return file.of(kind)
    return obvious_type(file.of(declaration.child_by_field_name("value")))


def _is_statement(node: Node) -> bool:
    if node.type in VARIABLES:
        return not (node.child_by_field_name("static") or node.child_by_field_name("setget"))
    return node.type not in _NOT_STATEMENTS or node.type == "lambda"


def _separate(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The declarations, and the statements with a function's indentation."""
    declarations: list[Line] = []
    body: list[Line] = []
    for chunk in _chunks(lines):
        if _DECLARATION.match("\n".join(line.text for line in chunk[:2])):
            declarations += chunk
        elif not _OF_A_SCRIPT_FILE.match(chunk[0].text):
            body += (Line(f" {text}", origin) for text, origin in chunk)
    return declarations, body


def _entry_calls(lines: list[Line]) -> list[Line]:
    """For the entry points that the author has defined, and does not call."""
    code = "\n".join(line.text for line in lines)
    names = [
        name
        for name in _ENTRY_POINTS
        if re.search(rf"^func {name}\(\s*\)", code, re.MULTILINE)
        and not re.search(rf"(?<!func )(?<![\w.]){name}\b", code)
    ]
    return [Line(f" {'return ' * (name == names[-1])}await {name}()") for name in names]


def _chunks(lines: list[Line]) -> Iterator[list[Line]]:
    """Each line that starts at the margin, with those that belong to it."""
    chunk: list[Line] = []
    depth, is_continued = 0, False
    for line in lines:
        if not (text := line.text.rstrip()):
            continue
        if chunk and text[0] != " " and depth <= 0 and not is_continued:
            yield chunk
            chunk, depth = [], 0
        # An annotation on its own line would have to follow its subject, and none is needed.
        if chunk or not re.fullmatch(r"@\w+(\(.*\))?", text):
            chunk.append(line)
        depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
        is_continued = text.endswith("\\")
    if chunk:
        yield chunk
