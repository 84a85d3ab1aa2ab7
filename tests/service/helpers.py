"""Snippets and plumbing that the service's tests share."""

import contextlib
import json
import socket
import threading

import pytest

from code_exec_service.rpc import CallError
from tests.support import PATIENCE_SECONDS, wait_for


class Gate:
    """A snippet that goes on until the test lets it end."""

    def __init__(self, folder):
        self.entered, self.opened = folder / "entered", folder / "opened"

    def code(self, wait="time.sleep(0.01)"):
        return (
            f"pathlib.Path({str(self.entered)!r}).touch()\n"
            f"while not os.path.exists({str(self.opened)!r}):\n"
            f"    {wait}\n"
        )

    def stall(self):
        """For the toy host: hold its main thread outside any run."""
        held = f"import os, pathlib, time\n{self.code()}"
        return f"editor.later(lambda: exec({held!r}, {{}}))"

    def wait_entered(self):
        wait_for(self.entered.exists)

    def open(self):
        self.opened.touch()


def count_runs(path):
    """A statement that leaves one mark in the file each time it runs."""
    return f"with open({str(path)!r}, 'a') as marks: marks.write('x')\n"


def answer(future):
    return future.result(PATIENCE_SECONDS)


def refusal(client, method, **params):
    with pytest.raises(CallError) as caught:
        answer(client.request(method, **params))
    return caught.value


def states(client):
    return [entry["state"] for entry in client.call("history", limit=1000)["entries"]]


class Wire:
    """A bare connection to a host that the test started."""

    def __init__(self, editor, hello=True):
        self.socket = socket.create_connection(("127.0.0.1", editor.port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self.socket.makefile("rb")
        if hello:
            self.send("hello", token=editor.token, protocol=1, author="wire")
            assert "result" in self.read()

    def send(self, method, /, **params):
        self.socket.sendall(line(method, **params))

    def read(self):
        text = self._lines.readline()
        return json.loads(text) if text else None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._lines.close()
        self.socket.close()


def line(method, /, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.dumps(message, ensure_ascii=False).encode() + b"\n"


class Relay:
    """Stands between a client and the test's host, so that the test can cut the connection."""

    def __init__(self, editor):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.editor = editor._replace(port=self._listener.getsockname()[1])
        self.connections = 0
        self.swallow_replies = False
        self._ends = set()
        threading.Thread(target=self._accept, args=(editor.port,), daemon=True).start()

    def cut(self):
        ends, self._ends, self.swallow_replies = self._ends, set(), False
        for end in ends:
            _hang_up(end)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", port))
                self.connections += 1
                self._ends |= {near, far}
                for ends in ((near, far, False), (far, near, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink, is_reply):
        with source, contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not (is_reply and self.swallow_replies):
                    sink.sendall(data)
        _hang_up(sink)


def _hang_up(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def actors(toy):
    with toy.client("onlooker") as onlooker:
        return onlooker.execute("editor.actors")["result"]


def by_hand(toy, statement):
    """For the toy host: do this between runs, as the designer would."""
    with toy.client("hand") as hand:
        hand.execute(f"editor.later(lambda e=editor: exec({statement!r}, {{'editor': e}}))")
    toy.agent.call("info")  # it answers in a later tick


def writes(path, text):
    return f"pathlib.Path({str(path)!r}).write_text({text!r})\n"
