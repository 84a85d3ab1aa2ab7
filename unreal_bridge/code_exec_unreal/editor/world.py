"""Questions about the editor's level. Most editor calls fail in play mode, and log an error."""

import re
from typing import Any

import unreal

from code_exec_service.records import Item

from .features import optional


def actor_subsystem() -> Any:
    return unreal.get_editor_subsystem(unreal.EditorActorSubsystem)


@optional("Reading the play state")
def is_playing() -> bool:
    return bool(unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).is_in_play_in_editor())


def current() -> Any:
    editor = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem)
    return editor.get_game_world() if is_playing() else editor.get_editor_world()


@optional("Naming the open level")
def level() -> str | None:
    """The package of the level that is edited or played, such as `/Game/Maps/Start`."""
    world = current()
    return world and re.sub(r"UEDPIE_\d+_", "", world.get_path_name()).partition(".")[0]


def find_actor(path: str) -> Any:
    """None unless the actor is in a level now. A removed one can be found until it is collected."""
    found = unreal.find_object(None, path) if ":" in path else None
    is_live = isinstance(found, unreal.Actor) and unreal.SystemLibrary.is_valid(found)
    return found if is_live else None


@optional("Selection")
def selection() -> list[Item]:
    actors = () if is_playing() else actor_subsystem().get_selected_level_actors()
    return [
        {"path": each.get_path_name(), "type": type(each).__name__, "label": each.get_actor_label()}
        for each in actors
    ]


def selected_paths() -> list[str]:
    return [item["path"] for item in selection() or ()]


@optional("Selection")
def select(paths: list[str]) -> None:
    """Outside a transaction this leaves no undo step."""
    if not is_playing():
        actors = [actor for path in paths if (actor := find_actor(path))]
        actor_subsystem().set_selected_level_actors(actors)
