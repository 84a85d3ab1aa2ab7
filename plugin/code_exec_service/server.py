"""The loopback listener. A connection must open with the token, or it gets nothing."""

import contextlib
import hmac
import socket
import threading
import time
from collections.abc import Callable
from functools import partial

from .arguments import argument
from .channel import LINGER_SECONDS, LOOPBACK, close_in_forks
from .lanes import InOrder
from .rpc import MAX_REQUEST_BYTES, PROTOCOL, CallError, Params, Peer, as_call_error
from .runs.job import Caller

MAX_CONNECTIONS = 64
MAX_HELLO_BYTES = 4_096
HELLO_SECONDS = 5.0
MAX_AUTHOR_CHARS = 80


class Connection:
    def __init__(self, server: "Server", accepted: socket.socket) -> None:
        self.caller: Caller | None = None
        self.in_order = InOrder()
        self.opened = time.monotonic()
        handle, on_closed = partial(server.handle, self), partial(server.forget, self)
        self.peer = Peer(accepted, handle, on_closed, MAX_HELLO_BYTES)


class Server:
    def __init__(
        self,
        token: str,
        dispatch: Callable[[Peer, Caller, InOrder, str, Params], object],
        panels: set[Peer],
    ) -> None:
        """`panels` is kept up to date with the designer's connections."""
        self._token, self._dispatch, self._panels = token.encode(), dispatch, panels
        self._connections: set[Connection] = set()
        self._closed = False
        self._listener = socket.create_server((LOOPBACK, 0), backlog=2 * MAX_CONNECTIONS)
        close_in_forks(self._listener)
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, name="code-exec-accept", daemon=True).start()

    def close(self) -> None:
        """Deliver the last replies, for a second at most."""
        self._closed = True
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # on Linux only this wakes accept()
        self._listener.close()
        channels = [connection.peer.channel for connection in self._connections.copy()]
        deadline = time.monotonic() + LINGER_SECONDS
        for channel in channels:
            channel.close()
        for channel in channels:
            channel.wait_closed(max(0, deadline - time.monotonic()))

    def handle(self, connection: Connection, method: str, params: Params) -> object:
        if connection.caller:
            sender = connection.peer, connection.caller, connection.in_order
            return self._dispatch(*sender, method, params)
        try:
            connection.caller = self._greet(method, params)
        except Exception as error:
            connection.peer.hang_up(as_call_error(error))
            return None
        connection.peer.channel.max_line_bytes = MAX_REQUEST_BYTES
        if connection.caller.designer:
            self._panels.add(connection.peer)
        return {}

    def forget(self, connection: Connection) -> None:
        self._connections.discard(connection)
        self._panels.discard(connection.peer)
        connection.in_order.close()

    def _greet(self, method: str, params: Params) -> Caller:
        token = argument(params, "token", str, "") if method == "hello" else ""
        if not hmac.compare_digest(token.encode(), self._token):
            raise CallError("Blocked", "The editor refused the connection: wrong or missing token.")
        if params.get("protocol") != PROTOCOL:
            raise CallError(
                "NotAvailable",
                "The editor's plugin is from another release of Code Exec than this client. "
                "Run `code-exec install PROJECT` and restart the editor.",
            )
        designer = argument(params, "designer", bool, False)
        # Counted apart, so that agents cannot keep the designer from pausing them.
        callers = [other.caller for other in self._connections.copy() if other.caller]
        if sum(caller.designer == designer for caller in callers) >= MAX_CONNECTIONS:
            raise CallError("NotAvailable", f"The editor has {MAX_CONNECTIONS} clients already.")
        return Caller(argument(params, "author", str, "")[:MAX_AUTHOR_CHARS] or "agent", designer)

    def _accept(self) -> None:
        while not self._closed:
            try:
                accepted = self._listener.accept()[0]
                self._drop_silent_strangers()
                connection = Connection(self, accepted)
                self._connections.add(connection)
                connection.peer.start()
            except (OSError, RuntimeError):  # closed, or out of handles or threads for now
                time.sleep(0.05)

    def _drop_silent_strangers(self) -> None:
        """Connections that never say hello must not use up our threads."""
        strangers = [other for other in self._connections.copy() if other.caller is None]
        strangers.sort(key=lambda stranger: stranger.opened, reverse=True)
        for age_rank, stranger in enumerate(strangers):
            if age_rank >= MAX_CONNECTIONS or time.monotonic() - stranger.opened > HELLO_SECONDS:
                stranger.peer.channel.abort()
