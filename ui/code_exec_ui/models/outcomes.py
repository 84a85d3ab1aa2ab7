"""The words for a run's outcome, time and duration."""

from datetime import datetime
from typing import Literal

from code_exec_service.records import Summary

Tone = Literal["good", "bad", "refused", "pending"]

# outcome -> its name, its tone and its icon
OUTCOMES: dict[str, tuple[str, Tone, str]] = {
    "success": ("Succeeded", "good", "pass"),
    "Compile": ("Did not compile", "bad", "error"),
    "Runtime": ("Failed", "bad", "error"),
    "EntryPointNotFound": ("No entry point", "bad", "error"),
    "InvalidRequest": ("Invalid", "bad", "error"),
    "Timeout": ("Timed out", "bad", "watch"),
    "interrupted": ("Interrupted", "bad", "debug-disconnect"),
    "Blocked": ("Blocked", "refused", "circle-slash"),
    "Cancelled": ("Stopped", "refused", "stop-circle"),
    "NotAvailable": ("Not available", "refused", "circle-slash"),
    "expired": ("Expired", "refused", "watch"),
    "waiting": ("Awaits approval", "pending", "question"),
    "queued": ("Queued", "pending", "circle-large-outline"),
    "running": ("Running", "pending", "play-circle"),
}
TONES: dict[Tone, str] = {
    "good": "Succeeded",
    "bad": "Failed",
    "refused": "Blocked or stopped",
    "pending": "Unfinished",
}


def outcomes_of(tone: Tone) -> list[str]:
    return [outcome for outcome, (_, its_tone, _) in OUTCOMES.items() if its_tone == tone]


def outcome_name(run: Summary) -> str:
    return "Rejected" if run["rejected"] else OUTCOMES[run["outcome"]][0]


def run_name(index: int | None) -> str:
    return "Unrecorded run" if index is None else f"Run {index}"


def marks_of(run: Summary) -> list[str]:
    """What is unusual about a run."""
    marks = {
        "undone": run["undone"] and not run["rollback"],
        "partly undone": run["redoable"] and not run["undone"],
        "safety off": not run["safetyChecks"],
        "rolled back": run["rollback"] and run["undone"],
        "rollback": run["rollback"] and not run["undone"],  # it may have been redone since
        "not recorded": run["index"] is None,
    }
    return [mark for mark, holds in marks.items() if holds]


def seconds_of(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def clock(seconds: float) -> str:
    """Local time, with the date unless it is today's."""
    moment = datetime.fromtimestamp(seconds)
    return (
        f"{moment:%H:%M:%S}" if moment.date() == datetime.now().date() else f"{moment:%d %b %H:%M}"
    )


def duration(ms: float) -> str:
    if ms < 999.5:
        return f"{ms:.1f} ms" if ms < 10 else f"{ms:.0f} ms"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{ms / 1000:.1f} s"
