"""The plain data that the service stores and sends."""

from datetime import UTC, datetime
from typing import Any, Literal, NotRequired, TypedDict, cast

from code_exec.contract import ErrorKind, Response

State = Literal["waiting", "queued", "running", "done", "expired", "interrupted"]
Mode = Literal["allowed", "ask", "paused"]

FINAL_STATES = ("done", "expired", "interrupted")
CODE_PREVIEW_CHARS = 500
RESULT_PREVIEW_CHARS = 200
CHANGE_LISTS = ("added", "removed", "changed", "files", "settings", "untracked")


class Item(TypedDict):
    """An actor, node or asset. `Host.select` takes its path."""

    path: str
    type: str
    label: NotRequired[str]
    file: NotRequired[str]  # that of its scene, level, resource or asset


class Change(TypedDict):
    path: str
    property: str
    old: Any
    new: Any
    label: NotRequired[str]
    file: NotRequired[str]


FileChange = TypedDict(
    "FileChange",
    {
        "path": str,
        "change": Literal["added", "changed", "moved", "removed"],
        "restorable": bool,
        "from": NotRequired[str],
        "heard": NotRequired[bool],  # False: it was only found, and may be another program's
        "diff": NotRequired[str],
    },
)


class SettingChange(TypedDict):
    name: str
    old: Any
    new: Any


class Untracked(TypedDict):
    """Something that a run did and that cannot be taken back."""

    kind: str
    what: str


class Changes(TypedDict):
    """What one run or several did. `obstacle` says why they are not `undoable` now."""

    added: list[Item]
    removed: list[Item]
    changed: list[Change]
    files: NotRequired[list[FileChange]]
    settings: NotRequired[list[SettingChange]]
    untracked: NotRequired[list[Untracked]]
    undoable: bool
    obstacle: NotRequired[str | None]
    notes: list[str]
    unreverted: NotRequired[list[str]]  # what a rollback could not take back
    notRolledBack: NotRequired[str]  # why, if it took back nothing at all
    counts: NotRequired[dict[str, int]]  # the full length of each list that was cut
    indexes: NotRequired[list[int | None]]  # from the `changes` method: the runs that it covers


class Conflict(TypedDict):
    """Why one object or file cannot be taken back as it stands."""

    file: str
    path: str | None  # None for the file itself
    property: str | None
    run: int | None  # the later run that is in the way, if it was one
    text: str
    canOverwrite: bool


class Forecast(TypedDict):
    """What an undo or a redo would meet. It would work if `obstacle` is null."""

    indexes: list[int | None]
    conflicts: list[Conflict]
    obstacle: str | None


class Reversed(TypedDict):
    """The answer to an undo or a redo. `index` is the newest of the runs that it moved."""

    index: int | None
    indexes: list[int | None]
    notes: list[str]
    skipped: list[Conflict]


class Task(TypedDict):
    """The runs of one author for one request. The title is empty if none was given."""

    id: str
    title: str


class Finding(TypedDict):
    """A call that the safety check noticed.

    A `destructive` one is refused; `leaves_level` only over unsaved work; `saves` only in a
    rollback that cannot restore files. The reason completes "it ...", as in "deletes files".
    """

    file: str
    line: int
    call: str
    reason: str
    kind: Literal["destructive", "leaves_level", "saves"]


class Image(TypedDict):
    mimeType: str
    data: str  # base64


class Progress(TypedDict):
    done: float
    total: float
    message: str


class RunFacts(TypedDict):
    """What a record and its summary both say."""

    id: str
    index: int | None
    state: State
    language: str
    compiler: str
    author: str
    byDesigner: bool
    purpose: str
    task: Task
    timestamp: str
    elapsedMs: float
    safetyChecks: bool
    rollback: bool
    replayOf: int | None
    rejected: bool
    pinned: bool
    undone: bool  # all of it
    redoable: bool  # some of it is undone


class Record(Response, RunFacts):
    project: str
    level: str | None
    code: str
    request: dict[str, Any]  # the rest of the request, as it was sent
    includeDigests: dict[str, str]
    findings: list[Finding]
    result: Any
    changes: Changes | None
    images: list[Image]
    progress: Progress | None
    notes: list[str]


class Summary(RunFacts):
    """One row of the history. `outcome` is `success`, the error kind, or a state but `done`."""

    success: bool
    outcome: str
    codePreview: str
    resultPreview: str
    changeSummary: str
    undoable: bool | None  # null where it was not checked


