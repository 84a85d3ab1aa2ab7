"""What has changed between a run and its replay."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from code_exec.request import parse_request
from code_exec.sources import SourceFile

from ..records import Record


def request_again(original: Record, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The whole original request, with new values for the named parameters."""
    fields = {**original["request"], "code": original["code"], "purpose": original["purpose"]}
    if parameters:
        first = parse_request(fields)
        fields["parameters"] = [
            {"name": name, "type": first.parameter_types.get(name), "value": value}
            for name, value in {**first.parameters, **parameters}.items()
        ]
    return fields


def digests(includes: Iterable[SourceFile]) -> dict[str, str]:
    return {file.name: hashlib.sha256(file.text.encode()).hexdigest()[:16] for file in includes}


def differences(original: Record, level: str | None, includes: Mapping[str, str]) -> list[str]:
    sentences = []
    if original["level"] is not None and original["level"] != level:
        sentences.append(
            f"The open level has changed since the original run: it was {original['level']}, "
            f"and is {level or 'none'} now."
        )
    before = original["includeDigests"]
    if changed := sorted(
        name for name in {*before, *includes} if before.get(name) != includes.get(name)
    ):
        sentences.append(f"Includes have changed since the original run: {', '.join(changed)}.")
    return sentences
