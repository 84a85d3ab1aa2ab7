"""Whose a thread is, and that the host's threads and code are left alone."""

import contextlib
import io
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import code_exec

from .isolation import isolated
from .support import host_module, in_background, messages, run, timed_out, wait_until

WORK = """
import _thread, threading, time
from concurrent.futures import ThreadPoolExecutor
began = threading.Event()
def work(wait):
    try:
        print("began")
        began.set()
        while True: wait()
    finally:
        print("cleaned up")
"""
STARTS = {
    "thread": "threading.Thread(target=work, args=[int]).start()",
    "sleeping": "threading.Thread(target=work, args=[lambda: time.sleep(600)]).start()",
    "subclass": "class T(threading.Thread):\n def run(self): work(int)\nT().start()",
    "timer": "threading.Timer(0, work, [threading.Event().wait]).start()",
    "pool": "pool = ThreadPoolExecutor(1)\npool.submit(work, int)\npool.submit(print, 'never')",
    "raw": "_thread.start_new_thread(work, (int,))",
    "of_a_thread": "inner = threading.Thread(target=work, args=[int])\n"
    "threading.Thread(target=inner.start).start()",
}


@isolated(STARTS)
def test_the_authors_threads_log_to_the_run_and_end_with_it(start):
    before = set(threading.enumerate())
    began, cleaned, warning = messages(run(f"{WORK}{start}\nbegan.wait()"))
    assert (began, cleaned) == ("began", "cleaned up")
    assert "stopped when the snippet ended" in warning
    assert set(threading.enumerate()) == before


@isolated()
def test_a_timeout_stops_the_threads_too():
    code = f"{WORK}with ThreadPoolExecutor(2) as pool: list(pool.map(work, [int] * 9))  # here"
    before = threading.active_count()
    timed_out(code)
    wait_until(lambda: threading.active_count() == before)


@isolated()
def test_an_error_in_a_thread_is_logged_in_the_authors_lines():
    [entry] = run("t = threading.Thread(target=lambda: 1 / 0)\nt.start()\nt.join()")["logs"][:1]
    assert entry == {"level": "error", "message": "ZeroDivisionError: division by zero"}


@isolated()
def test_the_hosts_pool_and_an_imports_thread_are_left_alone():
    import tempfile
    from pathlib import Path

    with ThreadPoolExecutor(1) as pool, tempfile.TemporaryDirectory() as folder:
        name = f"server_{threading.get_ident()}"
        Path(folder, f"{name}.py").write_text(
            "import threading\nend = threading.Event()\n"
            "thread = threading.Thread(target=end.wait)\nthread.start()"
        )
        code = f"sys.path.append(folder)\nimport {name}"
        seen = []
        response = run(
            f"{code}\nseen.append(pool.submit(threading.current_thread).result())",
            folder=folder,
            pool=pool,
            seen=seen,
        )
        assert response["logs"] == []
        assert pool.submit(threading.current_thread).result() is seen[0]
        assert sys.modules[name].thread.is_alive()
        sys.modules[name].end.set()


@isolated()
def test_the_output_of_other_threads_is_not_captured():
    asked, answered = threading.Event(), threading.Event()
    in_background(lambda: (asked.wait(), print("the host's"), answered.set()))
    with contextlib.redirect_stdout(io.StringIO()) as console:
        code = "print('a')\nasked.set()\nanswered.wait()\nprint('b')"
        assert messages(run(code, asked=asked, answered=answered)) == ["a", "b"]
    assert console.getvalue() == "the host's\n"


@isolated(threads=["main"])
def test_overlapping_runs_keep_their_logs_and_restore_the_host():
    before = sys.stdout, time.sleep, sys.modules["__main__"], sys.path[:]
    first_in, second_in, first_out = (threading.Event() for _ in range(3))
    code = "sys.path.append(name)\nprint(name)\narrived.set()\nleave.wait()\nprint(name)"
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(run, code, name="a", arrived=first_in, leave=second_in)
        first_in.wait()
        second = pool.submit(run, code, name="b", arrived=second_in, leave=first_out)
        assert messages(first.result()) == ["a", "a"]
        first_out.set()
        assert messages(second.result()) == ["b", "b"]
    assert (sys.stdout, time.sleep, sys.modules["__main__"], sys.path) == before


