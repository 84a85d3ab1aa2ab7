"""GDScript text that remembers which of the author's lines each of its own came from."""

import bisect
import copy
import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import tree_sitter
import tree_sitter_gdscript

from code_exec.sources import MAX_INCLUDE_FILES, clean_source, dedent

KEPT_INCLUDES = MAX_INCLUDE_FILES
"""For this many, the work that depends only on the file is kept from run to run."""
_STRING_OR_COMMENT = re.compile(r"""#[^\n]*|("{3}|'{3}|"|')(?:\\.|(?!\1)[^\\])*\1""", re.DOTALL)
_STAND_IN = re.compile(r'"(\d+)"')
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
# Godot takes these without `await`, and the next line would still be in the old scene.
_FORGOTTEN_AWAIT = re.compile(r"^(?=(?:open_scene|play|press|screenshot)\()", re.MULTILINE)
_CHAINS, _OPERATORS = ("attribute", "subscript"), ("binary_operator", "unary_operator")
_NESTED_SUITE = re.compile(r":[ \t]*(?=(?:if|for|while|match)\b)")
_SUITE_AFTER_SEMICOLON = re.compile(
    r"^( *)(?! |(?:if|elif|else|for|while)\b|.*\bfunc\b)(.*?); *(?=(?:if|for|while|match)\b)",
    re.MULTILINE,
)


class Origin(NamedTuple):
    file: str
    line: int


class Line(NamedTuple):
    text: str
    origin: Origin | None = None


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Strings:
    """String literals, lifted out of the code so that nothing mistakes their content for code."""

    def __init__(self, known: "Strings | None" = None) -> None:
        self._literals: list[str] = [*known._literals] if known else []

    def lift(self, literal: str) -> str:
        self._literals.append(literal)
        return f'"{len(self._literals) - 1}"'

    def content(self, stand_in: str) -> str:
        """What a literal says, with its escapes as written. Any other code gives ''."""
        found = _STAND_IN.fullmatch(stand_in.lstrip("&^r"))
        return self._literals[int(found[1])].strip("\"'") if found else ""

    def put_back(self, lines: Iterable[Line]) -> Iterator[Line]:
        """What follows a string of several lines is that much further down in its file."""
        last, below = None, 0
        for text, origin in lines:
            last, below = origin, below if origin == last else 0
            whole = _STAND_IN.sub(self._literal, text) if '"' in text else text
            for down, part in enumerate(whole.split("\n"), below):
                yield Line(part, origin and Origin(origin.file, origin.line + down))
            below = down

    def _literal(self, stand_in: re.Match[str]) -> str:
        number = int(stand_in[1])
        return self._literals[number] if number < len(self._literals) else stand_in[0]


class Text:
    """One file, without comments or string contents, indented with spaces, and its syntax tree."""

    def __init__(self, name: str, source: str) -> None:
        source = clean_source(source)
        self.name, self.strings = name, Strings()
        self.author_lines = source.split("\n")
        self.code = source
        self._origins = [Origin(name, number + 1) for number in range(len(self.author_lines))]
        self._replace(
            Edit(*found.span(), self.strings.lift(found[0]) if found[1] else "")
            for found in _STRING_OR_COMMENT.finditer(source)
        )
        self.code = dedent(_INDENT.sub(lambda found: found[0].expandtabs(4), self.code))
        self.code = _FORGOTTEN_AWAIT.sub("await ", self.code)
        self._replace(self._nested_suites())
        self._replace(
            Edit(found.end(2), found.end(), f"\n{found[1]}")
            for found in _SUITE_AFTER_SEMICOLON.finditer(self.code)
        )
        self.root = self._parse()
        if brackets := [*self._misread_chains()]:
            self._replace(brackets)
            self.root = self._parse()
        self._line_ends = [found.start() for found in re.finditer("\n", self.code)]

    def draft(self) -> "Text":
        """A copy that can take more strings, while this one serves other runs."""
        draft = copy.copy(self)
        draft.strings = Strings(self.strings)
        return draft

    def of(self, node: tree_sitter.Node | None) -> str:
        return self.code[node.start_byte : node.end_byte] if node else ""

    def origin(self, node: tree_sitter.Node) -> Origin:
        return self._origins[bisect.bisect_left(self._line_ends, node.start_byte)]

    def line_before(self, position: int) -> str:
        return self.code[self.code.rfind("\n", 0, position) + 1 : position]

    def edited(self, edits: Iterable[Edit]) -> list[Line]:
        """Edits at one position take effect in the order given. They must not overlap."""
        lines: list[Line] = []
        current, row, position = "", 0, 0
        origin = self._origins[0]
        end = Edit(len(self.code), len(self.code), "\n")
        for edit in (*sorted(edits, key=lambda edit: edit[:2]), end):
            for piece, is_authors in ((self.code[position : edit.start], True), (edit.text, False)):
                first, *others = piece.split("\n")
                current += first
                for other in others:
                    lines.append(Line(current, origin))
                    row += is_authors
                    current, origin = other, self._origins[row]
            row += self.code.count("\n", edit.start, edit.end)
            position = edit.end
        return lines

    def _replace(self, edits: Iterable[Edit]) -> None:
        if edits := list(edits):
            lines = self.edited(edits)
            self.code = "\n".join(line.text for line in lines)
            self._origins = [line.origin for line in lines if line.origin]

    def _parse(self) -> tree_sitter.Node:
        # The parser knows only ASCII names, and this way its offsets are ours.
        plain = self.code.encode("ascii", "replace").replace(b"?", b"x")
        return tree_sitter.Parser(_grammar()).parse(plain + b"\n").root_node

    def _misread_chains(self) -> Iterator[Edit]:
        """The parser takes `1 + a.b.c` for `(1 + a.b).c`. In brackets it reads a chain rightly."""
        for chain in descendants(self.root) if "." in self.code else ():
            if chain.type not in _CHAINS or chain.has_error or _is_continued(chain):
                continue
            start, operator = chain, None
            while start.type in (*_CHAINS, *_OPERATORS):
                operator = start if start.type in _OPERATORS else operator
                start = start.named_children[-1 if start == operator else 0]
            if operator and operator.children[1].type not in ("is", "as"):
                yield Edit(start.start_byte, start.start_byte, "(")
                yield Edit(chain.end_byte, chain.end_byte, ")")

    def _nested_suites(self) -> Iterator[Edit]:
        """The parser rejects `for x in y: if x: f()`, which Godot takes."""
        for found in _NESTED_SUITE.finditer(self.code):
            before = self.line_before(found.end())
            depth = indent_of(before) + 1 + len(_NESTED_SUITE.findall(before))
            yield Edit(*found.span(), ":\n" + " " * depth)


def _is_continued(chain: tree_sitter.Node) -> bool:
    """Whether more links follow, also beyond operators that the parser has put in between."""
    node = chain
    while (parent := node.parent) and parent.type in _OPERATORS and not node.next_sibling:
        node = parent
    return parent is not None and parent.type in _CHAINS and not node.prev_sibling


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def descendants(node: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    """The node and all below it, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


@functools.cache
def _grammar() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_gdscript.language())
