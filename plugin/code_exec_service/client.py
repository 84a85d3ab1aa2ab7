"""The one client, shared by the CLI, the MCP server and the panel. docs/protocol.md lists the
methods and events.

    with Client(find_editor(), author="build script") as client:
        print(client.execute("6 * 7")["value"])
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from .channel import connect_loopback
from .discovery import Editor, NoEditor
from .processes import is_alive
from .rpc import MAX_REQUEST_BYTES, PROTOCOL, CallError, ConnectionLost, Params, Peer

if TYPE_CHECKING:
    from .records import Record, Status

# The service carries these out once per id, however often they arrive.
ONCE_ONLY = ("execute", "replay", "undo", "redo", "stop", "clear")
MAX_ATTEMPTS = 5
SILENCE_SECONDS = 1.0
BLOCKED = "The editor is alive but blocked in a call that cannot be interrupted."


class EditorExited(CallError):
    """The request was sent, and may have been carried out in part or in full."""

    def __init__(self, method: str) -> None:
        what = "run" if method in ("execute", "replay") else "request"
        super().__init__(
            "NotAvailable", f"The editor exited during this {what}. Nothing was sent again."
        )


def new_id() -> str:
    return os.urandom(12).hex()


class Client:
    """Safe on any thread. Events, and the callbacks of its futures, run on the client's own."""

    def __init__(
        self,
        editor: Editor,
        author: str,
        *,
        designer: bool = False,
        on_event: Callable[[str, Params], None] = lambda event, params: None,
    ) -> None:
        """Only the panel is the designer. It gets every run's events; an agent gets its own."""
        self.editor = editor
        self._hello = {"protocol": PROTOCOL, "author": author, "designer": designer}
        self._on_event = on_event
        self._lock = threading.Lock()
        self._peer: Peer | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Runs that were sent go on."""
        with self._lock:
            self._closed = True
            if self._peer:
                self._peer.channel.close()

    def request(self, method: str, /, **params: object) -> Future[Any]:
        """Send without waiting. The future fails only with CallError.

        If the connection is lost while the editor lives, the request is sent again under its id.
        """
        if method in ONCE_ONLY:
            params = {"id": new_id(), "sentAt": time.time(), **params}
        answer: Future[Any] = Future()
        answer.set_running_or_notify_cancel()  # giving up on the answer must not look like a stop
        self._send(method, params, answer, attempt=1)
        return answer

    def call(self, method: str, /, **params: object) -> Any:
        return self.request(method, **params).result()

    def execute(self, code: str, **fields: object) -> Record:
        """Run a snippet and wait for its record. `fields` have the request's JSON names."""
        record: Record = self.call("execute", code=code, **fields)
        return record

    def status(self) -> Status:
        """Answers within a second, also when a call in the editor keeps the service silent."""
        try:
            status: Status = self.request("status").result(SILENCE_SECONDS)
        except TimeoutError:
            return self.silent_status()
        return status

    def silent_status(self, text: str = BLOCKED) -> Status:
        editor = self.editor
        if not editor.is_running():
            raise NoEditor(f"The editor of {editor.project} has exited.")
        return {
            "name": editor.name,
            "host": editor.host,
            "project": editor.project,
            "pid": editor.pid,
            "activity": {"state": "blocked", "seconds": SILENCE_SECONDS, "text": text},
        }

    def _send(self, method: str, params: Params, answer: Future[Any], attempt: int) -> None:
        def settle(sent: Future[Any]) -> None:
            error = sent.exception()
            if error is None:
                answer.set_result(sent.result())
            elif not isinstance(error, ConnectionLost):
                answer.set_exception(error)
            elif attempt < MAX_ATTEMPTS and not self._closed:
                self._send(method, params, answer, attempt + 1)
            else:
                text = "The connection was lost. The history shows whether the request ran."
                answer.set_exception(CallError("NotAvailable", text))

        try:
            self._connect().request(method, params, MAX_REQUEST_BYTES).add_done_callback(settle)
        except NoEditor as error:
            answer.set_exception(error if attempt == 1 else EditorExited(method))
        except CallError as error:
            answer.set_exception(error)

    def _connect(self) -> Peer:
        with self._lock:
            if self._closed:
                raise CallError("NotAvailable", "The client is closed.")
            # A dead editor's port may be anybody's by now.
            if not self.editor.is_running():
                raise NoEditor(f"The editor of {self.editor.project} has exited.")
            if self._peer is None:
                try:
                    connection = connect_loopback(self.editor.port)
                except OSError as error:
                    raise NoEditor(f"{self.editor} takes no connection: {error}") from None
                self._peer = Peer(connection, self._on_event, self._disconnected)
                self._peer.notify("hello", {**self._hello, "token": self.editor.token})
                self._peer.start()
                watch = partial(self._give_up_if_editor_dies, self._peer)
                threading.Thread(target=watch, name="code-exec-watch", daemon=True).start()
            return self._peer

    def _give_up_if_editor_dies(self, peer: Peer) -> None:
        """A connection can outlive the editor: a child has inherited it, or it was never taken."""
        while not peer.lost.wait(SILENCE_SECONDS):
            if not is_alive(self.editor.pid, self.editor.birth):
                peer.give_up()

    def _disconnected(self) -> None:
        with self._lock:
            self._peer = None
        if not self._closed:
            self._on_event("disconnected", {})
