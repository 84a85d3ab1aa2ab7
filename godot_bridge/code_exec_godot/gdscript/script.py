"""A snippet and its includes as one script that Godot can compile.

Declarations become the script's. Each file's statements become a function, the snippet's `__main`.
"""

import functools
import json
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

from code_exec.contract import Refusal
from code_exec.request import Request

from ..reference import KEYWORDS
from ..remote import SCRIPT_HEADER
from .guards import MEMBER_FLAG, member_name, statics
from .parameters import literal
from .part import Part, Surroundings, finished, include_part, outline, snippet_part, unguarded_part
from .text import KEPT_INCLUDES, Line, Origin, Strings, Text

_INFERRED = re.compile(r"^(\s*var\s+\w+)\s*:\s*=")
_include_outline = functools.lru_cache(KEPT_INCLUDES)(outline)
_include_part = functools.lru_cache(KEPT_INCLUDES)(include_part)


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


def build_script(
    files: Sequence[Text],
    request: Request,
    game: bool,
    classes: frozenset[str],
    void_methods: Container[str] | None,
) -> Script:
    """The snippet is the last file. Without `void_methods` it returns no last expression."""
    outlines = [*map(_include_outline, files[:-1]), outline(files[-1])]
    given = {
        name: (request.parameter_types.get(name, ""), value)
        for name, value in request.parameters.items()
    }
    declared = set[str]().union(*(file.declared for file in outlines))
    members = set(given).union(*(file.variables for file in outlines[:-1]))
    earlier = set(given)
    names = (
        declared | earlier,
        members | outlines[-1].variables,
        set[str]().union(*(file.functions for file in outlines)),
        set[str]().union(*(file.getters for file in outlines)),
        members,
        earlier,
        classes,
    )
    has_accessors = any(file.has_accessors for file in outlines)

    def around(words: frozenset[str], number: int) -> Surroundings:
        """Only what a file mentions, so that an include's part serves many snippets."""
        mentioned: list[Any] = [words & group for group in names]
        parameters = json.dumps({name: given[name] for name in given if name in words})
        return Surroundings._make([*mentioned, parameters, has_accessors, game, number])

    parts: list[Part] = []
    for file, own in zip(files[:-1], outlines, strict=False):
        parts.append(_include_part(file, around(own.words, len(parts) + 1)))
        earlier |= own.variables
    members |= outlines[-1].variables & {name for part in parts for name in part.free_names}
    parts.append(snippet_part(files[-1], around(outlines[-1].words, 0), void_methods))
    return _join(parts, {name: given[name] for name in given if name not in declared})


def build_unguarded(files: Sequence[Text]) -> Script:
    """For Godot to find the syntax error in. It must never run."""
    return _join([*map(unguarded_part, files)], {})


def _join(parts: list[Part], parameters: dict[str, tuple[str, object]]) -> Script:
    has_sites = any("__seen_[" in line.text for p in parts for line in p.declarations + p.body)
    header = [SCRIPT_HEADER, statics("", has_sites), f"var {MEMBER_FLAG}: bool = __G.watch(self)"]
    strings = Strings()
    for name, (kind, value) in parameters.items():
        if name in KEYWORDS:
            raise Refusal("InvalidRequest", f"The parameter name {name!r} is a GDScript keyword.")
        header.append(f"var {member_name(name)} = {literal(value, kind, strings)}")
    lines = finished([*map(Line, header)], strings)
    lines += (line for part in parts for line in part.declarations)
    bodies = {f"__include_{n}": part.body for n, part in enumerate(parts[:-1]) if part.body}
    bodies["__main"] = [Line(f" await {name}()") for name in bodies] + parts[-1].body
    for name, body in bodies.items():
        lines += [Line(f"func {name}():"), *(body or [Line(" pass")])]
    source = "".join(f"{line.text}\n" for line in lines)
    return Script(source, [line.origin for line in lines], parts[-1].returned)
