"""`code-exec raw`: one call of the MCP tool, without MCP."""

import asyncio
import contextlib
import json
from concurrent.futures import wait
from typing import Any

from code_exec_service.discovery import NoEditor, find_editor
from code_exec_service.rpc import CallError

from ..commands.common import AUTHOR, FAILED, NO_EDITOR, Target, bad_request, exit_status
from .replies import refusal_reply
from .toolbox import Context, Sent, Toolbox

STOP_WAIT_SECONDS = 5


def call_execute_code(arguments: str, target: Target) -> tuple[dict[str, Any], int]:
    """Return the tool's reply and the command's exit status."""
    sent: list[Sent] = []
    if target.wait_seconds:
        with contextlib.suppress(CallError):  # the tool reports it in its own shape
            find_editor(target.editor, target.wait_seconds)
    try:
        call = Toolbox(target.editor).execute_code(_parse(arguments), Context(AUTHOR, sent.append))
        reply = asyncio.run(call)
    except CallError as error:
        status = NO_EDITOR if isinstance(error, NoEditor) else exit_status(error.kind)
        return refusal_reply(error).as_json(), status
    except KeyboardInterrupt:
        for request in sent:
            request.stop()
            wait([request.answer], STOP_WAIT_SECONDS)
        raise
    return reply.as_json(), 0 if reply.success else FAILED


def _parse(arguments: str) -> dict[str, Any]:
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise bad_request(f"The arguments are not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise bad_request("The arguments are a JSON object.")
    return parsed
