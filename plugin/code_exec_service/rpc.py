"""JSON-RPC 2.0, one message a line. Either end may call the other."""

import contextlib
import itertools
import json
import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from .channel import Channel

Params = dict[str, Any]

PROTOCOL = 1
MAX_REQUEST_BYTES = 4 << 20
MAX_REPLY_BYTES = 256 << 20
PARSE_ERROR, INVALID_MESSAGE, NO_SUCH_METHOD, REFUSED = -32700, -32600, -32601, -32000

_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class CallError(Exception):
    """A call was refused or could not be made. `kind` is one of the contract's error kinds."""

    def __init__(self, kind: str, message: str, code: int = REFUSED) -> None:
        super().__init__(message)
        self.kind, self.message, self.code = kind, message, code


class ConnectionLost(Exception):
    """The connection ended before the answer came. The call may have been carried out."""


def encode(message: Mapping[str, object]) -> bytes:
    return f"{_encode({'jsonrpc': '2.0', **message})}\n".encode()


class Peer:
    """`handle(method, params)` returns a result or a Future of one, or raises CallError."""

    def __init__(
        self,
        connection: socket.socket,
        handle: Callable[[str, Params], object],
        on_closed: Callable[[], None],
        max_line_bytes: int = MAX_REPLY_BYTES,
    ) -> None:
        self.channel = Channel(
            connection, self._receive, self._overflow, self._closed, max_line_bytes
        )
        self._handle, self._on_closed = handle, on_closed
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Any]] = {}
        self.lost = threading.Event()
        self.refusal: CallError | None = None  # why the other end hung up, if it said

    def start(self) -> None:
        self.channel.start()

    def request(
        self, method: str, params: Mapping[str, object], max_bytes: int = MAX_REPLY_BYTES
    ) -> Future[Any]:
        call_id = next(self._ids)
        try:
            line = encode({"id": call_id, "method": method, "params": params})
        except (TypeError, ValueError, RecursionError) as error:
            raise CallError("InvalidRequest", f"The request is not JSON data: {error}") from None
        if len(line) > max_bytes:
            raise _too_long(max_bytes)
        answer = self._pending[call_id] = Future()
        self.channel.send(line)
        if self.lost.is_set():
            self._fail_pending()
        return answer

    def notify(self, method: str, params: Mapping[str, object]) -> None:
        self.channel.send(encode({"method": method, "params": params}))

    def hang_up(self, error: CallError) -> None:
        """Say why, and close."""
        self._send_error(None, error)
        self.channel.close()

    def give_up(self) -> None:
        """Close, and fail the calls that wait for an answer."""
        self.channel.abort()
        self.lost.set()
        self._fail_pending()

    def _receive(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            message = json.loads(line)
        except ValueError as error:
            self.hang_up(CallError("InvalidRequest", f"Not JSON: {error}", PARSE_ERROR))
        except RecursionError:
            self.hang_up(CallError("InvalidRequest", "The message nests too deep.", PARSE_ERROR))
        else:
            self._dispatch(message)

    def _dispatch(self, message: object) -> None:
        match message:
            case {"method": str(method), **rest} if _is_call(rest):
                self._answer(rest.get("id"), method, rest.get("params", {}))
            case {"id": int(call_id), "result": result}:
                if answer := self._pending.pop(call_id, None):
                    answer.set_result(result)
            case {"id": int() | None as call_id, "error": {"message": str(text), **rest}}:
                data = rest.get("data")
                kind = data.get("kind", "Runtime") if isinstance(data, dict) else "Runtime"
                if call_id is None:
                    self.refusal = CallError(kind, text)
                elif answer := self._pending.pop(call_id, None):
                    answer.set_exception(CallError(kind, text))
            case _:
                self.hang_up(CallError("InvalidRequest", "Not JSON-RPC 2.0.", INVALID_MESSAGE))

    def _answer(self, call_id: object, method: str, params: Any) -> None:
        def send(answer: Future[Any]) -> None:
            try:
                self.channel.send(encode({"id": call_id, "result": answer.result()}))
            except Exception as error:
                self._send_error(call_id, as_call_error(error))

        answer: Future[Any] = Future()
        if call_id is not None:
            answer.add_done_callback(send)
        settle(answer, lambda: self._handle(method, params))

    def _send_error(self, call_id: object, error: CallError) -> None:
        details = {"code": error.code, "message": error.message, "data": {"kind": error.kind}}
        self.channel.send(encode({"id": call_id, "error": details}))

    def _overflow(self) -> None:
        self.hang_up(_too_long(self.channel.max_line_bytes))

    def _closed(self) -> None:
        # The owner hears first, so that a call which it sends again takes a new connection.
        try:
            self._on_closed()
        finally:
            self.give_up()

    def _fail_pending(self) -> None:
        with contextlib.suppress(KeyError):
            while True:
                self._pending.popitem()[1].set_exception(self.refusal or ConnectionLost())


def settle(answer: Future[Any], work: Callable[[], object]) -> None:
    """Give `answer` the work's outcome: at once, or if that is a future, when it is done."""
    try:
        result = work()
    except Exception as error:
        answer.set_exception(as_call_error(error))
        return
    if isinstance(result, Future):
        result.add_done_callback(lambda done: settle(answer, done.result))
    else:
        answer.set_result(result)


def as_call_error(error: BaseException) -> CallError:
    """A copy without frames, which may hold engine objects.

    The runtime's Refusal has a kind too; an error without one is a fault of ours.
    """
    if kind := getattr(error, "kind", None):
        return CallError(kind, str(error), getattr(error, "code", REFUSED))
    return CallError("NotAvailable", f"Code Exec failed: {type(error).__name__}: {error}")


def _is_call(fields: Mapping[Any, object]) -> bool:
    return isinstance(fields.get("id"), int | str | None) and isinstance(
        fields.get("params", {}), dict
    )


def _too_long(limit: int) -> CallError:
    return CallError("InvalidRequest", f"The message is over the limit of {limit:,} bytes.")
