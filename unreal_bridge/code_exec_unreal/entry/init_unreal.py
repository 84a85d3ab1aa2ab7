# Starts Code Exec. Unreal runs this file in the namespace that its console and all plugins share,
# so it leaves nothing there, not even a docstring.


def _start_code_exec(script: str) -> None:
    import os
    import sys

    import unreal

    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        unreal.log_warning("Code Exec: it needs Unreal 5.4 or newer, and has not started.")
        return
    plugin = os.path.abspath(os.path.join(script, "..", "..", ".."))
    sources, writes_no_bytecode = os.path.join(plugin, "Python"), sys.dont_write_bytecode
    sys.path.insert(0, sources)
    sys.dont_write_bytecode = True  # The plugin's folder is under version control.
    try:
        from code_exec_unreal.editor import startup
    finally:
        sys.path.remove(sources)
        sys.dont_write_bytecode = writes_no_bytecode
    startup.start(plugin)


try:
    _start_code_exec(__file__)
finally:
    del _start_code_exec
