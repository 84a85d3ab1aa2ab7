"""Unreal's real API, read from its stub line by line: the stub is not valid Python."""

import functools
import re
import types
from typing import NamedTuple

from tests.provision import unreal as provision

_DEFINITION = re.compile(
    r"^(?P<indent> {4})?(?:(?:class|def) (?P<name>\w+)(?:\((?P<inside>.*?)\))?(?: ->.*)?:\n"
    r'(?:\s+r"""(?P<doc>(?s:.*?))"""\n)?|(?P<constant>\w+)(?:: .*)? = .*\n)',
    re.MULTILINE,
)
_NESTED = re.compile(r'"[^"]*"|\[[^\[\]]*\]|\([^()]*\)')


class Member(NamedTuple):
    signature: str | None  # None for a constant
    doc: str

    @property
    def parameters(self):
        """Each name, with whether it has a default."""
        text, count = self.signature, 1
        while count:
            text, count = _NESTED.subn("", text)
        parts = [part.strip() for part in text.split(",") if part.strip()]
        named = {re.match(r"[*\w]+", part)[0]: "=" in part for part in parts}
        return {name: default for name, default in named.items() if name not in ("self", "cls")}


class Class(NamedTuple):
    base: str
    doc: str
    own: dict


class Api:
    def __init__(self, text):
        self.classes, self.functions, owner = {}, {}, None
        for found in _DEFINITION.finditer(text):
            name, member = found["name"], Member(found["inside"], found["doc"] or "")
            if found["indent"]:
                if owner:
                    owner.own.setdefault(name or found["constant"], member)
            elif found[0].startswith("class "):
                base = re.match(r"\w*", found["inside"] or "")[0]
                owner = self.classes[name] = Class(base, member.doc, {})
            elif name:
                owner, self.functions[name] = None, member

    def members(self, name):
        kind = self.classes.get(name)
        return self.members(kind.base) | kind.own if kind else {}

    def as_module(self):
        """Shaped as in the editor, where a method has a docstring and no signature."""
        module = types.ModuleType("unreal")
        for name, kind in self.classes.items():
            members = {key: _Native(each.doc) for key, each in kind.own.items() if key[0] != "_"}
            base = getattr(module, kind.base, object)
            setattr(module, name, type(name, (base,), members | {"__doc__": kind.doc}))
        for name, function in self.functions.items():
            setattr(module, name, _Native(function.doc))
        return module


class _Native:
    def __init__(self, doc):
        self.__doc__ = doc

    def __get__(self, instance, owner):
        return self

    def __call__(self):
        raise NotImplementedError

    @property
    def __signature__(self):
        raise ValueError("no signature found")


@functools.cache
def real_api():
    return Api(provision.stub())
