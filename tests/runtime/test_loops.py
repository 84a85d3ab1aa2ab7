"""The budget ends code that computes."""

import cProfile
import ctypes
import functools
import os
import socket
import sys
import tempfile
import threading
import time
from pathlib import Path

import code_exec

from .isolation import isolated
from .support import WINDOWS, host_module, in_background, messages, run, timed_out

SPIN = "def spin():\n    while True: pass  # here\n"
LOOPS = {
    "plain": "while True: pass  # here",
    "over_c_iterator": "for _ in iter(int, 1): pass  # here",
    "comprehension": "[0 for _ in iter(int, 1) if False]  # here",
    "opens_with_try": "while True:  # here\n try: pass  # here\n except ValueError: pass  # here",
    "except_base": SPIN + "while True:\n try: spin()\n except BaseException: pass",
    "bare_except": SPIN + "while True:\n try: spin()\n except: continue",
    "finally_continue": SPIN + "while True:\n try: spin()\n finally: continue",
    "suppress": SPIN + "while True:\n with contextlib.suppress(BaseException): spin()",
    "retry_by_recursion": SPIN + "def f():\n try: spin()\n except BaseException: f()\nf()",
    "swallowed_then_done": SPIN + "try: spin()\nexcept BaseException: pass\n'done'",
    "in_finally": SPIN + "try: spin()\nfinally: spin()",
    "str_of_result": SPIN + "class A:\n def __str__(self): spin()\n[A()]",
    "str_of_error": SPIN + "class E(Exception):\n def __str__(self): spin()\nraise E",
    "generator": "def g():\n while True: yield 1  # here\nsum(g())",
    "sort_key": SPIN + "sorted([1, 2], key=lambda _: spin())",
    "recursion": "def f(n): return n < 2 or f(n - 1) + f(n - 2)  # here\nf(100)",
    "exec": "exec('while True: pass', {})  # here",
    "standard_library": "heapq.nlargest(2, itertools.repeat(1))  # here",
    "own_tracer": "sys.settrace(None)\nwhile True: pass  # here",
}


@isolated(LOOPS)
def test_a_loop_is_stopped(code):
    response = timed_out(f"print('before')\n{code}", imports=["contextlib", "heapq", "itertools"])
    assert messages(response) == ["before"], response
    assert "code_exec" not in response["error"]
    assert run("6 * 7")["value"] == "42"


@isolated()
def test_loops_in_includes_are_stopped():
    with tempfile.TemporaryDirectory() as root:
        Path(root, "lib").mkdir()
        Path(root, "lib", "slow.py").write_text("while True: pass  # here")
        for include, code in (("lib/slow.py", "1"), ("lib", "import slow")):
            error = timed_out(code, include=[include], include_root=root)["error"]
            assert 'File "lib/slow.py", line 1' in error


@isolated()
def test_a_loop_in_a_library_is_stopped():
    host_module("library", "def hang():\n while True:\n  try: len('')\n  except Exception: pass")
    timed_out("import library\nlibrary.hang()  # here")


@isolated()
def test_an_endless_conversion_is_stopped():
    code = "a = [0]\nfor _ in range(45):\n    a = [a, a]\na"
    assert code_exec.run(code, timeout_ms=60, max_value_chars=0)["errorKind"] == "Timeout"


@isolated()
def test_cleanup_runs_and_nothing_else_does():
    lock = threading.Lock()
    code = f"""{SPIN}
def tidy():
    for step in range(3):
        print("tidy", step)
try:
    with lock:
        while True:
            try: spin()
            except BaseException: pass
        print("never")
finally:
    tidy()
print("never")
"""
    response = timed_out(code, parameters={"lock": lock})
    assert messages(response) == ["tidy 0", "tidy 1", "tidy 2"], response
    assert not lock.locked()


@isolated(
    {"regex": "re.match('(a+)+$', 'a' * 60 + '!')", "power": "10 ** 10 ** 9"}, threads=["main"]
)
def test_a_call_that_holds_the_gil_is_stopped(call):
    assert messages(timed_out(f"import re\ntry:\n {call}  # here\nfinally: print('f')")) == ["f"]


@isolated()
def test_an_uninterruptible_call_times_out_when_it_returns():
    code = "try:\n sum(range(n))\n sum(range(n))\n print('never')\nfinally:\n print('f')"
    response = code_exec.run(code, timeout_ms=20, parameters={"n": 10_000_000})
    assert response["errorKind"] == "Timeout", response
    assert "never" not in messages(response)


@isolated()
def test_a_timeout_has_a_line_when_nothing_could_interrupt_the_last_statement():
    timed_out("n = 10_000_000\n0.5 in range(n)  # here")


