"""Fetching the panel's and the MCP server's packages, built for the editor's Python."""

import importlib.metadata
import platform as machine
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from code_exec.contract import Refusal

from .layout import LIBRARIES

PYTHON = "3.11"  # of Unreal 5.4 to 5.8
_WANTED = {"click", "mcp", "pygments", "pyqtgraph", "pyside6-essentials", "qtawesome"}
_MAC_CHIP = "x86_64" if (sys.platform, machine.machine()) == ("darwin", "x86_64") else "arm64"
# pip's tags for each platform, then its sys.platform, platform.system() and os.name.
_TARGETS = {
    "Win64": (["win_amd64"], "win32", "Windows", "nt"),
    "Mac": ([f"macosx_14_0_{_MAC_CHIP}"], "darwin", "Darwin", "posix"),
    "Linux": (
        ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 35))],
        "linux",
        "Linux",
        "posix",
    ),
}
# Qt Quick and the developer's tools are half of the size, and have the paths that Windows finds
# too long.
_UNUSED = re.compile(
    r"bin/|.*\.pyi$|numpy/.*\b(tests|include)/|pyqtgraph/examples/"
    r"|PySide6/(Qt/)?(qml|translations|metatypes|include|typesystems|glue|scripts|doc|libexec)/"
    r"|PySide6/(.*/)?(lib)?(Qt6?(Quick|Qml|Labs|Designer)|qml|designer|linguist|assistant|lupdate)"
)


def requirements() -> list[str]:
    try:
        declared = importlib.metadata.requires("code-exec-editor") or []
    except importlib.metadata.PackageNotFoundError:
        raise Refusal(
            "NotAvailable", "Only the `code-exec` command that pip installed can make the plugin."
        ) from None
    return [line for line in declared if canonicalize_name(Requirement(line).name) in _WANTED]


def fetch(platform: str, scratch: Path) -> dict[str, Path]:
    """Fill an empty folder, and return its files by their path in the plugin."""
    wanted = requirements()
    print(f"Fetching Qt and the MCP server's packages for {platform}...", file=sys.stderr)
    while wanted:
        _pip_install(wanted, platform, scratch)
        # pip reads conditions such as `sys_platform == "win32"` as of the Python that runs it.
        missing = sorted(set(_missing(platform, scratch)))
        if missing == wanted:
            raise Refusal("NotAvailable", f"pip did not install {', '.join(missing)}.")
        wanted = missing
    found = {path.relative_to(scratch).as_posix(): path for path in sorted(scratch.rglob("*"))}
    return {
        f"{LIBRARIES}/{platform}/{name}": path
        for name, path in found.items()
        if path.is_file() and not _UNUSED.match(name)
    }


def _pip_install(wanted: list[str], platform: str, folder: Path) -> None:
    command = [sys.executable, "-P", "-m", "pip", "install", "--quiet", "--no-input"]
    command += ["--no-compile", "--only-binary", ":all:", "--python-version", PYTHON]
    command += [f"--platform={tag}" for tag in _TARGETS[platform][0]]
    command += ["--no-user", "--target", str(folder), *wanted]
    pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if pip.returncode:
        cause = pip.stderr.strip().rpartition("\n")[2]
        raise Refusal("NotAvailable", f"pip could not fetch the packages for {platform}: {cause}")


def _missing(platform: str, folder: Path) -> Iterator[str]:
    _, name, system, family = _TARGETS[platform]
    target = {"sys_platform": name, "platform_system": system, "os_name": family, "extra": ""}
    target |= {"python_version": PYTHON, "python_full_version": f"{PYTHON}.8"}
    installed = [importlib.metadata.Distribution.at(path) for path in folder.glob("*.dist-info")]
    names = {canonicalize_name(distribution.name) for distribution in installed}
    for distribution in installed:
        for needed in map(Requirement, distribution.requires or ()):
            applies = needed.marker is None or needed.marker.evaluate(target)
            if applies and canonicalize_name(needed.name) not in names:
                needed.marker = None
                yield str(needed)
