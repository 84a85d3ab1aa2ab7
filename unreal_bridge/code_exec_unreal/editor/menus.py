"""The entries in the Tools menu and the toolbar, and what each does."""

import json
from concurrent.futures import Future
from typing import Any

import unreal

from code_exec_service.client import Client
from code_exec_service.folders import replace_text

from ..layout import LIBRARIES, PLATFORM
from .dialogs import REINSTALL, tell
from .features import optional
from .launcher import command_line
from .startup import running_plugin

FEATURE = "The menu"
TOOLS = "LevelEditor.MainMenu.Tools"
TOOLBAR = "LevelEditor.LevelEditorToolBar.PlayToolBar"
SECTION = "CodeExec"
SELF_TEST_MS = 180_000
# The function in this module, the label and the tooltip.
_OPEN = "open_panel", "Code Exec", "Write snippets, and see, replay or undo what agents ran"
_ENTRIES = (
    _OPEN,
    ("connect_agent", "Connect an agent", "Show the entry for your MCP client"),
    ("run_self_test", "Self-test", "Check each feature in this editor. The level stays as it is"),
)


@optional(FEATURE)
def add() -> None:
    menus = unreal.ToolMenus.get()
    for name, kind, entries in (
        (TOOLS, unreal.MultiBlockType.MENU_ENTRY, _ENTRIES),
        (TOOLBAR, unreal.MultiBlockType.TOOL_BAR_BUTTON, [_OPEN]),
    ):
        menu = menus.extend_menu(name)
        menu.add_section(SECTION, "Code Exec")
        for function, label, tip in entries:
            entry = unreal.ToolMenuEntry(name=f"{SECTION}_{function}", type=kind)
            entry.set_label(label)
            entry.set_tool_tip(tip)
            entry.set_icon("EditorStyle", "Log.TabIcon")
            # An expression, which leaves no name in the namespace of the console.
            command = f"__import__('sys').modules['{__name__}'].{function}()"
            entry.set_string_command(unreal.ToolMenuStringCommandType.PYTHON, "", command)
            menu.add_menu_entry(SECTION, entry)
    menus.refresh_all_widgets()


@optional(FEATURE)
def remove() -> None:
    menus = unreal.ToolMenus.get()
    for name in (TOOLS, TOOLBAR):
        menus.remove_section(name, SECTION)
    menus.refresh_all_widgets()


def open_panel() -> None:
    running_plugin().panel.open()


def connect_agent() -> None:
    plugin = running_plugin()
    if not (plugin.folder / LIBRARIES / PLATFORM / "mcp").is_dir():
        tell(f"The MCP server's packages for {PLATFORM} are missing. {REINSTALL}")
        return
    program, *arguments = command_line(plugin.folder, "mcp", "--editor", str(plugin.host.project))
    servers = {"mcpServers": {"code-exec": {"command": program, "args": arguments}}}
    entry, file = json.dumps(servers, indent=2), plugin.host.local_folder / "mcp.json"
    try:
        replace_text(file, entry)
        copy = str(file)
    except OSError:  # The project is read-only.
        copy = "the Output Log"
    tell(f"Add this to your MCP client's settings. It is also in {copy}.\n\n{entry}")


def run_self_test() -> None:
    plugin = running_plugin()
    client = Client(plugin.service.editor, "self-test", designer=True)

    def report(answer: Future[Any]) -> None:
        client.close()
        error = answer.exception() or answer.result()["error"]
        if error:
            tell(f"The self-test could not run: {error}")
        else:
            tell("\n".join(map(_verdict, answer.result()["result"])))

    code = plugin.host.self_test()
    sent = client.request("execute", code=code, purpose="Self-test", timeoutMs=SELF_TEST_MS)
    sent.add_done_callback(lambda answer: plugin.chores.append(lambda: report(answer)))


def _verdict(check: dict[str, Any]) -> str:
    return f"{'pass' if check['passed'] else 'FAIL'}  {check['name']}: {check['detail']}"
