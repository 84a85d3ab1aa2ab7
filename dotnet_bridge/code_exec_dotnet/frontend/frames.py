"""From a method's token and an IL offset to the author's line, by the symbols of the compilation.

The host needs no symbols for this, and Mono no `--debug`.
"""

import re
from collections.abc import Mapping
from typing import Any

from System.IO import MemoryStream
from System.Reflection.Metadata import MetadataReaderProvider, PEReaderExtensions
from System.Reflection.Metadata.Ecma335 import MetadataTokens
from System.Reflection.PortableExecutable import PEReader

from code_exec.errors import Frame

from ..compiled import TOP_LEVEL
from .layout import METHOD

_ROW_MASK = 0xFFFFFF


class FrameLocator:
    def __init__(self, image: Any, symbols: Any, lines: Mapping[str, list[str]]) -> None:
        """`image` and `symbols` are .NET byte arrays; `lines` has the author's files by name."""
        self._image, self._symbols, self._lines = image, symbols, lines
        self._found: dict[tuple[int, int], Frame | None] = {}

    def __call__(self, token: int, offset: int) -> Frame | None:
        if (token, offset) not in self._found:
            self._found[token, offset] = self._locate(token, offset)
        return self._found[token, offset]

    def _locate(self, token: int, offset: int) -> Frame | None:
        provider = MetadataReaderProvider.FromPortablePdbStream(MemoryStream(self._symbols))
        try:
            reader = provider.GetMetadataReader()
            handle = MetadataTokens.MethodDebugInformationHandle(token & _ROW_MASK)
            points = reader.GetMethodDebugInformation(handle).GetSequencePoints()
            shown = [point for point in points if not point.IsHidden]
            if not shown:
                return None
            point = next((point for point in reversed(shown) if point.Offset <= offset), shown[0])
            file = reader.GetString(reader.GetDocument(point.Document).Name)
        finally:
            provider.Dispose()
        if file not in self._lines:
            return None
        source = "".join(self._lines[file][point.StartLine - 1 : point.StartLine])
        return Frame(file, point.StartLine, self._function(token), source)

    def _function(self, token: int) -> str:
        image = PEReader(MemoryStream(self._image))
        try:
            reader = PEReaderExtensions.GetMetadataReader(image)
            handle = MetadataTokens.MethodDefinitionHandle(token & _ROW_MASK)
            method = reader.GetMethodDefinition(handle)
            owner = reader.GetTypeDefinition(method.GetDeclaringType())
            return _written_name(reader.GetString(owner.Name), reader.GetString(method.Name))
        finally:
            image.Dispose()


def _written_name(owner: str, method: str) -> str:
    """Undo the names that the compiler gives to lambdas, local functions and state machines."""
    if state_machine := re.match(r"<(.+)>d", owner):
        owner, method = "", state_machine[1]
    if local := re.search(r">g__(\w+)\|", method):
        return local[1]
    if ">b__" in method:
        return "<lambda>"
    if method == METHOD:
        return TOP_LEVEL
    owner = "" if owner.startswith("__") else owner.partition("`")[0]
    if method in (".ctor", ".cctor"):
        return owner
    return f"{owner}.{re.sub('^(get|set)_', '', method)}".lstrip(".")
