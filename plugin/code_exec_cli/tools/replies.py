"""Records and refusals in the tools' reply shape, `{success, message, data}`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from code_exec.contract import Diagnostic
from code_exec_service.records import (
    FINAL_STATES,
    Changes,
    Image,
    Page,
    Record,
    Reversed,
    RunFacts,
    describe_changes,
)
from code_exec_service.rpc import CallError
from code_exec_service.wording import describe_reversal

_EXCEPTION = re.compile(
    r"(?P<type>[^\s:]+)(?:: (?P<message>.*?))?(?:\n(?P<trace>(?:  File \"|Caused by ).*))?",
    re.DOTALL,
)


class Reply(NamedTuple):
    success: bool
    message: str
    data: dict[str, Any]
    images: Sequence[Image] = ()

    def as_json(self) -> dict[str, Any]:
        """An empty result is still a result; anything else that is empty is left out."""
        data = {
            key: value
            for key, value in self.data.items()
            if value is not None and (key in ("result", "entries") or value not in ("", [], {}))
        }
        return {"success": self.success, "message": self.message, "data": data}


def refusal_reply(error: CallError) -> Reply:
    return Reply(False, error.message, {"errorKind": error.kind})


def unfinished_reply(index: int | None, data: dict[str, Any]) -> Reply:
    run = "The run" if index is None else f"Run {index}"
    message = f"{run} has not finished. Do not send it again; call get_run."
    return Reply(False, message, {"index": index, **data})


def record_reply(record: Record, **more: object) -> Reply:
    data: dict[str, Any] = {"index": record["index"], "logs": record["logs"], **more}
    if record["state"] not in FINAL_STATES:
        data |= {"state": record["state"], "progress": record["progress"]}
        return unfinished_reply(record["index"], data)
    data |= {
        "result": record["result"],
        "compiler": record["compiler"],
        "changes": (changes := _what_changed(record["changes"])),
        "task": _task(record) if "undoable" in changes else None,
        "autoImported": record["autoImported"],
        "truncated": record["truncated"],
        "notes": record["notes"],
    }
    if record["success"]:
        return Reply(True, "Code executed successfully.", data, record["images"])
    message, details = _failure(record)
    data |= details | {"errorKind": record["errorKind"]}
    if record["state"] != "done":
        data["state"] = record["state"]
    return Reply(False, message, data, record["images"])


def history_reply(page: Page) -> Reply:
    entries = [
        {
            "index": entry["index"],
            "codePreview": entry["codePreview"],
            "success": entry["success"],
            "resultPreview": entry["resultPreview"],
            "elapsedMs": entry["elapsedMs"],
            "timestamp": entry["timestamp"],
            "safetyChecksEnabled": entry["safetyChecks"],
            "compiler": entry["compiler"],
            "state": entry["state"],
            "author": entry["author"],
            "task": _task(entry),
        }
        | {
            key: value
            for key, value in entry.items()
            if value and key in ("purpose", "changeSummary", "undone")
        }
        | ({"partlyUndone": True} if entry["redoable"] and not entry["undone"] else {})
        for entry in page["entries"]
    ]
    message = f"Returning {len(entries)} of {page['total']} history entries."
    data = {"total": page["total"], "entries": entries}
    return Reply(True, message if entries else "No execution history.", data)


def changes_reply(changes: Changes) -> Reply:
    summary = describe_changes({**changes, "undoable": False})  # a range may net to nothing
    message = f"Net changes: {summary}." if summary else "No net changes."
    return Reply(True, message, {"changes": _what_changed(changes)})


def reversal_reply(method: str, reply: Reversed, only: Sequence[str]) -> Reply:
    message = describe_reversal(method, reply, only) + (" See notes." if reply["notes"] else "")
    indexes = reply["indexes"] if len(reply["indexes"]) > 1 else None
    return Reply(True, message, {**reply, "indexes": indexes})


def _what_changed(changes: Changes | None) -> dict[str, object]:
    """Whether it is `undoable`, and if not why, is said of every change and of nothing else."""
    if changes is None:
        return {}
    said = {key: value for key, value in changes.items() if value not in ([], {}, None)}
    if not said.keys() - {"undoable", "obstacle", "notes", "indexes"} and not changes["undoable"]:
        return {"notes": changes["notes"]} if changes["notes"] else {}
    return said


def _task(run: RunFacts) -> dict[str, object]:
    return {key: value for key, value in run["task"].items() if value != ""}


def _failure(record: Record) -> tuple[str, dict[str, Any]]:
    error = record["error"] or ""
    if record["errorKind"] == "Compile":
        errors = [_compile_error(diagnostic) for diagnostic in record["diagnostics"]]
        return "Compilation failed", {"errors": errors or [error]}
    parts = _EXCEPTION.fullmatch(error)
    if record["errorKind"] == "Runtime":
        if parts is None:
            return f"Runtime error: {error}", {}
        details = {"exceptionType": parts["type"], "stackTrace": parts["trace"]}
        return f"Runtime error: {parts['message'] or parts['type']}", details
    if parts and parts["trace"]:
        return error[: parts.start("trace")].rstrip(), {"stackTrace": parts["trace"]}
    return error, {}


def _compile_error(diagnostic: Diagnostic) -> str:
    file = diagnostic["file"]
    where = "" if file.rpartition(".")[0] == "snippet" else f" (in {file})"
    return f"Line {diagnostic['line']}: {diagnostic['message']}{where}"
