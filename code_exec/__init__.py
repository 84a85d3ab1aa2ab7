"""Run Python snippets inside a live program, under a time budget.

The package needs only the standard library of CPython 3.10 or newer, and works copied alone under
any parent. Importing it starts and patches nothing. It guards against accidents, and is no sandbox.
"""

from .api import run, run_b64, run_json, start
from .contract import Response
from .guards.seat import shielded
from .python.execution import Run
from .python.frames import next_frame
from .python.program import Program, prepare
from .settings import (
    set_default_timeout_ms,
    set_max_recursion_limit,
    set_max_timeout_ms,
    set_use_signals,
    set_value_converter,
)

__all__ = [
    "Program",
    "Response",
    "Run",
    "next_frame",
    "prepare",
    "run",
    "run_b64",
    "run_json",
    "set_default_timeout_ms",
    "set_max_recursion_limit",
    "set_max_timeout_ms",
    "set_use_signals",
    "set_value_converter",
    "shielded",
    "start",
]
