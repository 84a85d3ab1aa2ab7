"""CPython 3.11 for Windows, run under Wine, because most of Unreal's users are on Windows.

command = [*windows.python(), windows.path(script)]
subprocess.run(command, env=windows.environment(windows.wheels("PySide6-Essentials==6.8.3")))
"""

import contextlib
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from . import CACHE, ON_DEBIAN, conda_install, run, run_as_root, sid

ROOT = CACHE / "windows"
PYTHON = ROOT / "python"
PREFIX = ROOT / "prefix"
# Debian 12's own Wine runs neither Qt's Windows plugin nor the MCP server's pydantic.
WINE = sid.ROOT / "usr/lib/x86_64-linux-gnu/wine/wine"


def python():
    """Return the words that start the interpreter, or None where it is not installed."""
    return [str(WINE), str(PYTHON / "python.exe")] if (PREFIX / ".complete").exists() else None


def path(local):
    """Return a file's name as Windows programs know it."""
    return "Z:" + str(Path(local).absolute()).replace("/", "\\")


def environment(*import_folders):
    """Return the variables for `python()`, with the given folders on its `sys.path`."""
    return {
        **os.environ,
        "LC_ALL": "C.UTF-8",  # Wine reads file names in the locale's encoding.
        "PYTHONPATH": ";".join(path(folder) for folder in import_folders),
        "WINEDEBUG": "-all",
        # Or Wine offers to download Mono and Gecko, and waits in a dialog after a crash.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=",
        "WINEPATH": path(PYTHON / "Library/bin"),
        "WINEPREFIX": str(PREFIX),
    }


def wheels(*requirements):
    """Return a cached folder that holds these packages, built for Windows."""
    folder = ROOT / f"wheels-{hashlib.sha256(repr(requirements).encode()).hexdigest()[:8]}"
    if not folder.exists():
        draft = folder.with_suffix(f".{os.getpid()}")
        target = ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary", ":all:"]
        run(sys.executable, "-m", "pip", "install", *target, "--target", draft, *requirements)
        try:
            draft.rename(folder)
        except OSError:  # A test in another process got there first.
            shutil.rmtree(draft)
    return folder


@contextlib.contextmanager
def own_session(folder, display):
    """Yield the variables for a Wine that shows windows. A session has one screen, its first's."""

    def link_or_copy(source, target):  # Wine writes its registry in place.
        with contextlib.suppress(OSError):
            if not source.endswith(".reg"):
                return os.link(source, target)
        return shutil.copy2(source, target)

    shutil.copytree(PREFIX, folder / "prefix", symlinks=True, copy_function=link_or_copy)
    variables = environment() | {"WINEPREFIX": str(folder / "prefix"), "DISPLAY": display}
    try:
        yield variables
    finally:
        subprocess.run([WINE.with_name("wineserver"), "--kill"], env=variables)


def install():
    if python() or not ON_DEBIAN or platform.machine() != "x86_64":
        return
    conda_install(PYTHON, "--platform", "win-64", "python=3.11")
    if (PYTHON / "python.exe").exists():
        sid.install("wine64", "fonts-wine")
        for program in (WINE, WINE.with_name("wineserver")):
            sid.link_to_own_libraries(program)
        # Outside its root, the server looks for its code pages one folder too deep.
        run_as_root("ln", "-sfn", ".", sid.ROOT / "usr/share/wine/wine")
        run(WINE, "winecfg", "-v", "win10", env=environment())
        run(WINE.with_name("wineserver"), "--wait", env=environment())  # It saves as it ends.
        (PREFIX / ".complete").touch()
