"""Records, pages and statuses as a person reads them."""

from __future__ import annotations

import json
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from code_exec.contract import LogEntry
    from code_exec_service.records import Changes, Page, Record, Reversed, RunFacts, Status

MAX_SHOWN_CHANGES = 20
MAX_TASK_CHARS = 36
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that a snippet's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def print_json(value: object) -> None:
    # ASCII survives whichever code page the reader assumes.
    print(json.dumps(value))


def print_note(text: str) -> None:
    _print(text, sys.stderr)


def print_logs(logs: Iterable[LogEntry], stream: TextIO | None = None) -> None:
    for entry in logs:
        prefix = "" if entry["level"] == "info" else f"{entry['level']}: "
        _print(prefix + entry["message"], stream or sys.stderr)


def print_outcome(record: Record, stream: TextIO | None = None) -> None:
    """The value on stdout, and what else there is to say on `stream`."""
    if record["value"] is not None:
        _print(record["value"], sys.stdout)
    lines = [record["error"]] if record["error"] else []
    lines += _run_report(record, has_just_ended=stream is None)
    if record["images"]:
        lines.append("The screenshot shows in the panel, and is in the --json record.")
    for line in (*lines, *record["notes"]):
        _print(line, stream or sys.stderr)


def print_run(record: Record) -> None:
    flags = {"safety checks off": not record["safetyChecks"], "rollback": record["rollback"]}
    flags |= {"undone": record["undone"], "pinned": record["pinned"]}
    facts = [record["state"], record["language"], f"by {record['author']}"]
    facts += [_local_time(record["timestamp"]), f"{record['elapsedMs']:,.1f} ms"]
    facts += [name for name, is_set in flags.items() if is_set]
    _print(f"Run {record['index']}: {', '.join(facts)}", sys.stdout)
    details = {"Purpose": record["purpose"], "Task": _task(record), "Replay of": record["replayOf"]}
    details |= {
        name.capitalize(): record["request"].get(name) for name in ("include", "parameters")
    }
    for name, detail in details.items():
        if detail not in (None, ""):
            _print(f"{name}: {detail}", sys.stdout)
    _print(f"\nCode:\n{record['code'].rstrip()}", sys.stdout)
    if record["logs"]:
        print("\nLog:")
        print_logs(record["logs"], sys.stdout)
    if record["value"] is not None or record["error"] or record["changes"]:
        print("\nResult:")
    print_outcome(record, sys.stdout)


def print_changes(changes: Changes) -> None:
    from code_exec_service.wording import name_runs

    from .report import diff_lines

    runs = f" in {name_runs(changes['indexes'])}" if changes["indexes"] else ""
    lines = _report(changes, f"Changes{runs}", None, with_obstacle=True)
    for line in lines or [f"No net changes{runs}."]:
        _print(line, sys.stdout)
    for line, color in diff_lines(changes):
        shown = click.style(printable(line), fg=color) if sys.stdout.isatty() else line
        click.echo(shown, color=True)


def print_reversal(method: str, reply: Reversed, only: Sequence[str]) -> None:
    from code_exec_service.wording import describe_reversal

    _print(describe_reversal(method, reply, only), sys.stdout)
    for note in reply["notes"]:
        print_note(note)


def print_history(page: Page) -> None:
    from code_exec_service.records import preview

    if not page["entries"]:
        print_note("No runs.")
        return
    rows = [
        (
            str(entry["index"]),
            _local_time(entry["timestamp"]),
            entry["author"],
            preview(_task(entry), MAX_TASK_CHARS),
            entry["outcome"]
            + (", undone" if entry["undone"] else ", partly undone" if entry["redoable"] else ""),
            f"{entry['elapsedMs']:,.1f} ms",
            entry["changeSummary"],
            (entry["purpose"] or entry["codePreview"]).strip().partition("\n")[0],
        )
        for entry in page["entries"]
    ]
    header = ("#", "TIME", "AUTHOR", "TASK", "OUTCOME", "TOOK", "CHANGES", "PURPOSE OR CODE")
    _print_table(header, rows)
    if page["total"] > len(rows):
        at_least = "" if page["totalIsExact"] else "more than "
        print_note(f"The newest {len(rows)} of {at_least}{page['total']:,}.")


def print_statuses(statuses: Sequence[Status]) -> None:
    if not statuses:
        print_note("No editor is running.")
    for status in statuses:
        engine = f"{status['host']} {status.get('engineVersion', '')}".strip()
        lines = [f"{status['name']}:{status['pid']}  {engine}  {status['project']}"]
        lines.append(status["activity"]["text"])
        if "mode" in status:
            pending = f"{status['queued']} queued, {len(status['waiting'])} waiting for approval"
            lines.append(f"Agents: {status['mode']}. {pending}.")
        _print("\n  ".join((*lines, *status.get("problems", ()))), sys.stdout)


def _run_report(record: Record, has_just_ended: bool) -> list[str]:
    if not (changes := record["changes"]):
        return []
    # An older rollback may have been redone since.
    is_rolled_back = record["rollback"] and (has_just_ended or record["undone"])
    heading = "Rolled back in part" if changes.get("unreverted") else "Rolled back"
    if "notRolledBack" in changes:  # the run's error says why
        heading = "Not rolled back"
    with_obstacle = not (is_rolled_back or record["undone"])
    return _report(
        changes, heading if is_rolled_back else "Changes", MAX_SHOWN_CHANGES, with_obstacle
    )


def _report(changes: Changes, heading: str, limit: int | None, with_obstacle: bool) -> list[str]:
    from code_exec_service.records import CHANGE_LISTS, describe_changes

    if not any(map(changes.get, CHANGE_LISTS)) and not changes.get("unreverted"):
        # A host that undoes by itself may not know what it would undo. A range may net to nothing.
        is_unlisted = changes["undoable"] and len(changes.get("indexes", ())) < 2
        return [f"{heading}: {describe_changes(changes)}"] * is_unlisted + changes["notes"]
    from .report import report_lines

    summary = describe_changes(changes)
    lines = [f"{heading}: {summary}".rstrip(), *report_lines(changes, limit)]
    if (unreverted := changes.get("unreverted")) and "notRolledBack" not in changes:
        lines.append(f"Not rolled back: {', '.join(unreverted)}")
    if with_obstacle and not changes["undoable"] and (obstacle := changes.get("obstacle")):
        lines.append(f"Not undoable now: {obstacle}")
    return lines + changes["notes"]


def _task(run: RunFacts) -> str:
    """Its id, which `--task` takes, and its title."""
    return f"{run['task']['id']} {run['task']['title']}".strip()


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Empty columns are left out, and on a terminal the last is cut to fit."""
    table = [[" ".join(printable(cell).split()) for cell in row] for row in (header, *rows)]
    columns = [column for column in zip(*table, strict=True) if any(column[1:])]
    widths = [max(map(_width, column)) for column in columns]
    room = shutil.get_terminal_size().columns - 1 if sys.stdout.isatty() else sys.maxsize
    for row in zip(*columns, strict=True):
        cells = (
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        line = "  ".join(cells).rstrip()
        while _width(line) > room:
            line = f"{line[: min(room, len(line)) - 2]}…"
        print(line)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _local_time(timestamp: str) -> str:
    from datetime import datetime

    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M:%S}"


def _print(text: str, stream: TextIO) -> None:
    print(printable(text) if stream.isatty() else text, file=stream, flush=True)
