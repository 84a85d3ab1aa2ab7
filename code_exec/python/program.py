"""A snippet and its includes, compiled and ready to start."""

from __future__ import annotations

from collections.abc import Mapping
from time import perf_counter
from typing import Any

from ..contract import Refusal
from ..logs import LogBuffer
from ..request import Request
from ..sources import SourceFile, clean_source
from ..values import Converter
from .compiler import SNIPPET, Transform, Unit, compile_unit, refusal
from .execution import Run

_PARAMETER_TYPES: dict[str, type] = {"int": int, "float": float, "bool": bool, "str": str}


class Program:
    """What `prepare` returns. It holds no state of a run, and can be started again."""

    def __init__(
        self, request: Request, includes: tuple[SourceFile, ...], transform: Transform | None = None
    ) -> None:
        began = perf_counter()
        self.request = request
        self.transform = transform
        self.parameters = _typed(request) if request.parameter_types else request.parameters
        self.modules: list[SourceFile] = []
        self.files: list[Unit] = []
        self.cache_hit = True
        self.may_hold_gil = bool(request.imports)
        for file in includes:
            if file.folder is None:
                self.files.append(
                    self._compile(file.text, file.name, file.path or f"./{file.name}")
                )
            else:
                self.modules.append(file)
        self.snippet = self._compile(clean_source(request.code), SNIPPET, SNIPPET)
        self.source: str = self.snippet.source
        self.compile_ms = (perf_counter() - began) * 1000

    def start(
        self,
        *,
        logs: LogBuffer | None = None,
        names: Mapping[str, object] = {},
        convert: Converter | None = None,
    ) -> Run:
        """Return a run, of which nothing has run yet.

        `names` are bound for the snippet and its includes. `convert` takes the place of the
        converter that `set_value_converter` set.
        """
        return Run(self, logs or LogBuffer(self.request.limits), names, convert)

    def _compile(self, text: str, name: str, filename: str) -> Unit:
        try:
            unit, cached = compile_unit(text, name, filename, (*self.parameters,), self.transform)
        except SyntaxError as error:
            raise refusal(error, text) from None
        self.cache_hit &= cached
        self.may_hold_gil |= unit.may_hold_gil
        return unit


def prepare(
    request: Request, includes: tuple[SourceFile, ...], transform: Transform | None = None
) -> Program:
    """Compile on any thread, running none of the author's code. Raises Refusal."""
    return Program(request, includes, transform)


def _typed(request: Request) -> dict[str, Any]:
    """Give parameters the types that they name, where those are Python's own simple ones."""
    values = dict(request.parameters)
    for name, type_name in request.parameter_types.items():
        kind, value = _PARAMETER_TYPES.get(type_name), values[name]
        if kind is None or value is None or type(value) is kind:
            continue
        try:
            values[name] = _cast(value, kind)
        except (TypeError, ValueError, LookupError, OverflowError):
            message = f"The parameter {name!r} is not a valid {type_name}."
            raise Refusal("InvalidRequest", message) from None
    return values


def _cast(value: object, kind: type) -> object:
    if kind is bool:
        return {"true": True, "false": False}[str(value).lower()]
    if type(value) not in (int, float, str):
        raise TypeError
    cast = kind(value)
    if kind is int and isinstance(value, float) and cast != value:
        raise ValueError
    return cast
