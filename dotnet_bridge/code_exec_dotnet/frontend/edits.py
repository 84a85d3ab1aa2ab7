"""Text put around and in place of nodes. No edit adds or removes a line."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from . import roslyn
from .roslyn import Node, Tree, bounds


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    before: str
    after: str
    replaces: bool
    optional: bool
    """A guard that C# forbids in rare places, where it is left out."""


class Edits:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.left_out: set[Edit] = set()
        self._edits: list[Edit] = []

    def wrap(self, node: Node, before: str, after: str, optional: bool = False) -> None:
        """Of two wraps around the same text, the earlier is the outer."""
        self.wrap_range(*bounds(node), before, after, optional)

    def wrap_range(
        self, start: int, end: int, before: str, after: str, optional: bool = False
    ) -> None:
        self._edits.append(Edit(start, end, before, after, False, optional))

    def replace(self, node: Node, text: str, optional: bool = False) -> None:
        """The edits inside it are dropped."""
        start, end = bounds(node)
        line_ends = "\n" * node.ToString().count("\n")
        self._edits.append(Edit(start, end, text + line_ends, "", True, optional))

    def append(self, node: Node, text: str) -> None:
        self.wrap(node, "", text)

    def touched(self, nodes: Iterable[Node]) -> Iterator[Node]:
        """Those that have an edit inside."""
        starts = sorted(edit.start for edit in self._edits)
        for node in nodes:
            start, end = bounds(node)
            if bisect.bisect_right(starts, start) < bisect.bisect_left(starts, end):
                yield node

    def leave_out_optional(self) -> None:
        self.left_out.update(edit for edit in self._edits if edit.optional)

    def suspects(self, line: int) -> list[Edit]:
        """The optional edits that could cause an error in a line, the nearest first."""
        line_of = self.tree.GetText(roslyn.NEVER).Lines.IndexOf
        kept = (edit for edit in reversed(self._edits) if edit not in self.left_out)
        return [edit for edit in kept if edit.optional and line_of(edit.start) <= line]

    def apply(self) -> Tree:
        kept = [edit for edit in self._edits if edit not in self.left_out]
        replaced: list[tuple[int, int]] = []
        for edit in sorted(kept, key=lambda edit: (edit.start, -edit.end)):
            if edit.replaces and not _is_inside(edit, replaced):
                replaced.append((edit.start, edit.end))
        outermost = set(replaced)
        # At one position: inner wraps close, outer ones close, outer ones open, inner ones open.
        changes: list[tuple[tuple[int, int, int, int], int, str]] = []
        for order, edit in enumerate(kept):
            if edit.replaces:
                if (edit.start, edit.end) not in outermost:
                    continue
                changes.append(((edit.start, 2, 0, 0), edit.end, edit.before))
            elif not _is_inside(edit, replaced):
                changes.append(((edit.start, 1, -edit.end, order), edit.start, edit.before))
                changes.append(((edit.end, 0, -edit.start, -order), edit.end, edit.after))
        ordered = (
            (key[0], end, text) for key, end, text in sorted(changes) if text or end > key[0]
        )
        return roslyn.changed(self.tree, ordered)


def _is_inside(edit: Edit, ranges: list[tuple[int, int]]) -> bool:
    before = bisect.bisect(ranges, (edit.start + 1, 0))
    return before > 0 and edit.end <= ranges[before - 1][1]
