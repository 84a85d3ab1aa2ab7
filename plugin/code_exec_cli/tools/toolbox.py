"""What the three tools do, apart from MCP, so that `code-exec raw` does the same."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from code_exec_service.client import ONCE_ONLY, SILENCE_SECONDS, Client, new_id
from code_exec_service.discovery import running_editors
from code_exec_service.records import Progress, Record
from code_exec_service.rpc import CallError, Params

from ..selection import journal_path, one_selection
from ..statuses import read_statuses
from .attachment import Attachment
from .coercion import read_arguments
from .definitions import EDITOR_INFO, EXECUTE_CODE, LOOKUP_API
from .replies import (
    Reply,
    changes_reply,
    history_reply,
    record_reply,
    reversal_reply,
    unfinished_reply,
)

# Under the minute after which many MCP clients give a call up.
PATIENCE_SECONDS = 50.0
POLL_SECONDS = 0.1
_REQUEST_NAMES = {
    **{name: name for name in ("code", "language", "include", "parameters", "purpose", "task")},
    "rollback": "rollback",
    "game": "game",
    "timeout_ms": "timeoutMs",
    "safety_checks": "safetyChecks",
}
_INFO_FIELDS = (
    *("name", "host", "project", "engineVersion", "level", "selection", "selectionCount"),
    *("playing", "includeRoot", "includes", "mode", "errors", "problems", "notes"),
)


@dataclass
class Sent:
    """A request that went out, and the latest that was heard of it."""

    client: Client
    id: str = field(default_factory=new_id)
    answer: Future[Any] = field(default_factory=Future)
    is_run: bool = False  # the editor has taken it as one
    index: int | None = None
    state: str = "queued"
    progress: Progress | None = None

    def stop(self) -> None:
        if not self.answer.done():
            self.client.request("stop", target=self.id)


@dataclass
class Context:
    """Who calls, and what they want to hear before the reply."""

    author: str
    on_sent: Callable[[Sent], None] = lambda sent: None
    on_progress: Callable[[Progress], Awaitable[None]] | None = None


class Toolbox:
    """Its tools raise CallError for what never became a run."""

    def __init__(self, choice: str | None) -> None:
        self._attachment = Attachment(choice, self._on_event)
        self._unanswered: dict[str, Sent] = {}
        self._newest_run: Sent | None = None

    async def execute_code(self, sent: Mapping[str, Any], context: Context) -> Reply:
        arguments = read_arguments(EXECUTE_CODE, sent)
        action, index = arguments.get("action", "execute"), arguments.get("index")
        if action == "execute" and not arguments.get("code", "").strip():
            raise CallError("InvalidRequest", "code is required, and must not be blank.")
        if action == "replay" and index is None:
            raise CallError("InvalidRequest", "replay needs the index of a run.")
        client = self._attachment.client(arguments.get("editor"), context.author)
        match action:
            case "execute":
                return await self._run(client, "execute", _request_fields(arguments), context)
            case "replay":
                return await self._run(client, "replay", _replay_fields(arguments), context)
            case "get_run":
                return await self._get_run(client, index, arguments.get("timeout_ms", 0) / 1000)
            case "get_history":
                limit = min(max(arguments.get("limit", 10), 1), 50)
                return history_reply(await _ask(client, "history", limit=limit, check=False))
            case "get_changes":
                return changes_reply(await _ask(client, "changes", **_selection(arguments)))
            case "clear_history":
                cleared = (await _ask(client, "clear"))["cleared"]
                return Reply(True, f"Cleared {cleared} history entries.", {})
            case "stop":
                stopped = (await _ask(client, "stop", index=index))["index"]
                return Reply(True, "Stopping. get_run shows how it ended.", {"index": stopped})
        return await self._reverse(client, action, arguments, context)

    async def editor_info(self, sent: Mapping[str, Any], context: Context) -> Reply:
        named = read_arguments(EDITOR_INFO, sent).get("editor")
        statuses = await asyncio.to_thread(read_statuses, running_editors(), context.author)
        editors = [
            {"name": f"{each['name']}:{each['pid']}", "host": each["host"]}
            | {"project": each["project"], "state": each["activity"]["state"]}
            for each in statuses
        ]
        try:
            info = await _ask(self._attachment.client(named, context.author), "info")
        except CallError as error:
            return Reply(False, error.message, {"errorKind": error.kind, "editors": editors})
        data = {name: info.get(name) for name in _INFO_FIELDS}
        data |= {"languages": list(info["languages"]), "activity": info["activity"]["text"]}
        return Reply(True, f"Using {info['name']}.", data | {"editors": editors})

    async def lookup_api(self, sent: Mapping[str, Any], context: Context) -> Reply:
        arguments = read_arguments(LOOKUP_API, sent)
        client = self._attachment.client(arguments.pop("editor", None), context.author)
        found = await _ask(client, "lookup", **arguments)
        entries = [{key: value for key, value in entry.items() if value} for entry in found]
        message = (
            f"The best {len(entries)}." if entries else "No match. Try fewer or shorter words."
        )
        return Reply(True, message, {"entries": entries})

    async def _run(self, client: Client, method: str, fields: Params, context: Context) -> Reply:
        sent = self._send(client, method, fields | {"watch": True}, context)
        if await _finishes(sent, PATIENCE_SECONDS, context.on_progress):
            return record_reply(sent.answer.result())
        if not sent.is_run:  # it lies unread in a blocked editor
            self._newest_run = sent
        return await _unfinished(sent)

    async def _get_run(self, client: Client, index: int | None, wait_seconds: float) -> Reply:
        wait_seconds = min(max(wait_seconds, 0), PATIENCE_SECONDS)
        sent = self._newest_run
        record: Record
        if index is None and sent:
            client, index = sent.client, sent.index
        if index is not None:
            record = await _ask(client, "get", index=index, waitMs=round(wait_seconds * 1000))
        elif sent is None:
            raise CallError("InvalidRequest", "get_run needs the index of a run.")
        elif await _finishes(sent, wait_seconds):  # it may have no index, with the history down
            record = sent.answer.result()
        else:
            return await _unfinished(sent)
        facts = {name: record.get(name) for name in ("code", "state", "author", "purpose")}
        return record_reply(record, **facts, undone=record["undone"] or None)

    async def _reverse(
        self, client: Client, method: str, arguments: Mapping[str, Any], context: Context
    ) -> Reply:
        only = [journal_path(path, client.editor.project) for path in arguments.get("only", ())]
        sent = self._send(client, method, _selection(arguments) | {"only": only or None}, context)
        if await _finishes(sent, PATIENCE_SECONDS):
            return reversal_reply(method, sent.answer.result(), only)
        message = (
            f"The {method} still waits, for the designer or the editor. Do not send it again; "
            "get_history shows which runs are undone."
        )
        return Reply(False, message, {"state": "waiting"})

    def _send(self, client: Client, method: str, fields: Params, context: Context) -> Sent:
        sent = Sent(client)
        self._unanswered[sent.id] = sent
        sent.answer = client.request(method, id=sent.id, **fields)
        sent.answer.add_done_callback(lambda _: self._unanswered.pop(sent.id))
        context.on_sent(sent)
        return sent

    def _on_event(self, event: str, params: Params) -> None:
        if sent := self._unanswered.get(params.get("id", "")):
            if not sent.is_run:
                sent.is_run, self._newest_run = True, sent
            sent.index = params["index"]
            sent.state = params.get("state", sent.state)
            sent.progress = params.get("progress", sent.progress)


def _request_fields(arguments: Mapping[str, Any]) -> Params:
    return {ours: arguments.get(theirs) for theirs, ours in _REQUEST_NAMES.items()}


def _selection(arguments: Mapping[str, Any]) -> Params:
    choices = {name: arguments.get(name) for name in ("index", "since")}
    task = arguments.get("task", "").strip() or None  # clients fill in "" unasked
    return one_selection(choices | {"task": task}, "index, since and task")


def _replay_fields(arguments: Mapping[str, Any]) -> Params:
    for name in ("code", "include"):
        if arguments.get(name):
            raise CallError("InvalidRequest", f"replay takes no {name}. Use execute to change it.")
    # Clients fill in `rollback: false` unasked, which must not make a rollback run for real.
    fields = {name: value for name, value in _request_fields(arguments).items() if value}
    fields["safetyChecks"] = arguments.get("safety_checks")
    return fields | {"index": arguments["index"], "sinceStart": True}


async def _settles(answer: Future[Any], seconds: float) -> bool:
    loop, settled = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # the server has ended meanwhile
            loop.call_soon_threadsafe(settled.set)

    answer.add_done_callback(wake)
    timer = loop.call_later(seconds, settled.set)
    try:
        await settled.wait()
    finally:
        timer.cancel()
    return answer.done()


async def _finishes(
    sent: Sent, seconds: float, on_progress: Callable[[Progress], Awaitable[None]] | None = None
) -> bool:
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    reported: Progress | None = None
    earlier_phases = 0.0
    while True:
        finished = await _settles(sent.answer, min(POLL_SECONDS, deadline - clock()))
        latest = sent.progress
        if on_progress and latest and (reported is None or latest["done"] != reported["done"]):
            # MCP wants progress to grow with every notification, also when a count starts again.
            if reported and latest["done"] < reported["done"]:
                earlier_phases += reported["done"] - latest["done"] + 1
            reported = latest
            total = latest["total"] and earlier_phases + latest["total"]
            await on_progress({**latest, "done": earlier_phases + latest["done"], "total": total})
        if finished or clock() >= deadline:
            return finished


async def _unfinished(sent: Sent) -> Reply:
    status = await asyncio.to_thread(sent.client.status)
    activity = status["activity"]["text"]
    if sent.state == "waiting":
        activity = "It waits for the designer's approval."
    data = {"state": sent.state, "progress": sent.progress, "activity": activity}
    return unfinished_reply(sent.index, data)


async def _ask(client: Client, method: str, **params: object) -> Any:
    """An editor that stays silent is reported as blocked, not waited for."""
    answer = client.request(method, **params)
    while not await _settles(answer, SILENCE_SECONDS):
        if not await _settles(client.request("status"), SILENCE_SECONDS) and not answer.done():
            text = client.silent_status()["activity"]["text"]
            later = " This request takes effect once it returns." if method in ONCE_ONLY else ""
            raise CallError("NotAvailable", text + later)
    return answer.result()
