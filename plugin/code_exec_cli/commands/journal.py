"""Commands that show what runs changed, take it back, and bring it back."""

import functools
from collections.abc import Callable
from typing import Any

import click

from ..following import Follower
from ..output import print_changes, print_json, print_reversal
from ..selection import one_selection, typed_path
from .common import Target, editor_command

only_option = click.option(
    "--only",
    multiple=True,
    metavar="PATH",
    help="Just this object or file, and not the rest. Repeatable.",
)


def selects_runs(function: Callable[..., None]) -> Callable[..., None]:
    """The function takes `runs`: the Protocol's parameters for INDEX, --since or --task."""

    @click.argument("index", type=int, required=False)
    @click.option("--since", type=int, metavar="INDEX", help="That run and every later one.")
    @click.option("--task", metavar="ID", help="Every run of a task, as `history` lists it.")
    @editor_command
    @functools.wraps(function)
    def command(target: Target, **arguments: Any) -> None:
        choices = {name: arguments.pop(name) for name in ("index", "since", "task")}
        function(target, one_selection(choices, "INDEX, --since and --task"), **arguments)

    return command


@click.command()
@selects_runs
def changes(target: Target, runs: dict[str, Any]) -> None:
    """Show net changes, with diffs of text files.

    By default those of the command line's newest run that changed something.
    """
    with target.connect() as client:
        report = Follower(target.as_json).follow(client, "changes", runs)
    (print_json if target.as_json else print_changes)(report)


@click.command()
@only_option
@selects_runs
def undo(target: Target, runs: dict[str, Any], only: tuple[str, ...]) -> None:
    """Take back a run, a task, or everything since a run.

    By default the command line's newest run that changed something.
    """
    _reverse(target, "undo", runs, only)


@click.command()
@only_option
@selects_runs
def redo(target: Target, runs: dict[str, Any], only: tuple[str, ...]) -> None:
    """Bring back what was undone, without running its code.

    By default what the command line last took back.
    """
    _reverse(target, "redo", runs, only)


def _reverse(target: Target, method: str, runs: dict[str, Any], only: tuple[str, ...]) -> None:
    follower = Follower(target.as_json)

    def is_changed(path: str) -> bool:
        asked = {**runs, "only": [path], "redo": method == "redo"}
        forecast = follower.follow(client, "conflicts", asked)
        return bool(forecast["conflicts"]) or forecast["obstacle"] is None

    with target.connect() as client:
        paths = [typed_path(path, client.editor.project, is_changed) for path in only]
        reply = follower.follow(client, method, {**runs, "only": paths or None})
    if target.as_json:
        print_json({"success": True, **reply})
    else:
        print_reversal(method, reply, paths)


COMMANDS = (changes, undo, redo)
