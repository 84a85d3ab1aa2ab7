"""`code-exec serve --dotnet`: a console program that embeds the host class."""

import contextlib
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from code_exec_service.folders import make_private, user_folder

from .sdk import HOST_SOURCE, Sdk, find_sdk

PROGRAM = Path(__file__).with_name("console") / "Program.cs"
ASSEMBLY = "CodeExec.Console.dll"


def serve(project: Path) -> int:
    sdk = find_sdk()
    command = [str(sdk.dotnet), str(_built_host(sdk)), str(project.resolve()), sys.executable]
    print(f"The .NET host starts for {project.resolve()}. Ctrl+C ends it.", file=sys.stderr)
    sys.stderr.flush()
    if os.name == "posix":
        os.execv(command[0], command)  # so that whatever ends this process ends the host
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 0


def _built_host(sdk: Sdk) -> Path:
    """Build once for each SDK and version of the sources."""
    sources = b"".join(path.read_bytes() for path in (PROGRAM, HOST_SOURCE))
    builds = user_folder() / "dotnet"
    folder = builds / hashlib.sha256(bytes(sdk.folder) + sources).hexdigest()[:16]
    if not folder.exists():
        make_private(user_folder())
        make_private(builds)
        with tempfile.TemporaryDirectory(dir=builds) as scratch:
            draft = Path(scratch, "host")
            draft.mkdir()
            sdk.build_program(draft / ASSEMBLY, [PROGRAM])
            with contextlib.suppress(OSError):  # another `serve` was quicker
                draft.rename(folder)
    return folder / ASSEMBLY
