"""Which of a run's changes to files are the two ends of one move."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable

from .versions import Seen

Changed = dict[str, tuple[Seen | None, Seen | None]]


def find_moves(changed: Changed, heard: dict[str, str]) -> dict[str, str]:
    """The name that each arrival had before. `heard` has that for the moves that were tried.

    They come in an order in which they could be made. Files that swap places have none, and are
    left out.
    """
    sources = {name: old for name, (old, _) in changed.items() if old}
    arrivals = {name: new for name, (_, new) in changed.items() if new}
    moves: dict[str, str] = {}

    def pair(name: str, source: str) -> None:
        if name in arrivals and source in sources and name != source:
            moves[name] = source
            del arrivals[name], sources[source]

    def pair_alike(key: Callable[[str, Seen], Hashable]) -> None:
        by_key = defaultdict(list)
        for source, old in sources.items():
            by_key[key(source, old)].append(source)
        for name, new in [*arrivals.items()]:
            if (wanted := key(name, new)) and len(by_key[wanted]) == 1:
                pair(name, by_key[wanted][0])

    def is_gone(source: str) -> bool:
        return source in changed and changed[source][1] is None

    pair_alike(lambda _, seen: not seen.is_folder and seen.identity)
    for name, source in heard.items():
        if is_gone(source):
            pair(name, source)
    # A copy followed by a removal, as between two drives.
    pair_alike(lambda name, seen: seen.size and None in changed[name] and seen.digest)
    for name, source in [*moves.items()]:
        while posixpath.basename(name) == posixpath.basename(source):
            name, source = posixpath.dirname(name), posixpath.dirname(source)
            if not (is_gone(source) and name in arrivals):
                break
            pair(name, source)
    ordered = {}
    for name in sorted(moves.keys() - set(moves.values())):
        while name in moves:
            ordered[name] = moves[name]
            name = moves[name]
    return ordered
