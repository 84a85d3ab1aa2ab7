"""The helper files that an agent can include, each with the first words of its doc."""

import contextlib
import os
from pathlib import Path

from code_exec.contract import Refusal
from code_exec.sources import decode_source, has_suffix

from .records import preview

MAX_LISTED_INCLUDES = 200


def list_includes(root: Path, suffixes: list[str]) -> tuple[list[dict[str, str]], int]:
    """The files nearest the root, and how many there are in all."""
    names: list[Path] = []
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = (name for name in subfolders if name[0] != ".")
        place = Path(folder).relative_to(root)
        names += (place / f for f in files if f[0] != "." and has_suffix(f, *suffixes))
    nearest = sorted(names, key=lambda name: (len(name.parts), name))[:MAX_LISTED_INCLUDES]
    listed = [{"path": name.as_posix(), "doc": _first_doc_line(root, name)} for name in nearest]
    return sorted(listed, key=lambda entry: entry["path"]), len(names)


def _first_doc_line(root: Path, name: Path) -> str:
    """The first words of the docstring or comment that opens the file, in any language."""
    path, text = (root / name).resolve(), ""
    with contextlib.suppress(OSError, Refusal):
        if path.is_relative_to(root.resolve()) and path.is_file():
            with path.open("rb") as file:
                text = decode_source(b"".join(file.readlines(2_000)), name.as_posix())
    in_docstring = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("#!", "# -*-", "# coding", "@", "extends ", "class_name ", "using ")):
            continue
        in_docstring = in_docstring or line.startswith(('"""', "'''", "/*"))
        if line and not (in_docstring or line.startswith(("#", "//"))):
            break
        words = line.replace("<summary>", "").replace("</summary>", "").strip("\"'#/* ")
        if words:
            return preview(words, 200)
    return ""
