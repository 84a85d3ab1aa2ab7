"""Commands that read or hide the history."""

import click

from ..following import Follower
from ..output import print_history, print_json, print_run
from .common import Target, editor_command


@click.command()
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 1_000),
    default=20,
    show_default=True,
    help="How many runs to list.",
)
@click.option("--search", metavar="TEXT", help="Only runs with this in their code or result.")
@editor_command
def history(target: Target, limit: int, search: str | None) -> None:
    """List the newest runs, oldest first."""
    with target.connect() as client:
        page = Follower(target.as_json).follow(
            client, "history", {"limit": limit, "search": search, "check": target.as_json}
        )
    (print_json if target.as_json else print_history)(page)


@click.command()
@click.argument("index", type=int)
@editor_command
def show(target: Target, index: int) -> None:
    """Show one run: its code, log, result and changes."""
    with target.connect() as client:
        record = Follower(target.as_json).follow(client, "get", {"index": index})
    (print_json if target.as_json else print_run)(record)


@click.command("clear-history")
@editor_command
def clear_history(target: Target) -> None:
    """Hide finished runs from agents and this command. The panel keeps them."""
    with target.connect() as client:
        reply = Follower(target.as_json).follow(client, "clear", {})
    if target.as_json:
        print_json({"success": True, **reply})
    else:
        click.echo(f"Cleared {reply['cleared']} history entries.")


COMMANDS = (history, show, clear_history)
