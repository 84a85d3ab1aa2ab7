"""Building the Unreal plugin for designers who have no Python and no terminal."""

from pathlib import Path

import click

from .common import refusals_end_the_command


@click.command("plugin-zip")
@click.argument("destination", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option(
    "--platform",
    "platforms",
    type=click.Choice(["Win64", "Mac", "Linux"], case_sensitive=False),
    multiple=True,
    help="The editor's platform; may be repeated. By default, this machine's.",
)
def plugin_zip(destination: Path, platforms: tuple[str, ...]) -> None:
    """Build the Unreal plugin as a zip, to be unzipped into a project's Plugins folder."""
    from code_exec_unreal.bundle import write_zip
    from code_exec_unreal.layout import PLATFORM

    if not destination.parent.is_dir():
        raise click.BadParameter(f"There is no folder {destination.parent}.")
    with refusals_end_the_command():
        write_zip(destination, sorted(set(platforms or [PLATFORM])))
    click.echo(f"Wrote {destination}. Unzip it into a project's Plugins folder.")
