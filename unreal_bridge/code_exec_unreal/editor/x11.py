"""Asking an X11 desktop which process is in front.

Through xcb, because Xlib ends the process when a window closes while it is being asked about.
"""

import ctypes
import functools
import os
from ctypes import POINTER, c_int, c_uint32, c_void_p
from typing import Any

_MOST_VALUES = 4096
_WORDS = POINTER(c_uint32)


class _Screens(ctypes.Structure):
    _fields_ = ("screen", _WORDS), ("remaining", c_int), ("index", c_int)


class _Desktop:
    def __init__(self) -> None:
        self._xcb, self._libc = ctypes.CDLL("libxcb.so.1"), ctypes.CDLL(None)
        self._xcb.xcb_connect.restype = self._xcb.xcb_get_setup.restype = _WORDS
        self._xcb.xcb_intern_atom_reply.restype = self._xcb.xcb_get_property_reply.restype = _WORDS
        self._xcb.xcb_setup_roots_iterator.restype = _Screens
        self._link = self._xcb.xcb_connect(None, None)
        if self._xcb.xcb_connection_has_error(self._link):
            raise OSError(f"the display {os.environ.get('DISPLAY')} cannot be opened")
        screens = self._xcb.xcb_setup_roots_iterator(self._xcb.xcb_get_setup(self._link))
        self._root = screens.screen[0]

    def processes(self, listing: bytes) -> list[int]:
        """Of the windows in this list of the window manager's."""
        windows = filter(None, self._property(self._root, listing))
        return [pid for window in windows for pid in self._property(window, b"_NET_WM_PID")]

    def _property(self, window: int, name: bytes) -> list[int]:
        asked = self._xcb.xcb_intern_atom(self._link, 0, len(name), name)
        [atom] = self._read(self._xcb.xcb_intern_atom_reply, asked, lambda words: words[2:3])
        asked = self._xcb.xcb_get_property(self._link, 0, window, atom, 0, 0, _MOST_VALUES)
        # The second word of a reply counts those that follow its header of eight.
        return self._read(self._xcb.xcb_get_property_reply, asked, lambda w: w[8 : 8 + w[1]])

    def _read(self, wait_for_reply: Any, asked: int, part: Any) -> list[int]:
        error = c_void_p()
        reply = wait_for_reply(self._link, asked, ctypes.byref(error))
        values = part(reply) if reply else []
        self._libc.free(reply)
        self._libc.free(error)
        return values


def process_in_front() -> int | None:
    if not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        return None
    return next(iter(_desktop().processes(b"_NET_ACTIVE_WINDOW")), None)


@functools.cache
def _desktop() -> _Desktop:
    desktop = _Desktop()
    if "WAYLAND_DISPLAY" in os.environ and os.getpid() not in desktop.processes(
        b"_NET_CLIENT_LIST"
    ):
        raise OSError("Wayland does not tell whether the editor is in front")
    return desktop
