"""Which global names compiled code reads and binds. Bytecode tells this faster than a tree does."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from opcode import EXTENDED_ARG, opmap
from types import CodeType
from typing import NamedTuple

_LOADS = {"LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"}
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"}
_OPERATIONS = {code: name for name, code in opmap.items()}
# These keep a flag in the lowest bit of their argument.
_SHIFTS = {"LOAD_GLOBAL": sys.version_info >= (3, 11), "LOAD_ATTR": sys.version_info >= (3, 12)}


class Names(NamedTuple):
    free: dict[str, set[tuple[str, ...]]]
    """Each name that is read but never bound, with the chains of attributes taken from it."""
    bound: set[str]


def code_tree(codes: Iterable[CodeType]) -> list[CodeType]:
    """Return the code objects and all that are nested in them."""
    found = list(codes)
    for code in found:
        for constant in code.co_consts:
            if type(constant) is CodeType:
                found.append(constant)
    return found


def scan_names(codes: list[CodeType]) -> Names:
    names = Names({}, set())
    for code in codes:
        chains, stored = _scan(code, names.bound)
        if code.co_name == "<module>":
            names.bound.update(stored)
        for name, *attributes in chains:
            if name not in stored:
                uses = names.free.setdefault(name, set())
                if attributes:
                    uses.add(tuple(attributes))
    for name in names.bound:
        names.free.pop(name, None)
    return names


def _scan(code: CodeType, bound_globally: set[str]) -> tuple[list[list[str]], set[str]]:
    chains: list[list[str]] = []
    stored = set()
    in_chain, extension = False, 0
    bytecode, names = code.co_code, code.co_names
    for opcode, argument in zip(bytecode[::2], bytecode[1::2], strict=True):
        if not opcode:  # An inline cache.
            continue
        if opcode == EXTENDED_ARG:
            extension = (extension | argument) << 8
            continue
        operation = _OPERATIONS[opcode]
        if operation in _LOADS or (in_chain and operation in _ATTRIBUTES):
            if operation in _LOADS:
                chains.append([])
            chains[-1].append(names[(extension | argument) >> _SHIFTS.get(operation, 0)])
            in_chain = operation != "STORE_ATTR"
        else:
            in_chain = False
            if operation == "STORE_NAME":
                stored.add(names[extension | argument])
            elif operation == "STORE_GLOBAL":
                bound_globally.add(names[extension | argument])
        extension = 0
    return chains, stored
