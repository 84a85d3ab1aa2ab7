"""A snippet and its includes as one script that Godot can compile.

Declarations become the script's. Each file's statements become a function, the snippet's `__main`.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from code_exec.contract import Refusal
from code_exec.request import Request

from ..reference import KEYWORDS
from ..remote import SCRIPT_HEADER, linked
from .checkpoints import Checkpoints
from .guards import (
    DECLARATIONS,
    MEMBER_FLAG,
    VARIABLES,
    Context,
    Guards,
    member_name,
    static_flag,
)
from .parameters import literal, obvious_type
from .text import Edit, Line, Origin, Text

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
_INFERRED = re.compile(r"^(\s*var\s+\w+)\s*:\s*=")
_NOT_STATEMENTS = (
    *DECLARATIONS,
    *("signal_statement", "extends_statement", "class_name_statement", "annotation"),
)


@dataclass(frozen=True)
class Script:
    source: str
    origins: list[Origin | None]
    returned: Origin | None
    """The line whose expression is the result."""

    def origin(self, line: int) -> Origin | None:
        return self.origins[line - 1] if 0 < line <= len(self.origins) else None

    def without_inference(self, numbers: Container[int]) -> "Script":
        """With `=` for the `:=` of the variables that are declared on these lines."""
        lines = enumerate(self.source.split("\n"), 1)
        loosened = (_INFERRED.sub(r"\1 =", t, 1) if n in numbers else t for n, t in lines)
        return replace(self, source="\n".join(loosened))


@dataclass(frozen=True)
class Options:
    void_methods: Container[str]
    game: bool = False
    returns_last: bool = True


def build_script(files: Sequence[Text], request: Request, options: Options) -> Script:
    """The snippet is the last file."""
    builder = _Builder(files, request, options)
    return _join(files, builder.edited(), builder.members, builder.returned)


def build_unguarded(files: Sequence[Text]) -> Script:
    """For Godot to find the syntax error in. It must never run."""
    return _join(files, [file.edited([]) for file in files], [], None)


class _Builder:
    def __init__(self, files: Sequence[Text], request: Request, options: Options) -> None:
        self.members: list[Line] = []
        self.returned: Origin | None = None
        self._files, self._request, self._options = files, request, options
        code = "\n".join(file.code for file in files)
        self._functions = set(re.findall(r"\bfunc\s+(\w+)", code))
        has_accessors = bool(re.search(r"\b[gs]et\s*(?:\(\w+\))?\s*[:=]|\bfunc _[gs]et\b", code))
        getters = set(_WITH_GETTER.findall(code))
        self._guards = [
            Guards(Checkpoints(file, self._functions, getters), has_accessors, options.game)
            for file in files
        ]

    def edited(self) -> list[list[Line]]:
        declared = {
            file.of(node.child_by_field_name("name"))
            for file in self._files
            for node in file.root.named_children
        }
        variables = [
            {
                file.of(node.child_by_field_name("name"))
                for node in file.root.named_children
                if node.type in VARIABLES and _is_statement(node)
            }
            for file in self._files
        ]
        members = {*self._request.parameters}.union(*variables[:-1])
        for file, guards in zip(self._files, self._guards, strict=True):
            guards.members = members | variables[-1]
            guards.top_level_names = declared | {*self._request.parameters}
            for node in file.root.named_children:
                if not _is_statement(node) and not self._override(file, guards, node):
                    guards.visit(node, Context(set()))
                if node.type == "constructor_definition" and file is self._files[-1]:
                    guards.insert(file.code.index("_init", node.start_byte), "_")
            guards.top_level_names = ()
        # A function cannot see the locals of `__main`, so what one uses becomes a member.
        members |= variables[-1] & {name for guards in self._guards for name in guards.free_names}
        context = Context({name for name in self._request.parameters if member_name(name) == name})
        for file, guards in zip(self._files, self._guards, strict=True):
            guards.members = members
            self._statements(file, guards, context)
        for name, value in self._request.parameters.items():
            if name in KEYWORDS:
                raise Refusal(
                    "InvalidRequest", f"The parameter name {name!r} is a GDScript keyword."
                )
            if name not in declared:
                kind = self._request.parameter_types.get(name, "")
                given = literal(value, kind, file.strings)
                self.members.append(Line(f"var {member_name(name)} = {given}"))
        return [file.edited(g.edits) for file, g in zip(self._files, self._guards, strict=True)]

    def _statements(self, file: Text, guards: Guards, context: Context) -> None:
        statements = [node for node in file.root.named_children if _is_statement(node)]
        is_snippet = file is self._files[-1]
        for node in statements:
            guards.lead_in(node, context, MEMBER_FLAG)
            if node.type in VARIABLES:
                name = file.of(node.child_by_field_name("name"))
                self._variable(file, guards, node, name in guards.members)
            if self._override(file, guards, node):
                continue
            if is_snippet and node == statements[-1] and self._options.returns_last:
                self._last(file, guards, node, context)
            else:
                guards.statement(node, context)

    def _variable(self, file: Text, guards: Guards, node: Node, is_member: bool) -> None:
        name, kind, value = map(node.child_by_field_name, ("name", "type", "value"))
        assert name is not None
        if not is_member:  # without its annotations, which only a member may have
            guards.edits.append(Edit(node.start_byte, name.start_byte, "var "))
            return
        declared = _declared_type(file, node) if kind else ""
        member = member_name(file.of(name))
        typed = f"{member}: {declared}" if declared else member
        self.members.append(Line(f"var {typed}", file.origin(node)))
        if value:
            guards.edits.append(Edit(node.start_byte, value.start_byte, f"{member} = "))
        else:
            is_given = file.of(name) in self._request.parameters
            guards.edits.append(Edit(*node.byte_range, member if is_given else "pass"))

    def _override(self, file: Text, guards: Guards, node: Node) -> bool:
        """Put a parameter in the place of the value of a constant or variable of its name."""
        name = file.of(node.child_by_field_name("name"))
        if name not in self._request.parameters or node.type not in (*VARIABLES, "const_statement"):
            return False
        kind = self._request.parameter_types.get(name) or _declared_type(file, node)
        given = literal(self._request.parameters[name], kind, file.strings)
        if value := node.child_by_field_name("value"):
            guards.edits.append(Edit(*value.byte_range, given))
        else:
            guards.insert(node.end_byte, f" = {given}")
        return True

    def _last(self, file: Text, guards: Guards, node: Node, context: Context) -> None:
        value = node.named_children[0] if node.type == "expression_statement" else None
        callee = file.of(value.named_children[0]) if value and value.type == "call" else ""
        is_void = callee in _VOID_FUNCTIONS and callee not in self._functions
        if value is None or value.type.endswith("assignment") or is_void:
            guards.statement(node, context)
            return
        self.returned = file.origin(node)
        # With `await`, the author's function may be void, or a coroutine.
        guards.insert(node.start_byte, "return await " if callee in self._functions else "return ")
        returned_edits = len(guards.edits)
        guards.visit(value, context)
        if value.type != "attribute" or value.named_children[-1].type != "attribute_call":
            return
        *_, receiver, call = value.named_children
        method = file.of(call.named_children[0])
        before = file.code[value.start_byte : receiver.end_byte]
        if value not in guards.rerouted and self._may_be_void(method, before):
            guards.edits.insert(returned_edits, Edit(node.start_byte, node.start_byte, "__G.bind("))
            arguments = call.named_children[-1].start_byte
            guards.edits.append(Edit(receiver.end_byte, arguments, f', &"{method}").call'))

    def _may_be_void(self, method: str, receiver: str) -> bool:
        """Asking a void method for its value is an error, and only after the method has run."""
        is_named_void = method in _VOID_METHODS or method in self._options.void_methods
        is_class = receiver.isidentifier() and receiver[0].isupper()
        is_value = receiver == "EditorInterface" or not is_class
        return is_named_void and is_value and method not in self._functions


def _declared_type(file: Text, declaration: Node) -> str:
    kind = declaration.child_by_field_name("type")
    if kind and kind.type == "type":
        return file.of(kind)
    return obvious_type(file.of(declaration.child_by_field_name("value")))


def _is_statement(node: Node) -> bool:
    if node.type in VARIABLES:
        return not (node.child_by_field_name("static") or node.child_by_field_name("setget"))
    return node.type not in _NOT_STATEMENTS or node.type == "lambda"


def _join(
    files: Sequence[Text], edited: list[list[Line]], members: list[Line], returned: Origin | None
) -> Script:
    header = [SCRIPT_HEADER, static_flag(""), f"var {MEMBER_FLAG}: bool = __G.watch(self)"]
    declarations = [*map(Line, header), *members]
    functions: list[Line] = []
    calls: list[Line] = []
    for number, lines in enumerate(edited, 1):
        body = []
        for chunk in _chunks(lines):
            if _DECLARATION.match("\n".join(line.text for line in chunk[:2])):
                declarations += chunk
            elif not _OF_A_SCRIPT_FILE.match(chunk[0].text):
                body += chunk
        name = f"__include_{number}"
        if number < len(edited):
            calls.append(Line(f"await {name}()"))
        else:
            name, body = "__main", calls + body + _entry_calls(lines)
        functions.append(Line(f"func {name}():"))
        functions += (Line(f" {text}", origin) for text, origin in body or [Line("pass")])
    templates = (Line(linked(text), origin) for text, origin in declarations + functions)
    whole = [*files[-1].strings.put_back(templates)]
    source = "".join(f"{line.text}\n" for line in whole)
    return Script(source, [line.origin for line in whole], returned)


def _entry_calls(lines: list[Line]) -> list[Line]:
    """For the entry points that the author has defined, and does not call."""
    code = "\n".join(line.text for line in lines)
    names = [
        name
        for name in _ENTRY_POINTS
        if re.search(rf"^func {name}\(\s*\)", code, re.MULTILINE)
        and not re.search(rf"(?<!func )(?<![\w.]){name}\b", code)
    ]
    return [Line(f"{'return ' * (name == names[-1])}await {name}()") for name in names]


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
