"""What agents read about each tool. Every word here is paid for in every conversation."""

from typing import Any, NamedTuple

ACTIONS = [
    *("execute", "get_history", "get_run", "get_changes"),
    *("replay", "stop", "undo", "redo", "clear_history"),
]


class Definition(NamedTuple):
    name: str
    read_only: bool
    description: str
    arguments: dict[str, dict[str, Any]]
    required: tuple[str, ...] = ()


def _argument(kind: str, description: str, **more: object) -> dict[str, Any]:
    return {"type": kind, "description": description, **more}


_EDITOR = _argument("string", "Name or project path, if several run. Later calls keep to it.")
_LANGUAGE = _argument("string", "Default: the editor's own.", enum=["python", "gdscript", "csharp"])

EXECUTE_CODE = Definition(
    "execute_code",
    read_only=False,
    description=(
        "Run code in the user's live editor, on its main thread: Python in Unreal (`unreal` is "
        "imported), GDScript in Godot (`scene` is the open scene's root), C# in a .NET host.\n"
        "Write plain statements; the last expression is the result and prints are returned. "
        "Nothing carries over between runs. A run's edits, files too, are reported in `changes`, "
        "and kept even if it fails.\n"
        "undo, redo and get_changes (net, with diffs) take `index`, `since` or `task`; by default "
        "your own newest change.\n"
        "A designer watches and reuses your runs: always give a `purpose`, and put tunable values "
        "in typed top-level constants (`count: int = 20`, `var count: int = 20`).\n"
        "For long work `await next_frame()` (never sleep) and call `progress(done, total)`. "
        "`await screenshot()` returns the viewport as an image. In Godot, `await open_scene(path)`,"
        " `await play(path)` and `stop_play()` too.\n"
        "If a run has not finished, never send it again: use action get_run."
    ),
    arguments={
        "action": _argument("string", "Default: execute.", enum=ACTIONS),
        "code": _argument("string", "The statements to execute."),
        "purpose": _argument("string", "What this run is for, in a few words."),
        "task": _argument(
            "string", "A title shared by the runs of one request. To select a task: its id."
        ),
        "language": _LANGUAGE,
        "include": _argument(
            "array", "Helper files or folders, as editor_info lists them.", items={"type": "string"}
        ),
        "parameters": _argument("object", "Variables to bind; they override top-level constants."),
        "timeout_ms": _argument(
            "integer", "Time budget (default 30000). For get_run: how long to wait for the end."
        ),
        "rollback": _argument("boolean", "Run for real, report the changes, then revert them."),
        "game": _argument("boolean", "Godot: run in the playing game; `await press(action)`."),
        "safety_checks": _argument(
            "boolean",
            "Default true: refuses deleting, processes, quitting, and overwrites with no copy.",
        ),
        "index": _argument("integer", "The run to act on."),
        "since": _argument("integer", "That run and all later ones."),
        "only": _argument(
            "array", "Undo or redo just these objects or files.", items={"type": "string"}
        ),
        "limit": _argument("integer", "Entries for get_history, 1-50 (default 10)."),
        "compiler": _argument("string", "Leave out.", enum=["auto", "roslyn", "codedom"]),
        "editor": _EDITOR,
    },
)

EDITOR_INFO = Definition(
    "editor_info",
    read_only=True,
    description=(
        "Call this first. Lists the running editors, and for the chosen one its engine version, "
        "languages, open level, selection, play state, helper files to include, what it is doing, "
        "and the errors that the editor or the game logged between runs."
    ),
    arguments={"editor": _EDITOR},
)

LOOKUP_API = Definition(
    "lookup_api",
    read_only=True,
    description=(
        "Search the live editor's classes and members, with signatures and docs. Use it instead "
        "of guessing a name. A class's name lists its members."
    ),
    arguments={
        "query": _argument("string", "A name, `Class.member`, or words such as `spawn actor`."),
        "limit": _argument("integer", "1-100 (default 20)."),
        "language": _LANGUAGE,
        "editor": _EDITOR,
    },
    required=("query",),
)
