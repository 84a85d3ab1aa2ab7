"""A run's way through the queue and the main thread."""

import json
import time

import pytest

from tests.service.helpers import answer, count_runs, refusal, states
from tests.support import wait_for


def test_a_run_returns_its_record(host):
    record = host.execute("print('hi')\n{'a': [1, 2.5]}", purpose="Try it")
    assert (record["success"], record["state"], record["index"]) == (True, "done", 0)
    assert (record["value"], record["result"]) == ('{"a": [1, 2.5]}', {"a": [1, 2.5]})
    assert record["logs"] == [{"level": "info", "message": "hi"}]
    assert (record["author"], record["purpose"], record["language"]) == (
        "tester",
        "Try it",
        "python",
    )
    assert (record["project"], record["changes"]["files"]) == (str(host.project), [])
    assert host.agent.call("get", index=0) == record


def test_runs_go_one_at_a_time_in_arrival_order(toy, gate):
    first = toy.agent.request(
        "execute", code=gate.code("await next_frame()") + "editor.errors += [0]"
    )
    gate.wait_entered()
    rest = [toy.agent.request("execute", code=f"editor.errors += [{n}]") for n in range(1, 9)]
    wait_for(lambda: states(toy.agent) == ["running"] + ["queued"] * 8)
    gate.open()
    assert [answer(run)["index"] for run in (first, *rest)] == list(range(9))
    assert toy.execute("editor.errors")["result"] == list(range(9))


def test_the_host_ticks_between_frames_of_a_run(toy):
    record = toy.execute(
        "seen = []\n"
        "for _ in range(3):\n"
        "    await next_frame()\n"
        "    seen.append((editor.frames, threading.current_thread() is threading.main_thread()))\n"
        "seen"
    )
    frames, on_main_thread = zip(*record["result"], strict=True)
    assert len(set(frames)) == 3
    assert all(on_main_thread)


def test_an_await_that_never_ends_times_out(host):
    code = "try:\n    await asyncio.Event().wait()\nfinally:\n    print('finally')"
    record = host.execute(code, timeoutMs=300)
    assert record["errorKind"] == "Timeout"
    assert "line 2" in record["error"]
    assert record["logs"][0]["message"] == "finally"
    assert host.execute("len(asyncio.all_tasks())\nawait next_frame()")["success"]


def test_time_in_the_queue_is_not_budget(toy):
    toy.execute("editor.later(lambda sleep=time.sleep: sleep(1))")
    assert toy.execute("6 * 7", timeoutMs=200)["result"] == 42


def test_a_tick_that_reenters_starts_no_second_run(toy, gate):
    first = toy.agent.request(
        "execute", code="print('a')\n" + gate.code("editor.pump()") + "print('a')"
    )
    gate.wait_entered()
    second = toy.agent.request("execute", code="print('b')")
    wait_for(lambda: states(toy.agent) == ["running", "queued"])
    gate.open()
    assert [entry["message"] for entry in answer(first)["logs"]] == ["a", "a"]
    assert [entry["message"] for entry in answer(second)["logs"]] == ["b"]


def test_a_run_holds_no_object_afterwards(toy):
    toy.execute(
        "class Level: pass\nlvl = Level()\neditor.ref = weakref.ref(lvl)\n"
        "def f(): return lvl\nraise ValueError"
    )
    assert toy.execute("editor.ref() is None")["result"] is True


@pytest.mark.parametrize("wait", ["pass", "time.sleep(30)", "await next_frame()"])
def test_another_client_can_stop_a_run(host, gate, wait):
    run = host.agent.request("execute", code=gate.code(wait))
    gate.wait_entered()
    assert host.client("other").call("stop")["index"] == 0
    record = answer(run)
    assert record["errorKind"] == "Cancelled"
    assert "Stopped by other." in record["notes"]
    assert host.execute("1")["success"]


def test_a_queued_run_that_is_stopped_never_runs(host, gate, tmp_path):
    host.agent.request("execute", code=gate.code())
    queued = host.agent.request("execute", code=count_runs(tmp_path / "marks"))
    wait_for(lambda: states(host.agent) == ["running", "queued"])
    host.agent.call("stop", index=1)
    assert answer(queued)["errorKind"] == "Cancelled"
    gate.open()
    host.execute("1")
    assert not (tmp_path / "marks").exists()


