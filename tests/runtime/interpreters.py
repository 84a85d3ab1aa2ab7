"""Starting each interpreter that the runtime supports."""

import os
import subprocess

import pytest

from tests.provision import CACHE, CHECKOUT, pythons, windows

NAMES = [*pythons.VERSIONS, "windows"]


def launch(name, *arguments, **options):
    """Start `python ARGUMENTS` with the checkout importable. Return None if it is not installed."""
    if name == "windows":
        command, environment = windows.python(), windows.environment(CHECKOUT)
    else:
        python = pythons.find(name)
        command, environment = python and [python], {**os.environ, "PYTHONPATH": str(CHECKOUT)}
    # Hundreds of processes start here; compiling the same modules in each would take minutes.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment["PYTHONPYCACHEPREFIX"] = path(name, CACHE / "bytecode")
    return command and subprocess.Popen([*command, *arguments], env=environment, **options)


def require(process, name):
    return process or pytest.skip(f"Python ({name}) is not installed; tests/run.py installs it")


def path(name, local):
    return windows.path(local) if name == "windows" else str(local)
