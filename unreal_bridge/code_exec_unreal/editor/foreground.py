"""Whether the designer is in this editor. Only the desktop can tell."""

import ctypes
import functools
import os
import sys

if sys.platform == "win32":
    _user = ctypes.WinDLL("user32")
    _user.GetForegroundWindow.restype = ctypes.c_void_p

    def _process_in_front() -> int | None:
        window, owner = ctypes.c_void_p(_user.GetForegroundWindow()), ctypes.c_ulong()
        # After five seconds Windows puts a ghost of its own in front of a window that hangs.
        if ghost_of := getattr(_user, "HungWindowFromGhostWindow", None):
            ghost_of.restype = ctypes.c_void_p
            window = ctypes.c_void_p(ghost_of(window) or window.value)
        _user.GetWindowThreadProcessId(window, ctypes.byref(owner))
        return owner.value

elif sys.platform == "darwin":
    _library = functools.cache(ctypes.CDLL)

    def _process_in_front() -> int | None:
        """Unlike Cocoa's, these may be called off the main thread, where the editor's Python is."""
        system = _library("/System/Library/Frameworks/Carbon.framework/Carbon")
        serial_number, owner = (ctypes.c_uint32 * 2)(), ctypes.c_int()
        system.GetFrontProcess(serial_number)
        system.GetProcessPID(serial_number, ctypes.byref(owner))
        return owner.value

else:
    from .x11 import process_in_front as _process_in_front


def is_in_front() -> bool:
    return _process_in_front() == os.getpid()
