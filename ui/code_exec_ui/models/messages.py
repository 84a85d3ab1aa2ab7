"""How a controller tells or asks the designer something, without knowing a widget."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal


class Problem(Exception):
    """What the designer asked for cannot be done. The text says why."""


def reason_of(problem: object) -> str:
    """The system's refusal is given without its number, which tells a designer nothing."""
    if isinstance(problem, OSError) and problem.strerror:
        return f"{problem.strerror}: {problem.filename}" if problem.filename else problem.strerror
    return str(problem)


class Choice(NamedTuple):
    label: str
    act: Callable[[], object]
    destructive: bool = False


class Messages(QObject):
    told = Signal(str)
    warned = Signal(str)
    asked = Signal(str, str, object, str)

    def tell(self, text: str) -> None:
        self.told.emit(text)

    def warn(self, problem: object) -> None:
        self.warned.emit(reason_of(problem))

    def ask(self, title: str, text: str, *choices: Choice, details: str = "") -> None:
        """Cancel is always offered too. `details` may be long: they scroll."""
        self.asked.emit(title, text, choices, details)