@isolated(threads=["main"])
def test_stop_ends_a_call_that_holds_the_gil():
    code_exec.set_default_timeout_ms(0)
    host_module("validator", "import re\ndef check(text): return re.match('(a+)+$', text)")
    in_library = "import validator\nvalidator.check('a' * 60 + '!')"
    for call in ("re.match('(a+)+$', 'a' * 60 + '!')", "10 ** 10 ** 9", in_library):
        ready = threading.Event()
        run = code_exec.start(f"ready.set()\n{call}", parameters={"ready": ready})
        in_background(lambda r, e: e.wait() and (time.sleep(0.1), r.stop()), run, ready)
        assert run.finish()["errorKind"] == "Cancelled"


OWN_ALARM = """
calls = []
number = getattr(signal, "SIGALRM", signal.SIGTERM)
before = signal.signal(number, lambda *_: calls.append(1))
until = time.process_time() + 0.1
while time.process_time() < until: re.match("a", "a")
"""


@isolated(threads=["main"])
def test_a_snippet_may_take_our_signal():
    assert run(OWN_ALARM + "calls")["value"] == "[]"
    timed_out(OWN_ALARM + "signal.signal(number, before)\n10 ** 10 ** 9  # here")
    code = "signal.signal(getattr(signal, 'SIGALRM', signal.SIGTERM), signal.SIG_DFL)\n"
    timed_out(code + "while True: pass  # here")
    pair = {"pair": socket.socketpair()}
    timed_out(code + "pair[0].recv(1)  # here", parameters=pair)


@isolated(threads=["main"])
def test_a_signal_that_comes_just_before_a_blocking_call_is_not_the_last():
    if not WINDOWS:
        # Each `pause` uses up a signal, and no Python code runs until the read has begun.
        calls = [ctypes.CDLL(None).pause] * 3 + [functools.partial(os.read, os.pipe()[0], 1)]
        code = "list(map(operator.methodcaller('__call__'), calls))  # here"
        timed_out(code, parameters={"calls": calls})


@isolated({"loop": "while True: pass", "sleep": "time.sleep(600)", "event": "never.wait()"})
def test_stop_ends_a_run_from_another_thread(line):
    code_exec.set_default_timeout_ms(0)
    ready = threading.Event()
    parameters = {"ready": ready, "never": threading.Event()}
    started = code_exec.start(f"ready.set()\n{line}", parameters=parameters)
    in_background(lambda: ready.wait() and (time.sleep(0.05), started.stop()))
    assert started.step()
    assert started.response["errorKind"] == "Cancelled"
    assert 'File "snippet.py", line ' in started.response["error"]


@isolated()
def test_a_nested_run_takes_the_earlier_deadline():
    host_module("runner", "from code_exec import run")
    inner = {"inner": "print('inner')\nwhile True: pass"}
    response = timed_out("import runner\nwhile True: runner.run(inner)  # here", parameters=inner)
    assert messages(response) == []
    code = (
        "import runner\nkind = runner.run('while 1: pass', timeout_ms=20)['errorKind']\nprint(kind)"
    )
    assert messages(run(code)) == ["Timeout"]


@isolated()
def test_a_debuggers_and_a_profilers_hooks_survive():
    lines = []

    def tracer(frame, event, argument):
        lines.append(frame.f_code.co_filename)
        return tracer if frame.f_code.co_filename == "snippet.py" else None

    profiler = cProfile.Profile()
    sys.settrace(tracer)
    profiler.enable()
    hook = sys.getprofile()
    timed_out(LOOPS["except_base"])
    assert sys.gettrace() is tracer
    assert sys.getprofile() is hook
    lines.clear()
    run("1")
    profiler.disable()
    sys.settrace(None)
    assert "snippet.py" in lines


@isolated()
def test_without_signals_the_handlers_stay_the_hosts():
    import signal

    code_exec.set_use_signals(False)
    code = "[int(n) for n in signal.valid_signals() if callable(signal.getsignal(n))]"
    assert run(code)["value"] == f"[{signal.SIGINT.value}]"
    timed_out("while True: pass  # here")
    timed_out("import time\ntime.sleep(600)  # here")


@isolated(threads=["main"])
def test_the_budget_follows_the_settings():
    for default, cap, asked, budget in (
        (30, 0, 0, 30),
        (0, 20, 0, 20),
        (30, 20, 900, 20),
        (900, 900, 10, 10),
    ):
        code_exec.set_default_timeout_ms(default)
        code_exec.set_max_timeout_ms(cap)
        error = code_exec.run("while True: pass", timeout_ms=asked)["error"]
        assert f"budget of {budget} ms" in error
