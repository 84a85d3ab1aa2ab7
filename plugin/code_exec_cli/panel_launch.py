"""Opening the panel from a terminal, with the built-in host where nothing else will come."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from code_exec_service.discovery import running_editors
from code_exec_service.folders import make_private, user_folder
from code_exec_service.processes import own_birth
from code_exec_service.project import enclosing_project, project_kind
from code_exec_ui.qt_start import start_qt


def open_panel(choice: str | None) -> int:
    start_qt()
    from code_exec_ui.app import run

    project, editors = enclosing_project(Path.cwd()), running_editors()
    if choice or (editors and not project):
        return run(choice)
    if project is None:
        # Not the working directory, which would be a project ever after.
        make_private(project := user_folder() / "playground")
    is_served = any(Path(editor.project) == project.resolve() for editor in editors)
    if is_served or project_kind(project) in ("unreal", "godot"):
        return run(str(project))
    with _builtin_host(project):
        return run(str(project))


@contextlib.contextmanager
def _builtin_host(project: Path) -> Iterator[None]:
    """In its own process, so that no snippet holds the panel up. It ends when this one does."""
    parent = f"{os.getpid()}:{own_birth()}"
    command = [sys.executable, "-P", "-m", "code_exec_cli", "serve", "--parent", parent]
    host = subprocess.Popen([*command, "--project", str(project)], stdin=subprocess.DEVNULL)
    try:
        yield
    finally:
        host.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            host.wait(5)
        host.kill()
