"""Qt's system libraries, and a virtual screen with a window manager."""

from . import apt_install

QT_LIBRARIES = [
    "fonts-dejavu-core",
    "libdbus-1-3",
    "libegl1",
    "libfontconfig1",
    "libgl1",
    "libglib2.0-0",
    "libxcb-cursor0",
    "libxcb-icccm4",
    "libxcb-keysyms1",
    "libxcb-shape0",
    "libxcb-xkb1",
    "libxkbcommon-x11-0",
]


def install():
    apt_install(*QT_LIBRARIES, "openbox", "xdotool", "xvfb")
