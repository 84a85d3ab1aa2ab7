"""The port: who gets in, and what a misbehaving client can cost."""

import json
import stat

import psutil
import pytest

from code_exec_service.client import Client
from code_exec_service.discovery import find_editor, running_editors
from code_exec_service.loop_host import LoopHost
from code_exec_service.python_language import PythonLanguage
from code_exec_service.service import Service
from tests.service.helpers import Wire, refusal
from tests.support import wait_for


def test_the_token_is_only_in_the_owners_announcement(start_host, home, tmp_path):
    with (tmp_path / "log").open("w") as log:
        host = start_host(stdout=log, stderr=log)
    replies = [
        host.execute("1 / 0"),
        host.agent.status(),
        host.agent.call("info"),
        repr(host.editor),
    ]
    assert host.editor.token not in json.dumps(replies)
    files = [file for folder in (tmp_path, home) for file in folder.rglob("*") if file.is_file()]
    (holder,) = [file for file in files if host.editor.token.encode() in file.read_bytes()]
    assert holder.parent == home / "editors"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (holder, holder.parent)] == [0o600, 0o700]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (b"x" * 5_000_000, "limit of 4,194,304 bytes"),
        (b"[" * 100_000 + b"\n", "nests too deep"),
        (b"\xff{\n", "Not JSON"),
        (b"[1]\n", "Not JSON-RPC"),
    ],
    ids=["long", "deep", "bytes", "shape"],
)
def test_a_bad_message_is_refused_with_its_cause(host, message, words):
    with Wire(host.editor) as wire:
        wire.socket.sendall(message)
        assert words in wire.read()["error"]["message"]
    assert host.execute("1")["success"]


def test_an_unknown_method_is_refused(host):
    assert "no method 'reboot'" in refusal(host.agent, "reboot").message


def test_connections_have_a_limit(host):
    clients = [host.client() for _ in range(64)]
    for client in clients:
        client.call("status")
    assert "64 clients" in refusal(host.agent, "status").message
    clients[0].close()
    wait_for(lambda: not host.agent.request("status").exception())


def test_a_client_that_stops_reading_is_dropped_and_blocks_nobody(host):
    host.execute("'x' * 1_000_000", maxValueChars=0)
    threads = psutil.Process(host.process.pid).num_threads
    before = threads()
    with Wire(host.editor) as deaf:
        for _ in range(50):
            deaf.send("get", index=0)
        assert host.execute("6 * 7")["result"] == 42
        wait_for(lambda: threads() <= before)


def test_restarting_the_service_leaves_one_listener(project):
    def listeners():
        return [c for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]

    before = len(listeners())
    for _ in range(20):
        Service(LoopHost(project, [PythonLanguage()])).close()
    service = Service(LoopHost(project, [PythonLanguage()]))
    try:
        assert running_editors() == [service.editor]
        assert len(listeners()) == before + 1
        with Client(find_editor(str(project)), "tester") as client:
            assert client.call("status")["problems"] == []
    finally:
        service.close()


def test_an_announcement_from_another_sandbox_is_neither_used_nor_removed(host, home):
    host.editor._replace(birth="1/1").announce()
    assert running_editors() == []
    assert len(list((home / "editors").iterdir())) == 1
