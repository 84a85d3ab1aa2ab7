"""What Python snippets hold in place of Godot's objects, values and classes."""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..remote import STAND_INS
from ..wire import FIELDS, parse_literal

if TYPE_CHECKING:
    from .session import Session

P = TypeVar("P", bound="Proxy")

_ADDERS = ("add_child", "add_sibling", "replace_by")
_MUTATORS = (
    *("append", "clear", "extend", "insert", "pop", "popitem", "remove", "reverse", "setdefault"),
    *("sort", "update", "__delitem__", "__iadd__", "__ior__", "__setitem__"),
)


class Proxy:
    """Names that start with an underscore are the proxy's own, unless they are a script's."""

    __slots__ = ("_session", "_type")
    _session: Session
    _type: str

    def __init__(self, session: Session, kind: str) -> None:
        object.__setattr__(self, "_session", session)
        object.__setattr__(self, "_type", kind)

    def _wire(self) -> dict[str, str]:
        raise NotImplementedError

    def _call(self, method: str, *arguments: object) -> Any:
        if helper := STAND_INS.get(method):
            if helper == "defer":
                self._session.note_deferred_call()
            return self._session.evaluate(f"await __G.{helper}({{all}})", self, method, *arguments)
        return self._session.evaluate(
            f'__G.heard({{0}}, &"{method}", [{{rest}}]).call({{rest}})', self, *arguments
        )

    def _missing(self, name: str) -> AttributeError:
        return AttributeError(f"{self._type} has no member '{name}'", name=name, obj=self)

    def __dir__(self) -> list[str]:
        return [*self._session.api.members(self._type)]


class Handle(Proxy):
    """An object, a signal, a callable or an RID, which the engine keeps until the run ends."""

    __slots__ = ("_key",)
    _key: str

    def __init__(self, session: Session, key: str, kind: str) -> None:
        super().__init__(session, kind)
        object.__setattr__(self, "_key", key)

    def _wire(self) -> dict[str, str]:
        return {"handle": self._key}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not name.isidentifier():
            raise AttributeError(name)
        if self._key.startswith("#"):
            return partial(self._call, name)
        if (self._key, name) in self._session.methods:
            return _Method(self, name)
        found = self._session.evaluate("__G.member({0}, {1})", self, name)
        if found is None:
            raise self._missing(name)
        if not found:
            self._session.methods.add((self._key, name))
            return _Method(self, name)
        return _owned_by(self, name, found[0])

    def __setattr__(self, name: str, value: object) -> None:
        if not self._session.evaluate("__G.assign({all})", self, name, value):
            raise self._missing(name)

    def __call__(self, *arguments: object) -> Any:
        return self._call("call", *arguments)

    def __await__(self) -> Generator[Any, None, Any]:
        return self._session.wait_for("{0}", self).__await__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return str(self._session.evaluate("str({0})", self))


class _Method(Proxy):
    """Called, or handed to the engine as a Callable."""

    __slots__ = ("_name", "_owner")

    def __init__(self, owner: Handle, name: str) -> None:
        super().__init__(owner._session, "Callable")
        self._owner, self._name = owner, name

    def _wire(self) -> dict[str, str]:
        callable_: Handle = self._session.evaluate("Callable({all})", self._owner, self._name)
        return callable_._wire()

    def __getattr__(self, name: str) -> Any:
        return partial(self._call, name)

    def __call__(self, *arguments: object) -> Any:
        evaluate = self._session.evaluate
        if self._name in ("free", "queue_free"):
            return evaluate("await __G.discard({all})", self._owner, self._name)
        if self._name == "call_group" and arguments[1:] in (("free",), ("queue_free",)):
            return evaluate("await __G.discard_group({all})", self._owner, *arguments)
        if self._name in _ADDERS and arguments:
            evaluate("__G.claim({0})", arguments[0])
        if self._name == "instantiate" and self._owner._type == "PackedScene" and not arguments:
            return evaluate("{0}.instantiate(int(Engine.is_editor_hint()))", self._owner)
        return self._owner._call(self._name, *arguments)


def _operator(expression: str) -> Callable[..., Any]:
    return lambda self, *other: self._session.evaluate(expression, self, *other)


