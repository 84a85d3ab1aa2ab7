"""The functions of the `unreal` module. Logging is allowed on any thread."""

import sys

from .engine import engine, native
from .objects import only, wrap
from .things import things
from .values import SlateParentWindowSearchMethod, Text

translations = {}  # by key


def log(arg):
    _log(arg, "")


def log_warning(arg):
    _log(arg, "Warning")


def log_error(arg):
    _log(arg, "Error")


def _log(arg, verbosity):
    if text := str(arg):
        engine.log("LogPython", text, verbosity)


def log_flush():
    engine.flush_log()


def is_editor():
    return "-game" not in engine.command_line.split()


def get_interpreter_executable_path():
    return engine.python


def NSLOCTEXT(ns, key, source):
    return Text(translations.get(key, source))


@native
def get_editor_subsystem(subsystem):
    return only(subsystem)


@native
def new_object(type):
    return type()


@native
def find_object(outer, name):
    return wrap(things.get(name))


@native
def load_object(outer, name):
    return wrap(things.get(name))


@native
def load_asset(name):
    path = name if "." in name else f"{name}.{name.rpartition('/')[2]}"
    if path not in things:
        engine.log("LogUObjectGlobals", f"Failed to find object 'Object {path}'", "Warning")
    return wrap(things.get(path))


@native
def parent_external_window_to_slate(
    external_window_handle, parent_search_method=SlateParentWindowSearchMethod.ACTIVE_WINDOW
):
    engine.owned_windows.append([int.__int__(external_window_handle), parent_search_method.name])
    if sys.platform == "win32":
        from .windows import set_owner

        set_owner(external_window_handle, engine.main_window)


def _register(callbacks, callback):
    callbacks[handle := object()] = callback
    return handle


def register_slate_pre_tick_callback(callable, /):
    return _register(engine.pre_tick, callable)


def register_slate_post_tick_callback(callable, /):
    return _register(engine.post_tick, callable)


def unregister_slate_post_tick_callback(handle, /):
    del engine.post_tick[handle]


def register_python_shutdown_callback(callable, /):
    return _register(engine.at_shutdown, callable)


def unregister_python_shutdown_callback(handle, /):
    del engine.at_shutdown[handle]
