"""Run Python snippets inside a live program, under a time budget.

The package needs only the standard library of CPython 3.10 or newer, and works copied alone under
any parent. Importing it starts and patches nothing. It guards against accidents, and is no sandbox.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import run as run
    from .api import run_b64 as run_b64
    from .api import run_json as run_json
    from .api import start as start
    from .contract import Response as Response
    from .guards.shield import shielded as shielded
    from .python.execution import Run as Run
    from .python.frames import next_frame as next_frame
    from .python.program import Program as Program
    from .python.program import prepare as prepare
    from .settings import set_default_timeout_ms as set_default_timeout_ms
    from .settings import set_max_recursion_limit as set_max_recursion_limit
    from .settings import set_max_timeout_ms as set_max_timeout_ms
    from .settings import set_use_signals as set_use_signals
    from .settings import set_value_converter as set_value_converter
else:
    # Each name loads at its first use, which keeps the runtime out of a host's start-up time.
    _HOMES = {
        "run": ".api",
        "run_b64": ".api",
        "run_json": ".api",
        "start": ".api",
        "Response": ".contract",
        "shielded": ".guards.shield",
        "Run": ".python.execution",
        "next_frame": ".python.frames",
        "Program": ".python.program",
        "prepare": ".python.program",
        "set_default_timeout_ms": ".settings",
        "set_max_recursion_limit": ".settings",
        "set_max_timeout_ms": ".settings",
        "set_use_signals": ".settings",
        "set_value_converter": ".settings",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
        return value

    def __dir__():
        return sorted({*globals(), *_HOMES})
