"""Random kills, crowds, a full disk and arbitrary input. `-m slow` runs them at length."""

import contextlib
import json
import random
import resource
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from code_exec_service.client import new_id
from code_exec_service.discovery import running_editors
from code_exec_service.rpc import CallError
from tests.service.helpers import Wire, answer, line
from tests.support import CODE_EXEC, wait_for

LONG = [pytest.mark.slow, pytest.mark.timeout(1200)]


def whole_history(client):
    entries, before = [], None
    while page := client.call("history", limit=1000, before=before)["entries"]:
        entries, before = page + entries, page[0]["index"]
    return entries


@pytest.mark.parametrize("kills", [6, pytest.param(200, marks=LONG)])
def test_kills_at_random_moments(start_host, tmp_path, kills):
    chance, marks, acknowledged = random.Random(7), tmp_path / "marks", {}
    marks.touch()

    def code(name):
        return f"with open({str(marks)!r}, 'a') as marks: marks.write('{name}\\n')\n'{name}'"

    def keep_sending(client):
        with contextlib.suppress(CallError):
            while True:
                name = new_id()
                acknowledged[name] = client.execute(code(name), purpose=name)["index"]

    for _ in range(kills):
        host = start_host(stderr=subprocess.DEVNULL)
        senders = [threading.Thread(target=keep_sending, args=[host.client()]) for _ in range(3)]
        name = new_id()
        command = [CODE_EXEC, "execute", code(name), "--purpose", name]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=host.project, **quiet) as caller:
            for sender in senders:
                sender.start()
            for victim in chance.sample([caller, host], 2):
                time.sleep(chance.uniform(0, 0.1))  # the random moment, not a wait
                victim.kill()
        for sender in senders:
            sender.join()
        assert running_editors() == []

    history = {entry["purpose"]: entry for entry in whole_history(start_host().agent)}
    ran = Counter(marks.read_text().split())
    assert acknowledged
    assert set(ran.values()) == {1}
    for name, index in acknowledged.items():
        assert (history[name]["index"], history[name]["resultPreview"]) == (index, name)
    assert {history[name]["state"] for name in ran} <= {"done", "interrupted"}
    assert {entry["state"] for entry in history.values()} <= {"done", "interrupted", "expired"}


@pytest.mark.parametrize("runs", [800, pytest.param(20_000, marks=LONG)])
def test_a_crowd_gets_its_own_replies_and_leaves_nothing_behind(host, runs):
    process = psutil.Process(host.process.pid)

    def send_mixed_runs(seed, count):
        chance = random.Random(seed)
        with host.client(f"agent {seed}") as client:
            for _ in range(count):
                name = new_id()
                (kind,) = chance.choices(
                    ["None", "Runtime", "Timeout", "Cancelled"], [80, 14, 3, 3]
                )
                ending = {"None": f"'{name}'", "Runtime": "1 / 0"}.get(kind, "while True: pass")
                budget = 5 if kind == "Timeout" else 0
                run = client.request(
                    "execute", id=name, code=f"print('{name}')\n{ending}", timeoutMs=budget
                )
                if kind == "Cancelled":
                    client.call("stop", target=name)
                record = answer(run)
                assert (record["id"], record["errorKind"]) == (name, kind)
                assert {entry["message"] for entry in record["logs"]} <= {name}

    def crowd(total):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(send_mixed_runs, range(8), [total // 8] * 8))
        wait_for(lambda: len(process.net_connections()) == 1)
        return process.memory_info().rss, process.num_threads(), process.num_fds()

    memory, threads, handles = crowd(runs // 4)
    assert crowd(runs - runs // 4)[0] < memory + (20 << 20)
    wait_for(lambda: process.num_threads() <= threads and process.num_fds() <= handles)
    assert host.agent.call("history")["total"] == runs


def test_a_full_disk_loses_nothing_that_was_stored(host):
    host.execute("'stored'")
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
    record = host.execute("6 * 7")
    assert (record["result"], record["index"]) == (42, None)
    assert "not being recorded" in record["notes"][0]
    assert host.agent.call("get", index=0)["result"] == "stored"
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert host.execute("1")["index"] == 1
    assert host.agent.call("status")["problems"] == []


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=5,
)
METHODS = {
    "execute": "code include imports parameters timeoutMs maxLogChars language purpose sentAt",
    "replay": "index parameters sinceStart",
    "undo": "index",
    "stop": "index target",
    "get": "index waitMs",
    "history": "limit before search author outcomes since until pinned",
    "lookup": "query limit language",
    "complete": "code offset language",
    "marks": "after",
    "pin": "index pinned",
    "select": "paths",
    "setMode": "mode",
    "approve": "id",
}


@settings(
    max_examples=400,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(data=st.data(), method=st.sampled_from(list(METHODS)))
def test_any_arguments_get_an_answer_and_never_a_fault_of_ours(toy, data, method):
    names = st.sampled_from(METHODS[method].split())
    params = {"id": new_id(), "code": "1", "index": 0, "query": "a"}
    params |= data.draw(st.dictionaries(names, ANY_JSON, max_size=2))
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    with Wire(toy.editor, hello=False) as wire:
        wire.socket.sendall(line("hello", token=toy.editor.token, protocol=1, designer=True))
        wire.read()
        wire.socket.sendall(json.dumps(message).encode() + b"\n")
        while "id" not in (reply := wire.read()):
            pass
    assert "Code Exec failed" not in json.dumps(reply)
    assert "not available" not in json.dumps(reply)
