"""Summaries from XML documentation files: the framework's, and one beside a host's assembly."""

import contextlib
import functools
import html
import re
from collections.abc import Sequence
from pathlib import Path

_MEMBER = re.compile(r'<member name="([^"]+)">\s*<summary>(.*?)</summary>', re.DOTALL)
_REFERENCE = re.compile(r'<\w+ \w+="(?:\w:)?(?:[\w.]*\.)?(\w+)[^"]*"\s*/>')
_FRAMEWORK = ("System.", "Microsoft.")


class Documentation:
    def __init__(self, framework: Sequence[Path]) -> None:
        self._framework = framework

    def summary(self, member_id: str, assembly_path: str) -> str:
        """`member_id` is the compiler's, such as `M:System.IO.File.Exists(System.String)`."""
        own = [Path(assembly_path).with_suffix(".xml")] if assembly_path else []
        # The implementing assembly has no file of its own when it is the core library.
        likely = {Path(assembly_path).stem: 0, "System.Runtime": 1}
        framework = sorted(self._framework, key=lambda path: likely.get(path.stem, 2))
        for path in (*own, *(framework if member_id[2:].startswith(_FRAMEWORK) else ())):
            if text := _summaries(path).get(member_id):
                plain = re.sub(r"<[^>]*>", "", _REFERENCE.sub(r"\1", text))
                return " ".join(html.unescape(plain).split())
        return ""


@functools.cache
def _summaries(path: Path) -> dict[str, str]:
    with contextlib.suppress(OSError):
        return dict(_MEMBER.findall(path.read_text(encoding="utf-8", errors="replace")))
    return {}
