"""The four ways to send a snippet, behind one shape.

with INTERFACES["MCP"](host, "python") as send:
    pending = send("6 * 7", include=[], timeout_ms=0)    # returns at once
    pending().result

Leaving the block is a caller going away, whatever is still pending.
"""

import contextlib
import json
import subprocess
from typing import Any, NamedTuple

from code_exec_service.client import Client
from code_exec_service.discovery import find_editor
from code_exec_service.rpc import CallError
from tests.agent import connect_agent
from tests.support import CODE_EXEC, PATIENCE_SECONDS


class Outcome(NamedTuple):
    index: int | None
    kind: str
    result: Any
    logs: list[str]
    error: str
    truncated: list[str]


def _outcome(fields):
    return Outcome(
        fields.get("index"),
        fields.get("errorKind", "None"),
        fields.get("result"),
        [entry["message"] for entry in fields.get("logs", ())],
        fields.get("error") or "",
        fields.get("truncated", []),
    )


def _strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON.")

    return json.loads(text, parse_constant=refuse)


@contextlib.contextmanager
def client(host, language):
    def send(code, include=(), timeout_ms=0):
        fields = {"language": language, "include": [*include], "timeoutMs": timeout_ms}
        answer = own.request("execute", code=code, **fields)

        def outcome():
            try:
                return _outcome(answer.result(PATIENCE_SECONDS))
            except CallError as error:
                return _outcome({"errorKind": error.kind, "error": error.message})

        return outcome

    with Client(find_editor(str(host.project)), "script") as own:
        yield send


@contextlib.contextmanager
def command_line(host, language):
    going = set()

    def send(code, include=(), timeout_ms=0):
        words = [CODE_EXEC, "execute", "--json", "--language", language]
        words += [f"--timeout-ms={timeout_ms}", *(f"--include={path}" for path in include)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        going.add(command := subprocess.Popen([*words, "--", code], cwd=host.project, **pipes))

        def outcome():
            printed = command.communicate(timeout=PATIENCE_SECONDS)[0]
            going.remove(command)
            return _outcome(_strict_json(printed))

        return outcome

    try:
        yield send
    finally:
        for command in going:
            command.kill()
            command.communicate()


@contextlib.contextmanager
def mcp_server(host, language):
    def send(code, include=(), timeout_ms=0):
        call = agent.start(code=code, language=language, include=[*include], timeout_ms=timeout_ms)

        def outcome():
            reply = _strict_json(call.result(PATIENCE_SECONDS).content[0].text)
            data = reply["data"]
            words = [reply["message"], *data.get("errors", ()), data.get("stackTrace", "")]
            return _outcome(data | {"error": None if reply["success"] else "\n".join(words)})

        return outcome

    with connect_agent(host.project) as agent:
        yield send


@contextlib.contextmanager
def panel(host, language):
    from tests.panel.driver import opened_panel

    def send(code, include=(), timeout_ms=0):
        pending = designer.send(code, language, include, timeout_ms)
        return lambda: _outcome(pending())

    with opened_panel(host.project) as designer:
        yield send


INTERFACES = {"client": client, "CLI": command_line, "MCP": mcp_server, "panel": panel}
