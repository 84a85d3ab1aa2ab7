"""Finding destructive calls in Python's syntax tree, through imports and aliases."""

import ast
import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..records import Finding
from .python_names import OWN, Names
from .python_outline import Outline, outline_of_include, outline_of_snippet

Kind = Literal["destructive", "leaves_level", "saves"]

MAX_FINDINGS = 50


class Rule(NamedTuple):
    """`name` is a dotted name, or `*.method` for that method of any object.

    `when` narrows the rule to some calls, by their arguments.
    """

    name: str
    reason: str
    kind: Kind = "destructive"
    when: Callable[[ast.Call], bool] | None = None


def rules_for(reason: str, names: str, kind: Kind = "destructive") -> list[Rule]:
    return [Rule(name, reason, kind) for name in names.split()]


def check_python(
    code: str,
    includes: Sequence[tuple[str, str, bool]],
    rules: tuple[Rule, ...],
    imports: Sequence[str] = (),
) -> list[Finding]:
    """Each include is its name, its text, and whether it runs in the snippet's namespace.

    The attributes of `imports` need no module before them.
    """
    findings: list[Finding] = []
    for name, text, shared in includes:
        if not shared:
            findings += _check_module(name, text, rules, tuple(imports))
    together = [(name, text) for name, text, shared in includes if shared]
    findings += _check_namespace([*together, ("snippet.py", code)], rules, imports)
    return sorted(findings, key=lambda finding: finding["kind"])[:MAX_FINDINGS]


@functools.lru_cache(maxsize=2_048)
def _check_module(
    name: str, text: str, rules: tuple[Rule, ...], imports: tuple[str, ...]
) -> list[Finding]:
    return _check_namespace([(name, text)], rules, imports)


def _check_namespace(
    files: Sequence[tuple[str, str]], rules: tuple[Rule, ...], imports: Sequence[str]
) -> list[Finding]:
    """The last file is the snippet, or a module whose findings are kept instead of its outline."""
    by_word, any_word = _index(rules)
    # Most code never spells the last word of any rule. Python reads its names as NFKC.
    if not any(any_word.search(unicodedata.normalize("NFKC", text)) for _, text in files):
        return []
    *included, (last, code) = files
    outlines = [(name, outline_of_include(text)) for name, text in included]
    outlines.append((last, outline_of_snippet(code)))
    names = Names([each.bindings for _, each in outlines], imports)
    words = by_word.keys() | names.aliases_of(by_word)
    return [
        finding
        for name, each in outlines
        for finding in _findings(name, each, words, names, by_word)
    ]


@functools.cache
def _index(rules: tuple[Rule, ...]) -> tuple[dict[str, list[Rule]], re.Pattern[str]]:
    by_word = defaultdict(list)
    for rule in rules:
        by_word[rule.name.rpartition(".")[2]].append(rule)
    return dict(by_word), re.compile(rf"\b(?:{'|'.join(by_word)})\b")


def _findings(
    file: str, code: Outline, words: set[str], names: Names, by_word: dict[str, list[Rule]]
) -> Iterator[Finding]:
    """A mention counts as well as a call, because `map(os.remove, paths)` deletes too."""
    calls, handed_on, seen = code.calls, code.handed_on, set()
    suspects = [node for word in words & code.mentions.keys() for node in code.mentions[word]]
    for node in sorted(suspects, key=lambda node: (node.lineno, node.col_offset)):
        for dotted in sorted(names.resolve(node)):
            owner, _, word = dotted.rpartition(".")
            for rule in by_word.get(word, ()):
                if not rule.name.startswith("*."):
                    matches = dotted == rule.name and handed_on.get(node, True)
                elif owner == OWN and word in names.own_methods:
                    matches = False  # it is judged by what it does, not by its name
                else:  # by the name alone, it may as well be somebody's plain attribute
                    matches = bool(owner) and handed_on.get(node, node in calls)
                if rule.when is not None:
                    matches = matches and node in calls and rule.when(calls[node])
                if matches and (node.lineno, word, rule.kind) not in seen:
                    seen.add((node.lineno, word, rule.kind))
                    yield {
                        "file": file,
                        "line": node.lineno,
                        "call": dotted.removeprefix("?.").removeprefix(f"{OWN}."),
                        "reason": rule.reason,
                        "kind": rule.kind,
                    }
