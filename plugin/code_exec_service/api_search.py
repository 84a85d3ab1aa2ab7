"""Ranking API names against what somebody typed, the same in every language."""

import heapq
import re
from collections.abc import Iterable

MAX_COMPLETIONS = 200


def best_matches(query: str, names: Iterable[str], limit: int) -> list[str]:
    """The dotted names that hold every word of the query, whatever their case and underscores.

    A name that is the query comes first, then its members, then the shortest.
    """
    words = [_plain(word) for word in re.split(r"[\s.:()]+", query) if _plain(word)]
    whole, dotted = "".join(words), ".".join(words)
    longest = max(words, key=len, default="\0")
    ranked = []
    for name in names:
        plain = name.lower().replace("_", "")
        if longest in plain and all(word in plain for word in words):
            owner, _, last = plain.rpartition(".")
            if last == whole or f".{plain}".endswith(f".{dotted}"):
                rank = 0
            elif owner.rpartition(".")[2] == whole:
                rank = 1
            else:
                rank = 2 if all(word in last for word in words) else 3
            ranked.append((rank, len(name), name))
    return [name for *_, name in heapq.nsmallest(limit, ranked)]


def starting_with(prefix: str, names: Iterable[str]) -> list[str]:
    """Completions of a prefix. Private names are offered only once it asks for them."""
    wanted = prefix.lower()
    matches = {
        name for name in names if name.lower().startswith(wanted) and (prefix or name[0] != "_")
    }
    return sorted(matches, key=str.lower)[:MAX_COMPLETIONS]


def _plain(word: str) -> str:
    return word.lower().replace("_", "")
