"""Folders and files that only their owner can read."""

import os
import sys
from pathlib import Path


def user_folder() -> Path:
    """Not taken from XDG variables: MCP clients start their servers without them."""
    if override := os.environ.get("CODE_EXEC_HOME"):
        return Path(override).absolute()
    if sys.platform == "win32":
        return Path.home() / "AppData" / "Local" / "CodeExec"
    return Path.home() / ".local" / "state" / "code-exec"


def make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _restrict_to_owner(folder)


def replace_text(path: Path, text: str, *, durable: bool = True) -> None:
    """A reader sees the old text or the new, never a part; if durable, also after a power cut."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode())
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


if sys.platform == "win32":
    import ctypes

    # The owner and the system have full access, which files inherit; nobody else has any.
    _OWNER_ONLY = "D:P(A;OICI;FA;;;OW)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
    _DACL = 4

    def _restrict_to_owner(folder: Path) -> None:
        security = ctypes.WinDLL("advapi32")
        descriptor = ctypes.c_void_p()
        security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            _OWNER_ONLY, 1, ctypes.byref(descriptor), None
        )
        # This fails on a drive without access lists, where there is nothing better to do.
        security.SetFileSecurityW(str(folder), _DACL, descriptor)
        ctypes.WinDLL("kernel32").LocalFree(descriptor)

else:

    def _restrict_to_owner(folder: Path) -> None:
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