class Struct(Proxy):
    """A vector, a color or the like. Setting a field also sets the property that it is from."""

    __slots__ = ("_literal", "_store", "_text")
    _literal: str
    _text: str
    _store: Callable[[Struct], None] | None

    def __init__(self, session: Session, literal: str, text: str) -> None:
        super().__init__(session, literal.partition("(")[0])
        for name, value in (("_literal", literal), ("_text", text), ("_store", None)):
            object.__setattr__(self, name, value)

    def _wire(self) -> dict[str, str]:
        return {"literal": self._literal}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if len(name) == 1 and name in FIELDS.get(self._type, ""):
            return parse_literal(self._literal)[1][FIELDS[self._type].index(name)]
        member = self._session.api.members(self._type).get(name)
        if member is None:
            raise self._missing(name)
        if member["kind"] == "method":
            return partial(self._call, name)
        return _owned_by(self, name, self._session.evaluate(f"{{0}}.{name}", self))

    def __setattr__(self, name: str, value: object) -> None:
        changed = self._session.evaluate("__G.with_field({all})", self, name, value)
        object.__setattr__(self, "_literal", changed._literal)
        object.__setattr__(self, "_text", changed._text)
        if self._store:
            self._store(self)

    def __iter__(self) -> Any:
        return iter(parse_literal(self._literal)[1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and other._literal == self._literal

    def __hash__(self) -> int:
        return hash(self._literal)

    def __repr__(self) -> str:
        return self._text

    __add__, __sub__ = _operator("{0} + {1}"), _operator("{0} - {1}")
    __mul__, __rmul__ = _operator("{0} * {1}"), _operator("{1} * {0}")
    __truediv__, __neg__ = _operator("{0} / {1}"), _operator("-{0}")
    __lt__, __getitem__ = _operator("{0} < {1}"), _operator("{0}[{1}]")


class Type:
    """A class or a value type. A call makes one, and it has the constants and static methods."""

    def __init__(self, session: Callable[[], Session], name: str, is_class: bool) -> None:
        self._session, self._name, self._is_class = session, name, is_class

    def __call__(self, *arguments: object, **properties: object) -> Any:
        if self._is_class:
            made = self._call("new", *arguments)
        else:
            made = self._session().evaluate(f"{self._name}({{all}})", *arguments)
        for name, value in properties.items():
            setattr(made, name, value)
        return made

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name == "new":
            return self
        session = self._session()
        member = session.api.members(self._name).get(name)
        if member is None:
            raise Proxy(session, self._name)._missing(name)
        if member["kind"] == "method":
            return partial(self._call, name)
        return session.evaluate(f"{self._name}.{name}")

    def _call(self, method: str, *arguments: object) -> Any:
        call = f"await {self._name}.{method}({{all}})"
        if self._is_class:
            call = f'({call}) if __W.may_call({self._name}, 0, &"{method}", [{{all}}]) else null'
        return self._session().evaluate(call, *arguments)

    def __instancecheck__(self, value: object) -> bool:
        is_proxy = isinstance(value, Proxy)
        return is_proxy and bool(self._session().evaluate(f"{{0}} is {self._name}", value))

    def __repr__(self) -> str:
        return self._name


class Late(Handle):
    """An object that is looked up at each use, so that `scene` follows `open_scene`."""

    __slots__ = ("_expression",)
    _expression: str

    def __init__(self, session: Session, expression: str) -> None:
        object.__setattr__(self, "_session", session)
        object.__setattr__(self, "_expression", expression)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._session.evaluate(self._expression), name)


def named(base: type[P], name: str) -> type[P]:
    """So that a proxy's type is called what it is in Godot, in messages and in `returnType`."""
    return cast(type[P], _subclass(cast(type, base), name))


@cache
def _subclass(base: type, name: str) -> type:
    return type(name, (base,), {"__slots__": ()})


def _owned_by(owner: Proxy, name: str, value: object) -> object:
    """Without this, `node.position.x = 1` would change a copy and nothing else."""
    if isinstance(value, Struct):
        object.__setattr__(value, "_store", partial(setattr, owner, name))
        return value
    watched = _watched(value, lambda: setattr(owner, name, watched))
    return watched


def _watched(value: Any, on_change: Callable[[], None]) -> Any:
    """A copy of a list or a dict, and of those in it, that tells of every change."""
    if type(value) is list:
        copy = _watching(list)(_watched(item, on_change) for item in value)
    elif type(value) is dict:
        copy = _watching(dict)((key, _watched(item, on_change)) for key, item in value.items())
    else:
        return value
    copy.on_change = on_change
    return copy


@cache
def _watching(base: type) -> type:
    def telling(name: str) -> Callable[..., Any]:
        def change(self: Any, *arguments: object, **options: object) -> Any:
            result = getattr(base, name)(self, *arguments, **options)
            self.on_change()
            return result

        return change

    methods: dict[str, Any] = {name: telling(name) for name in _MUTATORS if hasattr(base, name)}
    # What is copied from one is the author's own.
    methods["__reduce_ex__"] = lambda self, protocol: (base, (base(self),))
    return type(base.__name__, (base,), methods)
