"""The assembly that runs and guards snippets in the host. It is compiled for the host's own
framework and sent over the link, so that a program embeds only the class that loads it."""

import secrets
from pathlib import Path
from typing import Any

from Microsoft.CodeAnalysis import MetadataReference, OptimizationLevel, SyntaxTree
from Microsoft.CodeAnalysis.CSharp import CSharpCompilation
from System import Array, Convert
from System.IO import MemoryStream

from code_exec.contract import Refusal
from code_exec_service.companion import EngineLink

from . import roslyn
from .references import OPTIONS, Assembly, framework_file
from .roslyn import SUPPORT

_SOURCES = Path(__file__).parents[1] / "support"


def load_support(link: EngineLink) -> tuple[Assembly, dict[str, Any]]:
    """Return it as a reference for snippets, and the options that the program has set."""
    core = Path(link.facts["coreLibrary"])
    if not core.is_file():
        raise Refusal(
            "NotAvailable",
            "C# needs the files of this program's framework. Build it without PublishSingleFile.",
        )
    image = _compile(core)
    options = link.call("load", image=Convert.ToBase64String(image), type=f"{SUPPORT}.Session")
    return Assembly(MetadataReference.CreateFromStream(MemoryStream(image)), ""), options


def _compile(core: Path) -> Any:
    files = sorted({core, *core.parent.glob("System*.dll"), *core.parent.glob("*.Win32.*.dll")})
    framework = [found.reference for file in files if (found := framework_file(str(file)))]
    prefix = "" if core.stem == "mscorlib" else "#define NETCOREAPP\n"
    trees = [
        roslyn.parse(prefix + path.read_text(encoding="utf-8"), path.name)
        for path in sorted(_SOURCES.glob("*.cs"))
    ]
    compilation = CSharpCompilation.Create(
        f"CodeExec.Support.{secrets.token_hex(4)}",  # an earlier companion's stays loaded
        Array[SyntaxTree](trees),
        Array[MetadataReference](framework),
        OPTIONS.WithOptimizationLevel(OptimizationLevel.Release),
    )
    image = MemoryStream()
    if errors := roslyn.emit(compilation, image):
        raise Refusal("NotAvailable", f"C# does not work with {core}: {errors[0].ToString()}")
    return image.ToArray()
