"""The running plugin: it joins the service, the menus and the panel to the editor's tick."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

from code_exec import shielded
from code_exec_service.service import Service

from ..tracking import hooks, transactions
from . import menus
from .frames import FrameWatch
from .host import UnrealHost
from .panel import Panel
from .throttle import Throttle

ACTIVE_SECONDS = 30.0  # An agent thinks between its runs.
UNDO_POLL_SECONDS = 0.1
DRAG_PATIENCE_SECONDS = 10.0  # A script may have left a transaction open for good.


class Plugin:
    def __init__(self, folder: str, local_folder: str) -> None:
        self.folder = Path(folder)
        self.chores: deque[Callable[[], object]] = deque()
        """Any thread may add what the next tick is to call, outside any run."""
        self.throttle = Throttle()
        self.host = UnrealHost(Path(local_folder), lambda run: self.panel.show_running(run))
        self.service = Service(self.host)
        self.panel = Panel(self.folder, self.host.local_folder, self.service)
        self._in_tick = False
        self._active_until = self._next_undo_poll = 0.0
        self._frames = FrameWatch()
        self._dragging_since: float | None = None
        menus.add()

    def tick(self) -> None:
        # Dialogs and slow tasks tick again from inside a run.
        if self._in_tick:
            return
        self._in_tick = True
        try:
            if self.host.has_work or self._active_until:
                self._tick_while_active()
            else:
                self.service.tick()
            if self.chores or self.panel.needs_ticks:
                self._do_chores()
            if self.host.steps.any and monotonic() > self._next_undo_poll:
                self._next_undo_poll = monotonic() + UNDO_POLL_SECONDS
                if self.host.steps.look_for_hand_undo():
                    self.host.wake()
        finally:
            self._in_tick = False

    @shielded
    def close(self) -> None:
        with ExitStack() as closing:  # Each part closes, whichever fails.
            closing.callback(self.throttle.put_back)
            closing.callback(hooks.remove)
            closing.callback(self.host.escape.close)
            closing.callback(self.service.close)
            self.panel.close()

    def remove_menus(self) -> None:
        menus.remove()

    def _tick_while_active(self) -> None:
        has_work = self.host.has_work or self.service.is_awaiting
        if has_work:
            self._active_until = monotonic() + ACTIVE_SECONDS
        elif monotonic() > self._active_until:
            self._active_until, self._frames = 0.0, FrameWatch()
            self.throttle.put_back()
            hooks.remove()
            return
        if not (self._frames.is_inside_dialog() or (has_work and self._is_designer_dragging())):
            if has_work:
                self.host.has_work = False
            self.host.steps.finish_hand_undo()
            self.service.tick()
        # Last, because the designer may have come back during a run, and their clicks come next.
        self.throttle.lift_while_away()

    def _is_designer_dragging(self) -> bool:
        """A drag is an open transaction, which a run's edits would become a part of."""
        if not transactions.open_count():
            self._dragging_since = None
            return False
        self._dragging_since = self._dragging_since or monotonic()
        return monotonic() < self._dragging_since + DRAG_PATIENCE_SECONDS

    def _do_chores(self) -> None:
        while self.chores:
            self.chores.popleft()()
        self.panel.tick()
