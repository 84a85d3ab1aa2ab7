"""The cells of tile maps and grid maps, which Godot saves as one packed array."""

import re
import struct
from typing import Any, NamedTuple

from .values import packed, payload

Cells = dict[bytes, bytes]
"""By position, each cell's content, in the order in which they are saved."""
_CELL_BYTES = 12


class CellFormat(NamedTuple):
    header: bytes
    position_bytes: int
    is_integers: bool
    key: str | None  # under which a dictionary holds the array

    def read(self, data: Any) -> Cells:
        if self.key and isinstance(data, dict):
            data = dict(map(tuple, data["pairs"])).get(self.key)
        content, split = payload(data)[len(self.header) :], self.position_bytes
        cells = (content[at : at + _CELL_BYTES] for at in range(0, len(content), _CELL_BYTES))
        return {cell[:split]: cell[split:] for cell in cells}

    def write(self, cells: Cells) -> Any:
        content = b"".join(position + cell for position, cell in cells.items())
        array = packed(self.header + content if cells else b"", self.is_integers)
        if self.key:
            return {"pairs": [[self.key, array]], "keyType": [], "valueType": []}
        return array if cells or self.is_integers else None

    def position(self, position: bytes) -> str:
        return str(struct.unpack("<hhhxx" if self.key else "<hh", position))

    def content(self, cell: bytes | None) -> str | None:
        if cell is None:
            return None
        if self.key:
            item, turn = struct.unpack("<HH", cell)
            return f"item {item}" + (f", orientation {turn & 31}" if turn & 31 else "")
        source, x, y, alternative = struct.unpack("<HhhH", cell)
        return f"tile {x, y} of source {source}" + f", alternative {alternative}" * bool(
            alternative
        )


def cell_format(name: str, *values: Any) -> CellFormat | None:
    """That of a property, if it holds cells."""
    if name == "tile_map_data":
        return CellFormat(bytes(2), 4, False, None)
    if re.fullmatch(r"layer_\d+/tile_data", name):
        return CellFormat(b"", 4, True, None)
    if name == "data" and all(map(_holds_grid_cells, filter(None, values))):
        return CellFormat(b"", 8, True, '"cells"')
    return None


def _holds_grid_cells(value: Any) -> bool:
    return isinstance(value, dict) and [key for key, _ in value.get("pairs", ())] == ['"cells"']