class Page(TypedDict):
    """Entries come oldest first. A search stops counting its matches at a limit."""

    total: int
    totalIsExact: bool
    entries: list[Summary]


class Approval(TypedDict):
    """What waits for the designer: a run, or an undo or a redo, shown with its newest run."""

    id: str
    action: Literal["run", "undo", "redo"]
    index: int | None
    indexes: NotRequired[list[int | None]]
    only: NotRequired[list[str]]
    author: str
    purpose: str
    language: str
    code: str
    parameters: dict[str, Any]
    includes: dict[str, str]  # name -> the text that will run
    findings: list[Finding]
    safetyChecks: bool


class Activity(TypedDict):
    """`busy`: a run holds the main thread. `stalled`: something else does. `blocked`: a call
    that nothing can interrupt does."""

    state: Literal["idle", "busy", "awaiting", "stalled", "blocked"]
    seconds: float
    text: str


class Status(TypedDict):
    """A client that gets no answer can fill in only the fields that are always there."""

    name: str
    host: str
    project: str
    pid: int
    activity: Activity
    version: NotRequired[str]
    engineVersion: NotRequired[str]
    languages: NotRequired[dict[str, str]]  # name -> file suffix; the default comes first
    canRollback: NotRequired[bool]
    hasGame: NotRequired[bool]
    includeRoot: NotRequired[str]
    examples: NotRequired[str | None]
    localFolder: NotRequired[str]
    timeoutMs: NotRequired[int]
    maxTimeoutMs: NotRequired[int]
    mode: NotRequired[Mode]
    running: NotRequired[Summary | None]
    queued: NotRequired[int]
    waiting: NotRequired[list[str]]  # ids, for the `approval` method
    problems: NotRequired[list[str]]


class EditorView(TypedDict):
    """What the designer sees, and the errors that were logged between runs."""

    level: str | None
    selection: list[Item]
    playing: bool
    errors: list[str]


class ApiEntry(TypedDict):
    name: str
    kind: str
    signature: str
    doc: str


class Completions(TypedDict):
    """Each item's name replaces the text from `start` to the cursor."""

    start: int
    items: list[ApiEntry]


def now() -> str:
    """Timestamps in this form sort as text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def end_early(record: Record, state: State, kind: ErrorKind, reason: str) -> None:
    """Give a run its ending, where no snippet's response does."""
    record["state"], record["success"] = state, False
    record["errorKind"], record["error"] = kind, reason


def cut_short(record: Record) -> None:
    """End a run that its editor did not live to finish."""
    if record["state"] not in ("waiting", "queued"):
        reason = "The editor exited during this run. It may have run in part, and is not run again."
        end_early(record, "interrupted", "NotAvailable", reason)
    else:
        reason = "The editor exited before this run started. It is safe to send it again."
        end_early(record, "expired", "NotAvailable", reason)


def summarize(record: Record) -> Summary:
    facts = {key: value for key, value in record.items() if key in RunFacts.__annotations__}
    changes = record["changes"]
    outcome: str = record["state"]
    if outcome == "done":
        outcome = "success" if record["success"] else record["errorKind"]
    summary = facts | {
        "success": record["success"],
        "outcome": outcome,
        "codePreview": preview(record["code"], CODE_PREVIEW_CHARS),
        "resultPreview": preview(record["error"] or record["value"] or "", RESULT_PREVIEW_CHARS),
        "changeSummary": describe_changes(changes),
        "undoable": bool(changes and changes["undoable"]),
    }
    return cast(Summary, summary)


def with_all_lists(changes: Changes) -> Changes:
    """A host's own report, and one of format 1, has only those of objects."""
    return {"files": [], "settings": [], "untracked": [], "obstacle": None, **changes}


def describe_changes(changes: Changes | None) -> str:
    """For example `2 added, 1 changed, 1 file`; empty where nothing changed."""
    if changes is None:
        return ""
    lists: Any = changes
    counts = {name: len(lists.get(name, ())) for name in CHANGE_LISTS} | changes.get("counts", {})
    text = ", ".join(
        f"{count:,} {name.removesuffix('s') if count == 1 else name}"
        for name, count in counts.items()
        if count
    )
    return text or ("unlisted edits" if changes["undoable"] else "")


def preview(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}..."


def title(purpose: str, code: str) -> str:
    """What a run is called in a list or an undo menu."""
    return preview((purpose or code).strip().partition("\n")[0].strip(), 80)
