"""A virtual environment with this checkout and its development packages."""

import hashlib
import importlib.util
import os
import sys

from . import CACHE, CHECKOUT, apt_install, run


def install():
    """Return the folder of the environment's programs."""
    folder = CACHE / f"venv-{hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:8]}"
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    wanted = (CHECKOUT / "pyproject.toml").read_bytes()
    installed = folder / "installed.toml"
    apt_install("git")
    if not installed.exists():
        if importlib.util.find_spec("ensurepip") is None:
            apt_install("python3-venv")
        run(sys.executable, "-m", "venv", folder)
    if not installed.exists() or installed.read_bytes() != wanted:
        run(scripts / "python", "-m", "pip", "install", "-e", f"{CHECKOUT}[dev,dotnet]")
        installed.write_bytes(wanted)
    return scripts
