"""The installed .NET SDK, whose compiler builds the console host and every snippet."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from code_exec.contract import Refusal

HOST_SOURCE = Path(__file__).with_name("CodeExecHost.cs")
OLDEST_SDK = 8
USUAL_ROOTS = (
    "~/.dotnet",
    "/usr/share/dotnet",
    "/usr/lib/dotnet",
    "/usr/local/share/dotnet",
    "C:/Program Files/dotnet",
)


@dataclass(frozen=True)
class Sdk:
    root: Path
    folder: Path

    @property
    def dotnet(self) -> Path:
        return self.root / ("dotnet.exe" if os.name == "nt" else "dotnet")

    @property
    def roslyn(self) -> Path:
        return self.folder / "Roslyn" / "bincore"

    @property
    def runtime_config(self) -> Path:
        """Names the runtime that came with this SDK."""
        return self.roslyn / "csc.runtimeconfig.json"

    def reference_files(self, suffix: str) -> list[Path]:
        """The framework's reference assemblies (`.dll`) or their documentation (`.xml`)."""
        major = self.folder.name.partition(".")[0]
        packs = self.root.glob(f"packs/Microsoft.NETCore.App.Ref/{major}.*")
        return [file for pack in _newest_first(packs)[:1] for file in pack.glob(f"ref/*/*{suffix}")]

    def compile(
        self, output: Path, sources: Sequence[Path], references: Sequence[Path], *options: str
    ) -> None:
        """Run csc itself: it needs no project, no package feed and no server that stays behind."""
        arguments = [
            *("-nologo", "-nostdlib", "-optimize", "-utf8output", f'-out:"{output}"', *options),
            *(f'-reference:"{path}"' for path in references),
            *(f'"{path}"' for path in sources),
        ]
        # A command line with every reference is too long for Windows.
        listing = output.with_suffix(".rsp")
        listing.write_text("\n".join(arguments), encoding="utf-8")
        done = subprocess.run(
            [self.dotnet, self.roslyn / "csc.dll", "-noconfig", f"@{listing}"],
            env=os.environ | {"DOTNET_CLI_TELEMETRY_OPTOUT": "1"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        listing.unlink()
        if done.returncode:
            raise Refusal(
                "NotAvailable", f"{output.name} did not build:\n{done.stdout}{done.stderr}"
            )

    def build_program(self, output: Path, sources: Sequence[Path], *options: str) -> None:
        """Build a .NET program that embeds the host class. `dotnet OUTPUT` runs it."""
        references = self.reference_files(".dll")
        self.compile(output, [*sources, HOST_SOURCE], references, *options)
        config = json.loads(self.runtime_config.read_bytes())
        del config["runtimeOptions"]["configProperties"]  # those are the compiler's own
        output.with_suffix(".runtimeconfig.json").write_text(json.dumps(config), encoding="utf-8")


def find_sdk() -> Sdk:
    """The newest SDK under DOTNET_ROOT if that is set, or else where .NET is installed."""
    if chosen := os.environ.get("DOTNET_ROOT"):
        roots = [Path(chosen)]
    else:
        on_path = shutil.which("dotnet")
        roots = [Path(on_path).resolve().parent] if on_path else []
        roots += (Path(root).expanduser() for root in USUAL_ROOTS)
    for root in roots:
        for folder in _newest_first(root.glob("sdk/[0-9]*")):
            sdk = Sdk(root.absolute(), folder.absolute())
            if _version(folder)[0] >= OLDEST_SDK and sdk.runtime_config.exists():
                return sdk
    where = f"in DOTNET_ROOT ({chosen})" if chosen else "on PATH or in the usual folders"
    raise Refusal(
        "NotAvailable",
        f"C# needs the .NET SDK {OLDEST_SDK} or later, and there is none {where}. Install it "
        "from https://dotnet.microsoft.com/download, or set DOTNET_ROOT to its folder.",
    )


def _newest_first(folders: Iterable[Path]) -> list[Path]:
    return sorted(folders, key=_version, reverse=True)


def _version(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)[:3]]
