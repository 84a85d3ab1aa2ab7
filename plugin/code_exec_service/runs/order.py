"""A caller's request for a run, checked and held to the host's limits."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

from code_exec.contract import Refusal
from code_exec.limits import Limits
from code_exec.request import Request, parse_request

from ..arguments import argument
from ..host import Host
from ..language import Language
from ..project import include_root
from ..settings import Settings

MAX_CODE_CHARS = 50_000
MAX_PURPOSE_CHARS = 500
MAX_TASK_CHARS = 200
MAX_NESTING = 50
MAX_FIELD_BYTES = 1 << 20
LANGUAGES = ("python", "gdscript", "csharp")
# What a replay sends again. The host, not the request, says where includes come from.
KEPT_FIELDS = (
    *("language", "include", "imports", "parameters", "usings", "entry", "timeoutMs"),
    *("maxValueChars", "maxLogChars", "maxLogLineChars", "maxErrorChars"),
    *("safetyChecks", "rollback", "game"),
)


@dataclass(frozen=True)
class Order:
    request: Request
    fields: dict[str, Any]
    language: Language
    purpose: str
    task: str
    safety_checks: bool
    rollback: bool
    may_save: bool  # not in a rollback that could not take the save back
    game: bool
    notes: tuple[str, ...]


def read_order(sent: Mapping[str, Any], host: Host, settings: Settings) -> Order:
    """Raise Refusal for a request that could never run here."""
    fields = {name: sent[name] for name in KEPT_FIELDS if sent.get(name) is not None}
    _check_data(fields)
    code = argument(sent, "code", str, "")
    if len(code) > MAX_CODE_CHARS:
        raise Refusal(
            "InvalidRequest",
            f"The code has {len(code):,} characters; the limit is {MAX_CODE_CHARS:,}. "
            "Move helpers to an include.",
        )
    asked = parse_request({**fields, "code": code})
    language = choose_language(host, argument(fields, "language", str, ""))
    rollback, game = (
        argument(fields, "rollback", bool, False),
        argument(fields, "game", bool, False),
    )
    if game and not host.has_game:
        raise Refusal("InvalidRequest", f"The {host.name} host runs no snippets in a game.")
    if rollback and (game or not host.can_rollback):
        where = "a running game" if game else f"the {host.name} host"
        raise Refusal("InvalidRequest", f"No rollback: edits are not tracked in {where}.")
    budget, ceiling = asked.timeout_ms or settings.timeout_ms, settings.max_output_chars
    request = replace(
        asked,
        include_root=str(include_root(host.project)),
        include_outside_root=settings.include_outside_root,
        timeout_ms=min(budget, settings.max_timeout_ms),
        limits=Limits(*(min(limit or ceiling, ceiling) for limit in astuple(asked.limits))),
    )
    capped = f"The budget was cut to this editor's max_timeout_ms, {settings.max_timeout_ms}."
    return Order(
        request,
        fields | {"language": language.name},
        language,
        purpose=argument(sent, "purpose", str, "")[:MAX_PURPOSE_CHARS],
        task=argument(sent, "task", str, "").strip()[:MAX_TASK_CHARS],
        safety_checks=argument(fields, "safetyChecks", bool, True),
        rollback=rollback,
        may_save=not rollback or host.files is not None,
        game=game,
        notes=(capped,) if asked.timeout_ms > settings.max_timeout_ms else (),
    )


def choose_language(host: Host, name: str) -> Language:
    for language in host.languages:
        if name in ("", language.name):
            return language
    offered = " and ".join(language.name for language in host.languages)
    if name not in LANGUAGES:
        raise Refusal("InvalidRequest", f"'{name}' is not a language. This editor runs {offered}.")
    advice = (
        " C# needs a .NET host: install the .NET SDK and Code Exec's `dotnet` extra, then run"
        " `code-exec serve --dotnet`."
    )
    raise Refusal(
        "NotAvailable",
        f"The {host.name} host runs {offered}, not {name}.{advice if name == 'csharp' else ''}",
    )


def _check_data(fields: dict[str, Any]) -> None:
    """These fields are stored and sent on, so they must be strict JSON of a sane size."""
    level: list[Any] = [fields]
    for _ in range(MAX_NESTING + 2):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            break
    else:
        raise Refusal("InvalidRequest", f"The parameters nest deeper than {MAX_NESTING} levels.")
    try:
        size = len(json.dumps(fields, allow_nan=False, ensure_ascii=False).encode())
    except ValueError as error:
        raise Refusal("InvalidRequest", f"The request is not strict JSON: {error}") from None
    if size > MAX_FIELD_BYTES:
        raise Refusal("InvalidRequest", f"The parameters are over {MAX_FIELD_BYTES:,} bytes.")
