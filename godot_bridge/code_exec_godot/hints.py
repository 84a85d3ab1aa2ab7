"""The nearest real name, for Godot's errors about one that does not exist."""

import contextlib
import re

from code_exec.contract import Refusal
from code_exec.errors import nearest

from .api import GodotApi

_NO_SUCH_MEMBER = re.compile(
    r"""(?:[Ff]unction|member|property or key) ["'](?P<name>\w+)(?:\(\))?(?: \(via call\))?["']"""
    r""".* (?:in base|on a base object of type) ["'](?P<owner>\w+)"""
)
_NO_SUCH_GLOBAL = re.compile(
    r'Identifier "(\w+)" not declared|Function "(\w+)\(\)" not found in base self'
    r'|Could not find (?:type|base class) "(\w+)"'
)


def with_hint(message: str, api: GodotApi, code: str) -> str:
    hint = None
    with contextlib.suppress(Refusal):
        if (found := _NO_SUCH_MEMBER.search(message)) and found["owner"] not in ("Nil", "null"):
            name, owner = found["name"], found["owner"]
            if owner == "GDScriptNativeClass" and (called := re.search(rf"(\w+)\.{name}\b", code)):
                owner = called[1]
            # The same words tell of a value of the wrong type, for a name that does exist.
            if name not in (members := api.members(owner)):
                hint = nearest(name, [*members, *re.findall(r"\bfunc\s+(\w+)", code)])
        elif found := _NO_SUCH_GLOBAL.search(message):
            own = re.findall(r"\b(?:var|const|func|class|enum|for|signal)\s+(\w+)", code)
            hint = nearest(found[found.lastindex or 0], [*own, *api.globals()])
    return f"{message.removesuffix('.')}. Did you mean '{hint}'?" if hint else message
