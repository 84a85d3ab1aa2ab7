"""Godot's calls that undo may not take back, for the safety checks of both languages."""

from code_exec_service.safety import Rule, rules_for

GODOT_RULES: tuple[Rule, ...] = (
    *rules_for("deletes files", "*.remove_absolute *.move_to_trash DirAccess.remove"),
    *rules_for(
        "starts a process",
        "OS.execute OS.create_instance *.execute_with_pipe *.create_process *.shell_open "
        "*.open_with_program *.shell_show_in_file_manager",
    ),
    *rules_for("kills a process", "OS.kill"),
    *rules_for("ends the editor's process", "*.quit *.restart_editor OS.crash"),
    *rules_for(
        "drops a scene's unsaved edits", "*.reload_scene_from_path *.close_scene", "leaves_level"
    ),
    *rules_for(
        "saves",
        "*.save_scene *.save_scene_as *.save_all_scenes ResourceSaver.save ProjectSettings.save",
        "saves",
    ),
    *rules_for(
        "saves the open scenes",
        "play *.play_main_scene *.play_current_scene *.play_custom_scene",
        "saves",
    ),
)
SAVES_ALL_SCENES = (
    *("save_all_scenes", "play", "play_main_scene", "play_current_scene", "play_custom_scene"),
)
