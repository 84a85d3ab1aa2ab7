"""Commands that start something that keeps running, or list what runs."""

import sys
from pathlib import Path

import click

from code_exec_service.discovery import find_editor, running_editors

from ..output import print_json, print_statuses
from .common import AUTHOR, NO_EDITOR, Target, editor_command, editor_option
from .common import refusals_end_the_command as refusals


@click.command()
@editor_command
def status(target: Target) -> int:
    """List the running editors and what each is doing."""
    from ..statuses import read_statuses

    if target.editor or (target.wait_seconds and not running_editors()):
        editors = [find_editor(target.editor, target.wait_seconds)]
    else:
        editors = running_editors()
    statuses = read_statuses(editors, AUTHOR)
    (print_json if target.as_json else print_statuses)(statuses)
    return 0 if statuses else NO_EDITOR


@click.command()
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder for its snippets and history. By default the working directory's project.",
)
@click.option("--dotnet", is_flag=True, help="Start a .NET host, which runs C#.")
@click.option("--parent", hidden=True, help="PID:BIRTH of the process to end with.")
def serve(project: Path | None, dotnet: bool, parent: str | None) -> None:
    """Run the built-in Python host until interrupted."""
    from code_exec_service.project import enclosing_project

    project = project or enclosing_project(Path.cwd()) or Path.cwd()
    with refusals():
        if dotnet:
            from code_exec_dotnet.serve import serve as serve_dotnet

            sys.exit(serve_dotnet(project))
        from ..builtin_host import serve_builtin

        serve_builtin(project, parent)


@click.command()
@editor_option
def panel(editor: str | None) -> None:
    """Open the panel. With no editor to use, it starts the built-in host."""
    from ..panel_launch import open_panel

    with refusals():
        sys.exit(open_panel(editor))


@click.command()
@editor_option
def mcp(editor: str | None) -> None:
    """Serve the MCP tools on stdio. It may start before any editor."""
    from ..tools.mcp_server import serve_stdio

    serve_stdio(editor)


COMMANDS = (status, serve, panel, mcp)
