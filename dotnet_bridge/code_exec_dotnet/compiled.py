"""What the compiler hands to a run. Nothing here needs pythonnet."""

from collections.abc import Callable
from dataclasses import dataclass

from code_exec.errors import Frame
from code_exec_service.records import Finding

TOP_LEVEL = "<snippet>"
"""The function of a frame in the statements themselves."""


@dataclass(frozen=True)
class Compiled:
    image: str
    """The assembly, in base64."""
    shareable: bool
    """Whether it has no static state, so that one loaded copy serves every run."""
    auto_imported: tuple[str, ...]
    findings: tuple[Finding, ...]
    locate: Callable[[int, int], Frame | None]
    """The author's frame for a method's token and an IL offset."""
