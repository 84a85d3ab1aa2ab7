"""Each host, with each of its languages."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from tests.dotnet import hosts as dotnet
from tests.godot import editor as godot
from tests.support import CODE_EXEC, HostProcess
from tests.unreal import editor as unreal

from .dialects import CSHARP, GDSCRIPT, PYTHON, Dialect

PROJECT_NAME = "关卡 一 [test]"


@dataclass(frozen=True)
class Stage:
    """`set_up(folder)` makes a project there, and returns what starts an editor on it."""

    name: str
    dialect: Dialect
    set_up: Callable

    def __str__(self):
        return self.name


def builtin(folder, command=CODE_EXEC):
    project = _plain_project(folder)
    return lambda: HostProcess.builtin(project, command, stderr=subprocess.DEVNULL)


def unreal_stand_in(folder, command=CODE_EXEC):
    unreal.install(project := unreal.make_project(folder, PROJECT_NAME), command=command)
    return lambda: unreal.UnrealEditor(project)


def real_godot(folder, command=CODE_EXEC):
    project = godot.create_project(folder / PROJECT_NAME, command)
    return lambda: godot.GodotEditor(project)


def _program_on(runtime):
    def set_up(folder):
        project = _plain_project(folder)
        return lambda: dotnet.start_game(runtime, project)

    return set_up


def _plain_project(folder):
    (folder / PROJECT_NAME / ".code-exec" / "snippets").mkdir(parents=True)
    return folder / PROJECT_NAME


BUILTIN = Stage("built-in", PYTHON, builtin)
UNREAL = Stage("Unreal stand-in", PYTHON, unreal_stand_in)
GODOT = Stage("Godot, GDScript", GDSCRIPT, real_godot)
GODOT_PYTHON = Stage("Godot, Python", PYTHON, real_godot)
DOTNET = Stage(".NET", CSHARP, _program_on("coreclr"))
MONO = Stage("Mono", CSHARP, _program_on("mono"))
STAGES = [BUILTIN, UNREAL, GODOT, GODOT_PYTHON, DOTNET, MONO]
ONE_PER_HOST = [BUILTIN, UNREAL, GODOT, DOTNET]
