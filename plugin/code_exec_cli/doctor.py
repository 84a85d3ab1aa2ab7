"""`code-exec doctor`: each link from the install to a test run, up to the first broken one."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import TypedDict

from code_exec_service.client import Client
from code_exec_service.discovery import existing_path
from code_exec_service.folders import make_private, user_folder
from code_exec_service.manifest import read_manifest
from code_exec_service.project import enclosing_project, project_kind
from code_exec_service.records import Status
from code_exec_service.rpc import CallError
from code_exec_service.settings import read_settings
from code_exec_ui.qt_start import has_display

from .commands.common import Target
from .following import Follower
from .installers import installer_for
from .output import printable

SELF_TEST_MS = 180_000  # it starts Qt and the MCP server, which is slow the first time


class Check(TypedDict):
    name: str
    passed: bool
    detail: str


class _Broken(Exception):
    """Says what is wrong, and how to mend it."""


def examine(target: Target) -> Iterator[Check]:
    chain = _Chain(target)
    for name, link in chain.links():
        yield (check := _check(name, link))
        if not check["passed"]:
            return
    yield from chain.self_test()
    # These two do not depend on each other, and a run needs neither.
    yield _check("MCP server", _mcp_server)
    yield _check("Panel", _panel)


def print_check(check: Check) -> None:
    mark = "ok    " if check["passed"] else "BROKEN"
    print(printable(f"{mark} {check['name']}: {check['detail']}"), flush=True)


class _Chain:
    _client: Client
    _status: Status

    def __init__(self, target: Target) -> None:
        self._target = target
        self._version = read_manifest()["version"]
        place = existing_path(target.editor or ".")
        self._project = enclosing_project(place) if place else None

    def links(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "Code Exec", lambda: f"{self._version} on {sys.executable}"
        yield "Per-user folder", self._user_folder
        if self._project:
            yield "Plugin", self._plugin
            yield "Settings", self._settings
        yield "Editor", self._editor
        yield "Connection", self._connection
        yield "Main thread", self._main_thread
        yield "History and settings in use", self._problems
        yield "Test run", self._test_run

    def self_test(self) -> Iterator[Check]:
        try:
            code = self._client.call("selfTest")
            results = self._run(code, "Self-test", SELF_TEST_MS) if code else []
        except (_Broken, CallError) as error:
            results = [{"name": "Self-test", "passed": False, "detail": str(error)}]
        for result in results if isinstance(results, list) else ():
            yield {"name": result["name"], "passed": result["passed"], "detail": result["detail"]}

    def _user_folder(self) -> str:
        folder = user_folder()
        try:
            make_private(folder / "editors")
            tempfile.TemporaryFile(dir=folder / "editors").close()
        except OSError as error:
            raise _Broken(
                f"{folder} cannot be written ({error.strerror}). Mend that, or set CODE_EXEC_HOME "
                "to another folder, for the editor and for this command alike."
            ) from None
        return str(folder)

    def _plugin(self) -> str:
        assert self._project is not None
        if project_kind(self._project) == "plain":
            return f"{self._project} is served by `code-exec serve`, and needs none"
        installer, folder = installer_for(self._project)
        if problem := installer.check(folder):
            raise _Broken(problem)
        return f"installed in {folder}"

    def _settings(self) -> str:
        assert self._project is not None
        if problems := read_settings(self._project)[1]:
            raise _Broken(" ".join(problems))
        return "no mistakes"

    def _editor(self) -> str:
        self._client = self._target.connect()
        return repr(self._client.editor)

    def _connection(self) -> str:
        try:
            self._status = self._client.status()
        except CallError as error:
            raise _Broken(f"{error.message} Restarting the editor announces it anew.") from None
        if (theirs := self._status.get("version", self._version)) != self._version:
            raise _Broken(
                f"The editor runs Code Exec {theirs}, this command {self._version}. "
                "Run `code-exec install PROJECT` and restart the editor."
            )
        return f"port {self._client.editor.port}"

    def _main_thread(self) -> str:
        activity = self._status["activity"]
        if activity["state"] == "idle":
            return "idle"
        advice = {
            "stalled": "Close any dialog in the editor.",
            "blocked": "Wait for that call to return.",
        }.get(activity["state"], "Wait for it, or end it with `code-exec stop`.")
        raise _Broken(f"{activity['text']} {advice}")

    def _problems(self) -> str:
        if problems := self._status["problems"]:
            raise _Broken(f"{' '.join(problems)} Settings are read when the editor starts.")
        return f"runs are recorded in {self._status['localFolder']}"

    def _test_run(self) -> str:
        if (result := self._run("6 * 7", "Test run")) != 42:
            raise _Broken(f"6 * 7 gave {result!r}. Run `code-exec install PROJECT` again.")
        return "6 * 7 is 42"

    def _run(self, code: str, purpose: str, budget_ms: int = 0) -> object:
        fields = {"code": code, "purpose": f"{purpose} by code-exec doctor", "timeoutMs": budget_ms}
        record = Follower(self._target.as_json).follow(self._client, "execute", fields)
        if not record["success"]:
            raise _Broken(record["error"])
        return record["result"]


def _check(name: str, link: Callable[[], str]) -> Check:
    try:
        return {"name": name, "passed": True, "detail": link()}
    except (_Broken, CallError) as error:
        return {"name": name, "passed": False, "detail": str(error)}


def _mcp_server() -> str:
    if cause := _failure("import mcp.server.lowlevel"):
        raise _Broken(f"Its packages do not load: {cause}. Run `pip install mcp`.")
    return "its packages load"


def _panel() -> str:
    if not has_display():
        return "not tried, because this shell has no display"
    if cause := _failure("from code_exec_ui.qt_start import start_qt; start_qt()"):
        raise _Broken(cause)
    return "Qt starts"


def _failure(code: str) -> str | None:
    """In another process, since a broken native library may crash the one that loads it."""
    command = [sys.executable, "-P", "-c", code]
    attempt = subprocess.run(command, capture_output=True, text=True, errors="replace")
    last_line = attempt.stderr.strip().rpartition("\n")[2]
    return (last_line or f"exit status {attempt.returncode}") if attempt.returncode else None
