"""Making a tool of a run: a snippet file with constants on top, that names its own includes."""

import ast
import contextlib
import json
import keyword
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from code_exec.sources import clean_source, dedent
from code_exec_service.records import Record

from .constants import NUMBER, find_constants, parameters_of, read_literal, write_literal
from .languages import SYNTAX
from .messages import Problem

MAX_LITERALS = 200
_NEARBY_CHARS = 200
HEADER_FIELDS = ("include", "imports", "usings", "entry", "parameters")
_HEADER = re.compile(r"^(?:#|//) code-exec: (\{.*\})[ \t]*(?:\n|\Z)", re.MULTILINE)
# Where a name cannot stand in for a literal, or would mean something else.
_FIXED_LINE = re.compile(r"\s*(case\b|extends\b|const\b|enum\b|@|#|using\b)|.*\bpreload\(")
_CSHARP_SCOPE = re.compile(r"\b(class|struct|record|enum|interface|static)\b")
_PREAMBLE = re.compile(
    r"""(?:[ \t]*(?:(?:\#|//)[^\n]*|from\ __future__[^\n]*|extends\ [^\n]*|@tool
    |using\ [\w. =]+;|(\"\"\"|''')(?:(?!\1).)*\1)?[ \t]*\n)*""",
    re.VERBOSE | re.DOTALL,
)
_RESERVED = {
    *keyword.kwlist,
    *("var", "const", "func", "signal", "enum", "match", "self", "static", "void", "null"),
    *("true", "false", "int", "float", "bool", "string", "str", "double", "long", "object", "new"),
    *("base", "case", "default", "event", "fixed", "lock", "out", "params", "ref", "this", "do"),
}


class Literal(NamedTuple):
    span: tuple[int, int]
    text: str
    line: int
    context: str
    name: str  # a suggestion
    assigned: tuple[int, int] | None  # the line `name = literal`, where that is all it says


def read_header(code: str) -> dict[str, Any]:
    """The request fields that a tool's file asks for."""
    if match := _HEADER.search(code):
        with contextlib.suppress(ValueError):
            fields = json.loads(match[1])
            kinds = dict.fromkeys(HEADER_FIELDS, list) | {"entry": dict, "parameters": dict}
            found = {key: fields[key] for key in kinds if isinstance(fields.get(key), kinds[key])}
            return {key: v for key, v in found.items() if all(isinstance(n, str) for n in v)}
    return {}


def with_header(code: str, language: str, request: Mapping[str, Any]) -> str:
    """At the end, where it moves no line and hides no description."""
    fields = {key: request[key] for key in HEADER_FIELDS if request.get(key)}
    if fields == read_header(code):
        return code
    body = _HEADER.sub("", code).rstrip("\n")
    header = f"{SYNTAX[language].comment} code-exec: {json.dumps(fields, ensure_ascii=False)}"
    return f"{body}\n\n{header}\n" if fields else f"{body}\n"


