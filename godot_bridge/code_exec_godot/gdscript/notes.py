"""Notes on what a snippet's text shows that it will not do."""

import re
from collections import Counter
from collections.abc import Sequence

from .guards import FUNCTIONS
from .text import Text

_HANDS_OUT_A_FUNCTION = re.compile(r"\b(?:connect|tween_callback|tween_method)\(\s*(\w+)")


def notes_on(files: Sequence[Text]) -> list[str]:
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
