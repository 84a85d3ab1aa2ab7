"""The edits that make a snippet free, move and instantiate nodes as the editor itself would."""

import re

from tree_sitter import Node

from ..remote import STAND_INS
from .checkpoints import Checkpoints
from .text import Edit

_FREES = ("free", "queue_free")


class Rerouting:
    def __init__(self, checkpoints: Checkpoints, edits: list[Edit], game: bool) -> None:
        """It adds to `edits`."""
        self.rerouted: set[Node] = set()
        """The attributes whose last call has become one of `__G`."""
        self._text, self._functions = checkpoints.text, checkpoints.functions
        self._edits, self._game = edits, game
        self._packed_scenes: set[str] = set()

    def last_call(self, node: Node) -> list[Node]:
        """Reroute an attribute's, if it needs that. Returns the links that are left."""
        _, *links = node.named_children
        if freeing := self._freeing(links):
            count, method = freeing
            self._insert(node.start_byte, "__G.discard(")
            kept_until = node.named_children[-count - 1].end_byte
            self._edits.append(Edit(kept_until, node.end_byte, f', &"{method}")'))
            self.rerouted.add(node)
            del links[-count:]
        elif links[-1].type == "attribute_call":
            self._reroute(node)
        return links

    def instantiate(self, scene: Node, arguments: Node) -> None:
        """As the editor does, or the instance is saved with every property as an override."""
        source = self._text.of(scene)
        if not self._game and (source in self._packed_scenes or _loads(source)):
            self._insert(arguments.start_byte + 1, "PackedScene.GEN_EDIT_STATE_INSTANCE")

    def note_declaration(self, declaration: Node) -> None:
        name, kind, value = (
            self._text.of(declaration.child_by_field_name(field))
            for field in ("name", "type", "value")
        )
        if kind == "PackedScene" or _loads(value):
            self._packed_scenes.add(name)

    def _reroute(self, node: Node) -> None:
        """Hand the helpers a last call whose edits would escape the run's undo step."""
        *_, receiver, call = node.named_children
        method, arguments = self._text.of(call.named_children[0]), call.named_children[-1]
        given = [self._text.strings.content(self._text.of(a)) for a in arguments.named_children]
        if method in STAND_INS and method not in self._functions:
            helper, first = STAND_INS[method], f', &"{method}", '
        elif method == "call_group" and len(given) == 2 and given[1] in _FREES:
            helper, first = "discard_group", ", "
        else:
            return
        self._insert(node.start_byte, f"__G.{helper}(")
        self._edits.append(Edit(receiver.end_byte, arguments.start_byte + 1, first))
        self.rerouted.add(node)

    def _freeing(self, links: list[Node]) -> tuple[int, str] | None:
        """How many of an attribute's last links free their receiver, and by which method."""
        words = [re.sub(r"\s", "", self._text.of(link)) for link in links[-2:]]
        name, _, argument = words[-1].removesuffix(")").partition("(")
        if name in _FREES and words[-1].endswith("()"):
            return 1, name
        if name in ("call", "call_deferred", "propagate_call") and words[-1].endswith(")"):
            method = self._text.strings.content(argument) if argument else words[0]
            if method in _FREES:
                return 1 if argument else 2, method if name == "call" else "queue_free"
        return None

    def _insert(self, position: int, text: str) -> None:
        self._edits.append(Edit(position, position, text))


def _loads(expression: str) -> bool:
    return bool(re.fullmatch(r"\(?(?:pre)?load\([^()]*\)(?: as PackedScene)?\)?", expression))
