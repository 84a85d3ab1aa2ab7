"""CPython 3.11 for Windows, run under Wine, because most of Unreal's users are on Windows.

command = [*windows.python(), windows.path(script)]
subprocess.run(command, env=windows.environment(windows.wheels("PySide6-Essentials==6.8.3")))
"""

import hashlib
import os
import platform
import shutil
import sys
from pathlib import Path

from . import CACHE, apt_install, conda_install, run

ROOT = CACHE / "windows"
PYTHON = ROOT / "python"
PREFIX = ROOT / "wine"


def python():
    """Return the words that start the interpreter, or None where it is not installed."""
    wine = shutil.which("wine")
    return [wine, str(PYTHON / "python.exe")] if wine and (PREFIX / ".complete").exists() else None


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
        "WINEDLLOVERRIDES": "mscoree,mshtml=",  # Or Wine offers to download Mono and Gecko.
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


def install():
    if python() or (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return
    apt_install("wine", "wine64")
    conda_install(PYTHON, "--platform", "win-64", "python=3.11")
    if shutil.which("wine") and (PYTHON / "python.exe").exists():
        run("wine", "winecfg", "-v", "win10", env=environment())
        (PREFIX / ".complete").touch()
