"""How running editors announce themselves, and how a client picks one."""

import contextlib
import json
import os
import time
from pathlib import Path
from typing import NamedTuple

from .folders import make_private, replace_text, user_folder
from .processes import is_alive, is_in_sight
from .project import project_kind
from .rpc import CallError


class NoEditor(CallError):
    """No editor was reached, so nothing was sent."""

    def __init__(self, message: str) -> None:
        super().__init__("NotAvailable", message)


class Editor(NamedTuple):
    """One announcement. The session is new each time a service starts."""

    session: str
    host: str
    project: str
    pid: int
    birth: str
    port: int
    token: str

    @property
    def name(self) -> str:
        return Path(self.project).name

    def __repr__(self) -> str:
        """Leaves the token out, so that it reaches no log."""
        return f"{self.name}:{self.pid} ({self.host}, {self.project})"

    def is_running(self) -> bool:
        return self._file().exists() and is_alive(self.pid, self.birth)

    def announce(self) -> None:
        make_private(_announcements())
        replace_text(self._file(), json.dumps(self._asdict()), durable=False)

    def withdraw(self) -> None:
        for _ in range(20):
            with contextlib.suppress(OSError):  # Windows refuses while a client reads the file
                self._file().unlink(missing_ok=True)
                return
            time.sleep(0.005)

    def _file(self) -> Path:
        return _announcements() / f"{self.session}.json"


def running_editors() -> list[Editor]:
    editors = []
    for file in sorted(_announcements().glob("*.json")):
        try:
            fields = json.loads(file.read_bytes())
            editor = Editor(*(fields[name] for name in Editor._fields))
            alive = is_alive(editor.pid, editor.birth)
        except (OSError, ValueError, KeyError, TypeError):
            continue
        if alive:
            editors.append(editor)
        elif is_in_sight(str(editor.birth)):
            editor.withdraw()
    return editors


def find_editor(choice: str | None = None, wait_seconds: float = 0) -> Editor:
    """The editor that `choice` names (NAME, NAME:PID or a path), or the working directory's."""
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            return _choose(running_editors(), choice)
        except NoEditor:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.1)


def existing_path(choice: str) -> Path | None:
    """os.path's functions, unlike Path's, raise over no text at all."""
    path = os.path.expanduser(choice) if "\0" not in choice else ""
    return Path(path).resolve() if os.path.exists(path) else None


def _choose(editors: list[Editor], choice: str | None) -> Editor:
    if choice is None:
        matches = _editors_around(Path.cwd(), editors) or editors
    else:
        wanted = choice.casefold()
        matches = [e for e in editors if wanted in (n := e.name.casefold(), f"{n}:{e.pid}")]
        if not matches and (path := existing_path(choice)):
            matches = _editors_around(path, editors)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise CallError("InvalidRequest", f"Several editors run; name one:{_listing(matches)}")
    if editors:
        raise NoEditor(f"No running editor matches '{choice}'. Running:{_listing(editors)}")
    raise NoEditor(
        "No editor is running. Open a project that has the plugin (`code-exec install PROJECT`), "
        "or start the built-in host with `code-exec serve`."
    )


def _editors_around(path: Path, editors: list[Editor]) -> list[Editor]:
    """The editors of the nearest project that holds the path; none outside any project."""
    path = path.resolve()
    for folder in (path, *path.parents):
        if matches := [editor for editor in editors if Path(editor.project) == folder]:
            return matches
        if kind := project_kind(folder):
            advice = "Run `code-exec serve` there." if kind == "plain" else "Open the project."
            raise NoEditor(f"The editor of {folder} is not running. {advice}")
    return []


def _listing(editors: list[Editor]) -> str:
    return "".join(f"\n  {editor}" for editor in editors)


def _announcements() -> Path:
    return user_folder() / "editors"
