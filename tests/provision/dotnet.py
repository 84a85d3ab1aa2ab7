"""The .NET SDK from conda-forge, unless one is installed, and Mono from Debian."""

import os
import shutil

from . import CACHE, apt_install, conda_install

ROOT = CACHE / "dotnet" / "lib" / "dotnet"


def find():
    """Return the `dotnet` program's path, or None."""
    folder = os.environ.get("DOTNET_ROOT")
    for name in (folder and os.path.join(folder, "dotnet"), ROOT / "dotnet", "dotnet"):
        if name and (found := shutil.which(name)):
            return os.path.realpath(found)
    return None


def install():
    if not find():
        conda_install(CACHE / "dotnet", "dotnet-sdk>=10")
    if not shutil.which("mono"):
        apt_install("mono-runtime", "libmono-system-core4.0-cil")
