"""Starting and stopping the plugin. The editor waits for this module, so it imports little."""

import os
import re
import sys
import threading
from importlib import import_module

import unreal

from ..layout import LOCAL_FOLDER, OWN_PACKAGES, SOURCES
from .importing import PackageFinder

TYPE_CHECKING = False  # Importing `typing` would be a good part of the start-up time.
if TYPE_CHECKING:
    from .plugin import Plugin

_WITHOUT_EDITOR = re.compile(
    r"""(?:^|\s)["']?(?:-run=|-game\b|-server\b|\w+Commandlet(?:\s|$))""", re.IGNORECASE
)

current: "Startup | None" = None


class Startup:
    """Imports the plugin on a thread while the editor goes on loading, then starts it in a tick."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.local_folder = os.path.join(full_path(unreal.Paths.project_saved_dir()), LOCAL_FOLDER)
        self.plugin: Plugin | None = None
        self._is_starting = True
        self._error: Exception | None = None
        self._finder = PackageFinder(os.path.join(folder, SOURCES), OWN_PACKAGES, self.local_folder)
        self._finder.install()
        self._importer = threading.Thread(target=self._import, name="code-exec-start", daemon=True)
        self._importer.start()
        self._tick_handle = unreal.register_slate_post_tick_callback(self._tick)
        self._shutdown_handle = unreal.register_python_shutdown_callback(self._shut_down)

    def close(self) -> None:
        unreal.unregister_python_shutdown_callback(self._shutdown_handle)
        unreal.unregister_slate_post_tick_callback(self._tick_handle)
        if self.plugin:
            self.plugin.remove_menus()
        self._shut_down()

    def _import(self) -> None:
        try:
            import_module(".plugin", __package__)
        except Exception as error:
            self._error = error

    def _tick(self, delta: float) -> None:
        if self.plugin:
            self.plugin.tick()
        elif self._is_starting and not self._importer.is_alive():
            self._is_starting = False
            self._start_plugin()

    def _start_plugin(self) -> None:
        try:
            if self._error:
                raise self._error
            from .plugin import Plugin

            self.plugin = Plugin(self.folder, self.local_folder)
        except Exception as error:
            unreal.log_error(f"Code Exec: it could not start: {type(error).__name__}: {error}")
            stop()

    def _shut_down(self) -> None:
        """When the editor quits, Slate and the menus may be gone by now."""
        self._is_starting = False
        self._importer.join()
        plugin, self.plugin = self.plugin, None
        if plugin:
            plugin.close()


def start(folder: str) -> None:
    """Start the plugin in `folder`, in place of one that is running."""
    global current
    # Studios reload their tools by dropping modules, which this reference outlasts.
    vars(sys).get("_stop_code_exec", stop)()
    vars(sys)["_stop_code_exec"] = stop
    if unreal.is_editor() and not _WITHOUT_EDITOR.search(unreal.SystemLibrary.get_command_line()):
        current = Startup(folder)


def stop() -> None:
    global current
    stopping, current = current, None
    if stopping:
        stopping.close()


def running_plugin() -> "Plugin":
    if current is None or current.plugin is None:
        raise RuntimeError("Code Exec is not running. The Output Log says why.")
    return current.plugin


def full_path(path: str) -> str:
    """The engine's paths may start from the folder of its program."""
    return os.path.normpath(str(unreal.Paths.convert_relative_path_to_full(path)))
