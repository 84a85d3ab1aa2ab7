"""python -I -S main.py PROJECT PORT [SWITCH]...

The switches are the editor's command line. Three are the stand-in's own: -fps=N, -ticker for the
callbacks of 5.7, and -nolog. The test's hand listens on PORT.
"""

import gc
import os
import sys
import time
from pathlib import Path

BACKGROUND_FPS = 3


def main(project, port, *switches):
    sys.path.append(str(Path(__file__).parents[1]))
    from stand_in import hand, levels, module
    from stand_in.engine import LogStream, engine
    from stand_in.things import PERFORMANCE

    sys.path.pop()
    os.environ.pop("WAYLAND_DISPLAY", None)  # Whoever runs the tests may have one.
    options = dict(switch.lower().partition("=")[::2] for switch in switches)
    engine.project, engine.command_line = Path(project), " ".join(switches)
    engine.binaries = engine.project.parent / "Engine" / "Binaries" / "Platform"
    engine.python, sys.executable = sys.executable, str(engine.binaries / "UnrealEditor")
    if "-nolog" not in options:
        engine.open_log(_log_file(engine.project, switches))
    unreal = sys.modules["unreal"] = engine.console["unreal"] = module.make_unreal()
    if "-ticker" in options:
        module.add_ticker(unreal)
    sys.stdout, sys.stderr = LogStream(""), LogStream("Error")
    pump_messages = _open_window(engine)
    levels.add_starter_assets()
    levels.editor.open_level(levels.START)
    designer = hand.Hand(int(port))
    _run_start_up_scripts(engine)

    while not engine.quitting:
        began = time.monotonic()
        designer.act()
        if "-run" not in options:  # A commandlet never ticks.
            pump_messages()
            engine.tick_engine()
        if engine.frame % 50 == 0:
            engine.flush_log()
        is_throttled = not engine.in_foreground and PERFORMANCE["bThrottleCPUWhenNotForeground"]
        fps = BACKGROUND_FPS if is_throttled or engine.minimised else int(options.get("-fps", 120))
        time.sleep(max(began + 1 / fps - time.monotonic(), 0))

    for callback in [*engine.at_shutdown.values()]:
        engine.guarded(callback)
    gc.collect()
    engine.log("LogExit", f"Throttle {PERFORMANCE['bThrottleCPUWhenNotForeground']}. Exiting.")
    engine.flush_log()


def _log_file(project, switches):
    """The first editor of a project has its log open, so the second takes another name."""
    if named := [switch[8:] for switch in switches if switch.upper().startswith("-ABSLOG=")]:
        return Path(named[0].strip('"'))
    file = project / "Saved" / "Logs" / f"{project.name}.log"
    is_taken = file.exists() and not file.read_bytes().endswith(b"Exiting.\r\n")
    return file.with_stem(f"{project.name}_2") if is_taken else file


def _open_window(engine):
    if sys.platform != "win32":
        return lambda: None
    from stand_in import windows

    engine.main_window = windows.open_main_window()
    return windows.pump_messages


def _run_start_up_scripts(engine):
    """Every plugin's folder goes on one path, and every script runs in one namespace."""
    folders = [*sorted(engine.project.glob("Plugins/*/Content/Python"))]
    sys.path += map(str, folders)
    began = time.perf_counter()
    for script in filter(Path.exists, (folder / "init_unreal.py" for folder in folders)):
        engine.run_command(script.read_text("utf-8"), str(script))
    engine.start_up_seconds = time.perf_counter() - began


if __name__ == "__main__":
    main(*sys.argv[1:])
