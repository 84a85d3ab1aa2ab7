"""Pools that the author's own code creates end with the run.

Their modules are slow to import, so their classes are not patched. A pool is noticed when its
constructor makes a lock or starts a thread.
"""

from __future__ import annotations

from types import FrameType
from typing import TYPE_CHECKING, Any

from .places import module_of
from .shield import shielded

if TYPE_CHECKING:
    from .seat import Seat

_POOLS = {
    "concurrent.futures.thread": "ThreadPoolExecutor",
    "concurrent.futures.process": "ProcessPoolExecutor",
    "multiprocessing.pool": "Pool",
}


def notice_pool(seat: Seat, caller: FrameType) -> None:
    kind = _POOLS.get(module_of(caller))
    if kind and caller.f_code.co_name == "__init__" and seat.acts_for_author(caller):
        pool = caller.f_locals["self"]
        if isinstance(pool, caller.f_globals[kind]) and pool not in seat.guard.pools:
            seat.guard.pools.append(pool)


@shielded
def shut_down(pool: Any) -> None:
    if not hasattr(pool, "shutdown"):
        pool.terminate()
        return
    processes = list((getattr(pool, "_processes", None) or {}).values())
    pool.shutdown(wait=False, cancel_futures=True)
    for process in processes:
        process.kill()
