"""Waiting for the host's next frame."""

from __future__ import annotations

from ..guards.shield import current_seat


async def next_frame() -> None:
    """Give the thread back to the host, and go on in its next `step()`."""
    import asyncio

    seat = current_seat()
    tasks = seat.guard.tasks if seat else None
    if tasks is None or tasks.loop is not asyncio.get_running_loop():
        raise RuntimeError("next_frame() needs a top-level await; it cannot be in asyncio.run().")
    await tasks.frame_waiter()
