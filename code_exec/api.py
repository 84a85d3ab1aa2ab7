"""The library's entry points. None of them raises: every failure is a response."""

from __future__ import annotations

import binascii
import json
import os
from collections.abc import Mapping, Sequence
from operator import is_
from typing import Any

from .contract import Refusal, Response, failure
from .errors import build_response
from .python.execution import Run
from .python.program import prepare
from .request import DEFAULT_LIMITS, parse_request
from .sources import read_includes

_Path = str | os.PathLike[str]
_Parameters = Mapping[str, Any] | Sequence[Mapping[str, Any]]

_OPTIONS = {
    "include": (),
    "includeRoot": None,
    "imports": (),
    "parameters": None,
    "timeoutMs": 0,
    "includeOutsideRoot": False,
    "maxValueChars": DEFAULT_LIMITS.value,
    "maxLogChars": DEFAULT_LIMITS.log,
    "maxLogLineChars": DEFAULT_LIMITS.log_line,
    "maxErrorChars": DEFAULT_LIMITS.error,
}


def run(
    code: str,
    include: Sequence[_Path] = (),
    include_root: _Path | None = None,
    imports: Sequence[str] = (),
    parameters: _Parameters | None = None,
    timeout_ms: int = 0,
    include_outside_root: bool = False,
    max_value_chars: int = DEFAULT_LIMITS.value,
    max_log_chars: int = DEFAULT_LIMITS.log,
    max_log_line_chars: int = DEFAULT_LIMITS.log_line,
    max_error_chars: int = DEFAULT_LIMITS.error,
) -> Response:
    """Run a snippet to its end on the calling thread."""
    options = include, include_root, imports, parameters, timeout_ms, include_outside_root
    limits = max_value_chars, max_log_chars, max_log_line_chars, max_error_chars
    return _start(_fields(code, options + limits)).finish()


def start(
    code: str,
    include: Sequence[_Path] = (),
    include_root: _Path | None = None,
    imports: Sequence[str] = (),
    parameters: _Parameters | None = None,
    timeout_ms: int = 0,
    include_outside_root: bool = False,
    max_value_chars: int = DEFAULT_LIMITS.value,
    max_log_chars: int = DEFAULT_LIMITS.log,
    max_log_line_chars: int = DEFAULT_LIMITS.log_line,
    max_error_chars: int = DEFAULT_LIMITS.error,
) -> Run:
    """Return a run for a host's tick to drive with `step()`. Nothing has run yet."""
    options = include, include_root, imports, parameters, timeout_ms, include_outside_root
    limits = max_value_chars, max_log_chars, max_log_line_chars, max_error_chars
    return _start(_fields(code, options + limits))


def run_json(text: str | bytes) -> str:
    """Answer a JSON request with a JSON response, which is ASCII so that any pipe can carry it."""
    try:
        fields = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (TypeError, ValueError, RecursionError) as error:
        return json.dumps(failure("InvalidRequest", f"The request is not valid JSON: {error}"))
    return json.dumps(_start(fields).finish())


def run_b64(text: str | bytes) -> str:
    """Answer the base64 of a JSON request with a plain JSON response."""
    import base64

    try:
        request = base64.b64decode(text[:0].join(text.split()), validate=True)  # type: ignore[arg-type]
    except (binascii.Error, ValueError, TypeError, AttributeError, LookupError) as error:
        return json.dumps(failure("InvalidRequest", f"The request is not valid base64: {error}"))
    return run_json(request)


def _fields(code: str, values: tuple[object, ...]) -> dict[str, object]:
    fields: dict[str, object] = {"code": code}
    if all(map(is_, values, _OPTIONS.values())):
        return fields
    for (name, default), value in zip(_OPTIONS.items(), values):  # noqa: B905
        if value is not default:
            fields[name] = value
    return fields


def _start(fields: Mapping[str, object]) -> Run:
    limits = DEFAULT_LIMITS
    try:
        request = parse_request(fields)
        limits = request.limits
        return prepare(request, read_includes(request, ".py")).start()
    except Refusal as refusal:
        kind, error, diagnostics = refusal.kind, refusal.message, refusal.diagnostics
        return Run.refused(build_response(limits, kind=kind, error=error, diagnostics=diagnostics))
