"""A snippet that awaits, driven by a host's tick."""

import asyncio
import threading
import time

import code_exec

from .isolation import isolated
from .support import drive, messages, run, timed_out, wait_until

NAMES = {"next_frame": code_exec.next_frame}


@isolated()
def test_each_frame_is_one_step_on_the_hosts_thread():
    seen = []
    code = "for n in range(3):\n seen.append(threading.get_ident())\n await next_frame()\n'done'"
    started = code_exec.start(code, parameters={**NAMES, "seen": seen})
    assert seen == []
    for frames in (1, 2, 3):
        assert not started.step()
        assert seen == [threading.get_ident()] * frames
    assert started.step()
    assert started.step()
    assert started.response["value"] == started.result == "done"
    assert run(code, **NAMES, seen=[])["value"] == "done"


@isolated()
def test_the_budget_starts_at_the_first_step_and_is_wall_time():
    quick = code_exec.start("6 * 7", timeout_ms=1_000)
    slow = code_exec.start("await next_frame()\nprint('never')", timeout_ms=1_000, parameters=NAMES)
    slow.step()
    time.sleep(1.1)
    assert quick.step()
    assert quick.response["value"] == "42"
    response = drive(slow)
    assert (response["errorKind"], response["logs"]) == ("Timeout", [])


ENDLESS = {
    "event": "await asyncio.Event().wait()  # here",
    "nested": "async def f():\n  await asyncio.sleep(600)  # here\n await f()",
    "busy": "await asyncio.sleep(0)\n while True: pass  # here",
    "yielding": "while True: await asyncio.sleep(0)  # here",
    "swallowed": "while True:\n  try: await asyncio.sleep(600)  # here\n  except: pass",
    "busy_task": "async def f():\n  while True: pass  # here\n await asyncio.create_task(f())",
    "thread": "await asyncio.to_thread(time.sleep, 600)  # here",
}


@isolated(ENDLESS)
def test_an_await_that_never_ends(code):
    loops, threads = [], threading.active_count()
    code = f"loops.append(asyncio.get_running_loop())\ntry:\n {code}\nfinally:\n print('f')"
    response = timed_out(code, parameters={"loops": loops})
    assert messages(response) == ["f"], response
    assert loops[-1].is_closed()
    assert not asyncio.all_tasks(loops[-1])
    wait_until(lambda: threading.active_count() == threads)


@isolated()
def test_stop_lets_cleanup_await():
    code = "try:\n await asyncio.sleep(600)\nfinally:\n await next_frame()\n print('f')"
    started = code_exec.start(code, parameters=NAMES)
    assert not started.step()
    started.stop()
    response = drive(started)
    assert (response["errorKind"], messages(response)) == ("Cancelled", ["f"])
    assert "line 2" in response["error"]


@isolated(threads=["main"])
def test_cleanup_that_never_ends_is_given_up():
    timed_out(
        "try:\n await asyncio.sleep(600)  # here\nfinally:\n while True: await asyncio.sleep(9)"
    )


@isolated()
def test_tasks_end_with_the_run():
    code = """
async def forever():
    try:
        await asyncio.sleep(600)
    finally:
        print("cleaned up")
task = asyncio.create_task(forever())
await asyncio.sleep(0)
"""
    warning, cleaned = messages(run(code))
    assert (warning.startswith("1 task was stopped"), cleaned) == (True, "cleaned up")


@isolated()
def test_a_thread_logs_to_the_run_between_steps():
    go, done = threading.Event(), threading.Event()
    code = "await asyncio.to_thread(lambda: (go.wait(), print('between'), done.set()))"
    started = code_exec.start(code, parameters={"go": go, "done": done})
    assert not started.step()
    go.set()
    done.wait()
    assert messages(drive(started)) == ["between"]


@isolated()
def test_a_host_that_has_its_own_event_loop():
    async def host():
        loop = asyncio.get_running_loop()
        assert run("await asyncio.sleep(0.001, 1)")["value"] == "1"
        assert run("asyncio.run(asyncio.sleep(0.001, 2))")["value"] == "2"
        assert asyncio.get_running_loop() is loop
        assert asyncio.get_event_loop_policy().get_event_loop() is loop
        await asyncio.sleep(0.001)

    asyncio.run(host())


@isolated(threads=["main"])
def test_the_error_of_a_task_that_nobody_awaited_is_logged():
    code = "async def f(): 1 / 0\ntask = asyncio.create_task(f())\nawait asyncio.sleep(0.01)"
    assert messages(run(code))[:2] == [
        "ZeroDivisionError: division by zero",
        '  File "snippet.py", line 1, in f',
    ]


@isolated(threads=["main"])
def test_the_authors_redirect_lasts_across_steps():
    code = "with contextlib.redirect_stdout(io.StringIO()) as text:\n await next_frame()\n"
    code += " print('inner')\nprint('outer')\ntext.getvalue()"
    response = drive(code_exec.start(code, parameters=NAMES))
    assert (response["value"], messages(response)) == ("inner\n", ["outer"])