def test_stop_says_when_there_is_nothing_to_stop(host):
    host.execute("1")
    assert "no run is going" in refusal(host.agent, "stop").message
    assert "it is done" in refusal(host.agent, "stop", index=0).message


def test_logs_and_progress_arrive_while_the_run_goes(host, gate):
    events = []
    watcher = host.client(on_event=lambda event, params: events.append((event, params)))
    code = "print('half')\nprogress(1, 2, 'rocks')\n" + gate.code() + "print('all')"
    run = watcher.request("execute", code=code, watch=True)
    wait_for(lambda: any(event == "output" and params["progress"] for event, params in events))
    live = host.agent.call("get", index=0)
    assert (live["state"], live["logs"][0]["message"]) == ("running", "half")
    assert live["progress"] == {"done": 1, "total": 2, "message": "rocks"}
    gate.open()
    answer(run)
    heard = [
        log["message"] for event, params in events if event == "output" for log in params["logs"]
    ]
    assert heard == ["half", "all"]


@pytest.mark.parametrize(("wait", "state"), [("pass", "busy"), ("await next_frame()", "awaiting")])
def test_status_answers_during_a_run(host, gate, wait, state):
    host.agent.request("execute", code=gate.code(wait))
    gate.wait_entered()
    status = wait_for(lambda: (s := host.agent.status())["activity"]["state"] == state and s)
    assert "run 0" in status["activity"]["text"]
    assert status["running"]["index"] == 0


def test_status_tells_a_stall_and_how_long(toy, gate):
    toy.execute(gate.stall())
    stalled = wait_for(
        lambda: (now := toy.agent.status()["activity"])["state"] == "stalled" and now
    )
    assert stalled["seconds"] >= 2
    assert "stalled" in toy.agent.call("info")["notes"][0]
    gate.open()
    wait_for(lambda: toy.agent.status()["activity"]["state"] == "idle")


def test_the_client_says_when_a_call_holds_the_gil(host):
    host.agent.request("execute", code="sum(range(10**12))")
    blocked = wait_for(
        lambda: (now := host.agent.status()["activity"])["state"] == "blocked" and now
    )
    assert "alive but blocked" in blocked["text"]
    host.kill()


def test_a_run_that_cannot_start_expires_and_never_runs(start_host, gate, tmp_path):
    host = start_host(settings="queue_wait_ms = 1000")
    host.agent.request("execute", code=gate.code())
    gate.wait_entered()
    record = host.execute(count_runs(tmp_path / "marks"))
    assert (record["state"], record["errorKind"]) == ("expired", "NotAvailable")
    assert "busy with run 0" in record["error"]
    gate.open()
    wait_for(lambda: states(host.agent) == ["done", "expired"])
    assert host.execute("1")["success"]
    assert not (tmp_path / "marks").exists()


def test_a_request_that_lay_unread_behind_the_gil_expires(start_host, tmp_path):
    host = start_host(settings="queue_wait_ms = 1000")
    entered = tmp_path / "entered"
    hold_the_gil = f"ctypes.PyDLL(None).system(b'touch {entered}; sleep 2')"
    host.agent.request("execute", code=hold_the_gil)
    wait_for(entered.exists)
    record = host.execute(count_runs(tmp_path / "marks"))
    assert record["state"] == "expired"
    assert "run 0" in record["error"]
    assert not (tmp_path / "marks").exists()


def test_the_host_caps_budgets_and_limits(start_host):
    host = start_host(settings="max_timeout_ms = 300\nmax_output_chars = 1000")
    record = host.execute("while True: pass", timeoutMs=10**9)
    assert record["errorKind"] == "Timeout"
    assert "300" in record["notes"][0]
    record = host.execute("'x' * 10**6", maxValueChars=0)
    assert record["truncated"] == ["value"]
    assert len(record["result"]) < 1200


def test_the_request_cannot_move_the_include_root(host, tmp_path):
    (tmp_path / "outside.py").write_text("x = 1")
    fields = {"code": "x", "includeRoot": str(tmp_path), "includeOutsideRoot": True}
    assert "not found" in refusal(host.agent, "execute", include=["outside.py"], **fields).message
    outside = [str(tmp_path / "outside.py")]
    assert "outside" in refusal(host.agent, "execute", include=outside, **fields).message


