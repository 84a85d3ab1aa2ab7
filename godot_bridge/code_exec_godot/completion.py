"""Completing Godot's names. It goes by patterns, because code that is being typed seldom parses."""

import re

from code_exec_service.api_search import starting_with
from code_exec_service.records import Completions

from .api import GodotApi
from .reference import KEYWORDS, Members, entry

_NAME = r"[^\W\d]\w*"
_CHAIN = rf"(?:{_NAME}(?:\([^()]*\))?\.)*"
_BEFORE_CURSOR = re.compile(rf"(?<![\w.])({_CHAIN})(\w*)$")
_MAX_ALIAS_DEPTH = 5


def complete(api: GodotApi, code: str, offset: int) -> Completions:
    typed = _BEFORE_CURSOR.search(code[:offset].rpartition("\n")[2][-200:])
    if typed is None:
        return {"start": offset, "items": []}
    chain, prefix = typed.groups()
    api.refresh()
    if chain:
        candidates = api.members(_type_of(api, chain[:-1], code, 0))
    else:
        own = re.findall(_NAME, f"{code[: offset - len(prefix)]} {code[offset:]}")
        candidates = {name: entry(name, "value", "") for name in own}
        candidates |= {word: entry(word, "keyword", "") for word in KEYWORDS}
        candidates |= api.globals()
    names = starting_with(prefix, candidates)
    return {
        "start": offset - len(prefix),
        "items": [{**api.documented(candidates[name]), "name": name} for name in names],
    }


def _type_of(api: GodotApi, chain: str, code: str, depth: int) -> str:
    first, *names = re.sub(r"\([^()]*\)", "", chain).split(".")
    bound = re.findall(rf"\b{first}\s*(?::\s*([A-Z]\w*)|:?=\s*({_CHAIN}{_NAME}))", code)
    if first == "scene" and not bound:
        kind = api.scene_type()
    elif bound and depth < _MAX_ALIAS_DEPTH:
        kind = bound[-1][0] or _type_of(api, bound[-1][1], code, depth + 1)
    else:
        kind = _result_of(api.globals(), first)
    for name in names:
        kind = kind if name == "new" else _result_of(api.members(kind), name)
    return kind


def _result_of(members: Members, name: str) -> str:
    signature = members[name]["signature"] if name in members else ""
    found = re.search(r"(?:^|-> |^\w+: )(\w+)[\w,\[\]]*$", signature)
    return found[1] if found else ""
