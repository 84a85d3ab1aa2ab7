"""The editor's subsystems and function libraries."""

import os
import struct
import zlib
from pathlib import Path

from .engine import engine, reflected
from .levels import dirty_packages, editor, save
from .objects import BlueprintFunctionLibrary, Interface, Object, Subsystem, only, unwrap, wrap
from .things import SELECTION, things, undo_buffer, unique
from .values import (
    Array,
    AssetData,
    HitResult,
    Name,
    StructBase,
    TopLevelAssetPath,
    Vector,
    numbers,
)


@reflected
class EditorActorSubsystem(Subsystem):
    def get_all_level_actors(self):
        actors = editor.level.actors if editor.can_edit() else []
        return wrap([each for each in actors if not each.properties.get("transient")])

    def get_selected_level_actors(self):
        return wrap([each for each in SELECTION["actors"] if each["alive"] and editor.can_edit()])

    def set_selected_level_actors(self, actors_to_select):
        if editor.can_edit():
            SELECTION.modify()
            SELECTION.properties["actors"] = unwrap(actors_to_select)

    def spawn_actor_from_class(self, actor_class, location, rotation=(0, 0, 0), transient=False):
        actor = self._spawn(actor_class.__name__, location, rotation, None)
        if transient:
            actor._thing.properties["transient"] = True
        return actor

    def spawn_actor_from_object(self, object_to_use, location, rotation=(0, 0, 0)):
        return self._spawn("StaticMeshActor", location, rotation, unwrap(object_to_use))

    def destroy_actor(self, actor_to_destroy):
        undo_buffer.begin("Delete Actors")
        if editor.can_edit():
            editor.level.destroy(unwrap(actor_to_destroy))
        undo_buffer.end()

    def _spawn(self, kind, location, rotation, mesh):
        if not editor.can_edit():
            return None
        return wrap(editor.level.spawn(kind, numbers(location), numbers(rotation), mesh))


@reflected
class UnrealEditorSubsystem(Subsystem):
    def get_editor_world(self):
        return wrap(editor.level.world) if editor.can_edit() else None

    def get_game_world(self):
        return wrap(editor.game and editor.game.world)


@reflected
class LevelEditorSubsystem(Subsystem):
    def load_level(self, asset_path):
        editor.open_level(asset_path)

    def save_current_level(self):
        return save(editor.level.package)

    def save_all_dirty_levels(self):
        return all(map(save, dirty_packages(is_map=True)))

    def is_in_play_in_editor(self):
        return editor.game is not None

    def editor_request_begin_play(self):
        engine.after_frames(2, editor.begin_play)

    def editor_request_end_play(self):
        engine.after_frames(2, editor.end_play)

    def get_active_viewport_config_key(self):
        return Name("FourPanes2x2.Viewport 1.Viewport1" * engine.has_viewport)

    def editor_invalidate_viewports(self):
        pass


@reflected
class EditorAssetSubsystem(Subsystem):
    def set_metadata_tag(self, object, tag, value):
        unwrap(object).package.metadata = {tag: value}

    def save_loaded_asset(self, asset_to_save):
        return save(unwrap(asset_to_save).package)

    def delete_loaded_asset(self, asset_to_delete):
        del things[unwrap(asset_to_delete).path]
        undo_buffer.reset()


@reflected
class EditorLoadingAndSavingUtils(Object):
    @classmethod
    def get_dirty_map_packages(cls):
        return wrap(dirty_packages(is_map=True))

    @classmethod
    def get_dirty_content_packages(cls):
        return wrap(dirty_packages(is_map=False))


@reflected
class MaterialEditingLibrary(BlueprintFunctionLibrary):
    @classmethod
    def set_material_instance_scalar_parameter_value(cls, instance, parameter_name, value):
        unwrap(instance).properties[parameter_name] = value

    @classmethod
    def recompile_material(cls, material):
        unwrap(material).properties["compiled"] = unique("shaders")


@reflected
class GameplayStatics(BlueprintFunctionLibrary):
    @classmethod
    def get_real_time_seconds(cls, world_context_object):
        return engine.world_time

    @classmethod
    def get_all_actors_of_class(cls, world_context_object, actor_class):
        in_game = editor.game and unwrap(world_context_object) is editor.game.world
        actors = wrap((editor.game if in_game else editor.level).actors)
        return Array._of(actor for actor in actors if isinstance(actor, actor_class))


@reflected
class SystemLibrary(BlueprintFunctionLibrary):
    @classmethod
    def get_engine_version(cls):
        return "5.6.1-44394996+++UE5+Release-5.6"

    @classmethod
    def get_command_line(cls):
        return engine.command_line

    @classmethod
    def get_frame_count(cls):
        return engine.frame

    @classmethod
    def is_valid(cls, object):
        return unwrap(object)["alive"]

    @classmethod
    def begin_transaction(cls, context, description, primary_object):
        return undo_buffer.begin(description)

    @classmethod
    def end_transaction(cls):
        return undo_buffer.end()

    @classmethod
    def cancel_transaction(cls, index):
        undo_buffer.cancel()

    @classmethod
    def execute_console_command(cls, world_context_object, command):
        engine.log("Cmd", command)
        match command.split():
            case ["TRANSACTION", "UNDO"]:
                undo_buffer.undo()
            case ["TRANSACTION", "REDO"]:
                undo_buffer.redo()
            case ["Log", category, "Log"]:
                engine.muted.discard(category)
            case ["QUIT_EDITOR"]:
                engine.quitting = True
            case ["ACTOR", "HIDE", "SELECTED"]:
                for actor in SELECTION["actors"]:
                    actor.properties["hidden"] = True

    @classmethod
    def quit_editor(cls):
        engine.quitting = True

    @classmethod
    def line_trace_single(
        cls,
        world_context_object,
        start,
        end,
        trace_channel,
        trace_complex,
        actors_to_ignore,
        draw_debug_type,
    ):
        """The ground is flat, at -200."""
        hit = HitResult()
        hit._point = Vector(start.x, start.y, -200)
        return hit if end.z <= -200 <= start.z else None


