"""Having another thread report its instructions, so that it can be stopped at a chosen one.

This is switched on only once a run must stop, so a run within its budget pays nothing for it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import cache
from threading import RLock
from types import CodeType, FrameType
from typing import Any, ClassVar

Callback = Callable[[FrameType], None]

if sys.version_info >= (3, 12):

    class Tracer:
        """Uses `sys.monitoring`, which leaves a debugger's hooks as they are."""

        _lock = RLock()
        _tool = -1
        _users: ClassVar[dict[int, int]] = {}

        def __init__(self, callback: Callback) -> None:
            self._callback = callback
            self._codes: dict[int, CodeType] = {}

        def start(self, codes: Iterable[CodeType], frames: Iterable[FrameType]) -> None:
            """Report at least the instructions of these. Any thread may call it, repeatedly."""
            with self._lock:
                for code in (*codes, *(frame.f_code for frame in frames)):
                    if id(code) not in self._codes and (self._users or self._claim_tool()):
                        self._codes[id(code)] = code
                        self._users[id(code)] = self._users.get(id(code), 0) + 1
                        events = sys.monitoring.events.INSTRUCTION
                        sys.monitoring.set_local_events(self._tool, code, events)

        def close(self) -> None:
            if not self._codes:
                return
            with self._lock:
                while self._codes:
                    key, code = self._codes.popitem()
                    self._users[key] -= 1
                    if not self._users[key]:
                        del self._users[key]
                        sys.monitoring.set_local_events(self._tool, code, 0)
                if not self._users:
                    sys.monitoring.free_tool_id(self._tool)

        def _claim_tool(self) -> bool:
            monitoring, callback = sys.monitoring, self._callback
            for tool in (4, 3, 5, 2, 1, 0):  # The first two are set aside for no kind of tool.
                if monitoring.get_tool(tool) is None:
                    monitoring.use_tool_id(tool, "code_exec")
                    event = monitoring.events.INSTRUCTION
                    monitoring.register_callback(tool, event, lambda *_: callback(sys._getframe(1)))
                    Tracer._tool = tool
                    return True
            return False

else:

    class Tracer:
        """Sets the C trace function of the thread that created it, as attaching debuggers do.

        `sys.settrace` reaches only the calling thread, and drops a tracer once it has raised. A C
        trace function is kept. Ours is `PySequence_Contains`: it takes the same first two
        arguments, calls `frame in self`, and reports an exception in the same way.
        """

        _started = False

        def __init__(self, callback: Callback) -> None:
            self._callback = callback
            self._thread_state = _c_api()[0]()
            previous: Any = sys.gettrace()
            self._previous: Any = previous._previous if type(previous) is Tracer else previous

        def start(self, codes: Iterable[CodeType], frames: Iterable[FrameType]) -> None:
            """Report at least the instructions of these. Any thread may call it, repeatedly."""
            for frame in frames:
                frame.f_trace_opcodes = True
            self._started = True
            _, set_trace, contains = _c_api()
            set_trace(self._thread_state, contains, self)

        def close(self) -> None:
            if self._started:
                sys.settrace(self._previous)

        def __contains__(self, frame: FrameType) -> None:
            self._callback(frame)

        def __call__(self, *event: object) -> None:
            """Do nothing, for code that hands `sys.gettrace()` back to `sys.settrace`."""

    @cache
    def _c_api() -> tuple[Callable[[], int], Callable[[int, object, object], int], object]:
        from ctypes import PYFUNCTYPE, c_int, c_void_p, cast, py_object, pythonapi

        thread_state = PYFUNCTYPE(c_void_p)(("PyThreadState_Get", pythonapi))
        set_trace = PYFUNCTYPE(c_int, c_void_p, c_void_p, py_object)(
            ("_PyEval_SetTrace", pythonapi)
        )
        return thread_state, set_trace, cast(pythonapi.PySequence_Contains, c_void_p)
