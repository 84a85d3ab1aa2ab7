"""What a call into the engine may do, by its name. What is not known to be harmless is an edit."""

import functools
import re
from enum import Enum, auto

# Nothing in these changes a level or an asset.
HARMLESS_CLASSES = [
    *("AssetEditorSubsystem", "AssetRegistry", "AssetRegistryHelpers", "AutomationLibrary"),
    *("EditorDialog", "EditorFilterLibrary", "GuidLibrary", "MathLibrary", "PackageTools"),
    *("Paths", "StringLibrary", "SystemLibrary", "TextLibrary", "ToolMenu", "ToolMenus"),
]
EXCEPT_IN_HARMLESS_CLASSES = re.compile(
    r"execute_console_command|move_component_to|transact_object|\w*editor_property"
)
# These make, move and delete assets' files, whichever objects they are given.
ASSET_MANAGERS = "AssetTools", "EditorAssetLibrary", "EditorAssetSubsystem"
# They are no objects, and yet their methods may edit one.
EDITING_VALUES = "MovieSceneBindingProxy", "DelegateBase", "MulticastDelegateBase"


class Effect(Enum):
    NONE = auto()
    SAVES = auto()
    SELECTS = auto()
    RECORDS = auto()  # for undo, ahead of an edit
    PLACES = auto()
    FILES = auto()  # an actor in the Outliner
    DRESSES = auto()  # a mesh component. All that these three do is in a snapshot.
    POPULATES = auto()  # adds or removes actors, which the engine records
    SETS = auto()  # something of its one subject
    UNKNOWN = auto()


_NAMES = {
    Effect.NONE: (
        r"(?!\w*_or_(add|create|begin)|evaluate_terminal|compute_polygon)"
        r"(k2_|blueprint_|editor_|try_)?"
        r"(get|is|has|find|does|are|can|should|supports|was|num|contains|list|query|gather|to|as"
        r"|conv|cast|compute|evaluate|predict|suggest|project|deproject|export(?!_anim)|parse|compare"
        r"|equal|not_equal|draw_debug|check_?out|sync_browser)(_\w+)?"
        r"|\w*_(has_tag|is_a|exists?)|(line|box|sphere|capsule)_(trace|overlap)_\w+"
        r"|static_class|generated_class|load_asset|load_blueprint_class|create_unique_asset_name"
        r"|(convert|divide)_spline_\w+|acquire_editor_element_handle|current_provider"
        r"|last_error_msg|copy|(add|bind|remove)_callable(_unique)?"
        # The view, and play.
        r"|editor_(invalidate_viewports|set_viewport_realtime|set_game_view)"
        r"|set_level_viewport_camera_info|set_exact_camera_view|(eject_)?pilot_level_actor"
        r"|editor_(request_)?(begin_play|end_play|play_simulate)|open_editor_for_assets"
    ),
    Effect.SAVES: (
        r"save_(loaded_assets?|asset|directory|current_level|all_dirty_levels|map|\w*packages\w*)"
    ),
    Effect.SELECTS: (
        r"select_(nothing|all|all_children|actors_in_\w+)|invert_selection"
        r"|set_selected_level_actors|\w+_actor_selection_\w+"
    ),
    Effect.RECORDS: r"modify|transact_object",
    Effect.PLACES: (
        r"(set|add)_(actor_|(actor_)?(relative|world|local)_)"
        r"(location|rotation|location_and_rotation|offset|scale3d|transform)"
    ),
    Effect.FILES: r"set_actor_label|set_folder_path|attach_to_actor|detach_from_actor",
    Effect.DRESSES: r"set_static_mesh|set_material",
    Effect.POPULATES: (
        r"spawn_actor_from_\w+|(destroy|duplicate|convert)_actors?|\w+_selected_actors"
    ),
    Effect.SETS: r"(set|add|remove|clear|reset|toggle|enable|disable|update)_\w+",
}
_PATTERNS = {effect: re.compile(names) for effect, names in _NAMES.items()}
_PROPERTIES = {
    **dict.fromkeys(("relative_location", "relative_rotation", "relative_scale3d"), Effect.PLACES),
    **dict.fromkeys(("static_mesh", "override_materials"), Effect.DRESSES),
}
# A variable such as `r.Shadow.Quality 2`, or a command that only looks.
_LOOKING = re.compile(
    r"\s*(\w+\.[\w.]+|stat|show|viewmode|highresshot|shot|log|obj\s+(list|dump|refs)|get|getall"
    r"|memreport|profilegpu|camera\s+align)(\s[^|]*)?",
    re.IGNORECASE,
)


@functools.cache
def of_call(name: str) -> Effect:
    matching = (effect for effect, pattern in _PATTERNS.items() if pattern.fullmatch(name))
    return next(matching, Effect.UNKNOWN)


@functools.cache
def may_edit(name: str) -> bool:
    """It is asked of every method in the API, for which `of_call` would take a few frames."""
    return not _PATTERNS[Effect.NONE].fullmatch(name)


def of_write(name: str) -> Effect:
    """To the property of this name."""
    return _PROPERTIES.get(python_name(name), Effect.SETS)


def of_command(command: str) -> Effect:
    return Effect.NONE if _LOOKING.fullmatch(command) else Effect.UNKNOWN


def python_name(name: str) -> str:
    """`K2_SetActorLocation` as `set_actor_location`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.removeprefix("K2_")).lower()
