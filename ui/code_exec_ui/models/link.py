"""The panel's connection to an editor: found, watched and found again in the background."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from code_exec_service.client import SILENCE_SECONDS, Client
from code_exec_service.discovery import NoEditor, find_editor
from code_exec_service.records import Status
from code_exec_service.rpc import CallError, Params

from .background import Background, Failed
from .messages import Messages

AUTHOR = "designer"
STATUS_SECONDS = 1.0
SEARCH_SECONDS = 0.1


class Link(QObject):
    """`status` is None while there is no editor, and `absence` then says why. `known` is the last
    whole status, which outlives the editor."""

    changed = Signal()
    connected = Signal()  # also after a lost connection: events may have been missed
    project_changed = Signal()
    run_changed = Signal(object)
    output_arrived = Signal(object)
    flags_changed = Signal(object)
    erased = Signal(object)

    def __init__(self, choice: str | None, background: Background, messages: Messages) -> None:
        super().__init__(background)
        self.status: Status | None = None
        self.known: Status | None = None
        self.absence = "Looking for an editor."
        self.background, self.messages = background, messages
        self._choice = choice
        self._client: Client | None = None
        self._in_sync = False
        self._is_switching = False  # the rows on show are still the last project's
        self._stop = threading.Event()

    @property
    def languages(self) -> dict[str, str]:
        return self.known["languages"] if self.known else {"python": ".py"}

    def start(self) -> None:
        self._stop = threading.Event()
        watch = partial(self._watch, self._choice, self._stop)
        threading.Thread(target=watch, name="code-exec-panel-watch", daemon=True).start()

    def close(self) -> None:
        self._stop.set()
        self._client, self.status, self._in_sync = None, None, False

    def switch(self, choice: str) -> None:
        self.close()
        self._choice, self._is_switching = choice, True
        self._lose("Looking for that editor.")
        self.start()

    def call(
        self,
        method: str,
        then: Callable[[Any], object] = lambda answer: None,
        failed: Failed | None = None,
        **params: object,
    ) -> None:
        """Returns at once. Unless `failed` takes it, the designer is told of a refusal."""
        client, stop, refused = self._client, self._stop, failed or self.messages.warn
        if client is None or self._is_switching:
            refused(NoEditor("No editor is connected, so nothing was sent."))
            return

        def answered(answer: object) -> None:
            # After a switch, an index would name a run of another project.
            if stop.is_set():
                refused(NoEditor("The panel left that editor before it answered."))
            else:
                then(answer)

        def send() -> None:
            self.background.when_done(client.request(method, **params), answered, refused)

        self.background.run("link", send)

    def query(self, method: str, then: Callable[[Any], object], **params: object) -> None:
        """A call that the designer did not ask for, and need not hear the failure of."""
        self.call(method, then, lambda error: None, **params)

    def _watch(self, choice: str | None, stop: threading.Event) -> None:
        def post(call: Callable[..., object], *arguments: object) -> None:
            self.background.post(lambda: stop.is_set() or call(*arguments))

        def found(client: Client, answer: Future[Any]) -> None:
            # On the client's thread, so that a status keeps its place among the events.
            if not answer.exception():
                post(self._take_status, client, answer.result())

        project, absence = None, ""
        while self.background.is_open and not stop.is_set():
            try:
                editor = find_editor(project or choice)
            except (CallError, OSError) as error:
                if project is None and str(error) != absence:
                    post(self._lose, absence := str(error))
                stop.wait(SEARCH_SECONDS if project is None else 3 * SEARCH_SECONDS)
                continue
            project, hear = editor.project, partial(post, self._hear)
            try:
                with Client(editor, AUTHOR, designer=True, on_event=hear) as client:
                    while self.background.is_open and not stop.is_set():
                        answer = client.request("status")
                        answer.add_done_callback(partial(found, client))
                        while not stop.is_set() and not _arrives(answer):
                            post(self._take_status, client, client.silent_status())
                        stop.wait(STATUS_SECONDS)
            except CallError as error:
                closed = f"The editor of {editor.name} has closed."
                post(self._lose, error.message if editor.is_running() else closed)
                stop.wait(SEARCH_SECONDS)

    def _take_status(self, client: Client, status: Status) -> None:
        before, self._client, self.status = self.known, client, status
        self._choice = status["project"]
        if "localFolder" in status:  # a blocked editor says no more than who it is
            self.known, self._is_switching = status, False
            if before is None or before["localFolder"] != status["localFolder"]:
                self.project_changed.emit()
            if not self._in_sync:
                self._in_sync = True
                self.connected.emit()
        self.changed.emit()

    def _lose(self, reason: str) -> None:
        self._client, self.status, self.absence, self._in_sync = None, None, reason, False
        self.changed.emit()

    def _hear(self, event: str, params: Params) -> None:
        match event:
            case "run":
                self.run_changed.emit(params)
            case "output":
                self.output_arrived.emit(params)
            case "flags":
                self.flags_changed.emit(params)
            case "erased":
                self.erased.emit(set(params["indexes"]))
            case "status" if self._client:
                self._take_status(self._client, params)  # type: ignore[arg-type]
            case "disconnected":
                self._in_sync = False


def _arrives(answer: Future[Any]) -> bool:
    with contextlib.suppress(TimeoutError):
        answer.result(SILENCE_SECONDS)
        return True
    return False
