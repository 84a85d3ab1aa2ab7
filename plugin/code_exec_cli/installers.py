"""Which bridge installs into a project."""

from pathlib import Path
from typing import Protocol

from code_exec_service.project import project_kind
from code_exec_service.rpc import CallError


class Installer(Protocol):
    """A bridge's `installer` module. Its functions raise Refusal, and return lines to print."""

    def install(self, project: Path) -> list[str]: ...

    def uninstall(self, project: Path) -> list[str]: ...

    def check(self, project: Path) -> str | None:
        """What is wrong with the install and how to mend it, if anything is."""


def installer_for(path: Path) -> tuple[Installer, Path]:
    """The path is a project's folder, its `.uproject` or its `project.godot`."""
    path = path.resolve()
    names_project = path.name == "project.godot" or path.suffix.lower() == ".uproject"
    folder = path.parent if names_project else path
    match project_kind(folder):
        case "godot":
            import code_exec_godot.installer

            return code_exec_godot.installer, folder
        case "unreal":
            import code_exec_unreal.installer

            return code_exec_unreal.installer, folder
    raise CallError(
        "InvalidRequest", f"{path} is not a project: it has no .uproject and no project.godot."
    )
