"""The `code-exec` command. Commands import what is heavy only when they run."""

import io
import sys
from typing import Any

import click

from .commands import hosts, journal, projects, runs, timeline
from .commands.common import print_refusal


def _print_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from code_exec_service.manifest import read_manifest

        click.echo(read_manifest()["version"])
        context.exit()


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        wants_json = "--json" in context.args
        try:
            return super().invoke(context)
        except click.UsageError as error:
            if wants_json:
                print_refusal("InvalidRequest", error.format_message())
            raise


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version.",
)
def cli() -> None:
    """Run snippets in a live Unreal or Godot editor.

    Exit status: 0 success; 1 the run failed, expired or was refused; 2 bad usage or request;
    3 no editor.
    """


for module in (runs, journal, timeline, hosts, projects):
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows defaults to a code page, which cannot hold every result.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # On Windows click would expand `*` and `%NAME%` inside the user's code.
    cli(prog_name="code-exec", windows_expand_args=False)