@isolated()
def test_no_stop_lands_after_the_run_however_close_the_race():
    chance = random.Random(1)
    code = "end = time.perf_counter() + seconds\nwhile time.perf_counter() < end: pass"
    kinds = set()
    for round_ in range(150):
        seconds = chance.uniform(0, 0.003) if round_ else 600
        started = code_exec.start(code, timeout_ms=2, parameters={"seconds": seconds})
        stopper = in_background(started.stop) if round_ % 5 == 4 else None
        assert started.step()
        kinds.add(started.response["errorKind"])
        for _ in range(5_000):
            pass
        if stopper:
            stopper.join()
    assert "Timeout" in kinds
    assert kinds <= {"None", "Timeout", "Cancelled"}
    assert sys.gettrace() is None


EDITOR = """
import time, code_exec
ticks = []
def tick(seconds):
    ticks.append("in")
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.001)
    ticks.append("out")
marked_tick = code_exec.shielded(tick)
def marked_block(seconds):
    with code_exec.shielded:
        tick(seconds)
def dialog():
    while True:
        tick(0.002)
def native_dialog(count):
    list(map(tick, [0.002] * count))
"""
CALLS = {
    "marked": "marked_tick(1.3)",
    "marked_block": "marked_block(1.3)",
    "unmarked": "tick(0.15)",
    "from_a_loop": "dialog()",
    "from_native_code": "native_dialog(40)",
}


@isolated(CALLS)
def test_no_stop_lands_in_a_tick_that_reentered(call):
    editor = host_module("editor", EDITOR)
    timed_out(f"import editor\nwhile True: editor.{call}  # here")
    assert editor.ticks
    assert editor.ticks == ["in", "out"] * (len(editor.ticks) // 2)


@isolated()
def test_a_step_that_reenters_does_nothing():
    seen = []
    started = code_exec.start(
        "print('once')\ntick()", parameters={"tick": lambda: seen.append(started.step())}
    )
    assert started.step()
    assert seen == [False]
    assert messages(started.response) == ["once"]


POOLS = {
    "threads": "pool = multiprocessing.pool.ThreadPool(2)\npool.map(abs, [1])",
    "processes": "pool = multiprocessing.Pool(1)\npool.apply_async(time.sleep, [600])",
    "executor": "pool = concurrent.futures.ProcessPoolExecutor(2)\n"
    "pool.submit(time.sleep, 600)\npool.submit(abs, 1).result()",
}


@isolated(POOLS, threads=["main"])
def test_other_pools_end_with_the_run(code):
    kept = []
    assert run(f"{code}\nkept.append(pool)", kept=kept)["logs"] == []
    children = sys.modules["multiprocessing"].active_children
    wait_until(lambda: threading.active_count() == 1 and not children())


BUSY = [
    "while True:\n try:\n  with lock: [n for n in range(50)]\n except BaseException: pass",
    "while True:\n lock.acquire()\n try: print('x')\n finally: lock.release()",
    "while True:\n thread = threading.Thread(target=int)\n thread.start()\n thread.join()",
    "while True:\n with lock: await asyncio.gather(asyncio.sleep(0), asyncio.to_thread(int))",
    "while True: logging.info('x')",
]


@isolated()
def test_a_stop_at_any_moment_leaves_no_lock_held():
    chance = random.Random(2)
    for code in BUSY * 12:
        lock = threading.Lock()
        response = code_exec.run(code, timeout_ms=chance.randint(1, 6), parameters={"lock": lock})
        assert response["errorKind"] == "Timeout", response
        assert not lock.locked(), code
