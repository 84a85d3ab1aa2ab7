"""Whether the designer is in this editor. Only Windows tells."""

import os
import sys

if sys.platform == "win32":
    import ctypes

    _user = ctypes.WinDLL("user32")
    _user.GetForegroundWindow.restype = ctypes.c_void_p

    def is_in_front() -> bool:
        window, owner = ctypes.c_void_p(_user.GetForegroundWindow()), ctypes.c_ulong()
        # After five seconds Windows puts a ghost of its own in front of a window that hangs.
        if ghost_of := getattr(_user, "HungWindowFromGhostWindow", None):
            ghost_of.restype = ctypes.c_void_p
            window = ctypes.c_void_p(ghost_of(window) or window.value)
        _user.GetWindowThreadProcessId(window, ctypes.byref(owner))
        return owner.value == os.getpid()

else:

    def is_in_front() -> bool:
        return False
