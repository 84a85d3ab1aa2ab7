"""Qt's system libraries, and a virtual screen with a window manager."""

# By its folder, because the package is not installed yet.
from ui.code_exec_ui.qt_start import DEBIAN_PACKAGES

from . import apt_install


def install():
    apt_install(*DEBIAN_PACKAGES.split(), "openbox", "xdotool", "xvfb")
