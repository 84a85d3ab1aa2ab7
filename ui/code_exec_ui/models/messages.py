"""How a controller tells or asks the designer something, without knowing a widget."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal


class Problem(Exception):
    """What the designer asked for cannot be done. The text says why."""


class Choice(NamedTuple):
    label: str
    act: Callable[[], object]
    destructive: bool = False


class Messages(QObject):
    told = Signal(str)
    warned = Signal(str)
    asked = Signal(str, str, object)

    def tell(self, text: str) -> None:
        self.told.emit(text)

    def warn(self, problem: object) -> None:
        self.warned.emit(str(problem))

    def ask(self, title: str, text: str, *choices: Choice) -> None:
        """Cancel is always offered too."""
        self.asked.emit(title, text, choices)
