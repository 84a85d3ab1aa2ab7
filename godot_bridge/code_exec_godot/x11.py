"""A bare X11 window between Godot's and the panel's.

Godot takes the size of any child that is moved or resized for its own, and garbles its layout.
It does not hear of a grandchild, nor of a child that is given a new place by being re-parented.
"""

import ctypes
from ctypes import c_int, c_long, c_ulong

_REVERT_TO_PARENT = 2
_CHANGE_OVERRIDE_REDIRECT = c_ulong(1 << 9)


class _Attributes(ctypes.Structure):
    """XSetWindowAttributes, with its fields grouped by type."""

    _fields_ = (
        ("background_and_border", c_ulong * 4),
        ("gravities_and_backing_store", c_int * 3),
        ("backing_planes_and_pixel", c_ulong * 2),
        ("save_under", c_int),
        ("event_masks", c_long * 2),
        ("override_redirect", c_int),
        ("colormap_and_cursor", c_ulong * 2),
    )


class Frame:
    def __init__(self) -> None:
        self._x11 = x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype = ctypes.c_void_p
        x11.XDefaultRootWindow.restype = x11.XCreateSimpleWindow.restype = c_ulong
        self._display = ctypes.c_void_p(x11.XOpenDisplay(None))
        self._root = c_ulong(x11.XDefaultRootWindow(self._display))
        black = c_ulong(0)
        self.id: int = x11.XCreateSimpleWindow(
            self._display, self._root, 0, 0, 1, 1, 0, black, black
        )
        self._window = c_ulong(self.id)
        # Otherwise Godot is asked to show the window, and never does.
        unmanaged = ctypes.byref(_Attributes(override_redirect=True))
        x11.XChangeWindowAttributes(
            self._display, self._window, _CHANGE_OVERRIDE_REDIRECT, unmanaged
        )
        x11.XSync(self._display, False)

    def hide(self) -> None:
        self._x11.XUnmapWindow(self._display, self._window)
        self._x11.XReparentWindow(self._display, self._window, self._root, 0, 0)
        self._x11.XSync(self._display, False)

    def show(self, parent: int, x: int, y: int, width: int, height: int) -> None:
        self.hide()
        self._x11.XResizeWindow(self._display, self._window, max(width, 1), max(height, 1))
        self._x11.XReparentWindow(self._display, self._window, c_ulong(parent), x, y)
        self._x11.XMapWindow(self._display, self._window)
        self._x11.XSync(self._display, False)

    def give_keyboard_to(self, window: int) -> None:
        """No window manager gives the focus to another program's child."""
        self._x11.XSetInputFocus(self._display, c_ulong(window), _REVERT_TO_PARENT, c_ulong(0))
        self._x11.XSync(self._display, False)
