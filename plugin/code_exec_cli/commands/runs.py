"""Commands that start or stop a run."""

import json
import re
from pathlib import Path
from typing import Any

import click

from ..following import Follower
from ..output import print_json, print_note
from .common import AUTHOR, FAILED, Target, bad_request, editor_command, exit_status

SUFFIX_LANGUAGES = {".py": "python", ".gd": "gdscript", ".cs": "csharp"}
MAX_SOURCE_BYTES = 1 << 20

param_option = click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    help="Bind a variable. VALUE is JSON, or else text. Repeatable.",
)


@click.command()
@click.argument("code", required=False)
@click.option("-f", "--file", type=click.Path(path_type=Path), help="Read the code from a file.")
@click.option(
    "--language",
    type=click.Choice(list(SUFFIX_LANGUAGES.values())),
    help="By default the file's, or else the editor's own.",
)
@click.option(
    "--include",
    multiple=True,
    metavar="PATH",
    help="A helper file or folder under .code-exec/snippets. Repeatable.",
)
@param_option
@click.option("--timeout-ms", type=click.IntRange(min=0), metavar="N", help="The time budget.")
@click.option(
    "--no-safety-checks",
    is_flag=True,
    help="Allow deleting, processes, quitting, and overwriting a file with no copy.",
)
@click.option("--rollback", is_flag=True, help="Run for real, report the edits, then revert them.")
@click.option("--purpose", metavar="TEXT", help="What the run is for, shown in the timeline.")
@click.option("--task", metavar="TITLE", help="Runs with one title can be undone together.")
@click.option("--game", is_flag=True, help="Run in the game that the editor is playing.")
@click.option("--local", is_flag=True, help="Run Python in this process, with no editor.")
@editor_command
def execute(
    target: Target,
    code: str | None,
    file: Path | None,
    language: str | None,
    include: tuple[str, ...],
    params: tuple[str, ...],
    timeout_ms: int | None,
    no_safety_checks: bool,
    rollback: bool,
    purpose: str | None,
    task: str | None,
    game: bool,
    local: bool,
) -> int:
    """Run CODE, a file, or standard input.

    The value goes to stdout; logs and errors go to stderr. Ctrl+C stops the run.
    """
    if code is not None and file is not None:
        raise bad_request("Give CODE or --file, not both.")
    code = _read_code(file) if code is None else code
    fields = {
        "code": code,
        "language": language or (SUFFIX_LANGUAGES.get(file.suffix.lower()) if file else None),
        "include": include or None,
        "parameters": _parameters(params, code) or None,
        "timeoutMs": timeout_ms,
        "safetyChecks": False if no_safety_checks else None,
        "rollback": rollback or None,
        "purpose": purpose,
        "task": task,
        "game": game or None,
    }
    if not local:
        return _follow(target, "execute", fields)
    if rollback:
        raise bad_request("--local records no changes, so it cannot roll back. Nothing was run.")
    from ..local import run_locally

    record = run_locally(fields, AUTHOR)
    Follower(target.as_json).print_ending(record)
    return exit_status(record["errorKind"])


@click.command()
@click.argument("index", type=int)
@param_option
@editor_command
def replay(target: Target, index: int, params: tuple[str, ...]) -> int:
    """Run an earlier run's whole request again, as a new entry."""
    code = ""
    if params:
        with target.connect() as client:
            code = Follower(target.as_json).follow(client, "get", {"index": index})["code"]
    return _follow(target, "replay", {"index": index, "parameters": _parameters(params, code)})


@click.command()
@click.argument("index", type=int, required=False)
@editor_command
def stop(target: Target, index: int | None) -> None:
    """Stop a run; by default the one that is going."""
    with target.connect() as client:
        reply = Follower(target.as_json).follow(client, "stop", {"index": index})
    if target.as_json:
        print_json({"success": True, **reply})
    else:
        click.echo(
            "Stopping the run." if reply["index"] is None else f"Stopping run {reply['index']}."
        )


@click.command()
@click.argument("tool", type=click.Choice(["execute_code"]))
@click.argument("arguments", metavar="JSON")
@editor_command
def raw(target: Target, tool: str, arguments: str) -> int:
    """Call the MCP tool with its own arguments, and print its own reply."""
    from ..tools.raw import call_execute_code

    reply, status = call_execute_code(arguments, target)
    print_json(reply)
    return status


def _follow(target: Target, method: str, fields: dict[str, Any]) -> int:
    follower = Follower(target.as_json)
    with target.connect(on_event=follower.on_event) as client:
        record = follower.follow(client, method, {**fields, "watch": True})
    follower.print_ending(record)
    return exit_status(record["errorKind"]) or (0 if record["success"] else FAILED)


def _read_code(file: Path | None) -> str:
    from code_exec.sources import decode_source

    name = "Standard input" if file is None else str(file)
    try:
        with click.open_file(file or "-", "rb") as source:
            if source.isatty():
                print_note("Type the code, then Ctrl+D (on Windows Ctrl+Z and Enter).")
            data = source.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise bad_request(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise bad_request(f"{name} is over {MAX_SOURCE_BYTES:,} bytes, too long for a snippet.")
    return decode_source(data, name)


def _parameters(params: tuple[str, ...], code: str) -> dict[str, Any]:
    parameters = {}
    for param in params:
        name, equals, text = param.partition("=")
        if not equals:
            raise bad_request(f"--param takes NAME=VALUE, not '{param}'.")
        try:
            spelt_as_json = {"True": "true", "False": "false", "None": "null"}.get(text, text)
            value = json.loads(spelt_as_json, parse_constant=str)
        except (ValueError, RecursionError):
            value = text
        # `1.10` stays text for a constant that the snippet declares as text, in any language.
        word = re.escape(name.strip())
        is_text = re.search(rf"\b{word}\s*:\s*(str|String)\s*=|\bstring\s+{word}\s*=", code)
        parameters[name.strip()] = text if is_text and not isinstance(value, str) else value
    return parameters


COMMANDS = (execute, replay, stop, raw)
