"""Unreal's calls that undo cannot take back."""

import ast
import re
from collections.abc import Callable

from code_exec_service.safety import STANDARD_RULES, Rule, rules_for
from code_exec_service.safety.python_check import Kind

_CONSOLE = "*.execute_console_command"
# The reason, its kind, the methods of any class, and the console commands that do the same.
_CALLS: list[tuple[str, Kind, str, str]] = [
    (
        "deletes assets",
        "destructive",
        "delete_asset delete_directory delete_loaded_asset delete_loaded_assets",
        "",
    ),
    ("replaces assets and deletes them", "destructive", "consolidate_assets", ""),
    (
        "discards local changes in source control",
        "destructive",
        "revert_file revert_files revert_and_reload_packages",
        "",
    ),
    (
        "deletes files in source control",
        "destructive",
        "mark_file_for_delete mark_files_for_delete",
        "",
    ),
    ("overwrites files from source control", "destructive", "sync_file sync_files", ""),
    ("submits files to source control", "destructive", "check_in_file check_in_files", ""),
    (
        "quits the editor",
        "destructive",
        "quit_editor",
        r"quit_editor|close_slate_mainframe|quit|exit|debug\s+\w*(crash|gpf|fatal|assert)\w*",
    ),
    (
        "closes the open level",
        "leaves_level",
        "load_level new_level new_level_from_template load_map new_blank_map "
        "new_map_from_template remove_level_from_world",
        r"map\s+(load|new)",
    ),
    ("drops what is loaded", "leaves_level", "reload_packages unload_packages", ""),
    (
        "saves to disk",
        "saves",
        "save_asset save_directory save_loaded_asset save_loaded_assets save_current_level "
        "save_all_dirty_levels save_dirty_packages save_dirty_packages_with_dialog save_map "
        "save_packages save_packages_with_dialog rename_asset rename_assets rename_directory "
        "rename_loaded_asset new_level new_level_from_template",
        r"obj\s+savepackage",
    ),
]


def _has_text(pattern: str) -> Callable[[ast.Call], bool]:
    """Whether a string among the call's arguments matches, from its start."""
    matches = re.compile(pattern, re.IGNORECASE).match

    def test(call: ast.Call) -> bool:
        constants = (node.value for node in ast.walk(call) if isinstance(node, ast.Constant))
        return any(isinstance(text, str) and matches(text) for text in constants)

    return test


def _rules() -> list[Rule]:
    rules = []
    for reason, kind, names, commands in _CALLS:
        rules += rules_for(reason, " ".join(f"*.{name}" for name in names.split()), kind)
        # `call_method` takes the C++ name, such as "DeleteAsset".
        by_string = _has_text(f"({'|'.join(names.split())})$".replace("_", "_?"))
        rules.append(Rule("*.call_method", reason, kind, by_string))
        if commands:
            among_others = rf"(.*\|)?\s*({commands})([\s|]|$)"  # In play, `|` separates commands.
            rules.append(Rule(_CONSOLE, reason, kind, _has_text(among_others)))
    return rules


UNREAL_RULES = (*STANDARD_RULES, *_rules())
