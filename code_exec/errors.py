"""Errors as the author reads them, and the finished response. No language is known here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .contract import Diagnostic, ErrorKind, Refusal, Response, encodable
from .limits import Limits, clip
from .logs import LogBuffer
from .values import NO_VALUE, Value

MAX_FRAMES = 20
MAX_CAUSES = 5
MAX_DIAGNOSTICS = 20
CLOSE = 0.66
_QUOTED_CHARS = 300


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    source: str = ""
    """The text of that line."""


class Fault(NamedTuple):
    """One exception. Its frames are the author's only, outermost first."""

    type: str
    message: str
    frames: Sequence[Frame] = ()


def format_error(fault: Fault, causes: Sequence[Fault] = ()) -> str:
    """Return `Type: message`, the frames, and then the causes, nearest first."""
    parts = [_format_fault(fault)]
    parts += (f"Caused by {_format_fault(cause)}" for cause in causes[:MAX_CAUSES])
    return "\n".join(parts)


def stop_fault(kind: ErrorKind, budget_ms: int, frames: Sequence[Frame] = ()) -> Fault:
    """Describe a `Timeout` or a `Cancelled` run. `frames` say where the snippet stood."""
    if kind == "Timeout":
        return Fault(kind, f"The run exceeded its budget of {budget_ms} ms.", frames)
    return Fault(kind, "The run was stopped.", frames)


def cap_diagnostics(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Keep the first 20, then one that counts the rest."""
    kept = [item.copy() for item in diagnostics[: MAX_DIAGNOSTICS + 1]]
    for item in kept:
        item["message"] = encodable(clip(item["message"], 2_000, "the message is too long"))
    if (rest := len(diagnostics) - MAX_DIAGNOSTICS) > 0:
        kept[-1].update({"id": "More", "severity": "info", "message": f"... and {rest} more"})
    return kept


def format_diagnostics(diagnostics: Iterable[Diagnostic]) -> str:
    """Return a line for each, such as `snippet.cs(2,3): error CS1061: ...`."""
    template = "{file}({line},{column}): {severity} {id}: {message}"
    return "\n".join(template.format_map(item) for item in diagnostics)


def compile_refusal(diagnostics: Sequence[Diagnostic]) -> Refusal:
    """Return what a language raises for code that does not compile."""
    kept = cap_diagnostics(diagnostics)
    return Refusal("Compile", format_diagnostics(kept), kept)


def nearest(name: str, candidates: Iterable[str], likeness: float = CLOSE) -> str | None:
    """Return the candidate that `name` most likely misspells, or None if none is close."""
    import difflib

    private = name.startswith("_")
    # Case and underscores are what differs between languages: getName is get_name.
    spellings = {
        other.lower().replace("_", ""): other
        for other in sorted(other for other in candidates if isinstance(other, str))
        if other != name and (private or not other.startswith("_"))
    }
    matches = difflib.get_close_matches(name.lower().replace("_", ""), spellings, 1, likeness)
    return spellings[matches[0]] if matches else None


def build_response(
    limits: Limits,
    logs: LogBuffer | None = None,
    *,
    value: Value = NO_VALUE,
    kind: ErrorKind = "None",
    error: str | None = None,
    diagnostics: Iterable[Diagnostic] = (),
    auto_imported: Iterable[str] = (),
    compile_ms: float = 0,
    execute_ms: float = 0,
    cache_hit: bool = False,
) -> Response:
    """Finish a run: with a `value` from `convert_value`, or with a `kind` and an `error`."""
    entries = logs.finish() if logs else []
    truncated = ["value"] if value.truncated else []
    if entries and logs and logs.truncated:
        truncated.append("logs")
    if error is not None:
        whole = encodable(error)
        error = clip(whole, limits.error, "raise maxErrorChars")
        if error is not whole:
            truncated.append("error")
    return {
        "success": kind == "None",
        "value": value.text,
        "returnType": value.type_name,
        "logs": entries,
        "errorKind": kind,
        "error": error,
        "diagnostics": [*diagnostics],
        "autoImported": [*auto_imported],
        "compileMs": int(compile_ms + 0.5),
        "executeMs": int(execute_ms + 0.5),
        "cacheHit": cache_hit,
        "truncated": truncated,
    }


def _format_fault(fault: Fault) -> str:
    lines = [f"{fault.type}: {fault.message}" if fault.message else fault.type]
    frames, half = fault.frames, MAX_FRAMES // 2
    if len(frames) > MAX_FRAMES:
        lines += map(_format_frame, frames[:half])
        lines.append(f"  ... {len(frames) - MAX_FRAMES} frames left out ...")
        frames = frames[-half:]
    lines += map(_format_frame, frames)
    return "\n".join(lines)


def _format_frame(frame: Frame) -> str:
    text = f'  File "{frame.file}", line {frame.line}, in {frame.function}'
    source = frame.source.strip()
    if len(source) > _QUOTED_CHARS:
        source = f"{source[:_QUOTED_CHARS]}..."
    return f"{text}\n    {source}" if source else text
