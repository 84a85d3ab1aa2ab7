"""On Windows the editor has a main window, and dispatches the messages of every other one too."""

import ctypes
from ctypes import wintypes

_user = ctypes.WinDLL("user32")
_user.CreateWindowExW.restype = wintypes.HWND
_REMOVE, _VISIBLE_WINDOW, _OWNER_SLOT, _OWNER = 1, 0x10CF0000, -8, 4


def open_main_window():
    window = _user.CreateWindowExW(
        0, "STATIC", "Stand-in editor", _VISIBLE_WINDOW, 0, 0, 640, 480, None, None, None, None
    )
    put_in_front(window)
    return window


def put_in_front(window):
    """Without a window, the desktop."""
    _user.SetForegroundWindow(wintypes.HWND(window or _user.GetDesktopWindow()))


def set_owner(window, owner):
    _user.SetWindowLongPtrW(wintypes.HWND(window), _OWNER_SLOT, wintypes.HWND(owner))


def owner_of(window):
    return _user.GetWindow(wintypes.HWND(window), _OWNER)


def pump_messages():
    message = ctypes.byref(wintypes.MSG())
    while _user.PeekMessageW(message, None, 0, 0, _REMOVE):
        _user.TranslateMessage(message)
        _user.DispatchMessageW(message)
