"""Summaries from XML documentation files: the framework's, and one beside a host's assembly."""

import contextlib
import functools
import html
import re
from collections.abc import Sequence
from pathlib import Path

_MEMBER = re.compile(r'<member name="([^"]+)">\s*<summary>(.*?)</summary>', re.DOTALL)
_REFERENCE = re.compile(r'<\w+ \w+="(?:\w:)?(?:[\w.]*\.)?(\w+)[^"]*"\s*/>')


class Documentation:
    def __init__(self, framework: Sequence[Path]) -> None:
        self._framework = framework

    def summary(self, member_id: str, assembly_path: str) -> str:
        """`member_id` is the compiler's, such as `M:System.IO.File.Exists(System.String)`."""
        own = [Path(assembly_path).with_suffix(".xml")] if assembly_path else []
        for path in (*own, *self._framework):
            if text := _summaries(path).get(member_id):
                plain = re.sub(r"<[^>]*>", "", _REFERENCE.sub(r"\1", text))
                return " ".join(html.unescape(plain).split())
        return ""


@functools.cache
def _summaries(path: Path) -> dict[str, str]:
    with contextlib.suppress(OSError):
        return dict(_MEMBER.findall(path.read_text(encoding="utf-8", errors="replace")))
    return {}
