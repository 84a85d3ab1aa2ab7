"""A feature that fails turns itself off with one log line, and snippets go on without it."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import unreal

P = ParamSpec("P")
T = TypeVar("T")

failures: dict[str, str] = {}
"""Why each feature that is off turned itself off."""


def warn(message: str) -> None:
    unreal.log_warning(f"Code Exec: {message}")


def turn_off(feature: str, cause: str) -> None:
    if feature not in failures:
        failures[feature] = cause
        warn(f"{feature} is off until the editor restarts. Snippets still run. Cause: {cause}")


def optional(feature: str) -> Callable[[Callable[P, T]], Callable[P, T | None]]:
    """Mark a function as a part of the feature. While that is off, it returns None."""

    def decorate(function: Callable[P, T]) -> Callable[P, T | None]:
        @wraps(function)
        def attempt(*args: P.args, **kwargs: P.kwargs) -> T | None:
            if feature not in failures:
                try:
                    return function(*args, **kwargs)
                except Exception as error:  # Unreal raises plain Exception for most faults.
                    turn_off(feature, " ".join(f"{type(error).__name__}: {error}".split()))
            return None

        return attempt

    return decorate