def test_odd_values_and_bytes_survive_as_strict_json(host):
    record = host.execute('print("\\x1b[1mhi\\x00")\n{"a": float("nan"), "id": 2**63 + 1}')
    assert record["logs"][0]["message"] == "\x1b[1mhi\x00"
    assert record["result"]["id"] == 2**63 + 1
    assert isinstance(record["result"]["a"], str)
    assert json.loads(json.dumps(record, allow_nan=False)) == host.agent.call("get", index=0)


def test_a_flood_of_output_gives_a_reply_marked_as_cut(host):
    record = host.execute("for n in range(200_000): print(n)\nlist(range(1_000_000))")
    assert record["truncated"] == ["value", "logs"]
    assert len(json.dumps(record)) < 200_000


@pytest.mark.parametrize(
    ("fields", "kind", "words"),
    [
        ({"code": " \n"}, "InvalidRequest", "blank"),
        ({"code": "1" * 50_001}, "InvalidRequest", "50,000"),
        ({"code": "'\ud800'"}, "InvalidRequest", "Unicode"),
        ({"code": 5}, "InvalidRequest", "code takes text"),
        ({"code": "1", "timeoutMs": True}, "InvalidRequest", "timeoutMs"),
        ({"code": "1", "safetyChecks": "no"}, "InvalidRequest", "safetyChecks"),
        ({"code": "1", "game": True}, "InvalidRequest", "game"),
        ({"code": "1", "language": "cobol"}, "InvalidRequest", "runs python"),
        ({"code": "1", "language": "csharp"}, "NotAvailable", "serve --dotnet"),
        (
            {"code": "1", "parameters": {"p": json.loads("[" * 60 + "]" * 60)}},
            "InvalidRequest",
            "nest",
        ),
        ({"code": "1", "parameters": {"p": "x" * 2_000_000}}, "InvalidRequest", "bytes"),
        ({"code": "1", "parameters": {"p": "x" * 5_000_000}}, "InvalidRequest", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_by_its_cause(host, fields, kind, words):
    error = refusal(host.agent, "execute", **fields)
    assert error.kind == kind
    assert words in error.message
    assert host.execute("1")["index"] == 0


def test_a_full_queue_refuses_at_once(host, gate):
    runs = [host.agent.request("execute", code=gate.code()) for _ in range(200)]
    assert "queue is full" in refusal(host.agent, "execute", code="1").message
    gate.open()
    assert all(answer(run)["success"] for run in runs)


def test_closing_the_host_stops_the_run_and_expires_the_queue(host, gate):
    running = host.agent.request("execute", code=gate.code())
    queued = host.agent.request("execute", code="1")
    wait_for(lambda: states(host.agent) == ["running", "queued"])
    host.process.terminate()
    assert answer(running)["errorKind"] == "Cancelled"
    assert answer(queued)["state"] == "expired"
    assert host.process.wait(30) == 0


def test_a_stop_that_lay_unread_does_not_hit_the_next_run(toy, gate):
    sent_at = time.time()
    toy.execute("'run 0'")
    next_run = toy.agent.request("execute", code=gate.code())
    gate.wait_entered()
    assert "run 0 has ended" in refusal(toy.agent, "stop", sentAt=sent_at).message
    gate.open()
    assert answer(next_run)["success"]


@pytest.mark.parametrize("aim", [{"target": "slow"}, {}])
def test_status_and_stop_do_not_wait_behind_a_slow_compile(toy, gate, aim):
    held = f"import os, pathlib, time\n{gate.code()}"
    toy.execute(
        "language = editor.languages[0]\n"
        f"language.prepare = lambda *a, quick=language.prepare: exec({held!r}, {{}}) or quick(*a)"
    )
    run = toy.agent.request("execute", id="slow", code="editor.actors['a'] = 1")
    gate.wait_entered()
    assert answer(toy.agent.request("stop", **aim)) == {"id": "slow", "index": None}
    assert answer(toy.agent.request("status"))["activity"]["state"] == "idle"
    gate.open()
    assert answer(run)["errorKind"] == "Cancelled"
    assert "before it started" in answer(run)["error"]
