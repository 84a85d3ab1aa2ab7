"""Starting Qt in a process of the panel's own. Where it cannot start, Qt by itself just aborts."""

import os
import sys

DEBIAN_PACKAGES = (
    "fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"
)
_ADVICE = (
    f"On Debian or Ubuntu, run `apt install {DEBIAN_PACKAGES}`."
    if sys.platform == "linux"
    else "Run `pip install --force-reinstall PySide6-Essentials`."
)


def has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(map(os.environ.get, variables))


def start_qt() -> None:
    """Make the application, or end the process with the cause and what to do."""
    if not has_display():
        sys.exit("The panel needs a display: DISPLAY and WAYLAND_DISPLAY are not set.")
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler

        from .app import create_application
    except ImportError as error:
        sys.exit(f"Qt does not load: {error}. {_ADVICE}")
    said: list[str] = []

    def hear(kind: QtMsgType, context: object, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            cause = (said[0] if said else text).rstrip(".")
            print(f"Qt does not start: {cause}. {_ADVICE}", file=sys.stderr, flush=True)
            os._exit(1)  # Qt aborts as soon as this returns
        said.append(text)

    qInstallMessageHandler(hear)
    create_application()
    qInstallMessageHandler(None)
