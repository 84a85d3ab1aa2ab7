"""Random kills and crowds, on every host. `-m slow` runs them at length."""

import contextlib
import os
import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from code_exec_service.client import Client, new_id
from code_exec_service.discovery import find_editor, running_editors
from code_exec_service.rpc import CallError
from tests.service.helpers import answer
from tests.support import CODE_EXEC, wait_for

from .dialects import quoted
from .stages import MONO, ONE_PER_HOST, STAGES

QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def short_and_long(few, many):
    marks = [pytest.mark.slow, pytest.mark.timeout(3600)]
    long = [pytest.param(stage, many, marks=marks) for stage in STAGES]
    return [(stage, few) for stage in ONE_PER_HOST] + long


def whole_history(client):
    entries, before = [], None
    while page := client.call("history", limit=1000, before=before)["entries"]:
        entries, before = page + entries, page[0]["index"]
    return entries


def processes_of_this_test():
    """By their environment, which an orphan keeps. Each port is one of theirs."""
    home = os.environ["CODE_EXEC_HOME"]
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("CODE_EXEC_HOME") == home
    ]


class Senders:
    """Agents that send marked runs to whichever service the project has, until the block ends."""

    def __init__(self, project, dialect, marks, acknowledged):
        self._project, self._dialect = project, dialect
        self._marks, self._acknowledged = marks, acknowledged
        self._ended = threading.Event()
        self._pool = ThreadPoolExecutor(3)

    def fields(self):
        name, dialect = new_id(), self._dialect
        code = f"{dialect.mark(self._marks, name)}\n{dialect.next_frame}\n{quoted(name)}"
        return {"code": code, "purpose": name, "language": dialect.language}

    def command(self):
        fields = self.fields()
        return [
            CODE_EXEC,
            "execute",
            fields.pop("code"),
            *(f"--{k}={v}" for k, v in fields.items()),
        ]

    def __enter__(self):
        self._going = [self._pool.submit(self._keep_sending) for _ in range(3)]
        return self

    def __exit__(self, *exception):
        self._ended.set()
        for sender in self._going:
            answer(sender)
        self._pool.shutdown()

    def _keep_sending(self):
        while not self._ended.wait(0.01):
            with (
                contextlib.suppress(CallError),
                Client(find_editor(str(self._project)), "sender") as client,
            ):
                while not self._ended.is_set():
                    record = client.execute(**self.fields())
                    self._acknowledged[record["purpose"]] = record


@pytest.mark.parametrize(("stage", "kills"), short_and_long(3, 200), ids=str)
def test_kills_at_random_moments(stage, tmp_path, kills):
    start, marks, acknowledged = stage.set_up(tmp_path), tmp_path / "marks", {}
    chance = random.Random(stage.name)
    marks.touch()
    while kills > 0:
        with (
            contextlib.closing(start()) as host,
            Senders(host.project, stage.dialect, marks, acknowledged) as senders,
            subprocess.Popen([CODE_EXEC, "panel"], cwd=host.project, **QUIET) as panel,
        ):
            so_far = len(acknowledged)
            wait_for(lambda so_far=so_far: len(acknowledged) > so_far)
            with subprocess.Popen(senders.command(), cwd=host.project, **QUIET) as caller:
                # The service's process is the companion, where the editor has one.
                ids = dict.fromkeys((host.editor.pid, host.process.pid, caller.pid, panel.pid))
                victims = [psutil.Process(pid) for pid in ids]
                for victim in chance.sample(victims, len(victims)):
                    time.sleep(chance.expovariate(4))  # the random moment, not a wait
                    with contextlib.suppress(psutil.NoSuchProcess):
                        victim.kill()
                        kills -= 1
        wait_for(lambda: not processes_of_this_test())
        assert running_editors() == []

    with contextlib.closing(start()) as host:
        history = {entry["purpose"]: entry for entry in whole_history(host.agent)}
        assert host.agent.status()["problems"] == []
    ran = Counter(marks.read_text().split())
    assert set(ran.values()) == {1}
    for name, record in acknowledged.items():
        assert (history[name]["index"], history[name]["state"]) == (
            record["index"],
            record["state"],
        )
        if record["state"] == "done" and record["errorKind"] != "Cancelled":
            assert (history[name]["resultPreview"], ran[name]) == (name, 1)
    assert {history[name]["state"] for name in ran} <= {"done", "interrupted"}
    assert {entry["state"] for entry in history.values()} <= {"done", "interrupted", "expired"}


def send_mixed_runs(host, dialect, seed, count):
    chance = random.Random(seed)
    with host.client(f"agent {seed}") as client:
        for _ in range(count):
            name = new_id()
            (kind,) = chance.choices(["None", "Runtime", "Timeout", "Cancelled"], [80, 14, 3, 3])
            ending = {"None": quoted(name), "Runtime": dialect.fail}.get(kind, dialect.spin)
            run = client.request(
                "execute",
                id=name,
                code=f"{dialect.say % quoted(name)}\n{ending}",
                language=dialect.language,
                timeoutMs=5 if kind == "Timeout" else 0,
            )
            if kind == "Cancelled":
                time.sleep(chance.uniform(0, 0.05))  # some are queued by then, and some running
                client.call("stop", target=name)
            record = answer(run)
            assert (record["id"], record["errorKind"]) == (name, kind), record["error"]
            printed = [entry["message"] for entry in record["logs"] if entry["level"] == "info"]
            if kind in ("None", "Runtime"):
                assert (printed, record["result"]) == ([name], name if kind == "None" else None)
            else:
                assert printed in ([], [name])


@pytest.mark.parametrize(("stage", "runs"), short_and_long(160, 20_000), ids=str)
def test_a_crowd_gets_its_own_replies_and_leaves_nothing_behind(stage, tmp_path, runs):
    with contextlib.closing(stage.set_up(tmp_path)()) as host:
        processes = [psutil.Process(pid) for pid in {host.process.pid, host.editor.pid}]
        before = host.agent.call("history")["total"]

        def sockets_on_the_port():
            sockets = psutil.Process(host.editor.pid).net_connections()
            return [each for each in sockets if each.laddr.port == host.editor.port]

        def crowd(total):
            with ThreadPoolExecutor(8) as pool:
                args = host, stage.dialect
                for sender in [
                    pool.submit(send_mixed_runs, *args, n, total // 8) for n in range(8)
                ]:
                    sender.result()
            wait_for(lambda: len(sockets_on_the_port()) == 2)  # the listener, and host.agent

        def total(measure):
            return sum(map(measure, processes))

        def megabytes():
            return total(lambda process: process.memory_info().rss) / 1e6

        crowd(runs // 2)
        memory = megabytes()
        threads, handles = total(psutil.Process.num_threads), total(psutil.Process.num_fds)
        crowd(runs // 2)
        print(f"{stage.name}: from {memory:.1f} to {megabytes():.1f} MB")
        # An engine's pools come and go, but by less than one for each of the eight clients.
        wait_for(lambda: total(psutil.Process.num_threads) < threads + 8)
        wait_for(lambda: total(psutil.Process.num_fds) < handles + 8)
        assert host.agent.call("history")["total"] == before + runs
        if runs > 1_000:  # a short crowd is over before the caches are full
            never_unloaded = 0.035 * runs / 2 if stage is MONO else 0  # each snippet's assembly
            assert megabytes() < memory + 20 + never_unloaded
