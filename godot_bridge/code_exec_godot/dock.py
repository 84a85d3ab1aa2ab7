"""The companion's side of the dock: it starts the panel's process, and tells it where to be."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from code_exec_service.companion import EngineLink
from code_exec_service.rpc import Params

EMBEDDING_DISPLAYS = {"X11": "xcb", "Windows": "windows"}  # Godot's name, and Qt's
CLOSING_SECONDS = 3


class Dock:
    """The panel starts when it is first wanted, and exits when its standard input ends."""

    def __init__(self, link: EngineLink, project: Path) -> None:
        self._link = link
        self._choice = f"{project.name}:{os.getpid()}"
        self._platform: str | None = None
        self._placement: Params = {"visible": False}
        self._parent: int | None = None
        self._panel: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()
        self._is_closed = self._is_moving = False

    def start(self, separate: bool) -> None:
        if not separate:
            self._platform = EMBEDDING_DISPLAYS.get(self._link.facts["display"])
        self._link.handlers["openPanel"] = lambda _: self._open()
        if self._platform:
            self._link.handlers["placed"] = self._place
            self._link.handlers["clicked"] = lambda _: self._tell_panel("clicked")
            self._link.notify("status", text="Opening the panel...", offersWindow=False)
        else:
            self._link.notify("status", text="The panel has its own window.", offersWindow=True)

    def close(self) -> None:
        with self._lock:
            self._is_closed, panel = True, self._panel
        if panel and panel.stdin:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                panel.stdin.close()
                panel.wait(CLOSING_SECONDS)
            panel.kill()

    def _place(self, placement: Params) -> None:
        with self._lock:
            self._placement = placement
            if not placement["visible"] or placement["window"] == self._parent:
                self._tell_panel(placement)
                return
            self._parent = placement["window"]
            if self._panel and self._panel.stdin and self._panel.poll() is None:
                # Its window ends with the one that it is in, as when a floating dock closes. So it
                # saves its drafts and exits, and another takes its place.
                self._is_moving = True
                self._panel.stdin.close()
            else:
                self._open()

    def _open(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            if self._panel is None or self._panel.poll() is not None:
                module = [sys.executable, "-P", "-m", "code_exec_godot.panel", self._choice]
                embedding = {"QT_QPA_PLATFORM": self._platform} if self._platform else {}
                self._panel = subprocess.Popen(
                    [*module, "docked" if self._platform else "window"],
                    stdin=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    bufsize=0,
                    env=os.environ | embedding,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
                threading.Thread(target=self._watch, args=[self._panel], daemon=True).start()
            self._tell_panel(self._placement)

    def _tell_panel(self, order: object) -> None:
        if self._panel and self._panel.stdin:
            with contextlib.suppress(OSError, ValueError):
                self._panel.stdin.write(json.dumps(order).encode() + b"\n")

    def _watch(self, panel: subprocess.Popen[bytes]) -> None:
        last_words = ""
        for line in panel.stderr or ():
            print(last_words := line.decode(errors="replace"), end="", file=sys.stderr)
        has_failed = panel.wait() != 0
        with self._lock:
            is_moving, self._is_moving = self._is_moving, False
        if is_moving:
            self._open()
        elif has_failed or self._platform:
            text = f"The panel has exited. {last_words.strip() if has_failed else ''}"
            self._link.notify("status", text=text, offersWindow=True)
