"""Lines over a socket, sent without ever blocking the sender."""

import contextlib
import os
import socket
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue

LOOPBACK = "127.0.0.1"
MAX_BACKLOG_BYTES = 64 << 20
LINGER_SECONDS = 1.0


_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
close_in_forks = _sockets.add
"""A forked child that kept our sockets open would hide the editor's death from its callers."""


def _close_sockets() -> None:
    for inherited in _sockets:
        inherited.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_sockets)


def connect_loopback(port: int) -> socket.socket:
    # Not create_connection: its name lookup imports the idna codec, which a CLI call would feel.
    connection = socket.socket()
    try:
        connection.settimeout(5)
        connection.connect((LOOPBACK, port))
    except OSError:
        connection.close()
        raise
    return connection


class Channel:
    """The callbacks run on the channel's reading thread."""

    def __init__(
        self,
        connection: socket.socket,
        on_line: Callable[[bytes], None],
        on_overflow: Callable[[], None],
        on_closed: Callable[[], None],
        max_line_bytes: int,
    ) -> None:
        close_in_forks(connection)
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.max_line_bytes = max_line_bytes
        self._socket = connection
        self._on_line, self._on_overflow, self._on_closed = on_line, on_overflow, on_closed
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._backlog = 0
        self._backlog_lock = threading.Lock()
        self._closing = False
        self._input_ended = threading.Event()
        self._reader = threading.Thread(target=self._read, name="code-exec-read", daemon=True)
        self._writer = threading.Thread(target=self._write, name="code-exec-write", daemon=True)

    def start(self) -> None:
        self._writer.start()
        self._reader.start()

    def send(self, line: bytes) -> None:
        """Queue a line. A peer that has stopped reading is dropped, not waited for."""
        if self._closing:
            return
        with self._backlog_lock:
            behind = self._backlog > MAX_BACKLOG_BYTES
            self._backlog += len(line)
        if behind:
            self.abort()
        else:
            self._outbox.put(line)

    def close(self) -> None:
        """Deliver what is queued, then hang up. Further input is dropped."""
        self._closing = True
        self._outbox.put(None)

    def wait_closed(self, seconds: float) -> None:
        self._input_ended.wait(seconds)
        self.abort()

    def abort(self) -> None:
        self.close()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _read(self) -> None:
        try:
            with contextlib.suppress(OSError):
                self._split_lines()
        finally:
            self._input_ended.set()
            self.abort()
            self._writer.join()
            self._socket.close()
            self._on_closed()

    def _split_lines(self) -> None:
        line = bytearray()
        while chunk := self._socket.recv(1 << 16):
            pieces = chunk.split(b"\n")
            for position, piece in enumerate(pieces, 1):
                if self._closing:
                    break
                line += piece
                if len(line) > self.max_line_bytes:
                    self._on_overflow()
                elif position < len(pieces):
                    self._on_line(bytes(line))
                    line.clear()

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while (line := self._outbox.get()) is not None:
                self._socket.sendall(line)
                with self._backlog_lock:
                    self._backlog -= len(line)
            # Closing over unread input resets the connection, and the peer loses our last words.
            self._socket.shutdown(socket.SHUT_WR)
            self._input_ended.wait(LINGER_SECONDS)
        self.abort()