@reflected
class Paths(BlueprintFunctionLibrary):
    """As in an installed engine, they start from the folder of the editor's program."""

    @classmethod
    def project_dir(cls):
        return _relative("")

    @classmethod
    def project_saved_dir(cls):
        return _relative("Saved")

    @classmethod
    def project_content_dir(cls):
        return _relative("Content")

    @classmethod
    def project_log_dir(cls):
        return _relative("Saved/Logs")

    @classmethod
    def screen_shot_dir(cls):
        return _relative("Saved/Screenshots/Editor")

    @classmethod
    def convert_relative_path_to_full(cls, path):
        return Path(os.path.normpath(engine.binaries / path)).as_posix() + "/" * path.endswith("/")


def _relative(folder):
    return Path(os.path.relpath(engine.project / folder, engine.binaries)).as_posix() + "/"


@reflected
class PackageTools(Object):
    @classmethod
    def package_name_to_filename(cls, package_name):
        return f"../../Content/{package_name.removeprefix('/Engine/')}"


@reflected
class AutomationLibrary(BlueprintFunctionLibrary):
    @classmethod
    def take_high_res_screenshot(cls, res_x, res_y, filename, *, force_game_view=True):
        """The file is written over two later frames, and not at all by a minimised editor."""
        if not engine.has_viewport:
            os._exit(11)
        file, picture = Path(filename), _png(res_x, res_y)
        if not engine.minimised:
            file.parent.mkdir(parents=True, exist_ok=True)
            engine.after_frames(3, lambda: file.write_bytes(picture[:40]))
            engine.after_frames(6, lambda: file.write_bytes(picture))


def _png(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = zlib.compress(bytes((width + 1) * height))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, (b"IHDR" + header, b"IDAT" + pixels, b"IEND"))
    )


@reflected
class AssetRegistry(Interface):
    def get_assets_by_path(self, package_path, recursive=False):
        inside = (each for each in things.values() if each.path.startswith(f"{package_path}/"))
        return Array._of(
            _data(each) for each in inside if "." in each.path and ":" not in each.path
        )

    def get_referencers(self, package_name, reference_options):
        roots = [actor["components"][0] for actor in editor.level.actors]
        used = [
            each for root in roots for each in (root["static_mesh"], *root["override_materials"])
        ]
        is_used = any(each and each.package.path == package_name for each in used)
        return Array._of([Name(editor.level.name)] * (is_used and reference_options._finds_any))


def _data(asset):
    data = AssetData()
    data.package_name, data.asset_name = map(Name, asset.path.split("."))
    data.asset_class_path = TopLevelAssetPath()
    data.asset_class_path.asset_name = Name(asset.kind)
    return data


@reflected
class AssetRegistryHelpers(Object):
    @classmethod
    def get_asset_registry(cls):
        return only(AssetRegistry)


@reflected
class EditorDialog(BlueprintFunctionLibrary):
    @classmethod
    def show_message(cls, title, message, message_type):
        engine.dialogs.append(str(message))
        engine.hold_dialog(0.05)


@reflected
class ScopedEditorTransaction:
    def __init__(self, desc):
        self._title = desc

    def __enter__(self):
        undo_buffer.begin(self._title)
        return self

    def __exit__(self, type, value, traceback):
        undo_buffer.end()

    def cancel(self):
        undo_buffer.cancel()


@reflected
class ScopedSlowTask:
    def __init__(self, work, desc=""):
        pass

    def __enter__(self):
        return self

    def __exit__(self, type, value, traceback):
        pass

    def enter_progress_frame(self, work=1.0):
        engine.hold_dialog(0.05)


@reflected
class ToolMenuEntry(StructBase):
    def __init__(self, name="None", *, type=None):
        self._name, self._kind = name, type.name

    def set_label(self, label):
        self._label = label

    def set_tool_tip(self, tool_tip):
        pass

    def set_icon(self, style_set_name, style_name="None"):
        pass

    def set_string_command(self, type, custom_type, string):
        self._command = string


@reflected
class ToolMenu(Object):
    def add_section(self, section_name, label=""):
        self._sections.setdefault(section_name, {})

    def add_menu_entry(self, section_name, args):
        self._sections[section_name][args._name] = args


@reflected
class ToolMenus(Object):
    @classmethod
    def get(cls):
        return only(cls)

    def extend_menu(self, name):
        menu = ToolMenu()
        menu._sections = engine.menus.setdefault(name, {})
        return menu

    def is_menu_registered(self, name):
        return name in ("LevelEditor.MainMenu.Tools", "LevelEditor.LevelEditorToolBar.PlayToolBar")

    def remove_section(self, menu_name, section):
        engine.menus.get(menu_name, {}).pop(section, None)

    def refresh_all_widgets(self):
        pass
