"""The base of hosts that live beside their engine, and the link to it.

The engine listens on a loopback port and starts the companion with `PORT:TOKEN` in the variable
CODE_EXEC_LINK. The companion connects and calls `hello` with the token. The engine answers that
call alone, with facts about itself, and drops a connection that opens with anything else. From
then on both speak JSON-RPC 2.0, one message a line. The companion exits when the link closes,
and closes it when the engine sends `quit`.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from .channel import connect_loopback
from .host import EditorLost
from .language import Language
from .loop_host import LoopHost
from .rpc import ConnectionLost, Params, Peer

LINK_VARIABLE = "CODE_EXEC_LINK"


class EngineLink:
    """Usable from any thread. `handlers` take the engine's messages, on the link's own thread."""

    def __init__(self) -> None:
        # Popped, so that no process started by a snippet inherits the token.
        port, _, token = os.environ.pop(LINK_VARIABLE, "").partition(":")
        if not token:
            raise EditorLost("A companion is started by its editor, not by hand.")
        self.handlers: dict[str, Callable[[Params], object]] = {"quit": lambda _: self.close()}
        self.on_closed: Callable[[], None] = lambda: None
        try:
            connection = connect_loopback(int(port))
        except OSError as error:
            raise EditorLost(f"The editor does not answer: {error}") from None
        self._peer = Peer(connection, self._handle, lambda: self.on_closed())
        self._peer.start()
        self.facts: dict[str, Any] = self.call("hello", token=token)

    def call(self, method: str, /, **params: object) -> Any:
        """Wait for the engine's answer. An error that it reports is raised as CallError."""
        return self.wait(self.request(method, **params))

    def request(self, method: str, /, **params: object) -> Future[Any]:
        """Send a call, for `wait` to take its answer."""
        return self._peer.request(method, params)

    def wait(self, answer: Future[Any], seconds: float | None = None) -> Any:
        """Raises TimeoutError after `seconds`. The same answer can then be waited for again."""
        try:
            return answer.result(seconds)
        except ConnectionLost:
            raise EditorLost("The editor has exited.") from None

    def close(self) -> None:
        self._peer.channel.abort()

    def notify(self, method: str, /, **params: object) -> None:
        self._peer.notify(method, params)

    def _handle(self, method: str, params: Params) -> object:
        handler = self.handlers.get(method)
        return handler(params) if handler else None


class CompanionHost(LoopHost):
    """The engine's facts include `project` and `engineVersion`."""

    def __init__(self, link: EngineLink, languages: Sequence[Language]) -> None:
        super().__init__(Path(link.facts["project"]), languages)
        self.link = link
        self.engine_version = link.facts["engineVersion"]
        link.on_closed = self.quit

    def before_tick(self) -> None:
        # The engine answers from its main thread, so a stalled engine stalls our tick too: runs
        # stay in the queue, where they can expire, and the status tells the truth.
        self.link.call("ping")
