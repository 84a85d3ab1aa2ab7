"""Colours, fonts and icons. The window carries the theme: the application may be a host's."""

import importlib.util
import json
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap, QRawFont

COLORS = {
    "groove": "#17181a",
    "base": "#1e1f22",
    "stripe": "#232428",
    "chrome": "#2b2d30",
    "raised": "#35373c",
    "border": "#43454a",
    "faint": "#686c75",
    "muted": "#9aa0aa",
    "text": "#dfe1e5",
    "accent": "#3574f0",
    "selection": "#2c4068",
    "good": "#5fb878",
    "bad": "#f26d76",
    "refused": "#e5b454",
    "pending": "#6aa9ff",
}
ICON_SIZE = 16
FIELD_HEIGHT = 26


def style_sheet() -> str:
    here = Path(__file__).parent
    sheet = Template((here / "theme.qss").read_text(encoding="utf-8"))
    return sheet.substitute(COLORS, glyphs=(here / "glyphs").as_posix())


@cache
def color(name: str) -> QColor:
    return QColor(COLORS[name])


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setFamilies(["Cascadia Mono", "Consolas", "Menlo", "DejaVu Sans Mono", font.family()])
    font.setPointSizeF(QFont().pointSizeF())
    return font


@cache
def icon(name: str, tone: str = "text") -> QIcon:
    """One of the Codicons, drawn for screens of each density."""
    font, characters = _codicons()
    outline = font.pathForGlyph(font.glyphIndexesForString(chr(int(characters[name], 16)))[0])
    made = QIcon()
    for size in (ICON_SIZE, ICON_SIZE * 3 // 2, ICON_SIZE * 2, ICON_SIZE * 3):
        for mode, shade in ((QIcon.Mode.Normal, tone), (QIcon.Mode.Disabled, "faint")):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.scale(size / font.pixelSize(), size / font.pixelSize())
                painter.fillPath(outline.translated(0, font.ascent()), color(shade))
            made.addPixmap(pixmap, mode)
    return made


@cache
def _codicons() -> tuple[QRawFont, dict[str, str]]:
    """Read from QtAwesome's files: on Windows, its own loader installs fonts for the user."""
    package = importlib.util.find_spec("qtawesome")
    assert package is not None
    fonts = Path(str(package.origin)).with_name("fonts")
    outlines = next(fonts.glob("codicon*.ttf")).read_bytes()
    font = QRawFont(outlines, 300, QFont.HintingPreference.PreferNoHinting)
    return font, json.loads(next(fonts.glob("codicon*.json")).read_bytes())
