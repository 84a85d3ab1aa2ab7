"""Standard streams that are the run's for its own threads, and the host's for all others."""

from __future__ import annotations

import codecs
import io
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from .seat import Seat
from .shield import current_seat


class _Stream(threading.local):
    """Its attributes are per thread, which lets one thread have a faster `write` of its own."""

    def __init__(self, host: Any) -> None:
        self.host = host

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stand_in() if current_seat() else self.host, name)

    def __enter__(self) -> _Stream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stand_in(self) -> Any:
        """Return a throwaway stream, so that `exit()` or `reconfigure()` harms no real one."""
        return io.TextIOWrapper(io.BytesIO(), "utf-8")


class Input(_Stream):
    """For a run, the input has already ended."""

    def __iter__(self) -> Iterator[str]:
        return iter(() if current_seat() else self.host)


class Output(_Stream):
    def write(self, text: str) -> int:
        seat = current_seat()
        if seat is None:
            return len(text) if self.host is None else self.host.write(text)
        if seat is seat.guard.main and not seat.fast_output:
            seat.fast_output = self
            self.write = write = seat.guard.logs.printer()  # type: ignore[method-assign,assignment]
            return write(text)
        return seat.guard.logs.write("info", text)

    def slow_down(self, seat: Seat) -> None:
        """Take back the fast `write`. The seat's own thread calls this."""
        seat.fast_output = None
        vars(self).pop("write", None)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if current_seat() is None and self.host is not None:
            self.host.flush()

    def fileno(self) -> Any:
        return (io.BytesIO() if self.host is None else self.host).fileno()

    @property
    def buffer(self) -> Any:
        return _Bytes(self) if current_seat() else self.host.buffer

    def detach(self) -> Any:
        return _Bytes(self) if current_seat() else self.host.detach()


class ErrorOutput(Output):
    def write(self, text: str) -> int:
        if seat := current_seat():
            return seat.guard.logs.write(seat.error_level, text)
        return super().write(text)


class _Bytes(io.RawIOBase):
    def __init__(self, output: Output) -> None:
        self._output = output
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        type(self._output).write(self._output, self._decode(bytes(data)))
        return len(data)


io.TextIOBase.register(_Stream)

_hosts: tuple[Any, ...] = (object(),) * 3
_routed: tuple[Any, ...] = ()


def route() -> None:
    """Put our streams in front of the present ones."""
    global _hosts, _routed
    stdin, stdout, stderr = streams = sys.stdin, sys.stdout, sys.stderr
    if stdin is not _hosts[0] or stdout is not _hosts[1] or stderr is not _hosts[2]:
        kinds = zip((Input, Output, ErrorOutput), streams, strict=True)
        _routed = tuple(stream if type(stream) is kind else kind(stream) for kind, stream in kinds)
        _hosts = streams
    sys.stdin, sys.stdout, sys.stderr = _routed


def unroute() -> None:
    streams = sys.stdin, sys.stdout, sys.stderr
    sys.stdin, sys.stdout, sys.stderr = (s.host if isinstance(s, _Stream) else s for s in streams)
