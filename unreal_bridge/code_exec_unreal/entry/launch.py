"""The `code-exec` command on Unreal's own Python: `python -I launch.py mcp`."""

import os
import runpy
import site
import sys


def main() -> None:
    plugin = os.path.dirname(os.path.abspath(__file__))
    sys.path.insert(0, os.path.join(plugin, "Python"))
    sys.dont_write_bytecode = True  # The plugin's folder is under version control.
    from code_exec_service.folders import user_folder
    from code_exec_unreal.layout import LIBRARIES, PLATFORM

    sys.pycache_prefix, sys.dont_write_bytecode = str(user_folder() / "bytecode"), False
    libraries = os.path.join(plugin, LIBRARIES, PLATFORM)
    sys.path.insert(1, libraries)  # ahead of whatever a studio has put into Unreal's Python
    site.addsitedir(libraries)  # pywin32 sets itself up in a .pth file
    try:
        runpy.run_module("code_exec_cli")
    except ModuleNotFoundError as error:
        sys.exit(f"{error.name} is missing from {libraries}. Install the plugin again.")


if __name__ == "__main__":
    main()
