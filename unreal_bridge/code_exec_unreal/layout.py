"""Where things are in an installed plugin. The editor reads this at start-up, so it stays light."""

import sys

PLUGIN = "CodeExec"
INIT_SCRIPT = "Content/Python/init_unreal.py"
LAUNCHER = "launch.py"
# Outside Content/Python, which Unreal puts on the one sys.path that all plugins share.
SOURCES = "Python"
LIBRARIES = "Lib"
LOCAL_FOLDER = "CodeExec"  # under the project's Saved

# Another plugin ships a package named `code_exec`, so our copy of it goes by this name.
RUNTIME = "code_exec_runtime"
OWN_PACKAGES = (RUNTIME, "code_exec_service", "code_exec_cli", "code_exec_ui", "code_exec_unreal")

PLATFORM = {"win32": "Win64", "darwin": "Mac"}.get(sys.platform, "Linux")
