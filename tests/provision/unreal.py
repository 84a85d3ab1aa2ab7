"""Unreal's API stub, and our plugin with its packages, which take a minute to fetch.

The plugins are made by the real commands, and again whenever what decides their packages changes.
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from . import CACHE, CHECKOUT, run, windows

ROOT = CACHE / "unreal"
_DECIDING = ["libraries.py", "receipt.py", "layout.py"]
# Newer ones need Windows' own ICU, and complex numbers in its C library.
_NEWEST_THAT_WINE_RUNS = "PySide6-Essentials<6.10\nnumpy<2\n"


def stub():
    """Return the text of the Python API of Unreal 5.6. It is never importable."""

    def fetch(draft):
        run(sys.executable, "-m", "pip", "install", "--no-compile", "-t", draft, "unreal-stub==0.3")

    return (_made_once("stub-0.3", fetch) / "unreal" / "unreal.py").read_text("utf-8")


def installed_project():
    """Return a project on which `code-exec install` has run. Its own code may be out of date."""

    def make(draft):
        (draft / "Cached.uproject").write_text("{}")
        run(_command(), "install", draft)
        if not (draft / "Plugins" / "CodeExec" / "Lib").is_dir():
            raise SystemExit("`code-exec install` could not fetch the plugin's packages.")

    return _made_once(f"project-{_key()}", make)


def unzipped_for_windows():
    """Return a project into which the plugin's zip for Windows was unzipped."""

    def make(draft):
        constraints, archive = draft / "constraints.txt", draft / "CodeExec.zip"
        constraints.write_text(_NEWEST_THAT_WINE_RUNS)
        environment = os.environ | {"PIP_CONSTRAINT": str(constraints)}
        run(_command(), "plugin-zip", archive, "--platform", "Win64", env=environment)
        shutil.unpack_archive(archive, draft / "Plugins")
        archive.unlink()

    return _made_once(f"windows-{_key()}", make)


def install():
    stub()
    installed_project()
    if windows.python():
        unzipped_for_windows()


def _command():
    return shutil.which("code-exec", path=Path(sys.executable).parent) or "code-exec"


def _key():
    sources = [CHECKOUT / "unreal_bridge" / "code_exec_unreal" / name for name in _DECIDING]
    dependencies = (CHECKOUT / "pyproject.toml").read_bytes().partition(b"[project.optional")[0]
    dependencies += _NEWEST_THAT_WINE_RUNS.encode()
    return hashlib.sha256(dependencies + b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]


def _made_once(name, make):
    folder = ROOT / name
    if not folder.exists():
        draft = ROOT / f"draft-{os.getpid()}"
        draft.mkdir(parents=True)
        try:
            make(draft)
            if not folder.exists():  # A test in another process may have got there first.
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder
