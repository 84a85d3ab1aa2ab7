"""Text put around and in place of nodes. No edit adds or removes a line."""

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
        self._edits: list[Edit] = []

    def wrap(self, node: Node, before: str, after: str, optional: bool = False) -> None:
        """Of two wraps around the same text, the earlier is the outer."""
        self.wrap_range(*bounds(node), before, after, optional)

    def wrap_range(
        self, start: int, end: int, before: str, after: str, optional: bool = False
    ) -> None:
        self._edits.append(Edit(start, end, before, after, False, optional))

    def replace(self, node: Node, text: str) -> None:
        """The edits inside it are dropped."""
        start, end = bounds(node)
        line_ends = "\n" * node.ToString().count("\n")
        self._edits.append(Edit(start, end, text + line_ends, "", True, False))

    def append(self, node: Node, text: str) -> None:
        self.wrap(node, "", text)

    def drop_guard_at(self, line: int) -> bool:
        """Drop the optional edit that most likely caused an error, and say whether there was one.

        That is the smallest on the error's line, or else the last before it.
        """
        line_of = self.tree.GetText(roslyn.NEVER).Lines.IndexOf
        earlier = [edit for edit in self._edits if edit.optional and line_of(edit.start) <= line]
        around = [edit for edit in earlier if line <= line_of(edit.end)]
        suspects = sorted(around, key=lambda edit: edit.start - edit.end) or earlier
        if suspects:
            self._edits.remove(suspects[-1])
        return bool(suspects)

    def apply(self) -> Tree:
        replaced = [edit for edit in self._edits if edit.replaces]
        starts = {position for edit in replaced for position in range(edit.start, edit.end)}
        # At one position: inner wraps close, outer ones close, outer ones open, inner ones open.
        changes: list[tuple[tuple[int, int, int, int], int, str]] = []
        for order, edit in enumerate(self._edits):
            if edit.replaces:
                changes.append(((edit.start, 2, 0, 0), edit.end, edit.before))
            elif not (edit.start in starts and _is_inside(edit, replaced)):
                changes.append(((edit.start, 1, -edit.end, order), edit.start, edit.before))
                changes.append(((edit.end, 0, -edit.start, -order), edit.end, edit.after))
        ordered = (
            (key[0], end, text) for key, end, text in sorted(changes) if text or end > key[0]
        )
        return roslyn.changed(self.tree, ordered)


def _is_inside(edit: Edit, replaced: list[Edit]) -> bool:
    return any(outer.start <= edit.start and edit.end <= outer.end for outer in replaced)
