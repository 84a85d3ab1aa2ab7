"""Every CPython that the runtime supports: from PATH, from pyenv, or else from conda-forge."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

from . import CACHE, conda_install

VERSIONS = ["3.10", "3.11", "3.12", "3.13"]


@functools.cache
def find(version):
    """Return the interpreter's path, or None."""
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    in_pyenv = sorted(pyenv.glob(f"versions/{version}.*/bin/{name}"))
    for candidate in [*in_pyenv, name, CACHE / name / "bin" / name]:
        # A pyenv shim is on PATH even when its version is not selected, and then it fails.
        found = shutil.which(candidate)
        if (
            found
            and not subprocess.run([found, "-c", "import ctypes"], capture_output=True).returncode
        ):
            return os.fspath(found)
    return None


def install():
    for version in VERSIONS:
        if not find(version):
            conda_install(CACHE / f"python{version}", f"python={version}")
    find.cache_clear()