class ToolMaker:
    def __init__(self, record: Record) -> None:
        self.language = record["language"]
        self._record, self._syntax = record, SYNTAX[self.language]
        self._parameters = parameters_of(record["request"])
        self._code = code = self._with_the_runs_values(
            dedent(clean_source(record["code"])).lstrip("\n")
        )
        masked = re.sub(
            f"{self._syntax.comments}|{self._syntax.strings}", _keep_fields, code, flags=re.S
        )
        # An attribute or an argument's keyword clashes with no variable.
        self._words = re.findall(
            r"(?<![\w.])[^\W\d]\w*", re.sub(r"(?<=[(,])\s*\w+=(?!=)", "", masked)
        )
        self._masked = masked
        self.literals = list(self._find_literals())

    def make(self, names: Mapping[Literal, str]) -> str:
        """The tool's text, in which each of these literals is a constant of that name."""
        self._check(names)
        code = self._code
        declarations: list[str] = []
        for literal, name in sorted(names.items(), reverse=True):
            declaration = self._declare(name, literal.text)
            if literal.assigned and name == literal.name:
                code = code[: literal.assigned[0]] + declaration + code[literal.assigned[1] :]
            else:
                code = code[: literal.span[0]] + name + code[literal.span[1] :]
                declarations.insert(0, declaration)
        others = {}
        for name, value in self._parameters.items():
            if type(value) in self._syntax.types and not self._is_assigned(name):
                declarations.append(self._declare(name, write_literal(value, self.language)))
            else:
                others[name] = value
        if declarations:
            preamble = _PREAMBLE.match(code)
            at = preamble.end() if preamble else 0
            code = "\n".join([code[:at] + declarations[0], *declarations[1:], "", code[at:]])
        if purpose := " ".join(self._record["purpose"].split()):
            code = f"{self._syntax.comment} {purpose}\n{code}"
        request = self._record["request"] | {"parameters": others}
        return with_header(code.rstrip("\n") + "\n", self.language, request)

    def _with_the_runs_values(self, code: str) -> str:
        for name, default, _, (start, end) in reversed(find_constants(code, self.language)):
            given = type(self._parameters.get(name))
            if given is type(default) or (given is int and type(default) is float):
                text = write_literal(self._parameters.pop(name), self.language)
                suffix = code[end - 1] if type(default) is float and code[end - 1] in "fFmM" else ""
                code = code[:start] + text + suffix + code[end:]
        return code

    def _declare(self, name: str, text: str) -> str:
        kind = self._syntax.types[type(read_literal(text, self.language))]
        if self.language == "csharp" and not text.lower().startswith("0x"):
            kind = {"f": "float", "m": "decimal", "l": "long"}.get(text[-1].lower(), kind)
        declaration = self._syntax.declaration.format(name=name, type=kind, value=text)
        is_variable = self.language == "gdscript" and name in self._parameters
        return declaration.replace("const", "var", 1) if is_variable else declaration

    def _is_assigned(self, name: str) -> bool:
        return bool(re.search(rf"^(\w+ +)?{name} *(:[^=\n]*)?=(?!=)", self._masked, re.MULTILINE))

    def _check(self, names: Mapping[Literal, str]) -> None:
        for literal, name in names.items():
            if not name.isidentifier() or name in _RESERVED:
                raise Problem(f"'{name}' cannot name a value. Use letters, digits and _.")
            is_its_own = literal.assigned and name == literal.name
            if (name in self._words and not is_its_own) or [*names.values()].count(name) > 1:
                raise Problem(f"The name '{name}' is taken in this snippet. Choose another.")

    def _find_literals(self) -> Iterator[Literal]:
        code, syntax = self._code, self._syntax
        number = rf"(?:(?<=[(\[,=:])-|(?<=[,=:] )-)?(?<![\w.])(?>{NUMBER})(?![\w.]| *\*\*)"
        literal = rf"{syntax.strings}|{number}|\b(?:{'|'.join(syntax.booleans)})\b"
        pattern = re.compile(rf"{syntax.comments}|(?P<literal>{literal})|\w+", re.DOTALL)
        constants = {constant.span for constant in find_constants(code, self.language)}
        allowed, taken, count = self._python_literals(), {*self._words, *_RESERVED}, 0
        scoped = _csharp_scopes(self._masked) if self.language == "csharp" else bytes(len(code))
        for match in pattern.finditer(code):
            (start, end), text = match.span(), match["literal"]
            if not text or (start, end) in constants or scoped[start]:
                continue
            line_start = code.rfind("\n", 0, start) + 1
            line_end = (code + "\n").index("\n", end)
            before, line = code[line_start:start], code.count("\n", 0, start) + 1
            place = line, len(before.encode()) + text.startswith("-"), text.lstrip("-")
            if (
                "\n" in text
                or _FIXED_LINE.match(before)
                or read_literal(text, self.language) is None
            ):
                continue
            if allowed is not None and place not in allowed:
                continue
            name, assigned = _suggest(before[-_NEARBY_CHARS:]), None
            alone = re.fullmatch(r"(\w+) *= *", before) and code[end:line_end].strip()[:1] in "#"
            if alone and self.language == "python" and self._is_set_once(name):
                assigned = line_start, end
            else:
                stem = name
                name = next(
                    n for i in range(1, 999) if (n := stem + f"_{i}" * (i > 1)) not in taken
                )
            taken.add(name)
            yield Literal(
                (start, end), text, line, code[line_start:line_end].strip(), name, assigned
            )
            if (count := count + 1) == MAX_LITERALS:
                return

    def _is_set_once(self, name: str) -> bool:
        return len(re.findall(rf"^{name} *[:=]", self._masked, re.MULTILINE)) == 1

    def _python_literals(self) -> set[tuple[int, int, str]] | None:
        """Line, column and text of each literal that is a whole value: no docstring, and no piece
        of strings that stand side by side."""
        if self.language != "python":
            return None
        try:
            nodes = list(ast.walk(ast.parse(self._code)))
        except (SyntaxError, ValueError, RecursionError):
            return None
        lines = self._code.encode().split(b"\n")
        statements = {node.value for node in nodes if isinstance(node, ast.Expr)}
        return {
            (n.lineno, n.col_offset, lines[n.lineno - 1][n.col_offset : n.end_col_offset].decode())
            for n in nodes
            if isinstance(n, ast.Constant) and n not in statements and n.lineno == n.end_lineno
        }


def _csharp_scopes(masked: str) -> bytes:
    """Whether each character is in a type or a static function: they see no top-level variable."""
    inside, marks = [False, False], []  # for each open block, and then for the statement
    for piece in re.findall(r"[{};]|[^{};]+", masked):
        if piece == "{":
            inside.append(inside[-1])
        elif piece in "};":
            if piece == "}" and len(inside) > 2:
                inside.pop()
            inside[-1] = inside[-2]
        elif _CSHARP_SCOPE.search(piece):
            inside[-1] = True
        marks.append(bytes([inside[-1]]) * len(piece))
    return b"".join(marks)


def _keep_fields(match: re.Match[str]) -> str:
    """Blank a string or a comment, but not the names between an interpolation's braces."""
    pieces = re.split(r"\{([^{}]*)\}", match[0])
    return " ".join(p if n % 2 else " " * len(p) for n, p in enumerate(pieces))


def _suggest(before: str) -> str:
    """After the keyword, key or variable that takes the literal, or else the call that does."""
    named = re.search(r"\b([^\W\d]\w*)[\"']?(?: *: *\w*)? *[-+*/]?[=:] *$", before)
    called = re.findall(r"\b([^\W\d]\w*)\([^()]*$", before)
    word = named[1] if named else called[-1].lower() if called else "value"
    return "count" if word == "range" else word
