"""Keeping a host's asyncio loop and task out of the way of the snippet's."""

from __future__ import annotations

import sys
from typing import Any

Hidden = tuple[Any, Any, dict[str, Any]]
"""The running loop, its current task, and the thread's settings in the loop policy."""

NO_LOOP: Hidden = None, None, {}


def hide() -> Hidden:
    if not (asyncio := _asyncio()):
        return NO_LOOP
    running, task = asyncio._get_running_loop(), None
    if running is not None:
        if task := asyncio.current_task(running):
            asyncio._leave_task(running, task)
        asyncio._set_running_loop(None)
    return running, task, _policy_settings(asyncio).copy()


def restore(hidden: Hidden) -> None:
    if not (asyncio := _asyncio()):
        return
    running, task, settings = hidden
    asyncio._set_running_loop(running)
    if task:
        asyncio._enter_task(running, task)
    current = _policy_settings(asyncio)  # `asyncio.run` leaves the thread without a current loop.
    current.clear()
    current.update(settings)


def _asyncio() -> Any:
    """Return None while another thread is still importing it."""
    module = sys.modules.get("asyncio")
    return module if hasattr(module, "__all__") else None


def _policy_settings(asyncio: Any) -> dict[str, Any]:
    return getattr(getattr(asyncio.events._event_loop_policy, "_local", None), "__dict__", {})
