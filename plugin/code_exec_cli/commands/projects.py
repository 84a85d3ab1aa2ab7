"""Commands that set a project up, or check it."""

from pathlib import Path

import click

from ..output import print_json
from .common import FAILED, NO_EDITOR, Target, editor_command, refusals_end_the_command
from .plugin_zip import plugin_zip

project_argument = click.argument("project", type=click.Path(exists=True, path_type=Path))


@click.command()
@project_argument
def install(project: Path) -> None:
    """Add the plugin to an Unreal or a Godot project, or upgrade it."""
    from ..installers import installer_for

    with refusals_end_the_command():
        installer, folder = installer_for(project)
        click.echo("\n".join(installer.install(folder)))


@click.command()
@project_argument
def uninstall(project: Path) -> None:
    """Remove what `install` added. Snippets and history stay."""
    from ..installers import installer_for

    with refusals_end_the_command():
        installer, folder = installer_for(project)
        click.echo("\n".join(installer.uninstall(folder)))


@click.command()
@editor_command
def doctor(target: Target) -> int:
    """Check each link from the install to a test run, and say how to mend the first broken one."""
    from ..doctor import examine, print_check

    checks = []
    for check in examine(target):
        checks.append(check)
        if not target.as_json:
            print_check(check)
    healthy = all(check["passed"] for check in checks)
    if target.as_json:
        print_json({"success": healthy, "checks": checks})
    return 0 if healthy else NO_EDITOR if checks[-1]["name"] == "Editor" else FAILED


COMMANDS = (install, uninstall, plugin_zip, doctor)
